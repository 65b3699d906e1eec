"""Seeded partitions.conf files, sloppy and broken ones too, and seeded edits."""

KEYS = [0x1, 0x2, 0x3, 0x10, 0x20, 0x100, 0x7FFF]
KEYWORDS = ["ALL", "ALL_CAS", "ALL_SWITCHES", "ALL_ROUTERS", "SELF"]
ABSENT_PORT = 0x0002C903DEADBEEF

_NAMES = ["a", "b", "blue", "Default", "two words", "", "n" * 40, "grün"]
_FLAGS = [
    *["ipoib", "indx0", "indx0", "defmember=full", "defmember=both", "def=l", "mtu=5", "rate=16", "sl=1"] * 3,
    *["i", "ipoib=0", "index0", "ind", "defmember=FULL", "defmember", "mtu=4096", "rate=1", "scope=5", "scope=2"],
    *["Q_Key=0x1234", "TClass=3", "FlowLabel=7", "sl=99", "future=1", ""],
]
_MEMBERSHIPS = ["", "", "=full", "=full", "=limited", "=both", " = full", "=f", "=limi", "=FULL", "="]
_GROUPS = ["mgid=ff12::1,sl=1", "mgid=ff12:401b::16,", "mgid=ff12::2", "mgid=ff15::3, scope=5", "mgid=fe80::1"]
_TYPOS = ["all", "node01", "00:02:c9:03:00:a0:00:11", "0002c90300a00011", "ALL_VCAS", "0", "full", "ALL SELF", "0x"]


def random_file(rng, guids):
    text = "".join(_rule(rng, guids) for _each in range(rng.choice([0, 1, 2, 2, 3, 3, 4, 5, 6])))
    if rng.random() < 0.1:
        text = "# Tenants: one, two; three\n" + text
    if rng.random() < 0.03:
        text += "".join(f"p{key}={key * 37}: {guids[1]:#x};\n" for key in range(1, 70))
    if rng.random() < 0.03:
        text = text.replace("\n", "\r\n")
    if rng.random() < 0.03:
        text = "\ufeff" + text
    if rng.random() < 0.1:
        text = text.rstrip("\n;")
    if text and rng.random() < 0.05:
        place = rng.randrange(len(text))
        text = text[:place] + rng.choice(["", ";", ":", ",", "=", "#", " ", "\n"]) + text[place + 1 :]
    return text.encode()


def _rule(rng, guids):
    key = rng.choice(KEYS)
    spelling = rng.choice([f"={key:#x}"] * 8 + [f" = {key | 0x8000:#06X}", f"={key}", f"=0{key:o}", "", "", "=0"])
    header = rng.choice([",", ", ", " , "]).join([rng.choice(_NAMES) + spelling, *rng.sample(_FLAGS, rng.randrange(4))])
    body = ""
    for number in range(rng.choice([0, 1, 2, 3, 4, 6] * 10 + [260])):
        gap = rng.choice([", ", ", ", ",", ",\n  ", "\n\t", f", # note {number}\n  "]) if body else " "
        body += (", " if number > 6 else gap) + _member(rng, guids, may_err=number < 6)
    if rng.random() < 0.15:
        body += "\n  " + rng.choice(_GROUPS) + rng.choice(["", "\n  " + _member(rng, guids, may_err=True)])
    end = rng.choice(
        [";\n"] * 40 + [" ;\n", ";\n\n", "; # end: here\n", "; ", ",;\n"] * 3 + ["\n;\n", "\n    ;\n", "\n"]
    )
    return header + rng.choice([":", " :", ":\n "]) + body + end


def _member(rng, guids, may_err):
    if may_err and rng.random() < 0.01:
        return rng.choice(_TYPOS)
    guid = rng.choice([*guids, ABSENT_PORT])
    spellings = [f"{guid:#018x}"] * 12 + [f"{guid:#X}", str(guid), *KEYWORDS, "ALL", "A", "ALL_S", "NONE"]
    return rng.choice(spellings) + rng.choice(_MEMBERSHIPS)


def random_task(rng, guids):
    """The options of an ib_partition task."""
    exclusive = rng.random() < 0.15
    return {
        "partitions": [_request(rng, guids, key, exclusive) for key in rng.sample(KEYS, rng.choice([1, 1, 2, 3]))],
        "exclusive": exclusive,
        "managed_pkeys": rng.choice(["all", ["0x1-0x100", "0x7fff"]]) if exclusive else None,
    }


def _request(rng, guids, key, exclusive):
    if key != 0x7FFF and rng.random() < 0.15:
        return {"pkey": key, "state": "absent"}
    mode = "exact" if exclusive else rng.choice(["exact", "add", "add", "remove"])
    chosen = rng.sample([*(f"{guid:#x}" for guid in guids), *KEYWORDS], rng.randrange(5))
    members = {}
    for member in chosen:
        members.setdefault(rng.choice(["full", "full", "limited", "both"]), []).append(member)
    if key == 0x7FFF and mode != "remove" and "SELF" not in chosen:
        members.setdefault("full", []).append("SELF")
    optional = {
        "name": rng.choice(["a", "b", "renamed", "größe"]),
        "index0": rng.choice([True, False, chosen[:1] if mode != "remove" else False]),
        "ipoib": rng.random() < 0.5,
        "mtu": rng.choice([2048, 4096]),
        "rate_gbps": rng.choice([10, 100]),
        "sl": rng.choice([0, 2]),
        "scope": rng.choice([2, [2, 5]]),
        "multicast_groups": rng.sample([{"mgid": "ff12::1", "sl": 3}, {"mgid": "ff12:401b::16"}], rng.randrange(3)),
    }
    kept = {name: value for name, value in optional.items() if rng.random() < 0.25}
    return {"pkey": key, "members_mode": mode, "members": members, **kept}
