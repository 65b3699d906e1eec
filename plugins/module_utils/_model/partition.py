"""A partition as operators describe it, whichever subnet manager runs it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from .members import MEMBERSHIPS, Grant, Member, format_member, widest_first
from .multicast import GroupSettings
from .values import MTU_BYTES, RATE_GBPS, format_mgid, format_pkey

_GRANTS = {(membership, first): Grant(membership, first) for membership in MEMBERSHIPS for first in (False, True)}


@dataclass(frozen=True)
class Partition:
    pkey: int
    name: str
    members: Mapping[Member, str] = field(default_factory=dict)
    index0: bool | frozenset[Member] = False
    ipoib: bool = False
    settings: GroupSettings = field(default_factory=GroupSettings)
    groups: Mapping[int, GroupSettings] = field(default_factory=dict)

    @property
    def label(self) -> str:
        return f"{self.name} ({format_pkey(self.pkey)})"

    @property
    def index0_members(self) -> frozenset[Member]:
        if isinstance(self.index0, bool):
            return frozenset(self.members if self.index0 else ())
        return self.index0

    def with_index0(self, index0: bool | frozenset[Member]) -> Partition:
        """Set `index0` in its one spelling: a set only when some members have it and others do not."""
        if not isinstance(index0, bool):
            index0 = index0.intersection(self.members)
            if len(index0) in (0, len(self.members)):
                index0 = bool(index0)
        return self if index0 is self.index0 else replace(self, index0=index0)

    def grants(self) -> dict[Member, Grant]:
        first = self.index0_members
        return {member: _GRANTS[membership, member in first] for member, membership in self.members.items()}

    def describe(self) -> dict[str, Any]:
        """The shape that modules return, and take."""
        members: dict[str, list[str]] = {membership: [] for membership in MEMBERSHIPS}
        for member in widest_first(self.members):
            members[self.members[member]].append(format_member(member))
        inherited = _describe_settings(self.settings.inherited()) if self.groups else {}
        return {
            "pkey": format_pkey(self.pkey),
            "name": self.name,
            "members": members,
            "ipoib": self.ipoib,
            "index0": self.index0
            if isinstance(self.index0, bool)
            else [format_member(member) for member in widest_first(self.index0)],
            **_describe_settings(self.settings),
            "multicast_groups": [
                {
                    "mgid": format_mgid(mgid),
                    **{name: value for name, value in _describe_settings(group).items() if value != inherited[name]},
                }
                for mgid, group in self.groups.items()
            ],
        }


def _describe_settings(settings: GroupSettings) -> Mapping[str, Any]:
    described = asdict(settings)
    scopes = sorted(settings.scope)
    described.update(
        mtu=MTU_BYTES.get(settings.mtu),
        rate_gbps=RATE_GBPS.get(described.pop("rate")),
        scope=scopes[0] if len(scopes) == 1 else scopes,
        q_key=f"{settings.q_key:#06x}",
    )
    return described
