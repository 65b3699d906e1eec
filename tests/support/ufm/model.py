"""UFM's partitions and its PKey endpoints, with their traps and without HTTP."""

import re
from dataclasses import dataclass, field
from urllib.parse import parse_qs, urlsplit

DEFAULT_QOS = {"mtu_limit": 2, "rate_limit": 2.5, "service_level": 0}
MTU_CODES = {2: 4, 4: 5}
RATE_CODES = {
    2.5: 2, 10: 3, 30: 4, 5: 5, 20: 6, 40: 7, 60: 8, 80: 9, 120: 10,
    14: 11, 56: 12, 112: 13, 168: 14, 25: 15, 100: 16, 200: 17, 300: 18,
}  # fmt: skip


class RefusedError(Exception):
    """Its arguments are the status and the reason."""


def require(condition, reason, status=400):
    if not condition:
        raise RefusedError(status, reason)


@dataclass
class PKey:
    ip_over_ib: bool = True
    qos: dict = field(default_factory=lambda: dict(DEFAULT_QOS))
    guids: dict = field(default_factory=dict)  # By 16 hex digits: (membership, index0).


@dataclass
class Model:
    version: tuple = (6, 19)
    default_membership: str = "limited"
    missing_is_404: bool = False  # Else 200 with {}. It also keeps a POST of members from creating a partition.
    makes_everyone_full: bool = False  # Worse than any known release.
    other_managers: tuple = ()  # The port GUIDs on which another subnet manager runs.
    pkeys: dict = field(default_factory=dict)

    def answer(self, method, target, body):
        """The status and the JSON reply. `target` is what follows the base path."""
        url = urlsplit(target)
        wants = {name for name, values in parse_qs(url.query).items() if values == ["true"]}
        routes = {
            "GET /app/ufm_version": lambda: {"ufm_release_version": "{}.{}.1-6".format(*self.version)},
            "GET /resources/pkeys": lambda: self.list_all(wants),
            r"GET /resources/pkeys/(0x\w+)": lambda key: self.get(int(key, 16), wants),
            "POST /resources/pkeys/add": lambda: self.create(body),
            "POST /resources/pkeys": lambda: self.set_members(body, replaces=False),
            "PUT /resources/pkeys": lambda: self.set_members(body, replaces=True),
            "PUT /resources/pkeys/qos_conf": lambda: self.pkeys[self.existing(body["pkey"])].qos.update(qos_in(body)),
            r"DELETE /resources/pkeys/(0x\w+)": self.delete,
            r"DELETE /resources/pkeys/(0x\w+)/guids/([\w,]+)": self.remove,
        }
        for pattern, handle in routes.items():
            if match := re.fullmatch(pattern + "/?", f"{method} {url.path}"):
                try:
                    return 200, handle(*match.groups())
                except RefusedError as refusal:
                    return refusal.args[0], {"error": refusal.args[1]}
        return 404, {"error": "no such resource"}

    def list_all(self, wants):
        keys = [*self.pkeys, 0x7FFF]
        only_one = wants - {"qos_conf"} or wants
        return {hex(key): self.get(key, only_one) for key in keys} if wants else list(map(hex, keys))

    def get(self, key, wants):
        pkey = PKey() if key == 0x7FFF else self.pkeys.get(key)
        if pkey is None:
            require(not self.missing_is_404, "no such pkey", 404)
            return {}
        reply = {"partition": "management" if key == 0x7FFF else f"api_pkey_{key:#x}", "ip_over_ib": pkey.ip_over_ib}
        if "guids_data" in wants:
            reply["guids"] = [
                {"guid": guid, "membership": membership, "index0": index0}
                for guid, (membership, index0) in pkey.guids.items()
            ]
            if key == 0x7FFF and self.version >= (6, 19):
                reply.update(membership=self.default_membership, index0=False)
        if "qos_conf" in wants:
            reply["qos_conf"] = dict(pkey.qos)
        return reply

    def create(self, body):
        require(self.version >= (6, 15), "no such resource", 404)
        key = writable_key(body["pkey"])
        require(key not in self.pkeys, "the pkey exists")
        self.pkeys[key] = PKey(body.get("ip_over_ib", True), qos_in(body))

    def set_members(self, body, replaces):
        key, guids = writable_key(body["pkey"]), body.get("guids")
        require(guids and all(re.fullmatch("[0-9a-f]{16}", guid) for guid in guids), "bad guids")
        require(not {"membership", "memberships"} <= set(body), "membership conflicts with memberships")
        require(replaces or key in self.pkeys or not self.missing_is_404, "no such pkey", 404)
        memberships = [body.get("membership", "full")] * len(guids)
        if replaces or self.version != (6, 19):
            memberships = body.get("memberships", memberships)
        require(len(memberships) == len(guids) and set(memberships) <= {"full", "limited"}, "bad memberships")
        if self.makes_everyone_full:
            memberships = ["full"] * len(guids)
        pkey = self.pkeys.setdefault(key, PKey())
        given = {guid: (membership, body.get("index0", False)) for guid, membership in zip(guids, memberships)}
        pkey.guids = given if replaces else {**pkey.guids, **given}
        pkey.ip_over_ib = body.get("ip_over_ib", True)

    def delete(self, text):
        del self.pkeys[self.existing(text)]

    def remove(self, text, guids):
        pkey = self.pkeys[self.existing(text)]
        pkey.guids = {guid: held for guid, held in pkey.guids.items() if guid not in guids.split(",")}
        if not pkey.guids:
            self.delete(text)

    def existing(self, text):
        require(writable_key(text) in self.pkeys, "no such pkey", 404)
        return int(text, 16)

    def access(self):
        """Each membership, by key and GUID."""
        return {(key, guid): held[0] for key, pkey in self.pkeys.items() for guid, held in pkey.guids.items()}

    def rules(self):
        """UFM's own part of partitions.conf. The layout of the real one is not published."""
        full = "".join(f", {member}=full" for member in ("ALL_SWITCHES", "ALL_ROUTERS", *self.other_managers, "SELF"))
        lines = [f"management=0x7fff, ipoib, mtu=4, rate=2, sl=0 : ALL={self.default_membership}{full};"]
        for key, pkey in self.pkeys.items():
            qos = pkey.qos
            flags = (
                f"mtu={MTU_CODES[qos['mtu_limit']]}, rate={RATE_CODES[qos['rate_limit']]}, sl={qos['service_level']}"
            )
            header = f"api_pkey_{key:#x}={key:#x}{', ipoib' * pkey.ip_over_ib}, {flags}"
            lines += [
                f"{header}{', indx0' * index0} : 0x{guid}={membership};"
                for guid, (membership, index0) in pkey.guids.items()
            ]
        return "".join(line + "\n" for line in lines)


def writable_key(text):
    require(0 < int(text, 16) < 0x7FFF, "the pkey must be between 0x0 and 0x7fff, exclusive")
    return int(text, 16)


def qos_in(body):
    qos = {name: body.get(name, default) for name, default in DEFAULT_QOS.items()}
    require(qos["mtu_limit"] in MTU_CODES and qos["rate_limit"] in RATE_CODES, "bad mtu_limit or rate_limit")
    require(qos["service_level"] in range(16), "bad service_level")
    return qos
