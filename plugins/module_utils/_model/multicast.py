"""Multicast groups: their settings, and which of them OpenSM creates."""

from __future__ import annotations

from dataclasses import dataclass, replace

from .values import FULL_MEMBER_BIT, MTU_BYTES, RATE_GBPS

IPOIB_Q_KEY = 0x0B1B
BROADCAST_MGID = 0xFF12_401B_FFFF_0000_0000_0000_FFFF_FFFF
_IP_SIGNATURES = (0x401B, 0x601B)
_SCOPE_SHIFT, _SIGNATURE_SHIFT, _PKEY_SHIFT = 112, 96, 80


@dataclass(frozen=True)
class GroupSettings:
    """A group's settings, with OpenSM's defaults. `mtu` and `rate` are its codes."""

    mtu: int = 4
    rate: int = 3
    sl: int | None = 0  # None where a partition's rules disagree.
    scope: frozenset[int] = frozenset({2})
    q_key: int = 0  # Zero lets IP groups take IPOIB_Q_KEY.
    tclass: int = 0
    flow_label: int = 0

    def inherited(self) -> GroupSettings:
        """What a listed group takes from its partition: everything but the traffic class."""
        return replace(self, tclass=0)

    @property
    def has_valid_codes(self) -> bool:
        return self.mtu in MTU_BYTES and self.rate in RATE_GBPS


GroupsByKey = dict[int, dict[int, GroupSettings]]  # By partition, then by GID.


def groups_after_sweep(live: GroupsByKey, configured: GroupsByKey) -> GroupsByKey:
    """The groups after a sweep, which creates new ones but never changes or drops one while its partition lasts."""
    return {pkey: {**groups, **live.get(pkey, {})} for pkey, groups in configured.items()}


def keys_with_stale_groups(live: GroupsByKey, configured: GroupsByKey) -> list[int]:
    """The partitions whose groups only a restart brings in line with the configuration."""
    return [pkey for pkey, groups in groups_after_sweep(live, configured).items() if groups != configured[pkey]]


def broadcast_gid(pkey: int) -> int:
    """The GID of the group that IPoIB joins in this partition."""
    return BROADCAST_MGID & ~(0xFFFF << _PKEY_SHIFT) | (pkey | FULL_MEMBER_BIT) << _PKEY_SHIFT


def is_ip_group(mgid: int) -> bool:
    return mgid >> _SIGNATURE_SHIFT & 0xFFFF in _IP_SIGNATURES


def scope_of(mgid: int) -> int:
    return mgid >> _SCOPE_SHIFT & 0xF


def why_group_is_skipped(mgid: int, group: GroupSettings, pkey: int, partition: GroupSettings) -> str | None:
    """The reason for which OpenSM would not create this listed group."""
    if not is_ip_group(mgid):
        return None
    if mgid != BROADCAST_MGID and mgid >> _PKEY_SHIFT & 0xFFFF not in (0, pkey):
        return "the third field of an IP group's GID must be 0, and OpenSM fills in the key"
    if (group.mtu, group.rate) != (partition.mtu, partition.rate):
        return "an IP group must have its partition's MTU and rate"
    return None


def created_groups(mgid: int, settings: GroupSettings, pkey: int) -> dict[int, GroupSettings]:
    """The groups that one definition creates, one for each scope, by their final GID."""
    if not settings.has_valid_codes:
        return {}
    if is_ip_group(mgid):
        settings = replace(settings, q_key=settings.q_key or IPOIB_Q_KEY)
        mgid = mgid & ~(0xFFFF << _PKEY_SHIFT) | (pkey | FULL_MEMBER_BIT) << _PKEY_SHIFT
    unscoped = mgid & ~(0xF << _SCOPE_SHIFT)
    return {unscoped | scope << _SCOPE_SHIFT: replace(settings, scope=frozenset({scope})) for scope in settings.scope}
