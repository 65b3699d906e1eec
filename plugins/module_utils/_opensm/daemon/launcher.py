"""The commands that start and restart one OpenSM, and never another one with it."""

from __future__ import annotations

import signal
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..._model.errors import FabricError, first_few
from ..._model.values import format_guid
from ..._system.processes import output_of
from ..._system.waiting import wait_for
from .boot import enabling, stopping_for_good
from .installation import Installation
from .instance import Instance
from .port_choice import bound_port
from .running_state import RunningState
from .service import Service, ends_with, unit_mates

_START_SECONDS = 10  # OpenSM is ready for signals long before its first sweep ends.
_STOP_SECONDS = 15  # An ending OpenSM waits for the answers to its queries.
_RETURN_SECONDS = 1


@dataclass(frozen=True)
class Launcher:
    """The commands that bring up the wanted daemon, and those that bring the earlier one back."""

    forward: Sequence[Sequence[str]] = ()
    back: Sequence[Sequence[str]] = ()
    obstacle: str | None = None


def launcher_for(
    instance: Instance, service: Service | None, manages_service: bool, command: Sequence[str] | None
) -> Launcher:
    if command:
        return Launcher([command], [command])
    old = instance.running.daemon.unit if instance.running else None
    new = service.unit if service else old
    if not manages_service or not new or (instance.running and not old):
        return Launcher(obstacle="the role did not start this OpenSM. Set opensm_restart_command.")
    if mates := unit_mates(instance):
        return Launcher(
            obstacle=f"{old} would also restart {first_few(mates)}. Stop and disable that unit, then run again."
        )

    def start(unit: str) -> list[list[str]]:
        return [["systemctl", "daemon-reload"], ["systemctl", "restart", unit]]

    if old is None or old == new:
        return Launcher(start(new), start(new) if old else [["systemctl", "stop", new]])
    enable_again = [] if "@" in old else enabling(old)
    return Launcher([*stopping_for_good(old), *start(new)], [["systemctl", "stop", new], *enable_again, *start(old)])


def run_commands(commands: Sequence[Sequence[str]], timeout: float) -> None:
    for command in commands:
        try:
            # Output goes nowhere: a daemon that inherits a pipe would keep it open.
            subprocess.run(
                command,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                timeout=timeout,
                check=True,
            )
        except (OSError, subprocess.SubprocessError) as error:
            raise FabricError(f"OpenSM did not start: {error} The system journal may say why.", cause="died") from None


def stop(opensm: Installation, running: RunningState, timeout: float) -> None:
    """Through its unit where it has one, since some of those start a daemon again that merely ends."""
    daemon, port_guid = running.daemon, bound_port(running).guid
    others = [each.daemon for each in opensm.daemons() if each.daemon != daemon]
    if daemon.unit and not any(ends_with(other, daemon.unit) for other in others):
        output_of(["systemctl", "stop", daemon.unit])
    for number, seconds in ((signal.SIGTERM, _STOP_SECONDS), (signal.SIGKILL, timeout)):
        daemon.process.send(number)
        daemon.process.send(signal.SIGCONT)
        if wait_for(lambda: not daemon.process.is_alive, seconds, what=lambda: f"OpenSM's {daemon} to end"):
            break
    if wait_for(lambda: daemons_on(opensm, daemon.config_file, port_guid), _RETURN_SECONDS, pause=0.1):
        raise FabricError(f"OpenSM's {daemon} does not stay stopped. Pause whatever starts it, and apply again.")


def daemons_on(opensm: Installation, config_file: Path, port_guid: int) -> list[RunningState]:
    return [state for state in opensm.daemons(config_file) if bound_port(state).guid == port_guid]


def launch(
    opensm: Installation, commands: Sequence[Sequence[str]], config_file: Path, port_guid: int, timeout: float
) -> RunningState:
    """The daemon that the commands have started, once it is ready for signals."""
    earlier = {state.daemon.process for state in opensm.daemons()}
    run_commands(commands, timeout)

    def new_daemons() -> list[RunningState]:
        found = daemons_on(opensm, config_file, port_guid)
        return [state for state in found if state.daemon.is_ready and state.daemon.process not in earlier]

    seconds, place = min(_START_SECONDS, timeout), f"{config_file} on port {format_guid(port_guid)}"
    started = wait_for(new_daemons, seconds, pause=0.1, what=lambda: f"OpenSM to start with {place}")
    if not started:
        raise FabricError(
            f"OpenSM did not come up with {place} within {seconds} s. Its log or the system journal may say why.",
            cause="died",
        )
    return started[0]
