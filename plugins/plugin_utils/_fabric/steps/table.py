"""The steps that the roles' tasks name."""

from __future__ import annotations

from collections.abc import Callable

from ....module_utils._system.parameters import Result
from ..run import Run
from . import adopt, apply, discover, loading, plan, reading, rehearse, validate, verify

STEPS: dict[str, Callable[[Run], Result]] = {
    "collect": loading.collect,
    "resolve": loading.resolve_names,
    "plan_host": reading.plan_host,
    "read_ports": reading.read_ports,
    "walk": discover.walk,
    "discover": discover.discover,
    "adopt": adopt.adopt,
    "validate": validate.validate,
    "plan": plan.plan,
    "rehearse": rehearse.rehearse,
    "check_plan": apply.check_plan,
    "check_plan_again": apply.check_plan_again,
    "carry_out_phase": apply.carry_out_phase,
    "sum_up": apply.sum_up,
    "verify": verify.verify,
    "apply_role": apply.apply_role,
}
