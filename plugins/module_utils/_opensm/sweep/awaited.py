"""The few ports that a change of partitions is to alter, as its plan found them.

A fabric's run reads every port at its end. Its sweep can therefore watch just these, without a walk of its own.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ..._formats.attributes import Subnet
from ..._model.tables import OPEN_TABLE, Table
from ..._model.topology import EndPort

_MOST_PORTS = 1000


def awaited_ports(subnet: Subnet, tables: Mapping[int, Table | None], expected: Mapping[int, Table]) -> list[Any]:
    """Each port that differs, with its route. Empty where the sweep must watch them all."""
    differing = [port for port, table in tables.items() if not (table and table.fulfils(expected[port]))]
    if subnet.silent or len(differing) > _MOST_PORTS or any(tables[port] is None for port in differing):
        return []
    if all(expected[port].keys == OPEN_TABLE.keys for port in differing):  # A rejected file would give them that too.
        return []
    return [[subnet.ports[port]._replace(description=""), subnet.routes[port]] for port in differing]


def subnet_of_awaited(awaited: Sequence[Any]) -> Subnet:
    ports = {port[0]: EndPort(*port) for port, _route in awaited}
    return Subnet(ports=ports, routes={port[0]: tuple(route) for port, route in awaited})
