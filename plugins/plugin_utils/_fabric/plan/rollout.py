"""The order in which the hosts make their changes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ....module_utils._contract.change import LAUNCHING_STAGES, LINK_DOWN, SWITCH_RESET, Area, Stage
from ....module_utils._contract.host_plan import MASTER
from ....module_utils._model.errors import first_few
from ..intent.selectors import fold_hosts
from .building import Plan
from .proofs import breaches_seen

Phase = dict[str, Any]  # As fabric_result.phases has it.
Batches = list[list[str]]
NOTE_ROUTES, READ_KEYS, PROVE, PLAN_AGAIN = "note_routes", "read_keys", "prove", "plan"


def _together(hosts: list[str], masters: list[str]) -> Batches:
    return [hosts]


def _standbys_first(hosts: list[str], masters: list[str]) -> Batches:
    return [[host for host in hosts if host not in masters], [host for host in hosts if host in masters]]


def _one_at_a_time(hosts: list[str], masters: list[str]) -> Batches:
    return [[host] for batch in _standbys_first(hosts, masters) for host in batch]


# For each stage in turn: its step among the phases, their title, and the order of its hosts.
_STAGES: dict[Stage, tuple[str, str, Callable[[list[str], list[str]], Batches]]] = {
    Stage.INSTALL: ("install", "Install the packages on", _together),
    Stage.HOLD: ("hold", "Record the held quarantines on", _together),
    Stage.STOP: ("keys", "Stop the subnet manager on", _together),
    Stage.KEYS: ("keys", "Hand out the new keys from", _together),
    Stage.WRITE: ("write", "Apply the changes on", _standbys_first),
    Stage.START: ("write", "Start the subnet manager on", _one_at_a_time),
    Stage.RESTART: ("write", "Restart the subnet manager on", _one_at_a_time),
    Stage.COPY_KEYS: ("keys", "Copy the record of keys to", _together),
    Stage.REJOIN: ("write", "Start the subnet manager on", _one_at_a_time),
    # Disabling the manager of a switch may make one of those above master.
    Stage.SWITCHES: ("write", "Configure", _together),
    Stage.LINKS_DOWN: ("take_links_down", "Take quarantined links down, from", _together),
    Stage.NOTE_LINKS: ("hold", "Note the disabled links on", _together),
    Stage.LINKS_UP: ("bring_links_up", "Enable the links of lifted quarantines, from", _together),
    Stage.LIFT: ("hold", "Record the lift on", _together),
    # Last, so that a failure here holds up no quarantine.
    Stage.DRAIN: ("route_around", "Change the drains on", _standbys_first),
}


def phases(plan: Plan, is_installed: bool = False) -> list[Phase]:
    """The phases of `apply`. Packages can change what a host needs, so the rest waits for a plan made after them."""
    if not is_installed and (installs := _phases_of(plan, Stage.INSTALL)):
        return [*installs, {"step": PLAN_AGAIN, "title": "Plan again", "hosts": list(plan.state.plans)}]
    # A quarantine takes its links down first. But a manager that has no link could not finish its own changes.
    cuts_manager_off = any(plan.intent.links_down.intersection(manager.ports) for manager in plan.state.managers)
    first = [Stage.HOLD] if cuts_manager_off else [Stage.HOLD, Stage.LINKS_DOWN, Stage.NOTE_LINKS]
    found, watcher = [phase for stage in first for phase in _phases_of(plan, stage)], _watcher(plan)
    if watcher and plan.state.has_master and plan.state.master.reported.verifies and may_change_routes(plan):
        found.append({"step": NOTE_ROUTES, "title": "Read the routes", "hosts": [watcher]})
    for stage in _STAGES:
        if stage == Stage.LINKS_DOWN and watcher:
            found.append({"step": PROVE, "title": "Wait for the ports", "hosts": [watcher]})
        if stage == Stage.COPY_KEYS:
            sources = {change.hints for _name, change in plan.changes if change.stage == stage}
            found += [{"step": READ_KEYS, "title": "Read the record of keys", "hosts": [name]} for name in sources]
        if stage not in (Stage.INSTALL, *first):
            found += _phases_of(plan, stage)
    return found


def _phases_of(plan: Plan, stage: Stage) -> list[Phase]:
    state, consent = plan.state, plan.intent.request.consent
    hosts = [
        name
        for name, host in state.plans.items()
        if any(change.stage == stage and plan.is_made(change) for change in host.changes)
        and (host.is_complete or stage == Stage.INSTALL)
    ]
    step, title, order = _STAGES[stage]
    return [
        {
            "step": step,
            "title": f"{title} {first_few(fold_hosts(batch))}",
            "stage": stage.value,
            "hosts": batch,
            "restart": stage == Stage.RESTART,
            "resets": [host for host in batch if f"{SWITCH_RESET}:{host}" in consent],
            "links_down": [host for host in batch if f"{LINK_DOWN}:{host}" in consent],
        }
        for batch in order(hosts, [manager.name for manager in state.managers if manager.state == MASTER])
        if batch
    ]


def may_change_routes(plan: Plan) -> bool:
    return any(
        change.stage in (*LAUNCHING_STAGES, Stage.DRAIN) or change.area in (Area.OPTIONS, Area.QOS, Area.ROUTING_FILES)
        for _name, change in plan.changes
        if plan.is_made(change)
    )


def _watcher(plan: Plan) -> str | None:
    """The host that waits for the fabric to settle, where no manager's own transaction does."""
    state = plan.state
    if state.reader and _needs_proof(plan):
        return state.reader
    if len(state.managers) == 1 and state.master.reported.verifies:
        return None
    # A start, or a new priority, may hand the fabric to another manager after the transaction has ended.
    moved = [
        name
        for name, change in plan.changes
        if plan.is_made(change) and (change.stage in LAUNCHING_STAGES or change.area == Area.OPTIONS)
    ]
    readers = [each.name for each in state.managers if each.name in moved and each.reported.can_read_ports]
    return (state.reader or readers[0]) if readers else None


def _needs_proof(plan: Plan) -> bool:
    """Whether a host must watch the ports, because the manager that will program them does not verify them itself."""
    state = plan.state
    if not state.port_tables:
        return False
    if any(host.stops_manager for host in state.plans.values()):
        return True
    starting = state.hosts_in(Stage.START)
    leaders = [each for each in state.managers if each.state == MASTER or each.name in starting]
    unverified = [state.plans[each.name] for each in leaders if not each.reported.can_read_ports]
    unverified = [host for host in unverified if host.is_complete]
    if not unverified:
        return False
    is_breached = bool(
        plan.differences.ports and breaches_seen(plan.intent, state.master, state.managers, state.port_tables)
    )
    return is_breached or bool(plan.differences.ours) or any(host.changes for host in unverified)
