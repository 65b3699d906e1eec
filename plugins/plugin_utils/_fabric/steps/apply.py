"""The playbook `apply`: checking the plan, carrying out its phases, and summing up."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, cast

from ....module_utils._contract.change import Change, Stage
from ....module_utils._contract.request import FabricRequest
from ....module_utils._contract.wire import to_json
from ....module_utils._model.errors import FabricError, first_few, located
from ....module_utils._system.parameters import Result
from ..._backends.kinds import BACKENDS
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


class _Done(NamedTuple):
    """What one host did in one phase, and how much it verified."""

    changed: bool
    ports: int
    paths: int
    routes: int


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
    phase, rollout = run.task.arguments["phase"], cast(Rollout, run.workspace.load("rollout"))
    place = rollout.result["phases"].index(phase)
    if not set(_failed_hosts(run, rollout.result["phases"][:place])).isdisjoint(run.inventory.managers):
        raise FabricError("Another manager has failed, so this host is left as it is.")
    if phase["step"] == PROVE:
        result = prove(run)
    else:
        result = run.backend.apply(replace(run.request, stage=Stage(phase["stage"]), planned=rollout.changes[run.host]))
        if phase["step"] == "write":
            register(run, result)
    if not result.get("failed"):
        counts = (int(result.get(f"{name}_verified", 0)) for name in ("ports", "paths", "routes"))
        run.workspace.save(f"done/{place}", _Done(bool(result.get("changed")), *counts), run.host)
    return result


def _failed_hosts(run: Run, earlier: Sequence[Phase]) -> list[str]:
    """The hosts that have left the play, or did not finish one of these phases. A `rescue` keeps a host in the play."""
    failed = [name for name in run.inventory.hosts if name not in run.active_hosts]
    for place, phase in enumerate(earlier):
        failed += [name for name in phase["hosts"] if not run.workspace.has(f"done/{place}", name)]
    return list(dict.fromkeys(failed))


def sum_up(run: Run) -> Result:
    rollout, ports = cast(Rollout, run.workspace.load("rollout")), 0
    steps = rollout.result["phases"]
    if failed := _failed_hosts(run, steps):
        summary = f"Not finished: {first_few(fold_hosts(failed))} failed. Mend that, and apply again."
    else:
        done = [
            (phase, name, run.workspace.load(f"done/{place}", name))
            for place, phase in enumerate(steps)
            for name in phase["hosts"]
        ]
        unchanged = {(phase.get("stage"), name) for phase, name, outcome in done if not outcome.changed}
        made = [(name, change) for name, change in rollout.made if (change.stage, name) not in unchanged]
        if run.task.check_mode and made:
            summary = f"Changed: Nothing, in check mode. It would change this: {what_changed(made)}\nVerified: Nothing."
        else:
            evidence = _last_evidence(rollout.evidence, done)
            summary, ports = f"Changed: {what_changed(made)}\nVerified: {what_was_verified(evidence)}", evidence.ports
    return run.shown({**rollout.result, "summary": summary, "ports_verified": ports})


def _last_evidence(evidence: Evidence, done: Iterable[tuple[Phase, str, _Done]]) -> Evidence:
    """The last reading of the ports. One from before its reader's own write or restart is stale."""
    for phase, name, outcome in done:
        if outcome.ports:
            evidence = Evidence(outcome.ports, name, outcome.paths)
        elif outcome.routes:
            evidence.routes = outcome.routes
        elif phase["step"] == "write" and name == evidence.reader:
            evidence = Evidence()
        elif phase["step"] == "write" and outcome.changed:
            evidence.changed_since.append(name)
    return evidence


def apply_role(run: Run) -> Result:
    """The work of the role `opensm`, `switch` or `ufm` by itself."""
    return BACKENDS[run.task.arguments["role"]](run.task).apply(None)
