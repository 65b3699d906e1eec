"""The process that serves a lab's switches, from the lab's folder for them, until the lab ends it."""

from __future__ import annotations

import json
import os
import signal
import sys
from pathlib import Path

from ...module_utils._lab.switch_hardware import Hardware
from ...module_utils._lab.switches import KNOWN_HOSTS, LISTENING, SETTINGS
from .._libraries import library
from .manager import EmbeddedManager
from .server import SshSwitch
from .state import Behaviour


def emulator_command() -> list[str]:
    """The command that runs `serve` with this Python's libraries, which must include paramiko."""
    library("paramiko")
    path = os.pathsep.join([str(Path(__file__).parents[6]), *map(os.path.abspath, filter(None, sys.path))])
    return ["env", f"PYTHONPATH={path}", sys.executable, "-c", f"import {__name__} as daemon; daemon.serve()"]


class _LoggingSwitch(SshSwitch):
    def note(self, kind: str, text: str) -> None:
        with open(f"{self.name}.log", "a", encoding="utf-8") as log:
            log.write(f"{kind}: {text}\n")

    def after_command(self) -> None:
        known = self.manager and self.manager.problem
        super().after_command()
        if self.manager and self.manager.problem and not known:
            self.note("subnet manager", self.manager.problem)


def serve() -> None:
    settings, switches = json.loads(Path(SETTINGS).read_text(encoding="utf-8")), []
    for hardware in (Hardware(**fields) for fields in settings["switches"]):
        login = settings["logins"][hardware.name]
        behaviour = Behaviour(factory_password=login["factory_password"], sees_other_manager=settings["has_manager"])
        manager = EmbeddedManager(Path.cwd().parent, hardware.guid)
        switches.append(_LoggingSwitch(hardware, login["password"], behaviour, manager))
    Path(KNOWN_HOSTS).write_text("".join(switch.known_hosts_line for switch in switches), encoding="utf-8")
    Path("staged").write_text(json.dumps({switch.name: switch.port for switch in switches}), encoding="utf-8")
    Path("staged").replace(LISTENING)
    while True:
        signal.pause()
