"""The work of the switch role: one switch, planned or applied as a whole."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, cast

from .._contract.change import LINK_DOWN, SWITCH_RESET, Area, Change, Consent, Drift, Stage, digest
from .._contract.host_plan import MASTER, STANDBY, STOPPED, HostPlan, SubnetManager
from .._contract.partition_rules import PartitionRules
from .._contract.request import FabricRequest, intent_of_role, refuse_own_variable
from .._contract.wire import to_json
from .._model.errors import FabricError, count_of, first_few, located
from .._model.findings import ERROR, Finding
from .._model.requests import Intent
from .._model.values import format_guid, parse_guid
from .._system.files import can_write
from .._system.parameters import Parameters, Result
from .arguments import MANAGER_OPTIONS
from .change import Request, SwitchChange
from .manager import ManagerChange, ha_state, parse_settings, read_settings
from .output import read_own_ports
from .partition_plan import with_self
from .shell import Shell
from .tasks import SPLIT_PARAMETERS, finish, restart_result


class _Manager(NamedTuple):
    """The embedded manager as `switch_result` has it: before the change, but for `enabled_after` and `priority`."""

    enabled: bool
    running: bool
    enabled_after: bool
    priority: int
    port_guids: list[str]
    ha_group: str | None
    ha_role: str


def manage_switch(shell: Shell, params: Parameters, check_mode: bool) -> Result:
    fabric, only_plans = FabricRequest.of(params), params["step"] == "plan"
    request, may_write = _request(params, fabric), not (only_plans or check_mode)
    change = SwitchChange(shell, request, may_write)
    own_ports = change.partitions.own_ports if change.partitions else frozenset()
    rules, details, warnings = None, {}, []
    if request.partitions and change.partitions:
        sides = (with_self(side, own_ports) for side in (change.partitions.before, change.partitions.after))
        before, after = (PartitionRules.of_list(dict(sorted(side.items()))) for side in sides)
        rules, details = (before, after), (fabric or FabricRequest()).partitions_result(before, after)
    if fabric and fabric.is_manager and ha_state(shell)["ha_role"] == STANDBY:  # Its group's master does the rest.
        warnings = _unmet_on_standby(shell, params)
        change = SwitchChange(shell, replace(request, manager={}, partitions=None), may_write)

    manager = _manager(shell, change, own_ports)
    details.update(needs_reset=change.needs_reset, links_to_drop=change.links_to_drop, sm=manager._asdict())
    if fabric:
        plan = _host_plan(fabric, change, manager, rules)
        plan.is_declared = any(params[name] for name in ("split_ports", "unsplit_ports", "sm", "partitions"))
        if only_plans:
            if change.needs_reset and not can_write(Path(str(request.backup_path))):
                plan.refusals.append(f"{fabric.host}: its backup cannot be written to {request.backup_path}.")
            details["plan"] = to_json(plan)
        else:
            fabric.require_as_planned(plan.changes)
    result = {**change.predicted(), "changed": False} if only_plans else finish(change, check_mode)
    result["warnings"] += warnings
    return {**result, **details, **restart_result(change, result)}


def _request(params: Parameters, fabric: FabricRequest | None) -> Request:
    options = {name: params[name] for name in SPLIT_PARAMETERS}
    if fabric:  # The plan asks for consent, and so is made as if it were given.
        for option, word in (("allow_reset", SWITCH_RESET), ("allow_link_down", LINK_DOWN)):
            options[option] = params["step"] == "plan" or f"{word}:{fabric.host}" in fabric.consent
    with located("sm"):
        manager = parse_settings(params["sm"] or {})
    if fabric and fabric.is_manager:
        if fabric.partitions is not None:
            refuse_own_variable("switch", "partitions", params)
        intent: Intent | None = intent_of_role("switch", params, fabric) or Intent([])
        manager = {"enabled": True, **manager}
    else:
        intent = intent_of_role("switch", params, None)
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


def _unmet_on_standby(shell: Shell, params: Parameters) -> list[str]:
    wanted = parse_settings(params["sm"] or {})
    unmet = [name for name, value in read_settings(shell, wanted).items() if value != wanted[name]]
    if not unmet:
        return []
    return [
        f"{shell.about()['hostname']} differs from its switch_sm in {', '.join(unmet)}, and stays so: an SM-HA standby "
        "takes settings only through its group's master."
    ]


def _manager(shell: Shell, change: SwitchChange, own_ports: frozenset[int]) -> _Manager:
    manager = cast(ManagerChange, change.manager)
    is_wiped = change.needs_reset and not change.restores_manager
    if not own_ports and manager.before["enabled"]:
        own_ports = read_own_ports(shell.show("show guids"))
    return _Manager(
        enabled=manager.before["enabled"],
        running=manager.running,
        enabled_after=manager.after["enabled"] and not is_wiped,
        priority=0 if is_wiped else manager.after["priority"],
        port_guids=list(map(format_guid, sorted(own_ports))),
        **ha_state(shell),
    )


def _host_plan(
    fabric: FabricRequest, change: SwitchChange, manager: _Manager, rules: tuple[PartitionRules, PartitionRules] | None
) -> HostPlan:
    name, ports = fabric.host, list(map(parse_guid, manager.port_guids))
    plan = HostPlan(
        enabled_ports=ports if manager.enabled else [], stops_manager=manager.enabled and not manager.enabled_after
    )
    if not fabric.is_manager or plan.stops_manager:
        stage = Stage.SWITCHES
    elif manager.enabled_after and not manager.running:
        stage = Stage.START
    else:
        stage = Stage.WRITE
    plan.changes = _changes(name, change, stage)
    if rules and change.partitions and change.partitions.commands:
        plan.changes.insert(0, fabric.partitions_change("the partition list", "The partitions change.", stage, *rules))
    try:
        change.require_consent()
    except FabricError as error:
        plan.refusals.append(f"{name}: {error}")

    if fabric.is_manager and rules:
        is_ha_standby = manager.ha_role == STANDBY
        state = STANDBY if is_ha_standby else MASTER
        plan.manager = SubnetManager(
            state if manager.running else STOPPED,
            ports,
            *rules,
            priority=manager.priority,
            is_wanted=manager.enabled_after,
            ha_group=manager.ha_group,
            is_ha_standby=is_ha_standby,
        )
        if is_ha_standby and fabric.owned_digest(rules[0]) != fabric.owned_digest(rules[1]):
            plan.drift.append(Drift("standby", f"the partitions of the SM-HA standby {name} differ from git."))
    elif manager.enabled_after:
        message = (
            f"the subnet manager of {name} is enabled, and could take over with its own partitions. Add the switch to "
            "the group of subnet managers, or give it switch_sm: {enabled: false}."
        )
        plan.findings.append(Finding("unlisted-manager", message, severity=ERROR, subject=name))
        if not plan.changes:
            message = f"the subnet manager of {name} is enabled, and is not in the inventory."
            plan.drift.append(Drift("unlisted-manager", message))
    return plan


def _changes(name: str, change: SwitchChange, stage: Stage) -> list[Change]:
    changes = []
    if change.needs_reset:
        summary = "The switch reboots, loses its configuration and renumbers its ports."
        reason = f"{name} must become split-ready, which reboots it and wipes its configuration"
        changes.append(
            Change(Area.RESET, "the profile", summary, stage, consent=Consent(f"{SWITCH_RESET}:{name}", reason))
        )
    if links := change.links_to_drop:
        consent = Consent(f"{LINK_DOWN}:{name}", f"the live links of {name} on {first_few(links)} would go down")
        summary = f"The live links on {first_few(links)} go down."
        changes.append(
            Change(Area.LIVE_LINKS, "a link", summary, stage, after=digest(links), consent=consent, items=links)
        )
    if commands := change.predicted()["commands"]:
        summary = f"The switch gets {count_of(len(commands), 'command')}."
        drift = Drift("switch", f"{name} differs from git, and needs: {first_few(commands, 4)}.")
        sending = Change(Area.COMMANDS, "the configuration", summary, stage, after=digest(commands), drift=drift)
        changes.append(replace(sending, items=commands, serves=Area.PARTITIONS if change.is_partitions_only else None))
    return changes
