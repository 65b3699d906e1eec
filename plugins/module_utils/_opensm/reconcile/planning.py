"""Works out everything that the opensm role would change, and changes nothing."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..._formats.opensm_conf import read_options
from ..._model.errors import FabricError, located
from ..._model.values import format_pkey
from ..._system.files import FileChange, checksum, read_file, real_path
from ..daemon.installation import Installation
from ..daemon.instance import Instance
from ..files.options import plan_options_file
from ..files.partitions import plan_partitions_file, refuse_rejected
from ..files.qos_policy import (
    POLICY,
    guard_policy,
    has_qos,
    options_in_force,
    plan_policy_file,
    policies_in_force,
    policy_path,
)
from .paths import HOP_WEIGHTS, NODE_NAMES, ROUTES, choose_paths
from .plan import PARTITIONS, RolePlan, RoleRequest, survey_instance


def files_of_role(opensm: Installation, request: RoleRequest) -> list[Path]:
    """What a run must lock, without the cost of a plan."""
    plan = survey_instance(opensm, request.params, request)
    choose_paths(opensm, plan, _base_options(plan.instance)[1])
    return plan.files


def plan_role(opensm: Installation, params: Mapping[str, Any], request: RoleRequest | None = None) -> RolePlan:
    plan = survey_instance(opensm, params, request)
    instance, running = plan.instance, plan.instance.running

    base, present = _base_options(instance)
    wanted = choose_paths(opensm, plan, present)
    _plan_partitions(opensm, plan)
    _plan_rendered_files(plan, params["files"] or {})
    if HOP_WEIGHTS in plan.paths and not plan.paths[HOP_WEIGHTS].exists():
        plan.changes.append(FileChange(plan.paths[HOP_WEIGHTS], None, b""))  # Or every sweep logs an error.

    next_flags = plan.service.next_flags(instance, plan.priority) if plan.service else None
    plan.options = options = plan_options_file(
        instance.config_file, base, wanted, opensm.build, [running] if running else [], next_flags
    )
    edited = options.change
    plan.changes.append(FileChange(instance.config_file, instance.config_content, edited.after, edited.holds_secrets))
    plan.warnings += options.warnings
    _plan_policy(opensm, plan)
    _guard_other_policies(opensm, plan)
    is_moving = running and (instance.runs_on_other_file or instance.running_port != instance.port_guid)
    if plan.service and params["service_settings"] and (params["allow_restart"] or not is_moving):
        plan.changes += plan.service.changes(params["service_settings"], instance)
    plan.changes = [change for change in plan.changes if change]

    if running:
        plan.restart_reasons += [f"option {name}" for name in options.restart_options if name != "guid"]
        plan.restart_reasons += ["the options file's path"] * instance.runs_on_other_file
        plan.restart_reasons += ["the port"] * (instance.running_port != instance.port_guid)
    if ROUTES in plan.paths and "file" not in plan.options.after.get("routing_engine", "").split(","):
        plan.warnings.append("Preloaded routes have no effect until the option routing_engine lists file.")
    return plan


def _base_options(instance: Instance) -> tuple[bytes | None, Mapping[str, str]]:
    """A daemon that moves to a new options file takes its options along."""
    if instance.running and instance.config_content is None:
        content = read_file(instance.running.daemon.config_file)
        return content, read_options(content)
    return instance.config_content, instance.configured


def _plan_partitions(opensm: Installation, plan: RolePlan) -> None:
    """A new path gets a copy of the file in use, which is kept current: a start without one opens the fabric."""
    path, old_path, running = plan.paths[PARTITIONS], plan.partitions_in_use, plan.instance.running
    intent, fabric, dialect = plan.request.intent, plan.request.fabric, opensm.dialect()
    present = read_file(path)
    is_copy = present is None or (running is not None and running.partitions_copy == str(path))
    source = old_path if old_path and is_copy else path
    content = present if source == path else read_file(source)

    if intent and fabric and fabric.planned_states:
        fabric.require_as_planned(source, fabric.digest_of_managed_keys(content, dialect))
    plan.partitions = partitions = plan_partitions_file(path, content, intent, dialect, [running] if running else [])
    if intent is None:
        refuse_rejected(source, content, partitions.after)
    plan.warnings += partitions.warnings
    plan.restart_reasons += [
        f"the multicast groups of {format_pkey(key)}" for key in partitions.stale_groups if running
    ]
    plan.changes.append(FileChange(path, present, partitions.change.after))

    if sharers := _other_readers(opensm, plan.instance, path) if intent else []:
        if intent and intent.exclusive:
            raise FabricError(f"{path} also holds the partitions of {sharers[0]}. Set opensm_partitions_file.")
        plan.warnings.append(f"{path} is also read by {sharers[0]}, whose subnet gets the same partitions.")
    if old_path and running:
        running.partitions_copy = str(path) if is_copy else None
        if is_copy and not _other_readers(opensm, plan.instance, old_path):
            plan.changes.append(FileChange(old_path, content, partitions.change.after))
        elif partitions.change.after != read_file(old_path):
            plan.warnings.append(
                f"Until its restart OpenSM reads {old_path}. The partitions in {path} are not in force."
            )


def _other_readers(opensm: Installation, instance: Instance, path: Path) -> list[str]:
    """Daemons that share the options file too are taken to be meant alike."""
    others = [other for other in instance.others if real_path(opensm.partitions_of(other)) == real_path(path)]
    return [str(other.daemon) for other in others if not other.daemon.uses(instance.config_file)]


def _plan_policy(opensm: Installation, plan: RolePlan) -> None:
    if not (qos := plan.request.qos):
        return
    path, instance, partitions = plan.paths[POLICY], plan.instance, plan.partitions.after
    strangers = [other for other in instance.others if not other.daemon.uses(instance.config_file)]
    with located(plan.request.qos_variable):
        if real_path(path) in map(real_path, policies_in_force(opensm, strangers)):
            raise FabricError(f"{path} holds the policy of another OpenSM. Set the option {POLICY}.")
        plan.policy = plan_policy_file(path, qos.policy, partitions, partitions.dialect.highest_rate)
    plan.warnings += plan.policy.warnings
    plan.changes.insert(0, plan.policy.change)  # A sweep between two writes must not meet the old policy.


def _guard_other_policies(opensm: Installation, plan: RolePlan) -> None:
    """Those that OpenSM reads with these partitions, now or after a restart, and that this run does not write."""
    running, path = plan.instance.running, real_path(plan.paths[PARTITIONS])
    others = [other for other in plan.instance.others if real_path(opensm.partitions_of(other)) == path]
    own = [plan.options.after]
    if running:
        own = [{**plan.options.after, **running.daemon.flags}, options_in_force(running, plan.options.after)]
    paths = [*(policy_path(opensm, each, running) for each in own if has_qos(each)), *policies_in_force(opensm, others)]
    managed = {real_path(plan.policy.change.path)} if plan.policy else set()
    is_urgent = bool(plan.request.intent and plan.request.intent.quarantine)  # No policy may hold that up.
    for policy in sorted(set(map(real_path, paths)) - managed):
        plan.warnings += guard_policy(policy, plan.partitions, may_drop=is_urgent)


def _plan_rendered_files(plan: RolePlan, files: Mapping[str, str | None]) -> None:
    running = plan.instance.running
    for option, text in files.items():
        if text:
            change = FileChange(plan.paths[option], read_file(plan.paths[option]), text.encode())
            plan.changes.append(change)
            if option == NODE_NAMES and running and running.at_start(NODE_NAMES):
                running.node_names = running.node_names or checksum(change.before)
                plan.restart_reasons += ["the node name map"] * (running.node_names != checksum(change.after))
