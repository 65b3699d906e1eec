"""How `apply`, `verify` and `rehearse` end: with a verdict that is printed, returned and written."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import Any

from ....module_utils._model.errors import FabricError
from ....module_utils._system.parameters import Result
from ..intent.inventory import Inventory
from ..report.files import write_outputs
from ..report.verdict import verdict_data, verdict_text
from ..run import Run
from ..verdict.claims import Topic, Verdict

ACTIONS = ("apply", "verify", "rehearse")


def conclude(
    run: Run, inventory: Inventory, verdict: Verdict, result: Result, lead: str, warnings: Iterable[str] = ()
) -> Result:
    """`result` with the verdict, which follows the line `lead`. One that has not passed fails the run."""
    text = verdict_text(verdict)
    data = verdict_data(verdict, inventory.action, text)
    summary = f"{lead}\n{text}".strip()
    result = {**result, "verdict": data, "ports_verified": verdict.count(Topic.TABLES), "summary": summary}
    if problem := _write(run, inventory, data):
        warnings = [*warnings, f"The verdict was not written: {problem}"]
    run.shown(result, warnings)
    if not verdict.passed:
        raise FabricError("\n".join(f"{drift.kind}: {drift.message}" for drift in verdict.drift), **result)
    return result


def note_unfinished(run: Run, inventory: Inventory, why: str = "the run has not reached its end.") -> dict[str, Any]:
    """A verdict that has not passed, which is written so that no earlier one outlives a run that fails or is killed."""
    data = verdict_data(Verdict([]), inventory.action, f"Nothing is proved: {why}")
    _write(run, inventory, data)
    return data


def _write(run: Run, inventory: Inventory, data: dict[str, Any]) -> str | None:
    """Why it could not be written. A checkout may be read-only, and that says nothing about the fabric."""
    content = (json.dumps(data, indent=1) + "\n").encode()
    try:
        write_outputs({inventory.path("fabric_output_dir") / "verdict.json": content}, run.task.check_mode)
    except FabricError as error:
        return str(error)
    return None
