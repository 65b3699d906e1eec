"""UFM's write requests, each with what UFM must report after it."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from .._model.errors import first_few
from .._model.members import Grant, Member, format_member, widest_first
from .._model.multicast import GroupSettings
from .._model.partition import Partition
from .._model.values import MTU_BYTES, RATE_GBPS, format_pkey

PKEYS = "/resources/pkeys"
_GUIDS_IN_A_URL = 100  # 1,700 bytes, far below the limits of web servers and proxies.


@dataclass(frozen=True)
class Write:
    pkey: int
    action: str
    method: str
    path: str
    body: Mapping[str, Any] | None = None
    overwrites: Mapping[Member, Grant] | None = None  # All the members that it assumes, since it would drop others.

    exists: bool | None = True  # From here on, what must hold afterwards. None: it does not matter.
    grants: Mapping[Member, Grant | None] = field(default_factory=dict)  # None: not a member.
    ipoib: bool | None = None
    settings: GroupSettings | None = None

    def __str__(self) -> str:
        return f"{self.method} {format_pkey(self.pkey)}: {self.action}"

    def unmet(self, found: Partition | None) -> list[str]:
        if self.exists not in (None, found is not None):
            return ["the partition is still there" if found else "the partition is missing"]
        held = found.grants() if found else {}
        unmet = [
            f"{format_member(member)} is {_spelled(held.get(member))} instead of {_spelled(grant)}"
            for member, grant in self.grants.items()
            if held.get(member) != grant
        ]
        if found and self.ipoib not in (None, found.ipoib):
            unmet.append(f"it has {_ipoib(found)}")
        if found and self.settings not in (None, found.settings):
            unmet.append(f"it has {_qos_words(found)}")
        return unmet


def create_empty(goal: Partition) -> Write:
    body = {**_identity(goal), "index0": goal.index0 is True, "ip_over_ib": goal.ipoib, **_qos(goal)}
    action = f"create with {_ipoib(goal)}, {_qos_words(goal)}"
    return Write(goal.pkey, action, "POST", f"{PKEYS}/add", body, ipoib=goal.ipoib, settings=goal.settings)


def delete(pkey: int, overwrites: Mapping[Member, Grant] | None = None) -> Write:
    return Write(pkey, "delete the partition", "DELETE", f"{PKEYS}/{pkey:#x}", overwrites=overwrites, exists=False)


def set_qos(goal: Partition) -> Write:
    body = {**_identity(goal), **_qos(goal)}
    return Write(goal.pkey, f"set {_qos_words(goal)}", "PUT", f"{PKEYS}/qos_conf", body, settings=goal.settings)


def remove_members(pkey: int, members: Iterable[Member]) -> list[Write]:
    ordered = widest_first(members)
    batches = [ordered[start : start + _GUIDS_IN_A_URL] for start in range(0, len(ordered), _GUIDS_IN_A_URL)]
    return [
        Write(
            pkey,
            f"remove {_some(batch)}",
            "DELETE",
            f"{PKEYS}/{pkey:#x}/guids/{','.join(_guids(batch))}",
            exists=None,
            grants=dict.fromkeys(batch),
        )
        for batch in batches
    ]


def add_members(goal: Partition, members: Collection[Member], grant: Grant) -> Write:
    """A POST of members with one membership. 6.19 ignores `memberships` in a POST, and makes everyone full."""
    body = {**_members(goal, members, grant.index0), "membership": grant.membership}
    action = f"add {_some(members)} as {_spelled(grant)}"
    return Write(goal.pkey, action, "POST", f"{PKEYS}/", body, grants=dict.fromkeys(members, grant), ipoib=goal.ipoib)


def replace_members(goal: Partition, held: Mapping[Member, Grant]) -> Write:
    """A PUT of all members. They must agree on index0, which a request has only once."""
    ordered, grants = widest_first(goal.members), goal.grants()
    kinds = [goal.members[member] for member in ordered]
    memberships = {"membership": kinds[0]} if len(set(kinds)) == 1 else {"memberships": kinds}
    body = {**_members(goal, ordered, goal.index0 is True), **memberships}
    changes = [f"{format_member(each)} {_spelled(grants[each])}" for each in ordered if held.get(each) != grants[each]]
    action = f"set {first_few([_ipoib(goal), *changes], 4)}"
    return Write(goal.pkey, action, "PUT", f"{PKEYS}/", body, overwrites=held, grants=grants, ipoib=goal.ipoib)


def _identity(partition: Partition) -> dict[str, Any]:
    return {"pkey": f"{partition.pkey:#x}"}


def _members(goal: Partition, members: Iterable[Member], index0: bool) -> dict[str, Any]:
    """A request's body, with both flags. UFM's defaults would replace a flag that is left out."""
    return {**_identity(goal), "guids": _guids(members), "index0": index0, "ip_over_ib": goal.ipoib}


def _guids(members: Iterable[Member]) -> list[str]:
    return [f"{member:016x}" for member in widest_first(members)]


def _qos(partition: Partition) -> dict[str, Any]:
    settings = partition.settings
    return {
        "mtu_limit": MTU_BYTES[settings.mtu] // 1024,
        "rate_limit": RATE_GBPS[settings.rate],
        "service_level": settings.sl,
    }


def _qos_words(partition: Partition) -> str:
    settings = partition.settings
    return f"mtu {MTU_BYTES[settings.mtu]}, rate_gbps {RATE_GBPS[settings.rate]}, sl {settings.sl}"


def _ipoib(partition: Partition) -> str:
    return f"ipoib {'on' if partition.ipoib else 'off'}"


def _some(members: Iterable[Member]) -> str:
    return first_few(map(format_member, widest_first(members)), 3)


def _spelled(grant: Grant | None) -> str:
    if grant is None:
        return "no member"
    return f"{grant.membership} with index0" if grant.index0 else grant.membership
