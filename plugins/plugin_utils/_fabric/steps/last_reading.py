"""The host that makes a run's last change may plan again in the same module call, which saves it another."""

from __future__ import annotations

from dataclasses import replace

from ....module_utils._contract.host_plan import HostPlan
from ....module_utils._contract.request import FabricRequest
from ....module_utils._system.parameters import Result
from ..plan.rollout import Phase
from ..run import Run
from .reading import ask_host
from .recording import open_record_arguments


def apply_stage(run: Run, request: FabricRequest, phases_left: list[Phase], reads_routes: bool) -> Result:
    """The host's result for the first of these phases."""
    phase, *later = phases_left
    if not later and phase["step"] == "write" and phase["hosts"] == [run.host] and not run.task.check_mode:
        request = replace(request, plans_afterwards=True, reads_routes=reads_routes)
    result = run.backend.apply(request, **open_record_arguments(run))
    if plan := result.pop("last_plan", None):
        run.workspace.save("last_plan", plan, run.host)
    return result


def last_plan(run: Run, reads_routes: bool) -> HostPlan | None:
    """The host's plan after all phases, or None if it cannot be read."""
    if not run.workspace.has("last_plan", run.host):
        return ask_host(run, replace(run.request, reads_routes=reads_routes))[0]
    asked = replace(run.workspace.load("requests", run.host), reads_routes=reads_routes)
    return ask_host(run, asked, HostPlan.from_json(run.workspace.load("last_plan", run.host)))[0]
