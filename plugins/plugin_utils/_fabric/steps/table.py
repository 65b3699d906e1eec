"""The steps that the roles' tasks name."""

from __future__ import annotations

from collections.abc import Callable

from ....module_utils._system.parameters import Result
from ..run import Run
from . import (
    adopt,
    apply,
    audit,
    discover,
    export,
    finishing,
    health,
    loading,
    plan,
    reading,
    rehearse,
    selfcheck,
    surveying,
    validate,
    verify,
)

STEPS: dict[str, Callable[[Run], Result]] = {
    "collect": loading.collect,
    "resolve": loading.resolve_names,
    "plan_host": reading.plan_host,
    "complete_reading": reading.complete_reading,
    "walk": discover.walk,
    "discover": discover.discover,
    "adopt": adopt.adopt,
    "validate": validate.validate,
    "export": export.export,
    "plan": plan.plan,
    "rehearse": rehearse.rehearse,
    "check_plan": apply.check_plan,
    "check_plan_again": apply.check_plan_again,
    "carry_out_phase": apply.carry_out_phase,
    "go_back": finishing.go_back,
    "read_again": finishing.read_again,
    "complete_last_reading": finishing.complete_last_reading,
    "sum_up": finishing.sum_up,
    "verify": verify.verify,
    "list_hosts": surveying.list_hosts,
    "survey": surveying.survey,
    "selfcheck": selfcheck.selfcheck,
    "audit": audit.audit,
    "health": health.health,
    "apply_role": apply.apply_role,
}
