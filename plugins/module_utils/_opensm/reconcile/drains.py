"""fabric_route_around on one manager: its changes, and carrying them out."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from ..._contract.change import LINK_DOWN, RESTART, Area, Change, Consent, Drift, Stage
from ..._contract.host_plan import HostPlan
from ..._contract.request import FabricRequest
from ..._formats.attributes import Subnet
from ..._formats.hop_weights import read_targets
from ..._model.errors import FabricError
from ..._model.findings import ERROR, WARNING, Finding
from ..._model.options import UNSET
from ..._model.route_targets import Target
from ..._system.files import read_file
from ..._system.parameters import Result
from ..daemon.installation import Installation
from ..daemon.routing_engine import engines_to_try
from ..files.generated import HOP_WEIGHTS
from ..route_around.plan import DrainPlan, DrainRequest, why_weights_fail
from ..route_around.report import DrainReport
from ..route_around.tasks import carry_out, checked
from .plan import RolePlan


def plan_drains(opensm: Installation, plan: RolePlan, fabric: FabricRequest, subnet: Subnet | None) -> HostPlan:
    """The part of the host's plan that concerns drains."""
    restarts = plan.can_restart and (bool(plan.new_restart_reasons) or RESTART in fabric.consent)
    drains = _plan_drains(opensm, plan, fabric, subnet, restarts)
    options = {**opensm.build.defaults, **plan.options.after}
    why = why_weights_fail(engines_to_try(options.get("routing_engine"))[0], options.get("use_ucast_cache"))
    changes_engine = restarts and not {"routing_engine", "use_ucast_cache"}.isdisjoint(plan.options.restart_options)
    if why and (plan.starts or changes_engine) and (words := _words_missing(fabric, _targets(fabric))):
        # Whether that engine falls back to one that can shows only once it runs.
        message = (
            f"once {fabric.host} has started, {why}. Unless it falls back to minhop, apply then fails at its end. "
            f"To allow disabling the ports instead, add -e fabric_allow={','.join(words)}"
        )
        drains.findings.append(Finding("cannot-route-around", message, subject=fabric.host))
    return drains


def _words_missing(fabric: FabricRequest, targets: Iterable[Target]) -> list[str]:
    return [f"{LINK_DOWN}:{target.name}" for target in targets if not _request(fabric).may_disable(target)]


def _plan_drains(
    opensm: Installation, plan: RolePlan, fabric: FabricRequest, subnet: Subnet | None, restarts: bool
) -> HostPlan:
    running, targets = plan.instance.running, _targets(fabric)
    gets_weights_file = HOP_WEIGHTS in plan.options.restart_options and not (running and running.at_start(HOP_WEIGHTS))
    if plan.options.after.get(HOP_WEIGHTS, UNSET) != UNSET and (plan.starts or (gets_weights_file and restarts)):
        path = (running.daemon.folder if running else Path("/")) / plan.options.after[HOP_WEIGHTS]
        return HostPlan(_changes_in_file(fabric, path, targets))
    if not targets and not (running and running.at_start(HOP_WEIGHTS)):
        return HostPlan()

    try:
        state = opensm.daemon_using(plan.instance.config_file, plan.instance.port_guid)
        report = checked(DrainReport(DrainPlan(opensm, state, _request(fabric), subnet)))
    except FabricError as error:
        message = f"on {fabric.host}, {error}"
        severity = ERROR if running and not fabric.quarantine else WARNING
        finding = Finding("cannot-route-around", message, severity=severity, subject=fabric.host)
        return HostPlan(findings=[finding], drift=[Drift("routes", message)])

    changes = _changes_on_fabric(fabric, report)
    missing = [
        change.consent.word for change in changes if change.consent and change.consent.word not in fabric.consent
    ]
    if missing and fabric.quarantine:  # It asks for no consent to disable ports, and must not fail for want of it.
        message = (
            f"the routes of {fabric.host} stay as they are, so as not to hold up the quarantine. OpenSM cannot "
            f"drain as it is configured. To allow disabling the ports, add -e fabric_allow={','.join(missing)}"
        )
        finding = Finding("cannot-route-around", message, subject=fabric.host)
        put_off = Consent(missing[0], message, is_optional=True)
        return HostPlan([replace(change, consent=put_off) for change in changes], findings=[finding])
    return HostPlan(changes)


def apply_drains(opensm: Installation, plan: RolePlan, fabric: FabricRequest, check_mode: bool) -> Result:
    if check_mode:  # The daemon may not have had the start that gives it its file.
        return {"changed": True}

    def require_as_planned(report: DrainReport) -> None:
        fabric.require_as_planned(_put_back(fabric, report.plan.path, target) for target in report.plan.put_back)

    daemon, timeout = (plan.instance.config_file, plan.instance.port_guid), plan.request.params["timeout"]
    return carry_out(
        opensm, daemon, _request(fabric), timeout, plan.request.params["lock_timeout"], False, require_as_planned
    )


def _targets(fabric: FabricRequest) -> list[Target]:
    return [Target.from_json(entry) for entry in fabric.route_around or ()]


def _request(fabric: FabricRequest) -> DrainRequest:
    """Consent by name lets a target be disabled or, when it is put back, one idle link be restarted."""
    targets = _targets(fabric)

    def is_allowed(target: Target) -> bool:
        names = [target.name, target.address, *(each.name for each in targets if target.is_same(each))]
        return any(f"{LINK_DOWN}:{name}" in fabric.consent for name in names)

    def how_to_consent(left: Sequence[Target]) -> str:
        return "add -e fabric_allow=" + ",".join(f"{LINK_DOWN}:{target.name}" for target in left)

    return DrainRequest(targets, (), True, is_allowed, is_allowed, how_to_consent)


def _changes_in_file(fabric: FabricRequest, path: Path, targets: Sequence[Target]) -> list[Change]:
    """The changes for a daemon that takes the file only when this run starts it."""
    earlier = read_targets(read_file(path))
    changes = [_drain(fabric, path, target, not any(map(target.is_same, earlier))) for target in targets]
    return changes + [_put_back(fabric, path, target) for target in earlier if not any(map(target.is_same, targets))]


def _changes_on_fabric(fabric: FabricRequest, report: DrainReport) -> list[Change]:
    plan, stubborn, changes = report.plan, report.needs_link_down(), []
    in_use = report.now.in_use(plan.asked) if report.now else []
    for target in plan.asked:
        if target in stubborn:
            reason = f"OpenSM cannot drain {target.name} as it is configured, so its links must be disabled"
            summary = f"The links of {target.name} are disabled, since OpenSM cannot route around it."
            change = _drain(fabric, plan.path, target, target in plan.new)
            changes.append(replace(change, summary=summary, consent=Consent(f"{LINK_DOWN}:{target.name}", reason)))
        elif target in plan.new or target in in_use:
            changes.append(_drain(fabric, plan.path, target, target in plan.new))
    changes += [_put_back(fabric, plan.path, target) for target in plan.put_back]
    if plan.change and not (plan.new or plan.put_back):  # A target has another name, or other cables.
        summary, drift = f"{plan.path} is written.", _file_drift(fabric, plan.path)
        changes.append(Change(Area.DRAIN, str(plan.path), summary, Stage.DRAIN, drift=drift, files=[str(plan.path)]))
    return changes


def _drain(fabric: FabricRequest, path: Path, target: Target, is_new: bool) -> Change:
    summary = f"OpenSM routes around {target.name}."
    if _request(fabric).may_disable(target):
        summary += " If routes stay on it, its links are disabled."
    change = Change(Area.DRAIN, target.address, summary, Stage.DRAIN, files=[str(path)])
    if is_new:
        return replace(change, drift=_file_drift(fabric, path), items=[target.name])
    return replace(change, drift=Drift("routes", f"host-to-host routes still use {target.name}."))


def _put_back(fabric: FabricRequest, path: Path, target: Target) -> Change:
    summary = f"OpenSM puts {target.name} back in routing."
    if f"{LINK_DOWN}:{target.name}" in fabric.consent:
        summary += " If it stays unused, one of its idle links restarts."
    drift = _file_drift(fabric, path)
    return Change(
        Area.PUT_BACK, target.address, summary, Stage.DRAIN, drift=drift, items=[target.name], files=[str(path)]
    )


def _file_drift(fabric: FabricRequest, path: Path) -> Drift:
    return Drift("file", f"{path} on {fabric.host} differs from fabric_route_around.")
