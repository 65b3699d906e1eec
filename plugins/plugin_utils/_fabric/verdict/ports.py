"""What speaks against the claims about tables, rules, routes and QoS, which only the ports can prove."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import cast

from ....module_utils._contract.change import Drift
from ....module_utils._contract.port_tables import PortTables, Routes
from ....module_utils._model.errors import first_few
from ..plan.building import Plan
from ..plan.proofs import prove_rules_on_ports
from ..plan.quarantined_links import links_left_up
from ..state.sight import Sight
from .claims import NOT_PROVED, Excuse, Objection, Topic
from .isolation import isolation_objections
from .silence import hung_hosts, unread_switches

TOPICS_OF_PORTS = (Topic.TABLES, Topic.RULES, Topic.ROUTES, Topic.QOS)


def broken_rules(plan: Plan) -> Iterator[Objection]:
    """By the managers' files, with each as the master."""
    for place, (name, violation) in enumerate(plan.proofs):
        if violation:
            yield Objection(Topic.RULES, Drift("rule", f"{name}: {violation}"), [place])
        elif missing := plan.intent.rules[place].missing_hosts:
            drift = Drift("missing-host", f"{name} names {first_few(missing)}, which the topology lacks.")
            yield Objection(Topic.RULES, drift, [place], NOT_PROVED, Excuse.CHOSEN)


def port_objections(plan: Plan, read: PortTables, sight: Sight, changed: Collection[int]) -> Iterator[Objection]:
    name = plan.intent.selectors.name
    if wrong := plan.differences.ours:
        yield Objection(Topic.TABLES, Drift("tables", f"the P_Key tables of {name(wrong)} differ from git."), wrong)
    if plan.intent.request.partitions is None:
        drift, others = Drift("no-partitions", "git declares no partitions."), set(read.tables)
        yield Objection(
            Topic.TABLES, drift, others.difference(plan.intent.request.quarantine), NOT_PROVED, Excuse.CHOSEN
        )
    hung = list(hung_hosts(plan, sight, changed))
    yield from (replace(unread, topic=Topic.QOS, subjects=()) for unread in hung)
    for unread in (*hung, *unread_switches(plan, read, sight)):
        yield unread
        yield from _what_rests_on(plan, read, unread)
    for ports, why in links_left_up(plan.intent, sight):
        yield Objection(Topic.TABLES, Drift("change", why), ports, NOT_PROVED)
    yield from _rules(plan, read)
    yield from isolation_objections(plan)
    if read.routes and read.routes.has_lost_keys:
        drift = Drift("loses-paths", "the master gives no path records, as it has run with keep_pkey_indexes off.")
        yield Objection(Topic.ROUTES, drift, None, NOT_PROVED, Excuse.CHOSEN)
    if read.routes and read.routes.problem and not _is_for_want_of_answers(read.routes, sight):
        who = name(read.routes.unreachable) if read.routes.has_paths else "the fabric"
        drift = Drift("routes", f"there is no route to {who}: {read.routes.problem}.")
        yield Objection(Topic.ROUTES, drift, read.routes.unreachable)


def _is_for_want_of_answers(routes: Routes, sight: Sight) -> bool:
    """Whether only ports that give no table lack routes. OpenSM drops those, and they have their own objection."""
    return routes.has_paths and sight.mute.issuperset(routes.unreachable)


def _what_rests_on(plan: Plan, read: PortTables, unread: Objection) -> Iterator[Objection]:
    """The same objection to the other claims about these ports. A silent port that git lacks could be anyone's."""
    ports = cast("set[int]", set(unread.subjects or ()))
    rules = [
        place
        for place, rule in enumerate(plan.intent.rules)
        if not ports or any(side.has_any(ports) for side in rule.sides)
    ]
    if rules:
        yield replace(unread, topic=Topic.RULES, subjects=rules)
    if read.routes:
        yield replace(unread, topic=Topic.ROUTES)


def _rules(plan: Plan, read: PortTables) -> Iterator[Objection]:
    if not plan.differences.ports:  # The tables are the predicted ones, by which the plan has proved the rules.
        return
    proofs = prove_rules_on_ports(plan.intent, plan.state.master, plan.state.managers, read)
    for place, (name, violation) in enumerate(proofs):
        if violation and not plan.proofs[place].violation:
            yield Objection(Topic.RULES, Drift("rule", f"{name}: by the ports' tables, {violation}."), [place])
