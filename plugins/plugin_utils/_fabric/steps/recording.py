"""How `apply` leaves its record on the managers.

A manager gets it with its first change, as unfinished, so that a run that is killed leaves it too. The last task
replaces it, and is the only one that calls a module for the record alone.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from ....module_utils._contract.history import FAILED, REFUSED, UNFINISHED, VERIFIED, WENT_BACK
from ....module_utils._contract.request import FabricRequest
from ....module_utils._model.errors import FabricError
from ....module_utils._system.parameters import Result
from ..._provenance import Commit, commit_of
from ..history.record import Record, as_text, closed, record_of
from ..plan.building import Plan
from ..run import Run


def forget_last_run(run: Run) -> None:
    """A playbook may apply more than once."""
    for kind in ("record", "record_sent", "errors", "verdict", "went_back"):
        run.workspace.forget(kind)


@contextmanager
def recorded(run: Run, plan: Plan) -> Iterator[None]:
    """Opens the run's record if the block refuses the plan, or lets one with changes go ahead."""
    try:
        yield
    except FabricError:
        _open(run, plan, REFUSED)
        raise
    if any(plan.is_made(change) for _host, change in plan.changes):
        _open(run, plan, UNFINISHED)


def _open(run: Run, plan: Plan, outcome: str) -> None:
    inventory = run.inventory
    if run.task.check_mode or not inventory.record_keepers:
        return
    if given := inventory.variables.get("fabric_commit", "").strip():
        commit = Commit(given)
    else:
        has_outputs = "fabric_output_dir" in inventory.variables
        commit = commit_of(inventory.folder, inventory.path("fabric_output_dir") if has_outputs else inventory.folder)
    run.workspace.save("record", record_of(plan, commit, outcome))


def open_record_arguments(run: Run) -> dict[str, list[str]]:
    """The module's arguments that hand this host the unfinished record. Empty if it has that, or keeps none."""
    if not run.workspace.has("record") or run.workspace.has("record_sent", run.host):
        return {}
    if not (config_file := _config_file(run)):
        return {}
    run.workspace.save("record_sent", config_file, run.host)
    record = run.workspace.load("record")
    return {"record": [config_file, record["id"], as_text(record)]}


def record_run(run: Run) -> Result:
    """It runs on hosts that have failed too. Neither its work nor its failure counts for the host."""
    if not run.workspace.has("record") or not (config_file := _config_file(run)):
        return {"skipped": True}
    record = _closed(run)
    request = FabricRequest(host=run.host)
    result = run.backend.run("record", request, record=[config_file, record["id"], as_text(record)])
    if result.get("failed"):
        run.task.warn([f"The history on {run.host} lacks the end of this run: {result.get('msg')}"])
    return {"warnings": result["warnings"]} if "warnings" in result else {}


def _config_file(run: Run) -> str:
    """The options file beside which this host keeps its records. Empty if it keeps none, or has not been read."""
    workspace = run.workspace
    if run.host not in run.inventory.record_keepers:
        return ""
    if workspace.has("record_sent", run.host):
        return str(workspace.load("record_sent", run.host))
    manager = workspace.load("plans", run.host).manager if workspace.has("plans", run.host) else None
    return str(manager.options.path) if manager and manager.options else ""


def _closed(run: Run) -> Record:
    workspace, errors = run.workspace, run.saved_by_hosts("errors")
    record: Record = workspace.load("record")
    if record["outcome"] == REFUSED:
        return closed(record, REFUSED, None, list(errors.values()))
    verdict = workspace.load("verdict") if workspace.has("verdict") else None
    if verdict and verdict["passed"]:
        return closed(record, VERIFIED, verdict, [])
    return closed(record, WENT_BACK if workspace.has("went_back") else FAILED, verdict, list(errors.values()))
