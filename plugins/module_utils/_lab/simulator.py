"""Starts and stops the processes of a lab."""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import IO

from .._formats.ibsim import NetFile
from .._model.errors import FabricError
from .._opensm.daemon.build import find_executable
from .._system.processes import Process
from .._system.waiting import wait_for
from .layout import Manager, socket_name
from .strict import relay
from .strict.devices import describe_devices

_STOP_SECONDS = 5


def start_simulator(folder: Path, net: NetFile, is_strict: bool, timeout: float) -> None:
    """In a strict lab, the relay has the socket and the console that would be ibsim's."""
    program = find_executable("ibsim")
    if not program:
        raise FabricError("ibsim was not found. On Debian and Ubuntu, install ibsim-utils.")
    (folder / "fabric.net").write_text(net.text, encoding="utf-8")
    console_file = folder / (relay.SIMULATORS_CONSOLE if is_strict else "console")
    os.mkfifo(console_file, 0o600)
    socket = _socket_behind_relay(folder) if is_strict else socket_name(folder)
    # Opened for writing too, the console never reaches its end.
    with open(console_file, "r+b", buffering=0) as console:
        _start("ibsim", [program, "-s", *net.size_options, "fabric.net"], {}, console, folder, socket, timeout)


def start_relay(folder: Path, net: NetFile, agent_latency: int, timeout: float) -> None:
    sockets = {"socket": socket_name(folder), "simulators_socket": _socket_behind_relay(folder)}
    settings = {**sockets, "agent_latency": agent_latency, **describe_devices(net)}
    (folder / relay.SETTINGS).write_text(json.dumps(settings))
    os.mkfifo(folder / "console", 0o600)
    command = [sys.executable, "-S", "-c", f"import {relay.__name__} as relay; relay.serve()"]
    _start("relay", command, python_environment(), subprocess.DEVNULL, folder, socket_name(folder), timeout)


def python_environment() -> dict[str, str]:
    """What another Python needs to import this collection, be it from a folder or from Ansible's payload."""
    return {"PYTHONPATH": str(Path(__file__).parents[6])}


def _start(
    name: str,
    command: list[str],
    environment: dict[str, str],
    stdin: IO[bytes] | int,
    folder: Path,
    socket: str,
    timeout: float,
) -> None:
    """Starts ibsim or the relay, and waits until it listens at the socket."""
    with open(folder / f"{name}.log", "wb") as log:
        process = subprocess.Popen(
            command,
            cwd=folder,
            env={**environment, "IBSIM_SOCKNAME": socket},
            stdin=stdin,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    (folder / f"{name}.pid").write_text(str(process.pid))

    def is_listening() -> bool:
        return f"@{socket}:ctl".encode() in Path("/proc/net/unix").read_bytes()

    wait_for(lambda: is_listening() or process.poll() is not None, timeout, what=lambda: f"{name} to read the fabric")
    if process.poll() is not None or not is_listening():
        raise FabricError(f"{name} did not start: {last_lines(folder / f'{name}.log')}")


def _socket_behind_relay(folder: Path) -> str:
    return f"{socket_name(folder)}-ibsim"


def start_manager(manager: Manager, timeout: float) -> None:
    """Start it, and wait until it is a standby or has swept. SUBNET UP is not flushed, but its dump is."""
    log, dump = manager.folder / "opensm.log", manager.folder / "opensm-subnet.lst"
    log.touch()
    dump.unlink(missing_ok=True)
    subprocess.run([manager.folder / "restart"], check=True)

    def has_settled() -> bool:
        return dump.exists() or b"Entering STANDBY" in (manager.folder / "opensm.out").read_bytes()

    pid = int((manager.folder / "opensm.pid").read_text())
    wait_for(
        lambda: has_settled() or not Process.with_id(pid), timeout, what=lambda: f"the first sweep of {manager.name}"
    )
    if not has_settled():
        raise FabricError(f"OpenSM did not bring the subnet up: {last_lines(manager.folder / 'opensm.out', log)}")


def simulator_process(folder: Path) -> Process | None:
    sockets = socket_name(folder), _socket_behind_relay(folder)
    return own_process(folder / "ibsim.pid", *(f"IBSIM_SOCKNAME={socket}" for socket in sockets))


def relay_process(folder: Path) -> Process | None:
    return own_process(folder / "relay.pid", f"IBSIM_SOCKNAME={socket_name(folder)}")


def manager_process(manager: Manager) -> Process | None:
    return own_process(manager.folder / "opensm.pid", manager.marker)


def stop(process: Process | None) -> None:
    if process is None:
        return
    for number in (signal.SIGTERM, signal.SIGKILL):
        process.send(number)
        process.send(signal.SIGCONT)
        if wait_for(lambda: not process.is_alive, _STOP_SECONDS):
            return


def own_process(pid_file: Path, *markers: str) -> Process | None:
    """The file's process, if it carries a mark of the lab's. Its id may have been reused since."""
    with suppress(OSError, ValueError):
        pid = int(pid_file.read_text())
        if set(map(os.fsencode, markers)).intersection(Path(f"/proc/{pid}/environ").read_bytes().split(b"\0")):
            return Process.with_id(pid)
    return None


def last_lines(*logs: Path) -> str:
    return " / ".join(line for log in logs for line in log.read_text(errors="replace").splitlines()[-3:] if line)
