"""What each switch module does."""

from __future__ import annotations

from typing import cast

from .._model.errors import first_few
from .._model.requests import intent_of_task
from .._model.values import format_guid
from .._system.parameters import Parameters, Result
from .change import Request, SwitchChange
from .manager import ManagerChange, ha_state, is_running, parse_settings, read_settings
from .output import read_chassis, read_interfaces, read_own_ports, read_profile, read_version
from .partition_plan import meaning_of
from .partition_text import read_partitions
from .partitioning import PartitionChange, describe
from .ports import family_of, group_ports
from .shell import Shell

SPLIT_PARAMETERS = ("save", "allow_link_down", "allow_reset", "backup_path", "reset_timeout")


def split_ports(shell: Shell, params: Parameters, check_mode: bool) -> Result:
    options = {f"{params['state']}_ports": params["ports"], **{name: params[name] for name in SPLIT_PARAMETERS}}
    change = SwitchChange(shell, Request(**options), may_write=not check_mode)
    return {"ports": [], "reset": change.needs_reset, **finish(change, check_mode)}


def configure_manager(shell: Shell, params: Parameters, check_mode: bool) -> Result:
    request = Request(manager=parse_settings(params), manager_timeout=params["timeout"], save=params["save"])
    change = SwitchChange(shell, request, may_write=not check_mode)
    result = finish(change, check_mode)
    manager = cast(ManagerChange, change.manager)
    return {**result, "sm": {**read_settings(shell), **manager.after, "running": manager.running, **ha_state(shell)}}


def edit_partitions(shell: Shell, params: Parameters, check_mode: bool) -> Result:
    request = Request(manager={}, partitions=intent_of_task(params), save=params["save"])
    change = SwitchChange(shell, request, may_write=not check_mode)
    result = finish(change, check_mode)
    after = cast(PartitionChange, change.partitions).after
    return {**result, **restart_result(change, result), "partitions": describe(after)}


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


def finish(change: SwitchChange, check_mode: bool) -> Result:
    change.require_consent()
    return change.predicted() if check_mode else change.carry_out()


def restart_result(change: SwitchChange, result: Result) -> Result:
    manager = change.manager
    runs_on = manager and manager.before["enabled"] and manager.after["enabled"] and not change.needs_reset
    pkeys = change.partitions.restart_pkeys() if change.partitions and runs_on else []
    warnings = list(result["warnings"])
    if pkeys:
        warnings.append(
            f"The IPoIB group of {first_few(pkeys)} may stay as it was until the switch's subnet manager restarts. "
            "To restart it, set enabled to false and then to true."
        )
    return {"restart_required": bool(pkeys), "restart_pkeys": pkeys, "warnings": warnings}
