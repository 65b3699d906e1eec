"""How `apply`, `verify` and `rehearse` end: with a verdict that is printed, returned and written."""

from __future__ import annotations

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ....module_utils._model.errors import FabricError
from ....module_utils._system.parameters import Result
from ..intent.inventory import Inventory
from ..report.files import write_outputs
from ..report.verdict import verdict_data, verdict_text
from ..run import Run
from ..verdict.claims import Verdict
from .inputs import refuse_to_replace_inputs

ACTIONS = ("apply", "verify", "rehearse")


def conclude(
    run: Run, inventory: Inventory, verdict: Verdict, result: Result, lead: str, warnings: Iterable[str] = ()
) -> Result:
    """`result` with the verdict, which follows the line `lead`. One that has not passed fails the run."""
    text = verdict_text(verdict)
    data = verdict_data(verdict, inventory.action, text)
    summary = f"{lead}\n{text}".strip()
    result = {**result, "verdict": data, "ports_verified": verdict.ports_verified, "summary": summary}
    if problem := _write(run, inventory, data):
        warnings = [*warnings, f"The verdict was not written: {problem}"]
    run.shown(result, warnings)
    if not verdict.passed:
        raise FabricError("\n".join(f"{drift.kind}: {drift.message}" for drift in verdict.drift), **result)
    return result


def open_verdict(run: Run, inventory: Inventory) -> None:
    """Replaces an earlier run's verdict at once, so that it outlives no run that fails or is killed."""
    if all(isinstance(inventory.variables.get(name), str) for name in ("fabric_dir", "fabric_output_dir")):
        refuse_to_replace_inputs(run, inventory, "fabric_output_dir", [_path(inventory)])
        note_unfinished(run, inventory, "the run has not reached its end.")


def note_unfinished(run: Run, inventory: Inventory, why: str) -> dict[str, Any]:
    """The verdict that was written for a run without a last reading."""
    data = verdict_data(Verdict([]), inventory.action, f"Nothing is proved: {why}")
    _write(run, inventory, data)
    return data


def _write(run: Run, inventory: Inventory, data: dict[str, Any]) -> str | None:
    """Why it could not be written. A checkout may be read-only, and that says nothing about the fabric."""
    run.workspace.save("verdict", data)
    content = (json.dumps(data, indent=1) + "\n").encode()
    try:
        write_outputs({_path(inventory): content}, run.task.check_mode)
    except FabricError as error:
        return str(error)
    return None


def _path(inventory: Inventory) -> Path:
    return inventory.path("fabric_output_dir") / "verdict.json"
