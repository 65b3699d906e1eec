"""The partners of a `connect` rule that programs do not connect unless they are told the key."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._model.findings import Finding
from ....module_utils._model.reach import keys_beyond_index0
from ....module_utils._model.values import DEFAULT_PKEY, FULL_MEMBER_BIT, format_pkey
from ..intent.resolving import FabricIntent
from ..state.fabric import FabricState
from .naming import partition_label


def findings(intent: FabricIntent, state: FabricState) -> Iterator[Finding]:
    master, name = state.master, intent.selectors.name
    tables = master.tables(intent.topology)
    for rule in intent.rules:
        if rule.isolates:
            continue
        sources, targets = (
            (ports.union(master.ports[:1] if has_self else ()) & tables.keys()).difference(intent.request.quarantine)
            for ports, has_self in zip(rule.sets, rule.has_self)
        )
        for pkey, (these, those) in sorted(keys_beyond_index0(sources, targets, tables).items()):
            asking = [port for port in {*these, *those} if tables[port].index0 & DEFAULT_PKEY != pkey]
            partition = master.after.partitions.get(pkey)
            message = (
                f"{rule.name}: {name(these)} cannot reach {name(those)} on index 0, which programs use unless told "
                f"otherwise. On {name(asking)} they must ask for {partition_label(master, pkey)}: "
                f"NCCL_IB_PKEY_VALUE={pkey:#x} (in older NCCL, the key's slot as NCCL_IB_PKEY), UCX_IB_PKEY={pkey:#x}, "
                f"and for IPoIB a child interface with the key {format_pkey(pkey | FULL_MEMBER_BIT)}"
            )
            if not (partition and partition.ipoib):
                message += ", which needs ipoib: true"
            yield Finding("index0-differs", f"{message}.", subject=format_pkey(pkey))
