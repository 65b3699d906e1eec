"""The P_Key table that OpenSM programs into each port."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from . import limits
from .members import ALL, ALL_CAS, ALL_ROUTERS, ALL_SWITCHES, BOTH, FULL, LIMITED, SELF, Grant, Member
from .topology import ADAPTER, ROUTER, SWITCH, EndPort
from .values import DEFAULT_PKEY, FULL_MEMBER_BIT, format_pkey

_FULL_DEFAULT = DEFAULT_PKEY | FULL_MEMBER_BIT
KEYWORD_OF_KIND = {ADAPTER: ALL_CAS, SWITCH: ALL_SWITCHES, ROUTER: ALL_ROUTERS}


class Rule(NamedTuple):
    """Mentions of members, in the order in which the subnet manager reads them."""

    pkey: int
    mentions: Sequence[tuple[Member, Grant]]


@dataclass(frozen=True)
class Table:
    """A port's keys, and its first slot (0 when that is empty). The order of the others depends on history."""

    index0: int
    keys: frozenset[int]
    overflow: frozenset[int] = frozenset()  # Keys that the port should have, but has no room for.

    @classmethod
    def of_slots(cls, slots: Sequence[int]) -> Table:
        def is_key(slot: int) -> bool:
            return bool(slot & ~FULL_MEMBER_BIT)

        return cls(slots[0] if is_key(slots[0]) else 0, frozenset(filter(is_key, slots)))

    def fulfils(self, expected: Table) -> bool:
        """Under allow_both_pkeys, the limited default key gets no index 0, but keeps one that it already has."""
        if (self.index0, expected.index0) == (DEFAULT_PKEY, 0):
            return (self.keys, self.overflow) == (expected.keys, expected.overflow)
        return self == expected

    def describe(self) -> list[str]:
        return [format_pkey(key) for key in (self.index0, *sorted((self.keys | self.overflow) - {self.index0}))]


OPEN_TABLE = Table(_FULL_DEFAULT, frozenset({_FULL_DEFAULT}))


def predict_tables(
    rules: Sequence[Rule],
    ports: Iterable[EndPort],
    manager_port: int,
    allow_both_pkeys: bool = False,
    fails_open: bool = False,
) -> dict[int, Table]:
    """Each port's table, by port GUID.

    `fails_open` is for a missing or rejected file. OpenSM then forgets the rules that it had read
    before the error, except for their claims on index 0, which stays empty.
    """
    capacity: dict[int, int] = {}
    named: dict[Member, list[int]] = {}
    for port in ports:
        capacity[port.guid] = port.pkey_capacity
        named[port.guid] = [port.guid]
        named.setdefault(KEYWORD_OF_KIND[port.kind], []).append(port.guid)
    named[ALL], named[SELF] = list(capacity), named.get(manager_port, [])
    limits.MEMBERSHIPS.check(sum(len(named.get(member, ())) for rule in rules for member, _grant in rule.mentions))

    held: dict[int, dict[int, str]] = {guid: {} for guid in capacity}
    claims: dict[int, int] = {}

    def apply(rule: Rule) -> None:
        pkey = rule.pkey
        for member, (membership, index0) in rule.mentions:
            for guid in named.get(member, ()):
                held[guid][pkey] = membership
                if index0:
                    claims[guid] = pkey
                elif claims.get(guid) == pkey:
                    del claims[guid]

    apply(Rule(DEFAULT_PKEY, [(ALL, Grant(LIMITED)), (SELF, Grant(FULL))]))
    for rule in rules:
        apply(rule)
    if fails_open:
        held = {guid: {} for guid in capacity}
        apply(Rule(DEFAULT_PKEY, [(ALL, Grant(FULL))]))
    shared_table = cache(_table)  # Most ports have the same keys as many others.
    return {
        guid: shared_table(tuple(keys.items()), claims.get(guid), capacity[guid], allow_both_pkeys)
        for guid, keys in held.items()
    }


def _table(memberships: Iterable[tuple[int, str]], claim: int | None, capacity: int, allow_both: bool) -> Table:
    held = dict(memberships)

    def keys_of(pkey: int) -> list[int]:
        if held[pkey] == BOTH and allow_both:
            return [pkey, pkey | FULL_MEMBER_BIT]
        return [pkey if held[pkey] == LIMITED else pkey | FULL_MEMBER_BIT]

    if claim is not None:
        index0 = keys_of(claim)[0] if claim in held else 0
    else:
        index0 = 0 if allow_both and held[DEFAULT_PKEY] == LIMITED else keys_of(DEFAULT_PKEY)[-1]

    # OpenSM sorts partitions by their key in network byte order, and fills slots until they run out.
    in_order = sorted(held, key=lambda pkey: (pkey & 0xFF, pkey))
    others = [key for pkey in in_order for key in keys_of(pkey) if key != index0]
    return Table(index0, frozenset(others[: capacity - 1]) | ({index0} - {0}), frozenset(others[capacity - 1 :]))
