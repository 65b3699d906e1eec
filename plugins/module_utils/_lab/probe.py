"""Run on a lab's manager: sweeps, and prints what every port's table then holds."""

from __future__ import annotations

import json
import sys
from pathlib import Path

from .._live.discovery import discover_subnet
from .._live.mad import open_channel
from .._model.errors import FabricError
from .._opensm.daemon.access import access_of_daemon
from .._opensm.daemon.installation import Installation
from .._opensm.sweep.sweep import Sweep


def main(config_file: str, timeout: str) -> None:
    opensm, error = Installation(), None
    state = opensm.daemon_using(Path(config_file), None)
    try:
        Sweep(opensm, state, int(timeout)).run()
    except FabricError as failure:
        error = str(failure)
    access = access_of_daemon(state)
    tables = open_channel(access).pkey_tables(discover_subnet(access))
    json.dump(
        {"error": error, "tables": [[guid, table.describe() if table else None] for guid, table in tables.items()]},
        sys.stdout,
    )
