"""How the ports' tables differ from what a manager's partitions give."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ....module_utils._contract.port_tables import PortTables
from ....module_utils._contract.request import FabricRequest
from ....module_utils._model.tables import Table
from ....module_utils._model.values import DEFAULT_PKEY
from .managers import ManagerState


@dataclass(frozen=True)
class Differences:
    ports: Sequence[int] = ()  # All that answer and differ.
    ours: Sequence[int] = ()  # Those that differ in what git owns. Another owner may have yet to signal.


def compare_tables(request: FabricRequest, read: PortTables, manager: ManagerState, master: int) -> Differences:
    expected = manager.after.predict(read.ports, master, manager.reported.allows_both_pkeys)
    differing = [port for port, table in sorted(read.tables.items()) if table and not table.fulfils(expected[port])]
    owned, quarantine = request.intent.managed_pkeys if request.intent else None, set(request.quarantine)

    def is_ours(port: int) -> bool:
        table = read.tables[port]
        return not (table and owned) or port in quarantine or _part(table, owned) != _part(expected[port], owned)

    return Differences(differing, list(filter(is_ours, differing)))


def _part(table: Table, owned: frozenset[int]) -> tuple[int | None, set[int]]:
    """Index 0 and the keys, where git owns them. The default key is in slot 0 only until someone claims that."""
    pkey = table.index0 & DEFAULT_PKEY
    first = table.index0 if pkey == 0 or (pkey in owned and pkey != DEFAULT_PKEY) else None
    return first, {key for key in table.keys | table.overflow if key & DEFAULT_PKEY in owned}
