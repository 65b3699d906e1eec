"""The playbook `validate`, which plans without asking a host."""

from __future__ import annotations

from ....module_utils._system.parameters import Result
from ..plan.building import make_plan
from ..run import Run
from ..state.fabric import presumed_state
from .plan import report


def validate(run: Run) -> Result:
    planned = make_plan(run.intent, presumed_state(run.intent))
    return report(run, planned, writes=planned.state.has_baseline)
