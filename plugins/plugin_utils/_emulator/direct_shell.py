"""An emulated switch's shell without SSH, which can therefore reach no other switch."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ...module_utils._mlnx_os.shell import RefusedError
from .console import Console
from .switch import Switch


class DirectShell:
    """It is logged in as admin, in config mode. Notes of unfinished changes go to `folder`."""

    def __init__(self, switch: Switch, folder: Path) -> None:
        self._switch, self._folder = switch, folder
        self._console = Console(switch, "admin", lambda question: "yes")
        self._console.is_enabled, self._console.mode = True, "config"

    def open(self, first_login: bool = False) -> dict[str, Any]:
        return {"notices": [], "changed": False}

    def about(self) -> dict[str, Any]:
        return {
            "hostname": self._switch.running.hostname,
            "group": self._switch.behaviour.ha_group,
            "role": self._switch.behaviour.ha_role,
            "address": "twin",
            "state_dir": str(self._folder),
            "run_dir": str(self._folder),
            "why_no_reset": None,
        }

    def show(self, command: str) -> str:
        output = self._console.answer(command)
        if output.startswith("%"):
            raise RefusedError(f"`{command}`: the emulated switch answered: {output}")
        return output

    def configure(self, command: str) -> str:
        return self.show(command)

    def wipe(self, command: str, timeout: float) -> list[str]:
        self.show(command)
        return []
