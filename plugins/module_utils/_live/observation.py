"""One look at the whole fabric, compact enough to send to the controller, which judges it."""

from __future__ import annotations

from typing import Any

from .._model.tables import Table
from .discovery import survey_fabric
from .mad import Access, open_channel


def observe(access: Access) -> dict[str, Any]:
    survey = survey_fabric(access)
    alike: dict[tuple[str, int, Table | None], list[int]] = {}
    channel = open_channel(access)
    answers = {port: channel.manager(survey.routes[port]) for port in survey.manager_ports if port in survey.routes}
    for guid, table in channel.pkey_tables(survey).items():
        port = survey.ports[guid]
        alike.setdefault((port.kind, port.pkey_capacity, table), []).append(guid)
    return {
        "managers": [
            [port, answer.state, survey.ports[port].description] for port, answer in answers.items() if answer
        ],
        "tables": [
            {"kind": kind, "capacity": capacity, "table": table and [table.index0, sorted(table.keys)], "ports": ports}
            for (kind, capacity, table), ports in alike.items()
        ],
        "silent": survey.silent,
        "unenforced": [[port, sorted(directions)] for port, directions in survey.unenforced.items()],
    }
