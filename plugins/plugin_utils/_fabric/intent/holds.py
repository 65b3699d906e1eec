"""Which quarantines this run is to hold, and which to lift."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from ....module_utils._contract.holds import Holds
from ....module_utils._model.errors import FabricError, first_few, located
from ....module_utils._model.topology import PortName, Topology
from ....module_utils._model.values import as_list
from .inventory import Inventory
from .quarantine import ports_in_lists
from .selectors import Selectors, fold_hosts, selectors_in

HOLD_VARIABLE, LIFT_VARIABLE = "fabric_hold_quarantine", "fabric_lift_quarantine"


@dataclass(frozen=True)
class HoldIntent:
    record: Holds = field(default_factory=Holds)  # All managers' together, once they are read and hold something.
    to_hold: frozenset[int] = frozenset()  # Some may be held already.
    to_lift: frozenset[int] = frozenset()  # All are held.
    not_held: Sequence[str] = ()  # The selectors of the lift that name no held port.

    @property
    def staying(self) -> set[int]:
        """The ports that are held, and that this run does not lift."""
        return self.record.ports - self.to_lift


NO_HOLDS = HoldIntent()


def resolve_holds(inventory: Inventory, topology: Topology, quarantine: set[int], record: Holds) -> HoldIntent:
    """A lift may name a port as the topology does now, as it did at the time of the hold, or by its GUID."""
    asked = _selectors(inventory, LIFT_VARIABLE)
    to_hold = frozenset(quarantine & _named_for_this_run(inventory, topology))
    if not asked:
        return HoldIntent(record, to_hold)
    today, then = Selectors(topology, inventory.groups, tolerates_missing=True), names_at_hold(record, inventory)

    def ports(selectors: Sequence[object]) -> set[int]:
        return today.ports(selectors) | then.ports(selectors)

    with located(LIFT_VARIABLE):
        exclusions = [each for each in asked if str(each).startswith("!")]
        named = ports(asked) - ports([str(each)[1:].strip() for each in exclusions])
        if both := named & to_hold:
            raise FabricError(f"{today.name(both)} is also to be quarantined and held. Leave it out of one of the two.")
        not_held = [str(each) for each in asked if each not in exclusions and not ports([each]) & record.ports]
    return HoldIntent(record, to_hold, frozenset(named & record.ports), not_held)


def names_at_hold(record: Holds, inventory: Inventory) -> Selectors:
    names = {hold.port: PortName(*hold.name.split(":", 1)) for hold in record.held if ":" in hold.name}
    return Selectors(Topology(names=names), inventory.groups, tolerates_missing=True)


def cannot_hold(inventory: Inventory) -> str | None:
    """Why no manager can keep the record, if none can."""
    if inventory.record_keepers:
        return None
    return (
        f"{first_few(fold_hosts(inventory.managers))} cannot keep a record, since only hosts with OpenSM do. Add the "
        f"host to fabric_quarantine in git, or quarantine it for one run with -e {HOLD_VARIABLE}=false."
    )


def _named_for_this_run(inventory: Inventory, topology: Topology) -> set[int]:
    """The ports to hold. What git's own list names is not held: it ends when git drops it."""
    if not inventory.is_on(HOLD_VARIABLE):
        return set()
    variables = ["fabric_also_quarantine"]
    if "fabric_quarantine" in inventory.extra_variables:
        variables.append("fabric_quarantine")
    ports = ports_in_lists(inventory, topology, variables)
    if ports and (why := cannot_hold(inventory)):
        raise FabricError(f"{HOLD_VARIABLE}: {why}")
    return ports


def _selectors(inventory: Inventory, variable: str) -> list[object]:
    return [each for item in as_list(inventory.variables.get(variable)) for each in selectors_in(item)]
