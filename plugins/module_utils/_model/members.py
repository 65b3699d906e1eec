"""Who is in a partition: port GUIDs and keywords, each with a membership."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple, Union

from .errors import FabricError, did_you_mean
from .values import format_guid, parse_guid

Member = Union[int, str]  # A port GUID or one of KEYWORDS.

ALL, SELF = "ALL", "SELF"
ALL_CAS, ALL_SWITCHES, ALL_ROUTERS = "ALL_CAS", "ALL_SWITCHES", "ALL_ROUTERS"
ALL_VCAS = "ALL_VCAS"  # Virtual ports. Only NVIDIA's build knows this word.
KEYWORDS = (ALL, ALL_CAS, ALL_SWITCHES, ALL_ROUTERS, SELF, ALL_VCAS)

FULL, LIMITED, BOTH = "full", "limited", "both"
MEMBERSHIPS = (FULL, LIMITED, BOTH)


class Grant(NamedTuple):
    """What one member gets from one partition."""

    membership: str
    index0: bool = False


def parse_member(value: object) -> Member:
    try:
        return parse_guid(value)
    except FabricError as error:
        word = str(value).strip().upper()
        if word in KEYWORDS:
            return word
        raise FabricError(f"{error}{did_you_mean(word, KEYWORDS)}") from None


def format_member(member: Member) -> str:
    return format_guid(member) if isinstance(member, int) else member


def narrowness(member: Member) -> int:
    """The member's rank. Of two members that name the same port, the higher one wins."""
    if isinstance(member, int):
        return 2
    return {ALL: 0, SELF: 3}.get(member, 1)


def widest_first(members: Iterable[Member]) -> list[Member]:
    """The order in which OpenSM, where the last mention wins, gives the narrower member its way."""
    listed = list(members)
    ports = sorted([member for member in listed if isinstance(member, int)])
    if len(ports) == len(listed):
        return [*ports]
    keywords = sorted(member for member in listed if isinstance(member, str))  # ALL sorts first, and SELF last.
    first_self = len(keywords) - keywords.count(SELF)
    return [*keywords[:first_self], *ports, *keywords[first_self:]]


def wider_keywords(member: Member) -> tuple[str, ...]:
    """The keywords that include this member, narrowest first. Without a topology, a port is taken for an adapter's."""
    if member == ALL:
        return ()
    return (ALL_CAS, ALL) if isinstance(member, int) or member == SELF else (ALL,)


def settle_mentions(mentions: Sequence[tuple[Member, Grant]]) -> dict[Member, Grant]:
    """Each member's grant, less what a later keyword overrides. Then the narrower member wins, not the last."""
    grants = dict(mentions)
    if ALL not in grants and ALL_CAS not in grants:
        return grants
    later: dict[Member, set[Grant]] = {ALL: set(), ALL_CAS: set()}
    stands: dict[Member, bool] = {}
    for member, grant in reversed(mentions):
        if member not in stands:
            stands[member] = all(later[keyword] <= {grant} for keyword in wider_keywords(member))
        if member in later:
            later[member].add(grant)
    return {member: grant for member, grant in grants.items() if stands[member]}


def with_default_members(members: Mapping[Member, str]) -> dict[Member, str]:
    """Add what OpenSM puts in the default partition before it reads any rule."""
    if ALL in members:
        return dict(members)
    implied: dict[Member, str] = {ALL: LIMITED} if ALL_CAS in members else {ALL: LIMITED, SELF: FULL}
    return {**implied, **members}


def manager_is_full_member(members: Mapping[Member, str], manager_ports: Collection[int]) -> bool:
    """Whether the subnet manager is certain to be a full member. With no port known, any listed GUID may be its own."""
    if SELF in members:
        return members[SELF] != LIMITED
    by_keyword = members.get(ALL_CAS, members.get(ALL, LIMITED))
    if manager_ports:
        return all(members.get(port, by_keyword) != LIMITED for port in manager_ports)
    return by_keyword != LIMITED and all(
        membership != LIMITED for member, membership in members.items() if isinstance(member, int)
    )
