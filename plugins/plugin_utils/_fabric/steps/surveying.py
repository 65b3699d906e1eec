"""What the playbooks that only read share: each host looks around, and one step then reports what they saw."""

from __future__ import annotations

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timezone
from typing import Any, NamedTuple

from ....module_utils._contract.request import FabricRequest
from ....module_utils._model.errors import FabricError
from ....module_utils._system.files import read_file
from ....module_utils._system.parameters import Result
from ..intent.inventory import Inventory
from ..intent.resolving import request_for
from ..report.files import write_outputs
from ..run import Run, stats
from .inputs import refuse_to_replace_inputs
from .loading import checked_inventory

NO_READER = "no host of the inventory can read the ports. Add a Linux host on the fabric to the group ib_observers."
NVIDIA_FILE = "audit-nvidia.json"
_UNFINISHED = "The last run has not reached its end. All else here is from the run before it."
_FURTHER_FILES: dict[str, dict[str, Any]] = {  # By playbook, with their marks.
    "audit": {NVIDIA_FILE: {"success": False, "error": _UNFINISHED}},
    "explain": {"explain.json": {"passed": False, "summary": _UNFINISHED, "can_talk": None, "cause": None}},
}
_ABOUT_EACH_HOST = ("selfcheck",)  # The other playbooks are about the fabric, which one host can see.


class Surveys(NamedTuple):
    """Each host that was asked is in one of the two."""

    answers: dict[str, Any]
    failures: dict[str, str]


def list_hosts(run: Run) -> Result:
    """Takes the place of `resolve`: a survey needs no topology, and no partitions that fit one."""
    inventory = checked_inventory(run, run.task.arguments["action"])
    run.workspace.save("inventory", inventory)
    for kind in ("new_ports", "surveys", "survey_failures"):
        run.workspace.forget(kind)
    _outdate_reports(run, inventory)
    return {}


def _outdate_reports(run: Run, inventory: Inventory) -> None:
    """Marks the last run's files, so that its success outlives no run that fails early or is killed."""
    folder, action = inventory.path("fabric_output_dir"), inventory.action
    marks = {f"{action}.json": {"passed": False, "summary": _UNFINISHED}, **_FURTHER_FILES.get(action, {})}
    refuse_to_replace_inputs(run, inventory, "fabric_output_dir", [folder / name for name in marks])
    for name, mark in marks.items():
        with suppress(FabricError, ValueError, TypeError):  # There is none, or it is damaged or read-only.
            earlier = json.loads(read_file(folder / name) or b"")
            write_outputs({folder / name: _as_json({**earlier, **mark})}, run.task.check_mode)


def _as_json(content: object) -> bytes:
    return (json.dumps(content, indent=1) + "\n").encode()


def survey(run: Run, action: str | None = None, **asked: Any) -> Result:
    """A host that cannot look does not fail here, so that the report is written and names it.

    `action` is for a playbook that takes another's survey besides its own work. `asked` are fields of the request.
    """
    for kind in ("surveys", "survey_failures"):
        run.workspace.forget(kind, run.host)
    if run.host not in _readers(run.inventory):
        return {}
    request = request_for(run.host, run.inventory, FabricRequest(action=action or run.inventory.action))
    try:
        result = run.backend.survey(replace(request, **asked))
    except FabricError as error:
        result = {"failed": True, "msg": str(error)}
    if result.get("failed"):
        run.workspace.save("survey_failures", str(result.get("msg")), run.host)
    else:
        run.workspace.save("surveys", json.loads(result["survey"]), run.host)
    return {name: result[name] for name in ("ansible_facts", "warnings") if name in result}


def surveys_of(run: Run) -> Surveys:
    answers, failures = run.saved_by_hosts("surveys"), run.saved_by_hosts("survey_failures")
    silent = [name for name in _readers(run.inventory) if name not in answers]
    return Surveys(answers, {name: failures.get(name, "it is unreachable.") for name in silent})


def _readers(inventory: Inventory) -> list[str]:
    """Observers stay out where every manager can look itself: they have only git's key, which may not be in force."""
    if inventory.action == "health" and "fabric_discover_from" in inventory.variables:
        return []
    able = [name for name, host in inventory.hosts.items() if host.backend.can_read_ports]
    needs_observers = inventory.action in _ABOUT_EACH_HOST or not set(inventory.managers) <= set(able)
    return able if needs_observers else inventory.managers


def publish(
    run: Run, report: Mapping[str, Any], problem: str | None, more: Mapping[str, object] | None = None
) -> Result:
    """The report, once it is printed and written as ACTION.json, with `more` files by name. A problem fails the run."""
    inventory = run.inventory
    time = datetime.now(timezone.utc).isoformat(timespec="seconds")
    data = {"format": 1, "time": time, "passed": not problem, **report}
    folder, name = inventory.path("fabric_output_dir"), f"{inventory.action}.json"
    contents = {name: data, **(more or {})}
    files = {folder / file: each if isinstance(each, bytes) else _as_json(each) for file, each in contents.items()}
    run.task.show(data["summary"])
    try:
        write_outputs(files, run.task.check_mode)
    except FabricError as error:  # A checkout may be read-only, and that says nothing about the fabric.
        run.task.warn([f"The report was not written: {error}"])
    else:
        if not run.task.check_mode:
            run.task.show(f"The report is in {folder / name}.")
    passed = stats(**{f"fabric_{inventory.action}_passed": not problem})
    if problem:  # Without the report, since Ansible prints a failed task's whole result.
        raise FabricError(problem, passed=False, **passed)
    return {**data, **passed}
