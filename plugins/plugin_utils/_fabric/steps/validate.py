"""The playbook `validate`, which plans without asking a host."""

from __future__ import annotations

from ....module_utils._system.parameters import Result
from ..intent.resolving import resolve
from ..plan.building import Plan, make_plan
from ..run import Run
from ..state.fabric import presumed_state
from .loading import checked_inventory
from .plan import report


def validate(run: Run) -> Result:
    planned = presumed_fabric_plan(run, "validate")
    return report(run, planned, writes=planned.state.has_baseline)


def presumed_fabric_plan(run: Run, action: str) -> Plan:
    """The plan from git alone. No other task needs the intent, so it is not handed on through the workspace."""
    intent = resolve(checked_inventory(run, action))
    return make_plan(intent, presumed_state(intent))
