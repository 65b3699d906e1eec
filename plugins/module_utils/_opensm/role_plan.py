"""Everything that one run of the opensm role would change, worked out without changing it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .._formats.opensm_conf import edit_options, read_options
from .._model.errors import FabricError, located
from .._model.options import UNSET, spell_options
from .._model.requests import parse_intent
from .._model.values import format_guid, format_pkey
from .files import FileChange, checksum, read_file, real_path
from .host import Host
from .instance import Instance, find_instance
from .journal import Journal
from .plans import plan_options_file, plan_partitions_file
from .service import Launcher, Service, detect_packaging, launcher_for, packaged_config_file, service_for
from .tasks import optional_guid, optional_path

PARTITIONS, NODE_NAMES, ROUTES = "partition_config_file", "node_name_map_name", "lfts_file"
_FILE_NAMES = {PARTITIONS: "partitions", NODE_NAMES: "node-names", "root_guid_file": "root-guids", ROUTES: "routes"}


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
    _plan_partitions(host, plan, params)
    _plan_rendered_files(plan, params["files"] or {})

    next_flags = plan.service.next_flags(instance, plan.priority) if plan.service else None
    options = plan_options_file(
        instance.config_file, base, wanted, host.build, [running] if running else [], next_flags
    )
    plan.changes.append(FileChange(instance.config_file, present, options.change.after, options.change.holds_secrets))
    plan.warnings += options.warnings
    if plan.service and params["service_settings"]:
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


def _plan_partitions(host: Host, plan: RolePlan, params: Mapping[str, Any]) -> None:
    path, running = plan.paths[PARTITIONS], plan.instance.running
    live_path = host.partitions_of(running) if running else path
    present = read_file(path)
    base = read_file(live_path) if present is None else present  # A restart on a missing file would open the fabric.
    after = base
    if params["partitions"] is not None:
        with located("opensm_partitions"):
            intent = parse_intent(params["partitions"], "exact", params["exclusive"], params["managed_pkeys"])
        partitions = plan_partitions_file(path, base, intent, host.dialect(), [running] if running else [])
        after, plan.needs_backup = partitions.change.after, partitions.needs_backup
        plan.warnings += partitions.warnings
        if running:
            plan.restart_reasons += [f"the multicast groups of {format_pkey(pkey)}" for pkey in partitions.stale_groups]
    plan.changes.append(FileChange(path, present, after))
    if real_path(live_path) != real_path(path):
        plan.warnings.append(
            f"Until its restart OpenSM reads {live_path}, and the partitions in {path} are not in force."
        )


def _plan_rendered_files(plan: RolePlan, files: Mapping[str, str | None]) -> None:
    running = plan.instance.running
    for option, text in files.items():
        if text:
            change = FileChange(plan.paths[option], read_file(plan.paths[option]), text.encode())
            plan.changes.append(change)
            if option == NODE_NAMES and running and running.at_start(NODE_NAMES):
                running.node_names = running.node_names or checksum(change.before)
                plan.restart_reasons += ["the node name map"] * (running.node_names != checksum(change.after))
