"""The objections for ports that could not be read. `apply` accepts those about hung hosts that it does not change."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from ....module_utils._contract.change import Drift
from ....module_utils._contract.port_tables import PortTables
from ....module_utils._contract.silent_ports import SILENT_PORT
from ....module_utils._model.errors import first_few
from ..intent.consent import silent_targets
from ..plan.building import Plan
from ..plan.silent_ports import stranger_names, strangers_without_consent, unproved_in
from ..state.sight import Sight, unread_switch_ports
from .claims import NOT_PROVED, Excuse, Objection, Topic
from .hosts import is_waived


def hung_hosts(plan: Plan, sight: Sight, changed: Collection[int]) -> Iterator[Objection]:
    """`changed` are the ports whose tables this run has set out to change."""
    intent, fold = plan.intent, plan.intent.selectors.fold
    if not (sight.hung or sight.strangers):
        return
    allowed = silent_targets(intent.request.consent, intent.selectors).ports
    unproved = unproved_in(intent, plan.state, sight, {*changed, *plan.changed_ports})

    for ports, is_changed in ((unproved.hung, True), (sight.hung - unproved.hung, False)):
        after = ", whose change of access is not proved" if is_changed else ""
        for some, is_allowed in ((ports & allowed, True), (ports - allowed, False)):
            if some:
                message = f"no answer from {first_few(fold(some))}{after}."
                yield _objection(plan, message, fold(some), some, is_allowed, is_changed)

    suspects = unproved.suspects - intent.links_down
    refused = [] if suspects and suspects <= allowed else strangers_without_consent(intent, sight)
    for sockets, is_allowed in (([each for each in sight.strangers if each not in refused], True), (refused, False)):
        if names := stranger_names(intent, sockets):
            after = ", which may be a port whose access has changed" if suspects else ""
            message = f"no answer from whatever is cabled to {first_few(names)}{after}."
            yield _objection(plan, message, names, (), is_allowed, bool(suspects))


def _objection(
    plan: Plan, message: str, targets: list[str], ports: Collection[int], is_allowed: bool, is_changed: bool
) -> Objection:
    excuse = Excuse.CHOSEN
    if not is_allowed:
        excuse = Excuse.NEVER if is_changed else Excuse.IN_APPLY
    if not is_allowed and (is_changed or plan.intent.request.action == "verify"):
        message += f" To accept that, add -e fabric_allow={','.join(f'{SILENT_PORT}:{each}' for each in targets)}"
    return Objection(Topic.TABLES, Drift("tables", message), ports, NOT_PROVED, excuse)


def unread_switches(plan: Plan, read: PortTables, sight: Sight) -> Iterator[Objection]:
    selectors = plan.intent.selectors
    if places := unread_switch_ports(read):
        yield Objection(Topic.TABLES, Drift("tables", f"no answer from {first_few(places)}."), (), NOT_PROVED)
    for switch, hidden in sorted(sight.missing_switches.items()):
        name = selectors.switches.name(switch)
        excuse = Excuse.CHOSEN if is_waived(plan, "missing-switch", name) else Excuse.NEVER
        if hidden:
            drift = Drift("missing-switch", f"{selectors.name(hidden)} could not be read, behind {name}.", name)
            yield Objection(Topic.TABLES, drift, hidden, NOT_PROVED, excuse)
        elif switch in sight.silent_switches:
            drift = Drift("missing-switch", f"the switch {name} has a link and does not answer.", name)
            yield Objection(Topic.TABLES, drift, (), NOT_PROVED, excuse)
