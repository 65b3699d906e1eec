"""Whether a plan may be applied, and in which order."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from ...module_utils._model.errors import FabricError
from .consent import MASS_CHANGE, RESTART, UNREACHABLE_MANAGER
from .plan import Plan


def require_go_ahead(plan: Plan) -> None:
    plan.require_sound()
    spec, data = plan.spec, plan.data
    expected = spec.inventory.variables.get("fabric_plan_digest")
    if expected and str(expected) != data["digest"]:
        raise FabricError(
            f"the plan is now {data['digest']}, not {expected}. Review the new plan. Nothing was written."
        )

    unreachable = [manager["name"] for manager in data["managers"] if manager["state"] == "unreachable"]
    reasons = {
        RESTART: "OpenSM must restart for "
        + ", ".join(sorted({r for view in plan.views for r in view.live.get("new_restart_reasons", ())})),
        MASS_CHANGE: f"the tables of {data['ports']['changed']} of {data['ports']['total']} ports change",
        UNREACHABLE_MANAGER: f"{', '.join(unreachable)} is unreachable, and would take over with its old files",
    }
    if missing := [word for word in data["consent_needed"] if word not in spec.consent]:
        because = "; ".join(reasons[word] for word in missing)
        raise FabricError(f"Nothing was written: {because}. To go on, add -e fabric_allow={','.join(missing)}")

    for view in plan.views:
        if RESTART in spec.consent and view.live.get("new_restart_reasons") and view.live["restart_obstacle"]:
            raise FabricError(f"{view.name} needs a restart, but {view.live['restart_obstacle']} Nothing was written.")
    will_start = any(
        spec.inventory.managers[view.name]["manage_service"] for view in plan.views if view.state == "stopped"
    )
    if plan.lead.state != "master" and not will_start:
        states = ", ".join(f"{manager['name']} is {manager['state']}" for manager in data["managers"])
        raise FabricError(f"no manager is master, so nothing could be applied or verified: {states}.")


def phases(plan: Plan) -> list[dict[str, Any]]:
    """Standbys get their files before the master. Then come starts and restarts, one at a time, the master last."""
    managers = plan.spec.inventory.managers
    to_start = [view for view in plan.views if view.state == "stopped" and managers[view.name]["manage_service"]]
    masters = [view for view in plan.views if view.state == "master"]
    standbys = [view for view in plan.views if view.state != "master" and view not in to_start]
    to_restart = [
        view for view in (*standbys, *masters) if view.live.get("restart_reasons") and RESTART in plan.spec.consent
    ]
    steps = [
        (standbys, False),
        (masters, False),
        *(([view], False) for view in to_start),
        *(([view], True) for view in to_restart),
    ]
    return [{"hosts": [view.name for view in views], "restart": restart} for views, restart in steps if views]


def requests(plan: Plan) -> dict[str, str]:
    """A manager that could not be read has nothing planned to compare with."""
    return {
        view.name: replace(
            plan.spec.request,
            planned_states=plan.states_of(view) if view.live else None,
            mends_tables=bool(view.live.get("wrong_tables") or view.live.get("other_tables")),
        ).to_json()
        for view in plan.views
    }
