"""The steps that the roles' tasks name."""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module

from ....module_utils._system.parameters import Result
from ..run import Run
from . import apply, finishing, loading, plan, reading, recording, surveying, validate, verify

Step = Callable[[Run], Result]


def _on_use(file: str, name: str) -> Step:
    """A step whose file only its own task imports.

    Ansible compiles a collection anew on every run. The files above are compiled once, before the tasks' workers fork.
    """

    def import_and_run(run: Run) -> Result:
        step: Step = getattr(import_module(f".{file}", __package__), name)
        return step(run)

    return import_and_run


STEPS: dict[str, Step] = {
    "collect": loading.collect,
    "resolve": loading.resolve_names,
    "plan_host": reading.plan_host,
    "complete_reading": reading.complete_reading,
    "walk": _on_use("discover", "walk"),
    "discover": _on_use("discover", "discover"),
    "adopt": _on_use("adopt", "adopt"),
    "validate": validate.validate,
    "review": _on_use("review", "review"),
    "describe_twin": _on_use("twin", "describe_twin"),
    "write_twin": _on_use("twin", "write_twin"),
    "ask_twin": _on_use("twin", "ask_twin"),
    "export": _on_use("export", "export"),
    "plan": plan.plan,
    "rehearse": _on_use("rehearse", "rehearse"),
    "check_plan": apply.check_plan,
    "check_plan_again": apply.check_plan_again,
    "carry_out_phase": apply.carry_out_phase,
    "read_again": finishing.read_again,
    "complete_last_reading": finishing.complete_last_reading,
    "sum_up": finishing.sum_up,
    "record_run": recording.record_run,
    "verify": verify.verify,
    "list_hosts": surveying.list_hosts,
    "survey": surveying.survey,
    "selfcheck": _on_use("selfcheck", "selfcheck"),
    "audit": _on_use("audit", "audit"),
    "health": _on_use("health", "health"),
    "pose_question": _on_use("explain", "pose_question"),
    "look": _on_use("explain", "look"),
    "explain": _on_use("explain", "explain"),
    "history": _on_use("history", "history"),
    "apply_role": apply.apply_role,
}
