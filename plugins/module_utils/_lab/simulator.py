"""Starts and stops the processes of a lab."""

from __future__ import annotations

import os
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

from .._formats.ibsim import NetFile
from .._model.errors import FabricError
from .._opensm.daemon.build import find_executable
from .._system.processes import Process
from .._system.waiting import wait_for
from .layout import Manager, socket_name

_STOP_SECONDS = 5


def start_simulator(folder: Path, net: NetFile, timeout: float) -> None:
    program = find_executable("ibsim")
    if not program:
        raise FabricError("ibsim was not found. On Debian and Ubuntu, install ibsim-utils.")
    (folder / "fabric.net").write_text(net.text, encoding="utf-8")
    os.mkfifo(folder / "console", 0o600)
    # Opened for writing too, the console never reaches its end.
    with open(folder / "console", "r+b", buffering=0) as console, open(folder / "ibsim.log", "wb") as log:
        simulator = subprocess.Popen(
            [program, "-s", *net.size_options, "fabric.net"],
            cwd=folder,
            env={"IBSIM_SOCKNAME": socket_name(folder)},
            stdin=console,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    (folder / "ibsim.pid").write_text(str(simulator.pid))

    def is_listening() -> bool:
        return f"@{socket_name(folder)}:ctl".encode() in Path("/proc/net/unix").read_bytes()

    wait_for(lambda: is_listening() or simulator.poll() is not None, timeout, what=lambda: "ibsim to read the fabric")
    if simulator.poll() is not None or not is_listening():
        raise FabricError(f"ibsim did not start: {_last_lines(folder / 'ibsim.log')}")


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
        raise FabricError(f"OpenSM did not bring the subnet up: {_last_lines(manager.folder / 'opensm.out', log)}")


def simulator_process(folder: Path) -> Process | None:
    return _own_process(folder / "ibsim.pid", f"IBSIM_SOCKNAME={socket_name(folder)}")


def manager_process(manager: Manager) -> Process | None:
    return _own_process(manager.folder / "opensm.pid", manager.marker)


def stop(process: Process | None) -> None:
    if process is None:
        return
    for number in (signal.SIGTERM, signal.SIGKILL):
        process.send(number)
        process.send(signal.SIGCONT)
        if wait_for(lambda: not process.is_alive, _STOP_SECONDS):
            return


def _own_process(pid_file: Path, marker: str) -> Process | None:
    """The file's process, if it carries the lab's mark. Its id may have been reused since."""
    with suppress(OSError, ValueError):
        pid = int(pid_file.read_text())
        if os.fsencode(marker) in Path(f"/proc/{pid}/environ").read_bytes().split(b"\0"):
            return Process.with_id(pid)
    return None


def _last_lines(*logs: Path) -> str:
    return " / ".join(line for log in logs for line in log.read_text(errors="replace").splitlines()[-3:] if line)
