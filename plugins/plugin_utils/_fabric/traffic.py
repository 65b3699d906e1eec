"""QoS and routes in a plan: what changes, what stands in the way, and what has drifted."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from ...module_utils._model.errors import first_few
from ...module_utils._model.findings import ERROR, WARNING, Finding
from ...module_utils._model.qos.checks import validate_qos
from .consent import LINK_DOWN, RESTART
from .inventory import OPENSM
from .situation import Situation
from .spec import Spec
from .views import View


def traffic_changes(view: View) -> dict[str, list[str]]:
    return {
        "qos": view.policy["changes"] if view.policy.get("changed") else [],
        "drains": view.detours.get("drained", []),
        "puts_back": view.detours.get("put_back", []),
    }


def traffic_findings(spec: Spec, now: Situation) -> Iterator[Finding]:
    lead = now.lead
    if spec.request.qos is not None:
        known = None if lead.knows_before else (spec.intent and spec.intent.managed_pkeys) or ()
        for finding in validate_qos(spec.request.qos, lead.reading_after.partitions, known):
            yield Finding(finding.id, f"fabric_qos: {finding.message}", severity=finding.severity)
    for view in now.views:
        if view.detours.get("obstacle") and not _is_cleared_by_a_start(spec, view):
            is_tolerable = view.state == "stopped" or bool(spec.request.quarantine)
            message = f"on {view.name}, {view.detours['obstacle']}"
            yield Finding(
                "cannot-route-around", message, severity=WARNING if is_tolerable else ERROR, subject=view.name
            )
        elif words := _consent_put_off(spec, view):
            message = (
                f"the routes of {view.name} stay as they are, so as not to hold up the quarantine. OpenSM cannot "
                f"drain as it is configured. To allow disabling the ports, add -e fabric_allow={','.join(words)}"
            )
            yield Finding("cannot-route-around", message, subject=view.name)


def reroutes(spec: Spec, view: View) -> bool:
    if spec.request.route_around is None or view.kind != OPENSM:
        return False
    if view.detours.get("obstacle") or view.state == "stopped":  # The file of a stopped one has not been read.
        return _is_cleared_by_a_start(spec, view)
    return bool(view.detours["changed"] or view.detours["needs_link_down"]) and not _consent_put_off(spec, view)


def traffic_drift(view: View) -> Iterator[tuple[str, str]]:
    if view.policy.get("changed"):
        yield "file", f"{view.policy['path']} on {view.name} differs from git: {first_few(view.policy['changes'], 4)}."
    elif view.qos_mismatches:
        yield "qos", " ".join(map("{where}: expected {expected}, found {actual}.".format_map, view.qos_mismatches[:3]))
    routing: Mapping[str, Any] = view.live.get("qos", {}).get("routing") or {}
    if routing.get("fell_back"):
        yield "routing-engine", f"{view.name} has fallen back from {routing['requested']} to {routing['used']}."

    detours = view.detours
    if detours.get("obstacle"):
        yield "routes", f"on {view.name}, {detours['obstacle']}"
    elif detours.get("file_changes"):
        yield "file", f"{detours['path']} on {view.name} differs from fabric_route_around."
    elif used := [target["name"] for target in detours.get("targets", ()) if target["routes"]]:
        yield "routes", f"host-to-host routes still use {first_few(used)}."


def _consent_put_off(spec: Spec, view: View) -> list[str]:
    """A quarantine asks for no consent to disable ports, and must not fail for want of it."""
    words = (f"{LINK_DOWN}:{name}" for name in view.detours.get("needs_link_down", ()))
    return [word for word in words if spec.request.quarantine and word not in spec.consent]


def _is_cleared_by_a_start(spec: Spec, view: View) -> bool:
    """Whether the daemon lacks only what a start or restart of this run gives it."""
    gets_weights = "option hop_weights_file" in view.live.get("restart_reasons", ())
    will_restart = RESTART in spec.consent or bool(view.live.get("new_restart_reasons"))
    return view.will_start(spec) or (view.detours.get("cause") == "no_weights_file" and gets_weights and will_restart)
