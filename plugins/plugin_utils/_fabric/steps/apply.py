"""The playbook `apply`: checking the plan, carrying out its phases, and summing up."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import cast

from ....module_utils._contract.change import Change, Stage
from ....module_utils._contract.request import FabricRequest
from ....module_utils._contract.wire import to_json
from ....module_utils._model.errors import FabricError, first_few, located
from ....module_utils._system.parameters import Result
from ..._backends.kinds import BACKENDS
from ..._task import plain
from ..intent.resolving import request_for
from ..intent.selectors import fold_hosts
from ..plan.building import Plan
from ..plan.rollout import PROVE, Phase, phases
from ..report.outcome import Evidence, what_changed, what_was_verified
from ..run import Run
from .plan import report
from .proving import prove
from .reading import live_plan, register


@dataclass
class Rollout:
    """A plan that may go ahead."""

    result: Result  # For fabric_result.
    changes: Mapping[str, Sequence[Change]]  # By host.
    made: Sequence[tuple[str, Change]]
    incomplete: Sequence[str]  # The hosts that could not be planned in full.
    evidence: Evidence


def check_plan(run: Run) -> Result:
    plan = live_plan(run)
    result = report(run, plan, writes=False)
    expected = run.inventory.variables.get("fabric_plan_digest")
    if expected and str(expected) != plan.digest:
        raise FabricError(f"the plan is now {plan.digest}, not {expected}. Review the new plan. Nothing was written.")
    return _go_ahead(run, plan, result, phases(plan), [])


def check_plan_again(run: Run) -> Result:
    """After packages were installed. Only the hosts that lacked them may have changes that were not planned."""
    first, plan = cast(Rollout, run.workspace.load("rollout")), live_plan(run)
    with located("The packages were installed, and nothing else was changed"):
        report(run, plan, writes=False)
        for name, host in plan.state.plans.items():
            if name not in first.incomplete:
                FabricRequest(host=name, planned=first.changes.get(name, ())).require_as_planned(host.changes)
        if not run.task.check_mode and (lacking := plan.state.hosts_in(Stage.INSTALL)):
            raise FabricError(
                f"{first_few(lacking)} still lacks packages. Check opensm_packages and opensm_executable."
            )
        installs = [(name, change) for name, change in first.made if change.stage == Stage.INSTALL]
        return _go_ahead(run, plan, first.result, phases(plan, is_installed=True), installs)


def _go_ahead(run: Run, plan: Plan, result: Result, steps: list[Phase], done: Sequence[tuple[str, Change]]) -> Result:
    if missing := plan.consent_missing:
        because = "; ".join(reason for word in missing for reason in plan.consent_needed[word])
        raise FabricError(f"Nothing was written: {because}. To go on, add -e fabric_allow={','.join(missing)}")
    state, inventory = plan.state, run.inventory
    if not state.port_tables and not any(host.backend.can_read_ports for host in inventory.hosts.values()):
        run.task.warn(["No port will be read. Put a host of this fabric in the group of observers."])
    if any(step["step"] == PROVE for step in steps):
        run.workspace.save("managers", state.managers)

    evidence = Evidence()
    if state.port_tables and state.has_master and not (plan.differences.ours or state.port_tables.silent):
        evidence = Evidence(len(state.port_tables.ports), state.reader)
    busy = [name for name in inventory.managers if any(name in step["hosts"] for step in steps)]
    requests = {name: to_json(request_for(name, inventory, run.intent.request)) for name in busy}
    result = {**result, "phases": steps, "requests": requests, "managers": inventory.managers}
    made = [*done, *((name, change) for name, change in plan.changes if plan.is_made(change))]
    changes = {name: host.changes for name, host in state.plans.items()}
    incomplete = [name for name, host in state.plans.items() if not host.is_complete]
    run.workspace.save("rollout", Rollout(result, changes, made, incomplete, evidence))
    run.workspace.forget("done")
    return result


def carry_out_phase(run: Run) -> Result:
    if not run.active_hosts.issuperset(run.inventory.managers):
        raise FabricError("Another manager has failed, so this host is left as it is.")
    phase, rollout = run.task.arguments["phase"], cast(Rollout, run.workspace.load("rollout"))
    if phase["step"] == PROVE:
        result = prove(run)
    else:
        stage = Stage(phase["stage"])
        result = run.backend.apply(replace(run.request, stage=stage, planned=rollout.changes[run.host]))
        if phase["step"] == "write":
            register(run, result)
    kept = {name: result.get(name) for name in ("sm_state", "ports_verified", "paths_verified", "routes_verified")}
    done = run.workspace.load("done", run.host) if run.workspace.has("done", run.host) else []
    run.workspace.save("done", [*done, (phase, plain(kept))], run.host)
    return result


def sum_up(run: Run) -> Result:
    rollout = cast(Rollout, run.workspace.load("rollout"))
    failed = [name for name in rollout.changes if name not in run.active_hosts]
    evidence = _evidence(rollout, run.saved_by_hosts("done"))
    if failed:
        summary = f"Not finished: {first_few(fold_hosts(failed))} failed. Mend that, and apply again."
        evidence = Evidence()
    elif run.task.check_mode and rollout.made:
        summary = (
            f"Changed: Nothing, in check mode. It would change this: {what_changed(rollout.made)}\nVerified: Nothing."
        )
        evidence = Evidence()
    else:
        summary = f"Changed: {what_changed(rollout.made)}\nVerified: {what_was_verified(evidence)}"
    return run.shown({**rollout.result, "summary": summary, "ports_verified": evidence.ports})


def _evidence(rollout: Rollout, done: Mapping[str, Sequence[tuple[Phase, Result]]]) -> Evidence:
    """The last reading of the ports. One from before its reader's own write or restart is stale."""
    evidence = replace(rollout.evidence)
    for phase in rollout.result["phases"]:
        outcomes = {host: outcome for host in done for its_phase, outcome in done[host] if its_phase == phase}
        for name, outcome in outcomes.items():
            if outcome["ports_verified"]:
                evidence = Evidence(outcome["ports_verified"], name, outcome["paths_verified"] or 0)
            elif outcome["routes_verified"]:
                evidence.routes = outcome["routes_verified"]
            elif phase["step"] == "write" and name == evidence.reader:
                evidence = Evidence()
    return evidence


def apply_role(run: Run) -> Result:
    """The work of the role `opensm`, `switch` or `ufm` by itself."""
    return BACKENDS[run.task.arguments["role"]](run.task).apply(None)
