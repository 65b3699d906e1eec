"""The playbook `rehearse`, which applies a plan to a simulated twin, and compares real OpenSM's tables with it."""

from __future__ import annotations

import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from ....module_utils._lab import probe
from ....module_utils._lab.lab import manage_lab
from ....module_utils._model.errors import FabricError, count_of
from ....module_utils._system.files import FileChange, commit, read_file
from ....module_utils._system.parameters import Result
from ..plan.building import Plan
from ..run import Run
from .plan import report
from .validate import presumed_fabric_plan

_TIMEOUT = 600
_OPTIONS_THAT_SHAPE_TABLES = (
    "allow_both_pkeys",
    "keep_pkey_indexes",
    "part_enforce",
    "no_partition_enforcement",
    "qos",
)


def rehearse(run: Run) -> Result:
    plan = presumed_fabric_plan(run, "rehearse")
    result = report(run, plan, writes=False)
    if run.task.check_mode:
        return result
    count, uncabled = _rehearse_on_twin(plan)
    if uncabled:
        run.task.warn([f"No cable leads from the twin's manager to {plan.intent.selectors.name(uncabled)}."])
    summary = f"Rehearsed on real OpenSM: the tables of {count_of(count, 'port')} are as planned."
    return run.shown({**result, "ports_verified": count, "summary": summary})


def _rehearse_on_twin(plan: Plan) -> tuple[int, set[int]]:
    """How many tables were as planned, and the ports that the twin's manager does not reach."""
    intent, master = plan.intent, plan.state.master
    before, after = master.before.content, master.after.content
    hosts = [port.guid for port in intent.topology.host_ports()]
    port = next(iter([*(port for port in master.ports if port in hosts), *hosts]), 0)
    asked = intent.inventory.options_of(master.name)
    with tempfile.TemporaryDirectory(prefix="ibfabric-") as folder:
        lab = {
            "name": "twin",
            "dir": f"{folder}/twin",
            "topology": str(intent.inventory.path("fabric_topology")),
            "managers": [f"{port:#x}"],
            "start_managers": True,
            "group": "twin",
            "options": {name: asked[name] for name in _OPTIONS_THAT_SHAPE_TABLES if name in asked},
            "partitions": (before or b"").decode("utf-8", "replace") if plan.state.has_baseline else None,
            "timeout": _TIMEOUT,
        }
        try:
            twin = manage_lab({**lab, "state": "present"}, check_mode=False)["managers"]["twin-sm1"]
            file = Path(twin["opensm_config_file"]).with_name("partitions.conf")
            commit(FileChange(file, read_file(file), after))
            outcome = _sweep_and_read(twin)
        finally:
            manage_lab({**lab, "state": "absent"}, check_mode=False)

    planned = master.tables(intent.topology, master=port)
    wrong = [guid for guid, table in outcome["tables"] if table != planned[guid].describe()]
    if wrong or outcome["error"]:
        differ = f"real OpenSM's tables differ from the plan at {intent.selectors.name(wrong)}. " if wrong else ""
        raise FabricError(f"The rehearsal failed: {differ}{outcome['error'] or ''}")
    return len(outcome["tables"]), planned.keys() - {guid for guid, _table in outcome["tables"]}


def _sweep_and_read(twin: dict[str, Any]) -> dict[str, Any]:
    """The sweep's error, and the tables. Only a process of the lab's own can reach the simulator."""
    program = f"import sys, {probe.__name__} as probe; probe.main(*sys.argv[1:])"
    run = subprocess.run(
        [twin["ansible_python_interpreter"], "-c", program, twin["opensm_config_file"], str(_TIMEOUT)],
        env={**os.environ, "PYTHONPATH": str(Path(__file__).parents[7])},
        capture_output=True,
        text=True,
        check=False,
    )
    if run.returncode:
        raise FabricError(f"the twin's ports could not be read: {run.stderr.strip()[-500:]}")
    return dict(json.loads(run.stdout))
