"""The frame of the opensm role's plan: what is asked for, and of which daemon and service."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from ..._formats.fabric_request import FabricRequest
from ..._formats.opensm_conf import meaning
from ..._model.errors import FabricError, located
from ..._model.options import Build, spell_options
from ..._model.qos.request import QosRequest, parse_qos
from ..._model.requests import Intent, parse_intent
from ..._system.files import FileChange
from ..._system.parameters import Parameters, optional_guid, optional_path
from ..daemon.installation import Installation
from ..daemon.instance import Instance, find_instance
from ..daemon.service import Launcher, Service, detect_packaging, launcher_for, packaged_config_file, service_for
from ..files.journal import Journal
from ..files.options import OptionsPlan
from ..files.partitions import PartitionsPlan
from ..files.qos_policy import PolicyPlan

PARTITIONS = "partition_config_file"


@dataclass
class RoleRequest:
    """The role's parameters. Each part is parsed once, when it is first needed."""

    params: Parameters
    build: Build

    @cached_property
    def fabric(self) -> FabricRequest | None:
        return FabricRequest.from_json(self.params["fabric"]) if self.params["fabric"] else None

    @cached_property
    def intent(self) -> Intent | None:
        params = self.params
        with located("opensm_partitions"):
            if self.fabric:
                if params["partitions"] is not None:
                    raise FabricError("the fabric playbooks take fabric_partitions. Move these there.")
                return self.fabric.intent()
            if params["partitions"] is None:
                return None
            return parse_intent(params["partitions"], "exact", params["exclusive"], params["managed_pkeys"])

    @property
    def qos_variable(self) -> str:
        return "fabric_qos" if self.fabric else "opensm_qos"

    @cached_property
    def qos(self) -> QosRequest | None:
        if self.fabric and self.params.get("qos") is not None:
            raise FabricError("opensm_qos: the fabric playbooks take fabric_qos. Move it there.")
        value = self.fabric.qos if self.fabric else self.params.get("qos")
        with located(self.qos_variable):
            return None if value is None else parse_qos(value)

    @cached_property
    def options(self) -> dict[str, str]:
        options = dict(self.params["options"] or {})
        for variable, option in (("priority", "sm_priority"), ("partitions_file", PARTITIONS)):
            value = self.params[variable]
            if value not in (None, "") and str(options.setdefault(option, value)) != str(value):
                raise FabricError(f"opensm_{variable} and the option {option} disagree. Keep one of them.")
        spelled = spell_options(options, self.build)
        for_qos = spell_options(self.qos.options, self.build) if self.qos else {}
        for name in sorted(for_qos.keys() & spelled.keys()):
            if meaning(name, for_qos, self.build) != meaning(name, spelled, self.build):
                raise FabricError(f"{self.qos_variable} and the option {name} disagree. Keep one of them.")
        return {**spelled, **for_qos}


@dataclass
class RolePlan:
    request: RoleRequest
    instance: Instance
    service: Service | None
    launcher: Launcher
    journal: Journal
    paths: dict[str, Path] = field(default_factory=dict)  # By the option that names each.
    partitions_in_use: Path | None = None  # The file that OpenSM has read so far, where that is another one.
    changes: list[FileChange] = field(default_factory=list)  # In the order of writing: a file before what names it.
    restart_reasons: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    policy: PolicyPlan | None = None  # None while QoS is not managed.
    partitions: PartitionsPlan = field(init=False)
    options: OptionsPlan = field(init=False)

    @property
    def priority(self) -> str | None:
        return self.request.options.get("sm_priority")

    @property
    def needs_backup(self) -> bool:
        return self.partitions.needs_backup or bool(self.policy and self.policy.needs_backup)

    @property
    def files(self) -> list[Path]:
        running = self.instance.running
        return [
            self.instance.config_file,
            *self.paths.values(),
            *([self.partitions_in_use] if running and self.partitions_in_use else ()),
            *([running.daemon.config_file] if running else ()),
            *(self.service.files if self.service else ()),
        ]


def survey_instance(opensm: Installation, params: Parameters, request: RoleRequest | None = None) -> RolePlan:
    """The plan's frame, which the service's template needs: the daemon, its port and its service."""
    request = request or RoleRequest(params, opensm.build)
    packaging = detect_packaging() if params["packaging"] == "auto" else params["packaging"]
    options = request.options
    port_guid = optional_guid(params, "port_guid") or int(options.get("guid", "0").split(",")[0], 16) or None
    instance = find_instance(
        opensm,
        optional_path(params["config_file"]),
        port_guid,
        packaged_config_file(opensm, packaging),
        params["manage_service"],
    )
    service = service_for(opensm, packaging, instance, "sm_priority" in options) if params["manage_service"] else None
    launcher = launcher_for(instance, service, params["manage_service"], params["restart_command"])
    journal = Journal(instance.config_file, instance.port_guid)
    return RolePlan(request, instance, service, launcher, journal, warnings=list(instance.warnings))
