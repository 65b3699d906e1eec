"""The playbook `apply`: checking the plan, and carrying out its phases."""

from __future__ import annotations

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import cast

from ....module_utils._contract.change import CHANGED_SINCE_PLAN, LAUNCHING_STAGES, UNROUTED, Change, Stage
from ....module_utils._contract.request import FabricRequest
from ....module_utils._contract.wire import to_json
from ....module_utils._model.errors import FabricError, first_few, located
from ....module_utils._system.parameters import Result
from ..._backends.kinds import BACKENDS
from ..plan.approval import check_digest
from ..plan.building import Plan
from ..plan.rollout import NOTE_ROUTES, PROVE, READ_KEYS, Phase, may_change_routes, phases
from ..run import Run
from ..state.managers import ManagerState
from ..verdict.claims import Topic, Verdict
from ..verdict.judging import Terms, judge, standing_objections
from ..verdict.ports import TOPICS_OF_PORTS
from .concluding import note_unfinished
from .last_reading import apply_stage
from .plan import report
from .proving import note_routes, prove
from .reading import live_plan, register
from .recording import forget_last_run, recorded
from .typos import typos_of


@dataclass
class Rollout:
    """A plan that may go ahead."""

    run_id: str
    result: Result  # For fabric_result.
    changes: Mapping[str, Sequence[Change]]  # By host.
    made: Sequence[tuple[str, Change]]
    incomplete: Sequence[str]  # The hosts that could not be planned in full.
    terms: Terms  # Those of the verdict.
    verdict: Verdict | None  # Where there is nothing to do, the plan's reading is the last one.

    @property
    def phases(self) -> list[Phase]:
        return list(self.result["phases"])

    @property
    def reads_routes(self) -> bool:
        return Topic.ROUTES not in self.terms.skipped


def rollout_of(run: Run) -> Rollout:
    return cast(Rollout, run.workspace.load("rollout"))


def check_plan(run: Run) -> Result:
    forget_last_run(run)
    plan = live_plan(run)
    with recorded(run, plan):
        result = report(run, plan, writes=False)
        run.task.warn(check_digest(plan))
        return _go_ahead(run, plan, result, phases(plan), [])


def check_plan_again(run: Run) -> Result:
    """After packages were installed. Only the hosts that lacked them may have changes that were not planned."""
    first, plan = rollout_of(run), live_plan(run)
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
    if not inventory.has_reader:
        run.task.warn(["No port will be read. Put a host of this fabric in the group of observers."])
    if any(step["step"] == PROVE for step in steps):
        run.workspace.save("managers", [_as_it_will_run(plan, manager) for manager in state.managers])

    busy = [name for name in inventory.managers if any(name in step["hosts"] for step in steps)]
    requests = {name: to_json(run.workspace.load("requests", name)) for name in busy}
    result = {**result, "phases": steps, "requests": requests, "managers": inventory.managers}
    made = [*done, *((name, change) for name, change in plan.changes if plan.is_made(change))]
    changes = {name: host.changes for name, host in state.plans.items()}
    incomplete = [name for name, host in state.plans.items() if not host.is_complete]
    terms = _terms(plan, only_checks=run.task.check_mode and bool(made))
    verdict = None if steps else judge(plan, terms)
    run.workspace.save("rollout", Rollout(secrets.token_hex(8), result, changes, made, incomplete, terms, verdict))
    for kind in ("done", "way_back", "unrouted", "routes_before", "disabled_links"):
        run.workspace.forget(kind)
    return result


def _terms(plan: Plan, only_checks: bool) -> Terms:
    if only_checks:
        return Terms((), dict.fromkeys(Topic, "in check mode"), list(Topic))
    skipped, void = {}, []
    if not may_change_routes(plan):
        skipped[Topic.ROUTES] = "which did not change"
    if not plan.state.master.reported.verifies:
        skipped.update(dict.fromkeys(TOPICS_OF_PORTS, "since opensm_verify is off"))
        void.append(Topic.QOS)  # The master looks at it whenever it is planned.
    return Terms(standing_objections(plan), skipped, void, plan.changed_ports)


def _as_it_will_run(plan: Plan, manager: ManagerState) -> ManagerState:
    changes = plan.state.plans[manager.name].changes
    if not any(change.stage in LAUNCHING_STAGES and plan.is_made(change) for change in changes):
        return manager
    allows_both = manager.options.after.get("allow_both_pkeys") == "TRUE"
    return replace(manager, reported=replace(manager.reported, allows_both_pkeys=allows_both))


def carry_out_phase(run: Run) -> Result:
    phase, rollout = run.task.arguments["phase"], rollout_of(run)
    place = rollout.phases.index(phase)
    if not set(failed_hosts(run, rollout.phases[:place])).isdisjoint(run.inventory.managers):
        if run.workspace.has("way_back"):  # A host that fails here could not go back.
            return {"skipped": True}
        raise FabricError("Another manager has failed, so this host is left as it is.")
    if phase["step"] == NOTE_ROUTES:
        result = note_routes(run)
    elif phase["step"] == READ_KEYS:
        result = _read_keys(run)
    elif phase["step"] == PROVE:
        result = prove(run, rollout.reads_routes)
        if "unrouted" in result:
            run.workspace.save("way_back", result["unrouted"])
            run.workspace.save("unrouted", True)
            return result
    else:
        result = _make_changes(run, rollout, place)

    if not result.get("failed"):
        run.workspace.save(f"done/{place}", bool(result.get("changed")), run.host)
        return result
    why, cause = f"{run.host} failed: {result.get('msg')}", result.get("cause")
    if cause == UNROUTED or (cause == CHANGED_SINCE_PLAN and phase.get("stage") == Stage.WRITE):
        run.workspace.save("way_back", why)
    if result.get("rolled_back"):
        run.workspace.save("went_back", True)
    note_unfinished(run, run.inventory, why)
    return result


def _make_changes(run: Run, rollout: Rollout, place: int) -> Result:
    phase = rollout.phases[place]
    request = request_at(run, rollout, Stage(phase["stage"]))
    result = apply_stage(run, request, rollout.phases[place:], rollout.reads_routes)
    if phase["step"] == "write":
        register(run, result)
    elif phase["stage"] == Stage.LINKS_DOWN:
        run.workspace.save("disabled_links", result.pop("links", []))
    return result


def _read_keys(run: Run) -> Result:
    result = {} if run.task.check_mode else run.backend.run(READ_KEYS, run.request, packages=[])
    run.workspace.save("sealed_cache", str(result.pop("sealed", "")))
    return result


def request_at(run: Run, rollout: Rollout, stage: Stage) -> FabricRequest:
    """The request that this host was planned with, for one stage."""
    asked = cast(FabricRequest, run.workspace.load("requests", run.host))
    if stage == Stage.COPY_KEYS:
        asked = replace(asked, sealed_cache=run.workspace.load("sealed_cache"))
    if stage == Stage.NOTE_LINKS and run.workspace.has("disabled_links"):
        asked = replace(asked, disabled_links=run.workspace.load("disabled_links"))
    return replace(asked, run_id=rollout.run_id, stage=stage, planned=rollout.changes[run.host])


def failed_hosts(run: Run, earlier: Sequence[Phase]) -> list[str]:
    """The hosts that have left the play, or did not finish one of these phases. A `rescue` keeps a host in the play."""
    failed = [name for name in run.inventory.hosts if name not in run.active_hosts]
    for place, phase in enumerate(earlier):
        failed += [name for name in phase["hosts"] if not run.workspace.has(f"done/{place}", name)]
    return list(dict.fromkeys(failed))


def apply_role(run: Run) -> Result:
    """The work of the role `opensm`, `switch` or `ufm` by itself."""
    run.task.warn(finding.message for finding in typos_of(run.task, {}))
    return BACKENDS[run.task.arguments["role"]](run.task).apply(None)
