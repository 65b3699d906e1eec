"""The opensm role's plan: for which daemon and service, and with which files."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from ..._formats.opensm_conf import meaning
from ..._system.files import FileChange
from ..._system.parameters import optional_guid, optional_path
from ..daemon.installation import Installation
from ..daemon.instance import Instance, find_instance
from ..daemon.key_change import KeyChange
from ..daemon.launcher import Launcher, launcher_for
from ..daemon.service import Service, detect_packaging, packaged_config_file, service_for
from ..files.journal import Journal, LastChange
from ..files.options import OptionsPlan
from ..files.partitions import PartitionsPlan
from .request import RoleRequest

if TYPE_CHECKING:
    from ..files.qos_policy import PolicyPlan


@dataclass
class RolePlan:
    request: RoleRequest
    instance: Instance
    service: Service | None
    launcher: Launcher
    journal: Journal
    paths: dict[str, Path] = field(default_factory=dict)  # By the option that names each.
    partitions_in_use: Path | None = None  # The file that OpenSM has read so far, where that is another one.
    reads_other_partitions: bool = False  # That file lacks what git asks for.
    writes: list[FileChange] = field(default_factory=list)  # In their order: a file before what names it.
    writes_at_restart: list[FileChange] = field(default_factory=list)  # Those of a service that takes over then.
    restart_reasons: list[str] = field(default_factory=list)
    new_restart_reasons: list[str] = field(default_factory=list)  # Those that were not pending before this plan.
    unmanaged_options: list[str] = field(default_factory=list)  # Set in the file, and not named in git.
    open_key_files: list[Path] = field(default_factory=list)  # Those that the security profile closes.
    warnings: list[str] = field(default_factory=list)
    policy: PolicyPlan | None = None  # None while QoS is not managed.
    partitions: PartitionsPlan = field(init=False)
    options: OptionsPlan = field(init=False)

    @property
    def priority(self) -> str | None:
        return self.request.options.get("sm_priority")

    @property
    def last_change(self) -> LastChange | None:
        """None where the role runs by itself, and so has but one transaction."""
        fabric = self.request.fabric
        return LastChange.of_run(self.instance.config_file, self.instance.port_guid, fabric.run_id) if fabric else None

    @property
    def key_change(self) -> KeyChange:
        return KeyChange.of(self.instance.config_file, self.instance.port_guid)

    @property
    def is_interrupted(self) -> bool:
        return self.journal.exists or self.key_change.exists

    @property
    def starts(self) -> bool:
        """Whether a stopped daemon is started. Someone else's is only to finish an interrupted run's restart."""
        is_ours = self.request.params["manage_service"] or self.is_interrupted
        return bool(is_ours and not self.instance.running and not self.launcher.obstacle)

    @property
    def can_restart(self) -> bool:
        return bool(self.restart_reasons) and not self.launcher.obstacle

    @property
    def owes_sweep(self) -> bool:
        running = self.instance.running
        return running is not None and (running.needs_sweep or self.is_interrupted or bool(self.unsignalled_options))

    @property
    def unsignalled_options(self) -> list[str]:
        """Those that the file has as asked, but that got there without a signal of ours to follow."""
        running, configured, build = self.instance.running, self.instance.configured, self.request.build
        if not running or self.instance.runs_on_other_file:
            return []
        asked = self.request.options
        names = [name for name in running.options_awaiting_signal(configured, build) if name in asked]
        return [name for name in names if meaning(name, asked, build) == meaning(name, configured, build)]

    @property
    def service_is_in_use(self) -> bool:
        """False for a unit that has yet to take over from another, and so must not start beside it at boot."""
        running = self.instance.running
        return bool(self.service and running and running.daemon.unit == self.service.unit)

    @cached_property
    def unit_to_enable(self) -> str | None:
        return self.service.boot_unit if self.service and not self.service.starts_at_boot else None

    @property
    def needs_backup(self) -> bool:
        return self.partitions.needs_backup or bool(self.policy and self.policy.needs_backup)

    @property
    def files(self) -> list[Path]:
        """Those whose folders a run must lock."""
        files, running = [self.instance.config_file, *self.paths.values()], self.instance.running
        if running:
            files.append(running.daemon.config_file)
        if running and self.partitions_in_use:
            files.append(self.partitions_in_use)
        return files + self.service.files if self.service else files


def empty_plan(opensm: Installation, request: RoleRequest) -> RolePlan:
    """A plan that knows its daemon, port and service, and no file yet."""
    params = request.params
    packaging = detect_packaging() if params["packaging"] == "auto" else params["packaging"]
    options = request.options
    port_guid = optional_guid(params, "port_guid") or int(options.get("guid", "0").split(",")[0], 16) or None
    instance = find_instance(
        opensm,
        optional_path(params["config_file"]),
        port_guid,
        packaged_config_file(opensm, packaging),
        params["manage_service"],
        request.fabric.known_ports if request.fabric else (),
    )
    service = service_for(opensm, packaging, instance, "sm_priority" in options) if params["manage_service"] else None
    launcher = launcher_for(instance, service, params["manage_service"], params["restart_command"])
    notes = KeyChange.of(instance.config_file, instance.port_guid).notes
    if notes and notes.commands and not instance.running and not params["restart_command"]:  # It comes back as it ran.
        service, launcher = service if notes.has_service else None, Launcher(notes.commands)
    journal = Journal.of(instance.config_file, instance.port_guid)
    return RolePlan(request, instance, service, launcher, journal, warnings=list(instance.warnings))
