"""Starts and stops a lab's emulated switches. One process of the controller's Python serves them all."""

from __future__ import annotations

import json
import os
import secrets
import subprocess
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from .._model.errors import FabricError
from .._model.values import format_guid
from .._system.processes import Process
from .._system.waiting import wait_for
from .simulator import last_lines, own_process
from .switch_hardware import Hardware

GROUP, FOLDER, ADDRESS = "ib_switches", "switches", "127.0.0.1"
SETTINGS, LISTENING, KNOWN_HOSTS = "settings.json", "listening.json", "known_hosts"
# For their subnet managers. They are named like the lab's own, so that all pause for each other.
MANAGER_FOLDERS = ("sm9", "sm8", "sm7", "sm6", "sm5")
_MARKER, _PID, _OUTPUT = "IBFABRIC_SWITCHES", "emulator.pid", "emulator.out"


def start_switches(
    lab: Path, switches: Sequence[Hardware], command: Sequence[str], has_manager: bool, timeout: float
) -> dict[str, dict[str, Any]]:
    """Each switch's host variables, which hold its passwords. `command` runs the emulator in the current folder."""
    folder = lab / FOLDER
    folder.mkdir(mode=0o700)
    logins = {switch.name: {"password": _password(), "factory_password": _password()} for switch in switches}
    settings = {"switches": list(map(asdict, switches)), "logins": logins, "has_manager": has_manager}
    (folder / SETTINGS).write_text(json.dumps(settings))
    with open(folder / _OUTPUT, "wb") as output:
        process = subprocess.Popen(
            command,
            cwd=folder,
            env={"PATH": os.environ.get("PATH", os.defpath), _MARKER: str(folder)},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    (folder / _PID).write_text(str(process.pid))
    listening = folder / LISTENING
    wait_for(lambda: listening.exists() or process.poll() is not None, timeout, what=lambda: "the emulated switches")
    if not listening.exists():
        raise FabricError(f"the emulated switches did not start: {last_lines(folder / _OUTPUT)}")
    ports = json.loads(listening.read_text())
    return {
        switch.name: _host_variables(folder, switch, ports[switch.name], **logins[switch.name]) for switch in switches
    }


def emulator_process(lab: Path) -> Process | None:
    return own_process(lab / FOLDER / _PID, f"{_MARKER}={lab / FOLDER}")


def _password() -> str:
    return f"Lab-{secrets.token_hex(16)}"


def _host_variables(folder: Path, switch: Hardware, port: int, password: str, factory_password: str) -> dict[str, Any]:
    """The switch's variables in the lab's inventory.

    A site may have host_vars for a real switch of this name. HostName wins over its ansible_host, and the connection's
    own variable over its ansible_ssh_args.
    """
    ssh_args = f"-F /dev/null -o HostName={ADDRESS} -o UserKnownHostsFile={folder / KNOWN_HOSTS}"
    return {
        "ansible_connection": "ibfabric.core.mlnx_os",
        "ansible_host": ADDRESS,
        "ansible_port": port,
        "ansible_user": "admin",
        "ansible_password": password,
        "ansible_mlnx_os_factory_password": factory_password,
        "ansible_timeout": 60,
        "ansible_mlnx_os_ssh_args": ssh_args,
        "ansible_ssh_common_args": "",
        "ansible_ssh_extra_args": "",
        "opensm_port_guid": format_guid(switch.guid),
        "switch_backup_path": str(folder / f"{switch.name}.cfg"),
    }
