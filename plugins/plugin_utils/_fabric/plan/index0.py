"""The partners that programs do not connect unless they are told the key."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._model.findings import Finding
from ....module_utils._model.reach import Tables, keys_beyond_index0
from ....module_utils._model.values import DEFAULT_PKEY, FULL_MEMBER_BIT, format_pkey
from ..intent.resolving import FabricIntent
from ..state.fabric import FabricState
from .naming import partition_label


def findings(intent: FabricIntent, state: FabricState) -> Iterator[Finding]:
    master, reported = state.master, set()
    tables = master.tables(intent.topology)
    for rule in intent.rules:
        if rule.isolates:
            continue
        sources, targets = (
            (ports.union(master.ports[:1] if has_self else ()) & tables.keys()).difference(intent.request.quarantine)
            for ports, has_self in zip(rule.sets, rule.has_self)
        )
        for pkey, (these, those) in sorted(keys_beyond_index0(sources, targets, tables).items()):
            reported.add(pkey)
            yield _finding(intent, state, f"{rule.name}: ", pkey, these, those)
    for pkey, these, those in _alone_at_index0(tables):
        if pkey not in reported:
            yield _finding(intent, state, "", pkey, these, those)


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


def _finding(
    intent: FabricIntent, state: FabricState, prefix: str, pkey: int, these: set[int], those: set[int]
) -> Finding:
    master, name = state.master, intent.selectors.name
    tables, partition = master.tables(intent.topology), master.after.partitions.get(pkey)
    asking = [port for port in these | those if tables[port].index0 & DEFAULT_PKEY != pkey]
    message = (
        f"{prefix}{name(these)} cannot reach {name(those)} on index 0, which programs use unless told otherwise. "
        f"On {name(asking)} they must ask for {partition_label(master, pkey)}: NCCL_IB_PKEY_VALUE={pkey:#x} (in older "
        f"NCCL, the key's slot as NCCL_IB_PKEY), UCX_IB_PKEY={pkey:#x}, and for IPoIB a child interface with the key "
        f"{format_pkey(pkey | FULL_MEMBER_BIT)}"
    )
    if not (partition and partition.ipoib):
        message += ", which needs ipoib: true"
    return Finding("index0-differs", f"{message}.", subject=format_pkey(pkey))
