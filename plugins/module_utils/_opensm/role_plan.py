"""Everything that one run of the opensm role would change, worked out without changing it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .._formats.fabric_request import FabricRequest
from .._formats.opensm_conf import edit_options, read_options
from .._model.errors import FabricError, located
from .._model.options import UNSET, spell_options
from .._model.requests import Intent, parse_intent
from .._model.values import format_guid, format_pkey
from .files import FileChange, checksum, read_file, real_path
from .host import Host
from .instance import Instance, find_instance
from .journal import Journal
from .plans import OptionsPlan, PartitionsPlan, plan_options_file, plan_partitions_file, require_accepted
from .running_state import RunningState
from .service import Launcher, Service, detect_packaging, launcher_for, packaged_config_file, service_for
from .tasks import optional_guid, optional_path

PARTITIONS, NODE_NAMES, ROOTS, ROUTES = "partition_config_file", "node_name_map_name", "root_guid_file", "lfts_file"
_FILE_NAMES = {PARTITIONS: "partitions", NODE_NAMES: "node-names", ROOTS: "root-guids", ROUTES: "routes"}


@dataclass
class RolePlan:
    instance: Instance
    service: Service | None
    launcher: Launcher
    journal: Journal
    priority: str | None
    paths: dict[str, Path] = field(default_factory=dict)  # By the option that names each.
    changes: list[FileChange] = field(default_factory=list)  # In the order of writing: a file before what names it.
    restart_reasons: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    needs_backup: bool = False
    partitions: PartitionsPlan = field(init=False)
    options: OptionsPlan = field(init=False)

    @property
    def files(self) -> list[Path]:
        running = [self.instance.running.daemon.config_file] if self.instance.running else []
        return [
            self.instance.config_file,
            *self.paths.values(),
            *running,
            *(self.service.files if self.service else ()),
        ]


def survey_instance(host: Host, params: Mapping[str, Any]) -> RolePlan:
    """The plan's frame, which the service's template needs: the daemon, its port and its service."""
    packaging = detect_packaging() if params["packaging"] == "auto" else params["packaging"]
    options = spell_options(_asked_options(params), host.build)
    port_guid = optional_guid(params, "port_guid") or int(options.get("guid", "0").split(",")[0], 16) or None
    instance = find_instance(
        host,
        optional_path(params["config_file"]),
        port_guid,
        packaged_config_file(host, packaging),
        params["manage_service"],
    )
    priority = options.get("sm_priority")
    service = service_for(host, packaging, instance, bool(priority)) if params["manage_service"] else None
    launcher = launcher_for(instance, service, params["manage_service"], params["restart_command"])
    journal = Journal(instance.config_file, instance.port_guid)
    return RolePlan(instance, service, launcher, journal, priority, warnings=list(instance.warnings))


def plan_role(host: Host, params: Mapping[str, Any]) -> RolePlan:
    plan = survey_instance(host, params)
    instance, running = plan.instance, plan.instance.running

    present = read_file(instance.config_file)
    base = read_file(running.daemon.config_file) if running and present is None else present  # It moves house.
    wanted = spell_options(_asked_options(params), host.build)
    _add_own_options(host, plan, params, wanted, read_options(base), is_new=present is None)
    _plan_partitions(host, plan, params, _partitions_in_use(host, instance, read_options(base)))
    _plan_rendered_files(plan, params["files"] or {})

    next_flags = plan.service.next_flags(instance, plan.priority) if plan.service else None
    options = plan_options_file(
        instance.config_file, base, wanted, host.build, [running] if running else [], next_flags
    )
    plan.changes.append(FileChange(instance.config_file, present, options.change.after, options.change.holds_secrets))
    plan.warnings += options.warnings
    plan.options = options
    is_moving = running and (instance.runs_on_other_file or instance.running_port != instance.port_guid)
    if plan.service and params["service_settings"] and (params["allow_restart"] or not is_moving):
        plan.changes += plan.service.changes(params["service_settings"], instance)
    plan.changes = [change for change in plan.changes if change]

    if running:
        plan.restart_reasons += [f"option {name}" for name in options.restart_options if name != "guid"]
        plan.restart_reasons += ["the options file's path"] * instance.runs_on_other_file
        plan.restart_reasons += ["the port"] * (instance.running_port != instance.port_guid)
    if ROUTES in plan.paths and "file" not in read_options(options.change.after).get("routing_engine", "").split(","):
        plan.warnings.append("Preloaded routes have no effect until the option routing_engine lists file.")
    return plan


def undo_of_options(host: Host, undo: FileChange) -> bytes | None:
    """The newer options file with the older values written out, since SIGHUP does not undo a line that has gone."""
    older, defaults = read_options(undo.after), host.build.defaults
    values = {
        name: older.get(name, defaults[name]) for name in {*read_options(undo.before), *older} if name in defaults
    }
    return edit_options(undo.before, values, host.build)


def options_as_at_start(host: Host, running: RunningState) -> FileChange:
    """Takes back the options that awaited a restart, whichever run or module wrote them."""
    path, build = running.daemon.config_file, host.build
    content = read_file(path)
    names = running.options_awaiting_restart(read_options(content), build)
    values = {name: (running.options or {}).get(name, build.defaults[name]) for name in names}
    return FileChange(path, content, edit_options(content, values, build))


def _asked_options(params: Mapping[str, Any]) -> dict[str, Any]:
    options = dict(params["options"] or {})
    for variable, option in (("priority", "sm_priority"), ("partitions_file", PARTITIONS)):
        if params[variable] not in (None, "") and str(options.setdefault(option, params[variable])) != str(
            params[variable]
        ):
            raise FabricError(f"opensm_{variable} and the option {option} disagree. Keep one of them.")
    return options


def _add_own_options(
    host: Host,
    plan: RolePlan,
    params: Mapping[str, Any],
    wanted: dict[str, str],
    present: Mapping[str, str],
    is_new: bool,
) -> None:
    """Choose the files' paths, keeping those in use, and name them and the port in the options."""
    instance, running = plan.instance, plan.instance.running
    config_file = instance.config_file
    flags = running.daemon.flags if running and not instance.runs_on_other_file else {}
    is_packaged = real_path(config_file) == real_path(host.packaged_config_file)
    # A new options file beside the packaged one is another subnet's, and must not share that one's files.
    starts_apart = is_new and not is_packaged and (not running or instance.runs_on_other_file)
    suffix = ".conf" if config_file.name == "opensm.conf" else f"-{config_file.name}"

    own: dict[str, object] = {}
    for option, content in {PARTITIONS: True, **(params["files"] or {})}.items():
        in_use = {**({} if starts_apart else present), **wanted, **flags}.get(option, UNSET)
        if content is None:
            continue
        if not content:
            own[option] = None
        elif in_use != UNSET:
            plan.paths[option] = (running.daemon.folder if running else Path("/")) / in_use
        elif option == PARTITIONS and not starts_apart:
            plan.paths[option] = Path(host.build.defaults[PARTITIONS])
        else:
            own[option] = plan.paths[option] = config_file.with_name(_FILE_NAMES[option] + suffix)

    service_sets_port = plan.service is not None and plan.service.sets_port
    is_left_alone = plan.service is None and instance.running_port == instance.port_guid
    if not (service_sets_port or is_left_alone or instance.shares_config_file):
        own["guid"] = format_guid(instance.port_guid)
    wanted.update({**spell_options(own, host.build), **wanted})


def _partitions_in_use(host: Host, instance: Instance, options: Mapping[str, str]) -> Path | None:
    """The file that this OpenSM has read so far, if there is any sign of one."""
    if instance.running:
        return host.partitions_of(instance.running)
    is_packaged = real_path(instance.config_file) == real_path(host.packaged_config_file)
    named = options.get(PARTITIONS, UNSET)
    return Path(host.build.defaults[PARTITIONS] if named == UNSET else named) if options or is_packaged else None


def _plan_partitions(host: Host, plan: RolePlan, params: Mapping[str, Any], in_use: Path | None) -> None:
    """A new path gets a copy of the file in use, which is kept current: a start without one opens the fabric."""
    path, running = plan.paths[PARTITIONS], plan.instance.running
    old_path = in_use if in_use and real_path(in_use) != real_path(path) else None
    present = read_file(path)
    is_copy = present is None or (running is not None and running.partitions_copy == str(path))
    source = old_path if old_path and is_copy else path
    content = read_file(source)

    with located("opensm_partitions"):
        intent = intent_of(params)
    if intent is None:
        require_accepted(source, content, host.dialect())
    elif params["fabric"]:
        request = FabricRequest.from_json(params["fabric"])
        request.require_as_planned(source, request.digest_of_managed_keys(content, host.dialect()))
    readers = [running] if running else []
    partitions = plan_partitions_file(path, content, intent, host.dialect(), readers)
    plan.partitions, plan.needs_backup = partitions, partitions.needs_backup
    plan.warnings += partitions.warnings
    plan.restart_reasons += [
        f"the multicast groups of {format_pkey(key)}" for key in partitions.stale_groups if running
    ]
    plan.changes.append(FileChange(path, present, partitions.change.after))

    if sharers := _other_readers(host, plan.instance, path) if intent else []:
        if intent and intent.exclusive:
            raise FabricError(f"{path} also holds the partitions of {sharers[0]}. Set opensm_partitions_file.")
        plan.warnings.append(f"{path} is also read by {sharers[0]}, whose subnet gets the same partitions.")
    if old_path and running:
        plan.paths["in_use"] = old_path
        running.partitions_copy = str(path) if is_copy else None
        if is_copy and not _other_readers(host, plan.instance, old_path):
            plan.changes.append(FileChange(old_path, content, partitions.change.after))
        elif partitions.change.after != read_file(old_path):
            plan.warnings.append(
                f"Until its restart OpenSM reads {old_path}. The partitions in {path} are not in force."
            )


def intent_of(params: Mapping[str, Any]) -> Intent | None:
    if params["fabric"]:
        if params["partitions"] is not None:
            raise FabricError("the fabric playbooks take fabric_partitions. Move these there.")
        return FabricRequest.from_json(params["fabric"]).intent()
    if params["partitions"] is None:
        return None
    return parse_intent(params["partitions"], "exact", params["exclusive"], params["managed_pkeys"])


def _other_readers(host: Host, instance: Instance, path: Path) -> list[str]:
    """Daemons that share the options file too are taken to be meant alike."""
    others = [other for other in instance.others if real_path(host.partitions_of(other)) == real_path(path)]
    return [str(other.daemon) for other in others if not other.daemon.uses(instance.config_file)]


def _plan_rendered_files(plan: RolePlan, files: Mapping[str, str | None]) -> None:
    running = plan.instance.running
    for option, text in files.items():
        if text:
            change = FileChange(plan.paths[option], read_file(plan.paths[option]), text.encode())
            plan.changes.append(change)
            if option == NODE_NAMES and running and running.at_start(NODE_NAMES):
                running.node_names = running.node_names or checksum(change.before)
                plan.restart_reasons += ["the node name map"] * (running.node_names != checksum(change.after))
