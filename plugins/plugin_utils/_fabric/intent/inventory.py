"""What the play knows: who takes part, and with which variables."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ....module_utils._model.errors import FabricError
from ....module_utils._model.findings import Finding
from ....module_utils._model.values import as_list, truth_of
from ..._backends.backend import Backend
from ..._backends.kinds import BACKENDS


@dataclass(frozen=True)
class InventoryHost:
    kind: str
    is_manager: bool
    port_guid: object  # Its opensm_port_guid,
    options: Any = field(repr=False)  # and its opensm_options.
    routing_files: Mapping[str, Any] = field(default_factory=dict)  # For `rehearse`: its root GUIDs and routes.
    typos: Sequence[Finding] = ()  # Among its variables.

    @property
    def backend(self) -> type[Backend]:
        return BACKENDS[self.kind]


@dataclass(frozen=True)
class Inventory:
    action: str
    variables: Mapping[str, Any]  # The fabric_* values, which all managers share. Unset ones are missing.
    hosts: Mapping[str, InventoryHost]
    groups: Mapping[str, Sequence[str]]
    group: str  # The one that holds the fabric's variables.
    salt: str = field(repr=False)
    left_out_switches: Sequence[str] = ()
    extra_variables: Sequence[str] = ()  # The names of those that were given with -e.
    operator: str = ""  # Who started the run,
    started: str = ""  # and when, in ISO 8601 and UTC.

    @property
    def managers(self) -> list[str]:
        return [name for name, host in self.hosts.items() if host.is_manager]

    @property
    def record_keepers(self) -> list[str]:
        """The managers that store held quarantines and the history."""
        return [name for name in self.managers if self.hosts[name].backend.keeps_records]

    @property
    def switches(self) -> list[str]:
        return [name for name, host in self.hosts.items() if host.backend.has_switch_ports]

    @property
    def observers(self) -> list[str]:
        return [name for name, host in self.hosts.items() if host.backend.can_read_ports and not host.is_manager]

    @property
    def has_reader(self) -> bool:
        return any(host.backend.can_read_ports for host in self.hosts.values())

    def required(self, variable: str) -> Any:
        if variable not in self.variables:
            raise FabricError(f"{variable} is empty. Give it a value, or leave it out to get the default.")
        return self.variables[variable]

    def is_on(self, variable: str) -> bool:
        truth = truth_of(self.variables.get(variable, False))
        if truth is None:
            raise FabricError(f"{variable}: {self.variables[variable]!r} does not fit. Give true or false.")
        return truth

    @property
    def folder(self) -> Path:
        return Path(self.required("fabric_dir")).expanduser().absolute()

    def path(self, variable: str) -> Path:
        return self.folder / Path(self.required(variable)).expanduser()

    def paths(self, variable: str) -> list[Path]:
        return [self.folder / Path(str(name)).expanduser() for name in as_list(self.variables.get(variable))]

    def options_of(self, name: str) -> dict[str, Any]:
        own = self.hosts[name].options or {}
        if not isinstance(own, dict):
            raise FabricError(f"opensm_options of {name} must be a mapping of OpenSM's options to values.")
        return {**self.variables.get("fabric_opensm", {}), **own}
