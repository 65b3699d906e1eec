"""What each switch module does."""

from __future__ import annotations

from dataclasses import replace
from typing import cast

from .._formats.fabric_request import FabricRequest
from .._model.errors import FabricError, first_few, located
from .._model.requests import Intent, intent_of_task, parse_intent
from .._model.values import format_guid
from .._system.parameters import Parameters, Result
from .arguments import MANAGER_OPTIONS
from .change import Request, SwitchChange
from .manager import ManagerChange, ha_state, is_running, parse_settings, read_settings
from .output import read_chassis, read_interfaces, read_own_ports, read_profile, read_version
from .partition_plan import meaning_of, with_self
from .partition_text import read_partitions
from .partitioning import PartitionChange, describe
from .ports import family_of, group_ports
from .shell import Shell

_SPLIT_OPTIONS = ("save", "allow_link_down", "allow_reset", "backup_path", "reset_timeout")


def split_ports(shell: Shell, params: Parameters, check_mode: bool) -> Result:
    options = {f"{params['state']}_ports": params["ports"], **{name: params[name] for name in _SPLIT_OPTIONS}}
    change = SwitchChange(shell, Request(**options), may_write=not check_mode)
    return {"ports": [], "reset": change.needs_reset, **_finish(change, check_mode)}


def configure_manager(shell: Shell, params: Parameters, check_mode: bool) -> Result:
    request = Request(manager=parse_settings(params), manager_timeout=params["timeout"], save=params["save"])
    change = SwitchChange(shell, request, may_write=not check_mode)
    result = _finish(change, check_mode)
    manager = cast(ManagerChange, change.manager)
    return {**result, "sm": {**read_settings(shell), **manager.after, "running": manager.running, **ha_state(shell)}}


def edit_partitions(shell: Shell, params: Parameters, check_mode: bool) -> Result:
    request = Request(manager={}, partitions=intent_of_task(params), save=params["save"])
    change = SwitchChange(shell, request, may_write=not check_mode)
    result = _finish(change, check_mode)
    after = cast(PartitionChange, change.partitions).after
    return {**result, **_restart_result(change, result), "partitions": describe(after)}


def describe_switch(shell: Shell, params: Parameters, check_mode: bool) -> Result:
    model = read_chassis(shell.show("show inventory")).model
    family = family_of(model)
    profile, split_ready = read_profile(shell.show("show system profile"))
    ports = group_ports(read_interfaces(shell.show("show interfaces ib")), family)
    own_ports = read_own_ports(shell.show("show guids"))
    manager = read_settings(shell)
    return {
        "changed": False,
        "hostname": shell.about()["hostname"],
        "model": model,
        "chip": family.chip if family else None,
        "version": read_version(shell.show("show version")),
        "guids": list(map(format_guid, sorted(own_ports))),
        "profile": profile,
        "split_ready": split_ready,
        "ports": [port.describe() for port in ports.values()],
        "sm": {**manager, "running": manager["enabled"] and is_running(shell), **ha_state(shell)},
        "partitions": describe(meaning_of(read_partitions(shell.show("show ib partition")), own_ports)),
    }


def manage_switch(shell: Shell, params: Parameters, check_mode: bool) -> Result:
    """The role's one task, and the fabric's plan. Only the fabric's managers get its request."""
    fabric = FabricRequest.from_json(params["fabric"]) if params["fabric"] else None
    request, only_plans = _whole_request(params, fabric), params["step"] == "plan"
    change = SwitchChange(shell, request, may_write=not (only_plans or check_mode))
    state, notices = _state(shell, change), []
    if request.partitions and change.partitions:
        own_ports, owner = change.partitions.own_ports, fabric or FabricRequest()
        before, after = (with_self(side, own_ports) for side in (change.partitions.before, change.partitions.after))
        digests = [owner.digest_of(before), owner.digest_of(after)]
        state.update(partitions_before=describe(before), partitions_after=describe(after), planned_states=digests)
        if fabric and state["sm"]["ha_role"] == "standby":  # It gets these from its group's master.
            notices = _unmet_on_standby(shell, params)
            change = SwitchChange(shell, replace(request, manager={}, partitions=None), not (only_plans or check_mode))
            state.update(_state(shell, change, own_ports))
        elif not only_plans:
            owner.require_as_planned(f"the switch {shell.about()['hostname']}", digests[0])
    result = {**change.predicted(), "changed": False} if only_plans else _finish(change, check_mode)
    result["warnings"] += notices
    return {**result, **state, **_restart_result(change, result)}


def _unmet_on_standby(shell: Shell, params: Parameters) -> list[str]:
    wanted = parse_settings(params["sm"] or {})
    unmet = [name for name, value in read_settings(shell, wanted).items() if value != wanted[name]]
    notice = (
        f"{shell.about()['hostname']} differs from its switch_sm in {', '.join(unmet)}, and stays so: an SM-HA standby "
        "takes settings only through its group's master."
    )
    return [notice] * bool(unmet)


def _whole_request(params: Parameters, fabric: FabricRequest | None) -> Request:
    intent = (fabric.intent() or Intent([])) if fabric else None
    if params["partitions"] is not None:
        if fabric and fabric.partitions is not None:
            raise FabricError("the fabric's variables manage this switch's partitions. Remove switch_partitions.")
        own = parse_intent(params["partitions"], "exact", params["exclusive"], params["managed_pkeys"])
        intent = replace(own, quarantine=intent.quarantine, adapters=intent.adapters) if intent else own
    with located("sm"):
        manager = {**({"enabled": True} if fabric else {}), **parse_settings(params["sm"] or {})}
    options = {name: params[name] for name in _SPLIT_OPTIONS}
    options["save"] &= bool(params["split_ports"] or params["unsplit_ports"] or manager or intent)
    return Request(
        split_ports=params["split_ports"] or (),
        unsplit_ports=params["unsplit_ports"] or (),
        manager=manager,
        manager_timeout=(params["sm"] or {}).get("timeout", MANAGER_OPTIONS["timeout"]["default"]),
        partitions=intent,
        finishes_reset=True,
        **options,
    )


def _finish(change: SwitchChange, check_mode: bool) -> Result:
    change.require_consent()
    return change.predicted() if check_mode else change.carry_out()


def _state(shell: Shell, change: SwitchChange, own_ports: frozenset[int] = frozenset()) -> Result:
    """From before the change, but for `enabled_after` and `priority`."""
    manager = cast(ManagerChange, change.manager)
    is_wiped = change.needs_reset and not change.restores_manager
    own_ports = change.partitions.own_ports if change.partitions else own_ports
    if not own_ports and manager.before["enabled"]:
        own_ports = read_own_ports(shell.show("show guids"))
    return {
        "needs_reset": change.needs_reset,
        "links_to_drop": change.links_to_drop,
        "sm": {
            "enabled": manager.before["enabled"],
            "running": manager.running,
            "enabled_after": manager.after["enabled"] and not is_wiped,
            "priority": 0 if is_wiped else manager.after["priority"],
            "port_guids": list(map(format_guid, sorted(own_ports))),
            **ha_state(shell),
        },
    }


def _restart_result(change: SwitchChange, result: Result) -> Result:
    manager = change.manager
    runs_on = manager and manager.before["enabled"] and manager.after["enabled"] and not change.needs_reset
    pkeys = change.partitions.restart_pkeys() if change.partitions and runs_on else []
    notice = (
        f"The IPoIB group of {first_few(pkeys)} may stay as it was until the switch's subnet manager restarts. "
        "To restart it, set enabled to false and then to true."
    )
    return {
        "restart_required": bool(pkeys),
        "restart_pkeys": pkeys,
        "warnings": result["warnings"] + [notice] * bool(pkeys),
    }
