"""What right tables on the physical ports leave open: switches that do not enforce, and virtual ports."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._contract.change import Drift
from ..plan import enforcement, virtual_ports
from ..plan.building import Plan
from .claims import NOT_PROVED, Excuse, Objection, Topic
from .hosts import is_waived


def isolation_objections(plan: Plan) -> Iterator[Objection]:
    isolating = [place for place, rule in enumerate(plan.intent.rules) if rule.isolates]
    yield from _enforcement(plan, isolating)
    yield from _virtual_ports(plan, isolating)


def _enforcement(plan: Plan, isolating: list[int]) -> Iterator[Objection]:
    intent, state = plan.intent, plan.state
    if not (unenforced := enforcement.unenforced_ports(state)):
        return
    full = unenforced.intersection(enforcement.full_switch_ports(intent, state))
    for ports, cause, is_chosen in (
        (full, ", since their tables are full", is_waived(plan, enforcement.FULL_TABLE)),
        (unenforced - full, "", is_waived(plan, enforcement.SEEN_OFF, enforcement.SWITCH_PORTS)),
    ):
        if not ports:
            continue
        message = f"the switch ports of {intent.selectors.name(ports)} can enforce partitions, and do not{cause}."
        drift, excuse = Drift("enforcement", message), Excuse.CHOSEN if is_chosen else Excuse.IN_APPLY
        yield Objection(Topic.OPTIONS, drift, [state.master.name], NOT_PROVED, excuse)
        if isolating:  # Root on such a host can use any key. That fails `apply` too, unless it is a quarantine.
            is_excused = is_chosen or intent.request.quarantine
            yield Objection(Topic.RULES, drift, isolating, NOT_PROVED, excuse if is_excused else Excuse.NEVER)


def _virtual_ports(plan: Plan, isolating: list[int]) -> Iterator[Objection]:
    virtual = virtual_ports.of_master(plan.intent, plan.state)
    if virtual.placed or virtual.unplaced:
        drift = Drift(virtual_ports.FINDING, "the tables of virtual ports are predicted, and were not read.")
        yield Objection(Topic.TABLES, drift, (), NOT_PROVED, Excuse.CHOSEN)
    for finding in plan.findings:
        if finding.id == virtual_ports.FINDING:
            yield Objection(Topic.RULES, Drift(finding.id, finding.message), isolating, NOT_PROVED, Excuse.CHOSEN)
