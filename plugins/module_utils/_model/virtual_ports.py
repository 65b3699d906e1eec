"""The keys of virtual ports, and whom those that nobody has placed could join."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from .members import ALL, ALL_CAS, ALL_VCAS
from .reach import Pair, Tables, classes_of, holders_by_key
from .tables import Rule, Table, predict_tables
from .topology import EndPort
from .values import DEFAULT_PKEY, FULL_MEMBER_BIT

# NVIDIA does not document whether ALL and ALL_CAS include virtual ports. Each set is the keywords that may.
ONLY_ALL_VCAS = ({ALL_VCAS},)
ANY_KEYWORD = ({ALL_VCAS}, {ALL_VCAS, ALL}, {ALL_VCAS, ALL, ALL_CAS})


class Bridge(NamedTuple):
    """One port's partners in two sets that must not meet. It is `a` in both pairs."""

    one: Pair
    other: Pair


def predict_virtual_tables(
    rules: Sequence[Rule], ports: Collection[int], fails_open: bool, readings: Sequence[Collection[str]] = ANY_KEYWORD
) -> dict[int, Table]:
    """Every key that each virtual port has by any of the readings. Index 0 is not predicted."""
    keys: dict[int, frozenset[int]] = dict.fromkeys(ports, frozenset())
    for keywords in readings:
        theirs = [
            Rule(pkey, [(ALL if m in keywords else m, grant) for m, grant in mentions if m in keywords or m in keys])
            for pkey, mentions in rules
        ]
        for port, table in predict_tables(theirs, map(EndPort, ports), 0, fails_open=fails_open).items():
            keys[port] |= table.keys
    return {port: Table(0, held) for port, held in keys.items()}


def port_that_bridges(sets: Sequence[Collection[int]], unplaced: Collection[int], tables: Tables) -> Bridge | None:
    """An unplaced port that reaches two of the sets, if there is one. One that reaches a single set joins that set."""
    holders = holders_by_key(sets, tables)
    waiting = [alike[0] for alike in classes_of(unplaced, tables)]
    while True:
        left = []
        for port in waiting:
            reached = _partners(port, holders, tables)
            if len(reached) > 1:
                return Bridge(*(reached[index] for index in sorted(reached)[:2]))
            if not reached:
                left.append(port)
                continue
            for key in tables[port].keys:
                holders.setdefault(key, {}).setdefault(min(reached), port)
        if left == waiting:
            return None
        waiting = left


def _partners(port: int, holders: Mapping[int, Mapping[int, int]], tables: Tables) -> dict[int, Pair]:
    """By set, a port that this one can talk to."""
    found: dict[int, Pair] = {}
    for key in sorted(tables[port].keys):
        for fitting in sorted({key | FULL_MEMBER_BIT, key ^ FULL_MEMBER_BIT}):
            for index, other in holders.get(fitting, {}).items():
                found.setdefault(index, Pair(port, other, key & DEFAULT_PKEY))
    return found
