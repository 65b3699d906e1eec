"""What the play knows: who takes part, and with which variables."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...module_utils._model.errors import FabricError

OPENSM, SWITCH, UFM, OBSERVER = "opensm", "switch", "ufm", "observer"


@dataclass(frozen=True)
class Member:
    kind: str
    is_manager: bool
    opensm: Mapping[str, Any]  # Its opensm_* values, less the prefix.
    uses_whole_role: bool = False  # Whether the opensm role has work on it that the plan does not cover.


@dataclass(frozen=True)
class Inventory:
    variables: Mapping[str, Any]  # The fabric_* values, which all managers share. Unset ones are missing.
    members: Mapping[str, Member]
    groups: Mapping[str, Sequence[str]]
    group: str  # The one that holds the fabric's variables.
    salt: str = field(repr=False)
    left_out_switches: Sequence[str] = ()

    @property
    def managers(self) -> list[str]:
        return [name for name, member in self.members.items() if member.is_manager]

    def of_kind(self, kind: str) -> list[str]:
        return [name for name, member in self.members.items() if member.kind == kind]

    def manages_service_of(self, name: str) -> bool:
        return self.members[name].kind == OPENSM and bool(self.members[name].opensm["manage_service"])

    def required(self, variable: str) -> Any:
        if variable not in self.variables:
            raise FabricError(f"{variable} is empty. Give it a value, or leave it out to get the default.")
        return self.variables[variable]

    def path(self, variable: str) -> Path:
        return Path(self.required("fabric_dir")).expanduser().absolute() / Path(self.required(variable)).expanduser()

    def options_of(self, name: str) -> dict[str, Any]:
        own = self.members[name].opensm["options"] or {}
        if not isinstance(own, dict):
            raise FabricError(f"opensm_options of {name} must be a mapping of OpenSM's options to values.")
        return {**self.variables.get("fabric_opensm", {}), **own}
