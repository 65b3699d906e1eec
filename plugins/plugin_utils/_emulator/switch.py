"""An emulated MLNX-OS switch, which follows the manual and published captures."""

from __future__ import annotations

from copy import deepcopy

from ...module_utils._lab.switch_hardware import Hardware
from .manager import EmbeddedManager
from .state import Behaviour, Configuration


class Switch:
    def __init__(
        self, hardware: Hardware, password: str, behaviour: Behaviour, manager: EmbeddedManager | None = None
    ) -> None:
        """Without a `manager`, its subnet manager is only a setting."""
        self.name, self.guid, self.model, self.ports = hardware.name, hardware.guid, hardware.model, hardware.ports
        self.split_ready, self.cabled = hardware.is_split_ready, set(hardware.cabled)
        self.behaviour, self.manager = behaviour, manager
        hostname = hardware.name.partition(".")[0]
        self.running = Configuration(hostname, {"admin": password}, asks_wizard=False, split=set(hardware.split))
        self.saved = deepcopy(self.running)
        self.routing: str | None = None  # The engine of the manager, while it runs.
        self.sm_polls = 0

    @property
    def has_unsaved_changes(self) -> bool:
        return self.running != self.saved

    def invented(self, text: str) -> str:
        """The text, for which there is no source. The collection must not depend on it."""
        return text

    def note(self, kind: str, text: str) -> None:
        """Is told of each `login`, `command` and `reset`, and never of a password."""

    def after_command(self) -> None:
        """Makes the subnet manager follow the running configuration."""
        config = self.running
        is_running = self.manager.follow(config) if self.manager else config.sm_enabled
        if not is_running:
            self.routing, self.sm_polls = None, 0
        elif not self.routing:
            self.routing = (config.routing_engines or ["minhop"])[0]

    def reboot(self) -> None:
        self.running = self._factory_configuration()
        self.after_command()
        self.running = deepcopy(self.saved)
        self.after_command()

    def reset(self) -> None:
        self.note("reset", "")
        self.split_ready, self.saved = True, self._factory_configuration()
        self.reboot()

    def _factory_configuration(self) -> Configuration:
        behaviour = self.behaviour
        return Configuration(passwords={"admin": behaviour.factory_password}, asks_wizard=behaviour.reset_asks_wizard)
