"""The partners that programs do not connect unless they are told the key."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cache

from ....module_utils._model.errors import first_few
from ....module_utils._model.findings import Finding
from ....module_utils._model.holders import Sampler
from ....module_utils._model.reach import Tables, keys_beyond_index0
from ....module_utils._model.values import DEFAULT_PKEY, FULL_MEMBER_BIT, format_pkey
from ..intent.resolving import FabricIntent
from ..state.fabric import FabricState
from ..state.managers import ManagerState
from .naming import partition_label

_MOST_NAMED_AS_ONE = 256  # Larger sets are named one by one, so that storage is not folded again for each tenant.


def findings(intent: FabricIntent, state: FabricState) -> Iterator[Finding]:
    master, reported = state.master, set()
    tables, fold = master.tables(intent.topology), cache(intent.selectors.fold)
    sampler = Sampler(tables.get, intent.request.quarantine)

    def name(*sets: frozenset[int]) -> str:
        if sum(map(len, sets)) <= _MOST_NAMED_AS_ONE:
            return intent.selectors.name(frozenset().union(*sets))
        return first_few(dict.fromkeys(selector for ports in sets for selector in fold(ports)))

    def lacking(pkey: int, ports: Iterable[int]) -> frozenset[int]:
        return frozenset(port for port in ports if tables[port].index0 & DEFAULT_PKEY != pkey)

    for rule in intent.rules:
        if rule.isolates:
            continue
        sides = rule.sides_with(tables.keys() & master.ports[:1])
        sources, targets = ([port for port in sampler.samples(side) if port in tables] for side in sides)
        for pkey, samples in sorted(keys_beyond_index0(sources, targets, tables).items()):
            reported.add(pkey)
            these, those = map(sampler.stood_for, sides, samples)
            asking = (sampler.stood_for(side, lacking(pkey, ports)) for side, ports in zip(sides, samples))
            yield _finding(master, pkey, f"{rule.name}: {name(these)}", name(those), name(*asking))
    for pkey, ports, partners in _alone_at_index0(tables):
        if pkey not in reported:
            names = map(intent.selectors.name, (ports, partners, lacking(pkey, ports | partners)))
            yield _finding(master, pkey, *names)


def _alone_at_index0(tables: Tables) -> Iterator[tuple[int, set[int], set[int]]]:
    """Each partition that some ports have at index 0 and none of their partners do, with those ports and partners."""
    first: dict[int, set[int]] = {}
    holders: dict[int, set[int]] = {}
    for port, table in tables.items():
        first.setdefault(table.index0, set()).add(port)
        for key in table.keys:
            holders.setdefault(key, set()).add(port)
    for pkey in sorted({key & DEFAULT_PKEY for key in first} - {0, DEFAULT_PKEY}):
        limited, full = first.get(pkey, set()), first.get(pkey | FULL_MEMBER_BIT, set())
        if full and len(full) + len(limited) > 1:
            continue
        fitting = {pkey, pkey | FULL_MEMBER_BIT} if full else {pkey | FULL_MEMBER_BIT}
        ports = full or limited
        if partners := {port for key in fitting for port in holders.get(key, ())} - ports:
            yield pkey, ports, partners


def _finding(master: ManagerState, pkey: int, these: str, those: str, asking: str) -> Finding:
    partition = master.after.partitions.get(pkey)
    message = (
        f"{these} cannot reach {those} on index 0, which programs use unless told otherwise. "
        f"On {asking} they must ask for {partition_label(master, pkey)}: NCCL_IB_PKEY_VALUE={pkey:#x} (in older "
        f"NCCL, the key's slot as NCCL_IB_PKEY), UCX_IB_PKEY={pkey:#x}, and for IPoIB a child interface with the key "
        f"{format_pkey(pkey | FULL_MEMBER_BIT)}"
    )
    if not (partition and partition.ipoib):
        message += ", which needs ipoib: true"
    return Finding("index0-differs", f"{message}.", subject=format_pkey(pkey))
