"""Works out everything that the opensm role would change, and changes nothing."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from ..._formats.opensm_conf import read_options
from ..._model.errors import FabricError, located
from ..._model.values import format_pkey
from ..._system.files import FileChange, checksum, read_file, real_path
from ..daemon.build import find_executable
from ..daemon.installation import Installation
from ..daemon.instance import Instance
from ..daemon.qos_options import POLICY, has_qos, options_in_force, policies_in_force, policy_path
from ..files.generated import HOP_WEIGHTS, NODE_NAMES, ROUTES
from ..files.options import OptionsPlan, is_key, is_managers_own, non_default_options, plan_options_file
from ..files.partitions import plan_partitions_file, refuse_rejected
from ..files.service_files import plan_service_files
from . import key_plan, repacking
from .flags import options_given_by_flags, options_to_keep
from .paths import choose_paths
from .plan import RolePlan, empty_plan
from .protection import plan_protection
from .request import PARTITIONS, RoleRequest


def files_of_role(opensm: Installation, request: RoleRequest) -> list[Path]:
    """What a run must lock, without the cost of a plan."""
    plan = empty_plan(opensm, request)
    choose_paths(opensm, plan, _base_options(plan.instance)[1])
    return plan.files


def plan_role(opensm: Installation, request: RoleRequest) -> RolePlan:
    plan = empty_plan(opensm, request)
    base, present = _base_options(plan.instance)
    wanted = choose_paths(opensm, plan, present)
    _plan_partitions(opensm, plan)
    _plan_generated_files(plan)
    _plan_options(opensm, plan, base, {**_defaults_to_restore(plan, present, wanted), **wanted})
    _plan_repacking(plan, present)
    for reason, is_new in key_plan.restart_reasons(plan).items():
        _need_restart(plan, reason, is_new)
    _plan_policy(opensm, plan)
    _guard_other_policies(opensm, plan)
    _plan_service(opensm, plan)
    plan_protection(plan)
    plan.writes = [write for write in plan.writes if write]
    if ROUTES in plan.paths and "file" not in plan.options.after.get("routing_engine", "").split(","):
        plan.warnings.append("Preloaded routes have no effect until the option routing_engine lists file.")
    return plan


def _need_restart(plan: RolePlan, reason: str, is_new: bool) -> None:
    plan.restart_reasons.append(reason)
    if is_new:
        plan.new_restart_reasons.append(reason)


def _defaults_to_restore(plan: RolePlan, present: Mapping[str, str], wanted: Mapping[str, str]) -> dict[str, str]:
    """The defaults of the options that git does not name, where it is the whole truth. Those that stay are noted."""
    build, fabric, defaults = plan.request.build, plan.request.fabric, {}
    for name in non_default_options(present, build):
        if name in wanted or is_managers_own(name, build):
            continue
        if fabric and fabric.options_exclusive and not is_key(name):
            defaults[name] = build.defaults[name]
        else:
            plan.unmanaged_options.append(name)
    return defaults


def _plan_options(opensm: Installation, plan: RolePlan, base: bytes | None, wanted: Mapping[str, str]) -> None:
    instance, running, service = plan.instance, plan.instance.running, plan.service
    next_flags = service.next_flags(instance, plan.priority) if service else None
    readers = [running] if running else []

    def plan_with(options: Mapping[str, str]) -> OptionsPlan:
        return plan_options_file(instance.config_file, base, options, opensm.build, readers, next_flags)

    in_force = options_given_by_flags(plan, wanted) if plan.request.fabric else set()
    plan.options = plan_with({name: value for name, value in wanted.items() if name not in in_force})
    needs_restart = plan.restart_reasons or plan.options.restart_options or _moves(instance)
    if running and needs_restart and not plan.launcher.obstacle:  # The next daemon may lack this one's flags.
        plan.options = plan_with({**options_to_keep(plan), **wanted})
    plan.writes.append(replace(plan.options.change, before=instance.config_content))
    plan.warnings += plan.options.warnings
    if running:
        flags_as_they_are = service.next_flags(instance, None) if service else None
        pending = running.options_awaiting_restart(read_options(base), opensm.build, flags_as_they_are)
        for name in plan.options.restart_options:
            if name != "guid":
                _need_restart(plan, f"option {name}", is_new=name not in pending)


def _plan_repacking(plan: RolePlan, present: Mapping[str, str]) -> None:
    running, build = plan.instance.running, plan.request.build
    if not running:
        return
    if any(repacking.loses_paths(options, build) for options in (running.options or {}, present)):
        running.has_repacked_tables = True
    if running.has_repacked_tables and not repacking.loses_paths(plan.options.after, build):
        _need_restart(plan, f"the path records that {repacking.OPTION} has cost", is_new=False)


def _plan_service(opensm: Installation, plan: RolePlan) -> None:
    """A daemon moves to another file or port at its next allowed restart, and only then do its service's files."""
    instance, moves = plan.instance, _moves(plan.instance)
    plan.restart_reasons += moves
    if plan.service:
        writes = plan_service_files(plan.service, instance, str(find_executable(opensm.executable)), plan.priority)
        if moves:
            plan.writes_at_restart = [write for write in writes if write]
        else:
            plan.writes += writes


def _moves(instance: Instance) -> list[str]:
    moves = []
    if instance.runs_on_other_file:
        moves.append("the options file's path")
    if instance.running and instance.running_port != instance.port_guid:
        moves.append("the port")
    return moves


def _base_options(instance: Instance) -> tuple[bytes | None, Mapping[str, str]]:
    """The text to edit, and its options. A daemon that moves to a new options file takes its own along."""
    if instance.running and instance.config_content is None:
        content = read_file(instance.running.daemon.config_file)
        return content, read_options(content)
    return instance.config_content, instance.configured


def _plan_partitions(opensm: Installation, plan: RolePlan) -> None:
    """A new path gets a copy of the file in use, which is kept current: a start without one opens the fabric."""
    path, old_path, running = plan.paths[PARTITIONS], plan.partitions_in_use, plan.instance.running
    intent, dialect = plan.request.intent, opensm.dialect()
    present = read_file(path)
    is_copy = present is None or (running is not None and running.partitions_copy == str(path))
    source = old_path if old_path and is_copy else path
    content = present if source == path else read_file(source)

    readers, port = [running] if running else [], plan.instance.port_guid
    plan.partitions = partitions = plan_partitions_file(path, content, intent, dialect, readers, port)
    if intent is None:
        refuse_rejected(source, content, partitions.after)
    plan.warnings += partitions.warnings
    if running:
        for key in partitions.stale_groups:
            is_new = key not in partitions.stale_groups_before
            _need_restart(plan, f"the multicast groups of {format_pkey(key)}", is_new)
    plan.writes.append(FileChange(path, present, partitions.change.after))

    if intent and (sharers := _other_readers(opensm, plan.instance, path)):
        if intent.exclusive:
            raise FabricError(f"{path} also holds the partitions of {sharers[0]}. Set opensm_partitions_file.")
        plan.warnings.append(f"{path} is also read by {sharers[0]}, whose subnet gets the same partitions.")
    if old_path and running:
        running.partitions_copy = str(path) if is_copy else None
        if is_copy and not _other_readers(opensm, plan.instance, old_path):
            plan.writes.append(FileChange(old_path, content, partitions.change.after))
        elif partitions.change.after != (in_force := read_file(old_path)):
            if intent:
                other = plan_partitions_file(old_path, in_force, intent, dialect, [], port)
                plan.reads_other_partitions = bool(other.change)
            plan.warnings.append(
                f"Until its restart OpenSM reads {old_path}. The partitions in {path} are not in force."
            )


def _other_readers(opensm: Installation, instance: Instance, path: Path) -> list[str]:
    """The other daemons that read the file. Those that share the options file too are taken to be meant alike."""
    others = [other for other in instance.others if real_path(opensm.partitions_of(other)) == real_path(path)]
    return [str(other.daemon) for other in others if not other.daemon.uses(instance.config_file)]


def _plan_policy(opensm: Installation, plan: RolePlan) -> None:
    if not (qos := plan.request.qos):
        return
    from ..files.qos_policy import plan_policy_file

    path, instance, partitions = plan.paths[POLICY], plan.instance, plan.partitions.after
    strangers = [other for other in instance.others if not other.daemon.uses(instance.config_file)]
    with located(plan.request.qos_variable):
        if real_path(path) in map(real_path, policies_in_force(opensm, strangers)):
            raise FabricError(f"{path} holds the policy of another OpenSM. Set the option {POLICY}.")
        plan.policy = plan_policy_file(path, qos.policy, partitions, partitions.dialect.highest_rate)
    plan.warnings += plan.policy.warnings
    plan.writes.insert(0, plan.policy.change)  # A sweep between two writes must not meet the old policy.


def _guard_other_policies(opensm: Installation, plan: RolePlan) -> None:
    """Guards the policies that OpenSM reads with these partitions, now or after a restart, and that stay."""
    running, path = plan.instance.running, real_path(plan.paths[PARTITIONS])
    others = [other for other in plan.instance.others if real_path(opensm.partitions_of(other)) == path]
    own = [plan.options.after]
    if running:
        own = [{**plan.options.after, **running.daemon.flags}, options_in_force(running, plan.options.after)]
    paths = [*(policy_path(opensm, each, running) for each in own if has_qos(each)), *policies_in_force(opensm, others)]
    managed = {real_path(plan.policy.change.path)} if plan.policy else set()
    is_urgent = bool(plan.request.intent and plan.request.intent.quarantine)  # No policy may hold that up.
    for policy in sorted(set(map(real_path, paths)) - managed):
        from ..files.qos_policy import guard_policy

        plan.warnings += guard_policy(policy, plan.partitions, may_drop=is_urgent)


def _plan_generated_files(plan: RolePlan) -> None:
    running = plan.instance.running
    for file, text in plan.request.generated_files.items():
        if not text:
            continue
        write = FileChange(plan.paths[file.option], read_file(plan.paths[file.option]), text.encode())
        plan.writes.append(write)
        if file.option == NODE_NAMES and running and running.at_start(NODE_NAMES):
            running.node_names = running.node_names or checksum(write.before)
            if running.node_names != checksum(write.after):
                _need_restart(plan, "the node name map", is_new=running.node_names == checksum(write.before))
    if HOP_WEIGHTS in plan.paths and not plan.paths[HOP_WEIGHTS].exists():
        plan.writes.append(FileChange(plan.paths[HOP_WEIGHTS], None, b""))  # Or every sweep logs an error.
