"""One look at the whole fabric, compact enough to send to the controller, which judges it."""

from __future__ import annotations

from typing import Any

from .._model.tables import Table
from .discovery import discover_subnet
from .mad import Access, open_channel


def observe(access: Access) -> dict[str, Any]:
    subnet = discover_subnet(access)
    alike: dict[tuple[str, int, Table | None], list[int]] = {}
    channel = open_channel(access)
    answers = {port: channel.manager(subnet.routes[port]) for port in subnet.manager_ports if port in subnet.routes}
    for guid, table in channel.pkey_tables(subnet).items():
        port = subnet.ports[guid]
        alike.setdefault((port.kind, port.pkey_capacity, table), []).append(guid)
    return {
        "managers": [
            [port, answer.state, subnet.ports[port].description] for port, answer in answers.items() if answer
        ],
        "tables": [
            {"kind": kind, "capacity": capacity, "table": table and [table.index0, sorted(table.keys)], "ports": ports}
            for (kind, capacity, table), ports in alike.items()
        ],
        "silent": subnet.silent,
        "unenforced": [[port, sorted(directions)] for port, directions in subnet.unenforced.items()],
    }
