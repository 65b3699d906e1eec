"""Whether `apply` may carry out a plan, by the digest that it was given."""

from __future__ import annotations

from dataclasses import replace

from ....module_utils._contract.change import Area
from ....module_utils._model.errors import FabricError
from ....module_utils._model.topology import EndPort
from ..state.managers import ManagerState
from .building import Plan


def check_digest(plan: Plan) -> list[str]:
    """Warnings. Refuses another plan than the reviewed one and, with fabric_require_digest, an unreviewed change."""
    inventory = plan.intent.inventory
    given = inventory.variables.get("fabric_plan_digest")
    is_required, expected = inventory.is_on("fabric_require_digest"), (given or "").strip()
    if expected and expected != plan.digest:
        raise FabricError(
            f"the plan is now {plan.digest}, not {expected}. Review the new plan. Nothing was written. "
            "If plan was run with -e, apply needs the same."
        )
    if not expected and is_required and _needs_review(plan):
        raise FabricError(
            f"fabric_require_digest is set, and fabric_plan_digest is {'not' if given is None else 'empty'}. Nothing "
            f"was written. Review the plan above, then add -e fabric_plan_digest={plan.digest}"
        )
    if not expected and given is not None:
        return ["fabric_plan_digest is empty, so any plan goes ahead. Set fabric_require_digest to refuse that."]
    return []


def _needs_review(plan: Plan) -> bool:
    """Whether the plan does more than sweep and quarantine."""
    areas = {change.serves or change.area for _name, change in plan.changes if change.identity and plan.is_made(change)}
    areas.discard(Area.HOLD)
    if areas == {Area.PARTITIONS} and plan.intent.request.quarantine:
        return not all(_only_quarantines(plan, manager) for manager in plan.state.managers)
    return bool(areas)


def _only_quarantines(plan: Plan, manager: ManagerState) -> bool:
    sides = (manager.before.partitions, manager.after.partitions)
    settings = [{pkey: replace(each, members={}, index0=False) for pkey, each in side.items()} for side in sides]
    if settings[0] != settings[1]:
        return False
    named = {member for side in sides for each in side.values() for member in each.members if isinstance(member, int)}
    ports = [*plan.intent.topology.end_ports(), *map(EndPort, named - plan.after.keys())]
    before, after = manager.tables_of(ports, after=False), manager.tables_of(ports)
    return {port for port in after if before[port] != after[port]} <= set(plan.intent.request.quarantine)
