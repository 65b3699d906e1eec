"""Judges one reading of the managers and the ports against git. `apply`, `verify` and `rehearse` all end here."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass, field

from ....module_utils._contract.change import Drift
from ..plan.building import Plan
from ..state.sight import Sight, sight_of
from .claims import NOT_PROVED, Claim, Evidence, Excuse, Objection, Topic, Verdict
from .hosts import NO_MASTER, host_objections
from .keys import key_evidence, key_objections
from .ports import TOPICS_OF_PORTS, broken_rules, port_objections

Standing = tuple[Topic, str, frozenset[Hashable]]


@dataclass(frozen=True)
class Terms:
    """What a run may leave unproved."""

    standing: Collection[Standing] | None = None  # For `apply`: the objections that its plan had already.
    skipped: Mapping[Topic, str] = field(default_factory=dict)  # Why the ports are not asked about these.
    void: Collection[Topic] = ()  # Those among them that the managers' files cannot break either.
    changed_ports: Collection[int] = ()  # Those whose tables the run sets out to change, and so must read.

    def accepts(self, objection: Objection) -> bool:
        if objection.excuse == Excuse.IF_PLANNED:
            return _identity(objection) in (self.standing or ())
        if objection.excuse == Excuse.IN_APPLY:
            return self.standing is not None
        return objection.excuse in (Excuse.CHOSEN, Excuse.SKIPPED)


def standing_objections(plan: Plan) -> set[Standing]:
    return {_identity(each) for each in host_objections(plan) if each.excuse == Excuse.IF_PLANNED}


def judge(plan: Plan, terms: Terms) -> Verdict:
    """The verdict on a plan that was made from a fresh reading. What it would still change is not as git says."""
    state, skipped = plan.state, dict(terms.skipped)
    read = state.port_tables if state.has_master else None
    sight = sight_of(plan.intent.topology, read) if read else Sight()
    objections = [each for each in (*host_objections(plan), *broken_rules(plan)) if each.topic not in terms.void]
    if read:
        of_ports = port_objections(plan, read, sight, terms.changed_ports)
        objections += [each for each in (*of_ports, *key_objections(plan)) if each.topic not in skipped]
    elif not plan.intent.inventory.has_reader:
        skipped = {**dict.fromkeys(TOPICS_OF_PORTS, "since no port was read: that needs an observer"), **skipped}
    else:
        drift = NO_MASTER
        if state.has_master:
            drift = Drift("tables", "no port was read, since no observer or manager could be asked.")
        objections += [Objection(topic, drift, None, NOT_PROVED) for topic in TOPICS_OF_PORTS if topic not in skipped]

    claims, evidence = [], _evidence(plan, sight)
    for topic in Topic:
        own = [objection for objection in objections if objection.topic == topic]
        if topic not in evidence and all(
            objection.status == NOT_PROVED and not objection.subjects for objection in own
        ):
            continue
        if topic in skipped:
            own.append(Objection(topic, Drift("not-checked", skipped[topic]), None, NOT_PROVED, Excuse.SKIPPED))
        accepted = [objection for objection in own if terms.accepts(objection)]
        failing = [objection for objection in own if not terms.accepts(objection)]
        claims.append(Claim.of(topic, evidence.get(topic, Evidence((), ())), failing, accepted))
    verified = 0
    if read and Topic.TABLES not in skipped:
        verified = len(read.ports) - len(sight.mute) - len(plan.differences.ours)
    return Verdict(claims, state.master.name if state.has_master else None, len(sight.off), verified)


def _evidence(plan: Plan, sight: Sight) -> dict[Topic, Evidence]:
    """For each claim that applies."""
    intent, state, inventory = plan.intent, plan.state, plan.intent.inventory
    read = state.port_tables if state.has_master else None
    answered = [port for port, table in read.tables.items() if table] if read else []
    routed = read.routes.ports if read and read.routes else ()
    complete = [name for name, host in state.plans.items() if host.is_complete]
    evidence = {
        Topic.MANAGERS: Evidence(inventory.managers, [each.name for each in state.managers if each.name in complete]),
        Topic.TABLES: Evidence(plan.after.keys() - sight.off, answered),
        Topic.ROUTES: Evidence({*routed, *sight.silent, *sight.out_of_sight}, routed),
    }
    with_options = [manager for manager in state.managers if manager.reported.options]
    if any(intent.request.options_exclusive or manager.options.declared for manager in with_options):
        evidence[Topic.OPTIONS] = Evidence([manager.name for manager in with_options], complete)
    if intent.rules:
        evidence[Topic.RULES] = Evidence(range(len(intent.rules)), range(len(plan.proofs)) if answered else ())
    if intent.request.qos is not None and state.master.options.after.get("qos") == "TRUE":
        checked = range(state.plans[state.master.name].qos_verified)
        evidence[Topic.QOS] = Evidence(checked, checked)
    if keys := key_evidence(plan):
        evidence[Topic.KEYS] = keys
    if switches := [*inventory.switches, *inventory.left_out_switches]:
        evidence[Topic.SWITCHES] = Evidence(switches, complete)
    return evidence


def _identity(objection: Objection) -> Standing:
    return objection.topic, objection.drift.kind, frozenset(objection.subjects or ())
