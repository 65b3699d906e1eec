"""Whether a plan may be applied, and in which order."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ...module_utils._model.errors import FabricError, first_few
from .consent import LINK_DOWN, MASS_CHANGE, RESTART, SWITCH_RESET, UNREACHABLE_MANAGER
from .inventory import OPENSM
from .plan import Plan
from .proofs import breaches_seen
from .traffic import reroutes
from .views import View

Phase = dict[str, Any]


def require_go_ahead(plan: Plan) -> None:
    plan.require_sound()
    spec, data, now = plan.spec, plan.data, plan.situation
    expected = spec.inventory.variables.get("fabric_plan_digest")
    if expected and str(expected) != data["digest"]:
        raise FabricError(
            f"the plan is now {data['digest']}, not {expected}. Review the new plan. Nothing was written."
        )
    if missing := [word for word in data["consent_needed"] if word not in spec.consent]:
        because = "; ".join(_why_needed(plan, word) for word in missing)
        raise FabricError(f"Nothing was written: {because}. To go on, add -e fabric_allow={','.join(missing)}")

    for view in now.views:
        if RESTART in spec.consent and view.live.get("new_restart_reasons") and view.live["restart_obstacle"]:
            raise FabricError(f"{view.name} needs a restart, but {view.live['restart_obstacle']} Nothing was written.")
    staying = [view for view in now.views if view.name not in now.retiring]
    heirs = ("master", "standby") if now.retiring else ("master",)
    if not any(view.state in heirs or view.will_start(spec) for view in staying):
        states = ", ".join(f"{manager['name']} is {manager['state']}" for manager in data["managers"])
        raise FabricError(f"no manager is master and stays so, so nothing could be applied or verified: {states}.")
    if spec.links_down and not (now.sight and now.lead.state == "master"):
        raise FabricError(f"{LINK_DOWN} needs a master, and a host or observer on the fabric. Nothing was written.")


def phases(plan: Plan) -> list[Phase]:
    """Standbys get their files before the master. Starts and restarts go one at a time, the master last.

    The other switches come once every manager is in line, since disabling theirs may make one of those master.
    """
    spec, now = plan.spec, plan.situation
    to_start = [view for view in now.views if view.will_start(spec)]
    masters = [view for view in now.views if view.state == "master" and view.name not in now.retiring]
    standbys = [view for view in now.views if view not in (*masters, *to_start) and view.name not in now.retiring]
    to_restart = [
        view for view in (*standbys, *masters) if view.live.get("restart_reasons") and RESTART in spec.consent
    ]
    managers = {view.name for view in now.views}.difference(now.retiring)
    switches = [name for name, report in now.switches.items() if report["commands"] and name not in managers]

    steps = [
        *(_writing(plan, [view.name for view in views if _has_work(plan, view)]) for views in (standbys, masters)),
        *(_writing(plan, [view.name]) for view in to_start),
        *({**_writing(plan, [view.name]), "restart": True} for view in to_restart),
        _writing(plan, switches),
    ]
    is_breached = bool(plan.differences.tables and now.sight and breaches_seen(spec, now.lead, now.sight))
    is_unproved = now.retiring or any(
        view.kind != OPENSM and (view.changes or plan.differences.ours or is_breached) for view in (*masters, *to_start)
    )
    if now.sight and is_unproved:
        steps.append({"hosts": [now.sight.witness], "step": "prove"})
    if now.sight and spec.links_down:
        steps.append({"hosts": [now.sight.witness], "step": "take_links_down"})
    for views in ([*standbys, *to_start], masters):  # Last, so that a failure here holds up no quarantine.
        steps.append({"hosts": [view.name for view in views if reroutes(spec, view)], "step": "route_around"})
    return [step for step in steps if step["hosts"]]


def requests(plan: Plan, steps: Sequence[Mapping[str, Any]]) -> dict[str, str]:
    """A manager that could not be read has nothing planned to compare with."""
    return {
        view.name: replace(
            plan.spec.request,
            planned_states=view.states(plan.spec) if view.live else None,
            mends_tables=_mends_tables(plan, view),
        ).to_json()
        for view in plan.situation.views
        if any(view.name in step["hosts"] for step in steps)
    }


def idle_results(plan: Plan) -> dict[str, Any]:
    """What the opensm role would register on the hosts where it is not run."""
    hosts = [view for view in plan.situation.views if view.kind == OPENSM]
    return {view.name: view.live["role_result"] for view in hosts if not _has_work(plan, view)}


def _has_work(plan: Plan, view: View) -> bool:
    if view.kind != OPENSM:
        return view.changes
    uses_whole_role = plan.spec.inventory.members[view.name].uses_whole_role
    return not view.live or view.live["role_result"]["changed"] or uses_whole_role or _mends_tables(plan, view)


def _mends_tables(plan: Plan, view: View) -> bool:
    return view is plan.situation.lead and bool(plan.differences.tables or view.qos_mismatches)


def _writing(plan: Plan, hosts: list[str]) -> Phase:
    def allowed(kind: str) -> list[str]:
        return [host for host in hosts if f"{kind}:{host}" in plan.spec.consent]

    consent = {"restart": False, "resets": allowed(SWITCH_RESET), "links_down": allowed(LINK_DOWN)}
    return {"step": "write", "hosts": hosts, **consent}


def _why_needed(plan: Plan, word: str) -> str:
    now, ports = plan.situation, plan.data["ports"]
    kind, _colon, target = word.partition(":")
    if kind == SWITCH_RESET:
        return f"{target} must become split-ready, which reboots it and wipes its configuration"
    if kind == LINK_DOWN and target in now.lead.detours.get("needs_link_down", ()):
        return f"OpenSM cannot drain {target} as it is configured, so its links must be disabled"
    if kind == LINK_DOWN:
        return f"the live links of {target} on {first_few(now.switches[target]['links_to_drop'])} would go down"
    restart_reasons = sorted({reason for view in now.views for reason in view.live.get("new_restart_reasons", ())})
    return {
        RESTART: f"OpenSM must restart for {', '.join(restart_reasons)}",
        MASS_CHANGE: f"the tables of {ports['changed']} of {ports['total']} ports change",
        UNREACHABLE_MANAGER: f"{', '.join(now.unreachable)} could not be read, and would take over with its old files",
    }[kind]
