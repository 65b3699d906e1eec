"""What the opensm role is asked for."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from ..._contract.change import Stage
from ..._contract.request import FabricRequest, intent_of_role, refuse_own_variable
from ..._formats.opensm_conf import meaning
from ..._model.errors import FabricError, located
from ..._model.options import Build, spell_options
from ..._model.requests import Intent
from ..._model.security_profile import NO_PROFILE, profile_options
from ..._system.parameters import Parameters
from ..files.generated import GENERATED_FILES, GeneratedFile

if TYPE_CHECKING:
    from ..._model.qos.request import QosRequest

PARTITIONS = "partition_config_file"


@dataclass
class RoleRequest:
    """The role's parameters. Each part is parsed once, when it is first needed."""

    params: Parameters
    build: Build
    fabric: FabricRequest | None  # None where the role runs by itself.

    @cached_property
    def intent(self) -> Intent | None:
        if self.fabric:
            refuse_own_variable("opensm", "partitions", self.params)
        return intent_of_role("opensm", self.params, self.fabric)

    @cached_property
    def generated_files(self) -> dict[GeneratedFile, str]:
        """The text of each that is managed."""
        values = {file: self.params[file.parameter] for file in GENERATED_FILES}
        return {file: file.text(value) for file, value in values.items() if value is not None}

    @property
    def has_profile(self) -> bool:
        return self.fabric is not None and self.fabric.security_profile != NO_PROFILE

    @property
    def may_restart(self) -> bool:
        return self.fabric.stage in (Stage.RESTART, Stage.REJOIN) if self.fabric else bool(self.params["allow_restart"])

    @property
    def qos_variable(self) -> str:
        return "fabric_qos" if self.fabric else "opensm_qos"

    @cached_property
    def qos(self) -> QosRequest | None:
        if self.fabric:
            refuse_own_variable("opensm", "qos", self.params)
        value = self.fabric.qos if self.fabric else self.params["qos"]
        if value is None:
            return None
        from ..._model.qos.request import parse_qos

        with located(self.qos_variable):
            return parse_qos(value)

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
        if self.fabric and self.has_profile:
            spelled = {**profile_options(self.build, spelled, self.fabric.manager_ports), **spelled}
        return {**spelled, **for_qos}
