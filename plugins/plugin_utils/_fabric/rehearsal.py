"""Applies a plan to a simulated twin of the committed topology, and compares real OpenSM's tables with it."""

from __future__ import annotations

import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from ...module_utils._lab import probe
from ...module_utils._lab.lab import manage_lab
from ...module_utils._model.errors import FabricError
from ...module_utils._system.files import FileChange, commit, read_file
from .plan import Plan

_TIMEOUT = 600
_OPTIONS_THAT_SHAPE_TABLES = (
    "allow_both_pkeys",
    "keep_pkey_indexes",
    "part_enforce",
    "no_partition_enforcement",
    "qos",
)


def rehearse(plan: Plan) -> dict[str, Any]:
    spec, view = plan.spec, plan.situation.lead
    hosts = [port.guid for port in spec.topology.host_ports()]
    port = next(iter([*(port for port in view.ports if port in hosts), *hosts]), 0)
    asked = spec.inventory.options_of(view.name)
    with tempfile.TemporaryDirectory(prefix="ibfabric-") as folder:
        lab = {
            "name": "twin",
            "dir": f"{folder}/twin",
            "topology": str(spec.inventory.path("fabric_topology")),
            "managers": [f"{port:#x}"],
            "start_managers": True,
            "group": "twin",
            "options": {name: asked[name] for name in _OPTIONS_THAT_SHAPE_TABLES if name in asked},
            "partitions": (view.before or b"").decode("utf-8", "replace") if view.knows_before else None,
            "timeout": _TIMEOUT,
        }
        try:
            twin = manage_lab({**lab, "state": "present"}, check_mode=False)["managers"]["twin-sm1"]
            file = Path(twin["opensm_config_file"]).with_name("partitions.conf")
            commit(FileChange(file, read_file(file), view.after))
            outcome = _sweep_and_read(twin)
        finally:
            manage_lab({**lab, "state": "absent"}, check_mode=False)

    planned = view.tables(spec, port=port)
    wrong = [guid for guid, table in outcome["tables"] if table != planned[guid].describe()]
    if wrong or outcome["error"]:
        differ = f"real OpenSM's tables differ from the plan at {spec.selectors.name(wrong)}. " * bool(wrong)
        raise FabricError(f"The rehearsal failed: {differ}{outcome['error'] or ''}")
    uncabled = planned.keys() - {guid for guid, _table in outcome["tables"]}
    return {
        "ports_verified": len(outcome["tables"]),
        "summary": f"Rehearsed on real OpenSM: the tables of {len(outcome['tables'])} ports are as planned.",
        "notices": [f"{spec.selectors.name(uncabled)} has no cable to the twin's manager."] * bool(uncabled),
    }


def _sweep_and_read(twin: dict[str, Any]) -> dict[str, Any]:
    """Only a process of the lab's own can reach the simulator."""
    program = f"import sys, {probe.__name__} as probe; probe.main(*sys.argv[1:])"
    run = subprocess.run(
        [twin["ansible_python_interpreter"], "-c", program, twin["opensm_config_file"], str(_TIMEOUT)],
        env={**os.environ, "PYTHONPATH": str(Path(__file__).parents[6])},
        capture_output=True,
        text=True,
        check=False,
    )
    if run.returncode:
        raise FabricError(f"the twin's ports could not be read: {run.stderr.strip()[-500:]}")
    return dict(json.loads(run.stdout))
