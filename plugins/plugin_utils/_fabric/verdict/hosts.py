"""What speaks against the claims about managers, options and switches."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._contract.change import Area, Drift
from ....module_utils._contract.host_plan import MASTER, STANDBY, STOPPED
from ....module_utils._contract.partition_rules import differing_keys
from ....module_utils._model.errors import first_few
from ....module_utils._model.values import format_guid
from ..plan.building import Plan
from ..state.managers import ManagerState, is_per_manager
from .claims import BROKEN, NOT_PROVED, Excuse, Objection, Topic

_TOPIC_OF_AREA = {
    Area.OPTIONS: Topic.OPTIONS,
    Area.RESTART: Topic.OPTIONS,
    Area.NODE_NAMES: Topic.OPTIONS,
    Area.ROUTING_FILES: Topic.OPTIONS,
    Area.QOS: Topic.QOS,
    Area.DRAIN: Topic.ROUTES,
    Area.PUT_BACK: Topic.ROUTES,
    Area.QUARANTINED_LINKS: Topic.TABLES,
    Area.LINKS_UP: Topic.TABLES,
}
# What each kind of a host's drift does to a claim. Any other kind breaks the claim about the host.
_EFFECTS = {
    "restart-pending": (Topic.OPTIONS, NOT_PROVED, Excuse.IF_PLANNED),
    "signal-pending": (Topic.OPTIONS, NOT_PROVED, Excuse.NEVER),
    "overridden-option": (Topic.OPTIONS, BROKEN, Excuse.NEVER),
    "routing-engine": (Topic.OPTIONS, NOT_PROVED, Excuse.IN_APPLY),
    "unlisted-manager": (Topic.MANAGERS, NOT_PROVED, Excuse.IN_APPLY),
    "standby": (Topic.MANAGERS, NOT_PROVED, Excuse.IN_APPLY),  # Of an SM-HA group, which copies in its own time.
    "routes": (Topic.ROUTES, NOT_PROVED, Excuse.IF_PLANNED),
    "qos": (Topic.QOS, BROKEN, Excuse.NEVER),
}
NO_MASTER = Drift("no-master", "no manager of the inventory is master.")


def host_objections(plan: Plan) -> Iterator[Objection]:
    yield from _declarations(plan)
    yield from _masters(plan)
    yield from _absent_hosts(plan)
    yield from _changes_still_owed(plan)
    yield from _own_drift(plan)
    for manager in plan.state.managers:
        yield from _standby(plan, manager)


def is_waived(plan: Plan, finding: str, subject: str = "") -> bool:
    return any((each.id, each.subject or "") == (finding, subject) for each in plan.waived)


def _declarations(plan: Plan) -> Iterator[Objection]:
    for finding in plan.findings:
        if finding.id == "nothing-declared":
            excuse = Excuse.CHOSEN if finding in plan.waived else Excuse.NEVER
            yield Objection(Topic.MANAGERS, Drift(finding.id, finding.message), None, NOT_PROVED, excuse)


def _masters(plan: Plan) -> Iterator[Objection]:
    state = plan.state
    masters = [manager.name for manager in state.managers if manager.state == MASTER]
    if not masters:
        yield Objection(Topic.MANAGERS, NO_MASTER)
    if read := state.port_tables:  # A manager that could not be asked may be master all the same.
        masters += [name for name in state.unreachable if read.state_on(plan.intent.possible_ports(name)) == MASTER]
    elif masters:
        drift = Drift("no-observer", "the fabric was not asked for other masters.")
        excuse = Excuse.NEVER if plan.intent.inventory.has_reader else Excuse.CHOSEN
        yield Objection(Topic.MANAGERS, drift, (), NOT_PROVED, excuse)
    if len(masters) > 1:
        message = f"{first_few(masters)} are each master. Is the fabric split, or does their sm_key differ?"
        yield Objection(Topic.MANAGERS, Drift("two-masters", message), masters)
    for seen in state.unlisted_managers(plan.intent):
        drift = Drift("unlisted-manager", f"{seen}, and is not in the inventory.", format_guid(seen.port))
        if seen.state == MASTER:
            yield Objection(Topic.MANAGERS, drift)
        else:
            yield Objection(Topic.MANAGERS, drift, (), NOT_PROVED, Excuse.IN_APPLY)
    for manager in state.displaced_managers():
        message = f"the subnet manager on the port of {manager.name} does not use {manager.options.path}."
        yield Objection(Topic.MANAGERS, Drift("unlisted-manager", message), [manager.name])


def _absent_hosts(plan: Plan) -> Iterator[Objection]:
    state, inventory = plan.state, plan.intent.inventory

    def absent(topic: Topic, name: str, kind: str, message: str) -> Objection:
        return Objection(topic, Drift(kind, message), [name], NOT_PROVED, Excuse.IF_PLANNED)

    for manager in state.managers:
        name, read = manager.name, state.port_tables
        is_unseen = bool(read and read.tables.keys().isdisjoint(manager.ports))
        if is_unseen and manager.state not in (MASTER, STOPPED) and plan.intent.links_down.intersection(manager.ports):
            drift = Drift("manager-down", f"{name} is quarantined, and cannot take over without its link.")
            yield Objection(Topic.MANAGERS, drift, [name], NOT_PROVED, Excuse.IN_APPLY)
        elif manager.state not in (MASTER, STANDBY) and manager.reported.is_wanted:
            yield absent(Topic.MANAGERS, name, "manager-down", f"{name} is {manager.state}.")
        elif manager.state == STANDBY and is_unseen:
            yield absent(Topic.MANAGERS, name, "manager-down", f"{name} runs, but {state.reader} does not see it.")
    for name in state.unreachable:
        yield absent(Topic.MANAGERS, name, "manager-down", f"{name} is unreachable.")
    for name, reason in state.failures.items():
        for topic in _topics_of(plan, name):
            yield absent(topic, name, "unreadable", f"{name} was not read: {reason}")
    if left_out := inventory.left_out_switches:
        drift = Drift("switch-left-out", f"this run leaves out {first_few(left_out)}.")
        yield Objection(Topic.SWITCHES, drift, left_out, NOT_PROVED, Excuse.CHOSEN)


def _changes_still_owed(plan: Plan) -> Iterator[Objection]:
    """Each change that a plan would still make. The ports show whether a sweep is owed."""
    for name, host in plan.state.plans.items():
        explained = {change.stage for change in host.changes if change.drift}
        for change in host.changes:
            if not change.drift and (change.area in (Area.SWEEP, Area.CONSEQUENCE) or change.stage in explained):
                continue
            drift = change.drift or Drift("change", f"{name} still needs a change: {change.summary}")
            topic = _TOPIC_OF_AREA.get(change.area)
            if not topic and (effect := _EFFECTS.get(drift.kind)):
                topic = effect[0]
            for each in [topic] if topic else _topics_of(plan, name):
                if plan.is_made(change):
                    yield Objection(each, drift, _subjects(each, name))
                else:
                    yield Objection(each, drift, _subjects(each, name), NOT_PROVED, Excuse.IF_PLANNED)


def _own_drift(plan: Plan) -> Iterator[Objection]:
    for name, host in plan.state.plans.items():
        for drift in host.drift:
            if effect := _EFFECTS.get(drift.kind):
                topic, status, excuse = effect
                if is_waived(plan, drift.kind, drift.subject):
                    status, excuse = NOT_PROVED, Excuse.CHOSEN
                yield Objection(topic, drift, _subjects(topic, name), status, excuse)
            else:
                yield from (Objection(topic, drift, [name]) for topic in _topics_of(plan, name))


def _standby(plan: Plan, standby: ManagerState) -> Iterator[Objection]:
    """How a standby's files differ from the master's. A manager without files of ours is compared with git alone."""
    master = plan.state.master
    if standby is master or not plan.state.has_master or not (standby.options.path and master.options.path):
        return
    keys, intent = differing_keys(standby.before, master.before), plan.intent.request.intent
    # Keys of other owners are theirs to keep in step, unless that leaves a standby with no file at all.
    if intent and intent.managed_pkeys and not standby.before.is_open:
        owned = intent.managed_pkeys - {request.pkey for request in intent.requests if not request.members_managed}
        keys = [key for key in keys if int(key, 16) in owned]
    hosts, ours, theirs = plan.intent.inventory.hosts, standby.options.before, master.options.before
    own = {name for manager in (standby, master) for name in hosts[manager.name].options or ()}
    options = [
        name
        for name in sorted({*ours, *theirs} - own)
        if ours.get(name) != theirs.get(name) and not is_per_manager(name)
    ]
    if keys or options:
        message = f"{standby.name} differs from the master, {master.name}, in {first_few([*keys, *options])}."
        yield Objection(Topic.MANAGERS, Drift("standby", message), [standby.name], NOT_PROVED, Excuse.IN_APPLY)


def _topics_of(plan: Plan, name: str) -> list[Topic]:
    inventory = plan.intent.inventory
    if name not in inventory.switches:
        return [Topic.MANAGERS]
    return [Topic.MANAGERS, Topic.SWITCHES] if name in inventory.managers else [Topic.SWITCHES]


def _subjects(topic: Topic, name: str) -> list[str] | None:
    """The host, in a claim that counts hosts."""
    return [name] if topic in (Topic.MANAGERS, Topic.OPTIONS, Topic.SWITCHES) else None
