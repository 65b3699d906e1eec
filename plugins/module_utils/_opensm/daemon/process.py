"""Finds running OpenSM daemons in /proc. Packages disagree about pid files, and most write none."""

from __future__ import annotations

import os
import re
import signal
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ..._formats.command_line import CONFIG_FILE, EXITS_AT_ONCE, read_command_line
from ..._system.files import real_path
from ..._system.processes import Process
from .build import find_executable, installed_build, packaged_folder

# NVIDIA's build forks a helper, which writes osm_crashd over argv[0]. That may have room only for "opensm".
_CRASH_HELPER = "osm_cr"


@dataclass(frozen=True)
class Daemon:
    process: Process
    config_file: Path
    flags: Mapping[str, str] = field(repr=False)  # The options that its command line sets.
    folder: Path  # The base of its relative paths.
    unit: str | None
    executable: str | None = None  # As the task names it.

    def default_of(self, name: str) -> str | None:
        """The installed build's default for an option. None if it lacks the option, or is not found."""
        return installed_build(self.executable).defaults.get(name) if find_executable(self.executable) else None

    @property
    def is_ready(self) -> bool:
        """Until it has set up its handler, SIGHUP kills it."""
        return self.process.catches(signal.SIGHUP)

    def uses(self, config_file: Path) -> bool:
        return real_path(self.config_file) == real_path(config_file)

    def __str__(self) -> str:
        port = f", port {self.flags['guid']}" if "guid" in self.flags else ""
        return f"process {self.process.pid} ({self.config_file}{port})"


def running_daemons(executable: str | None = None) -> list[Daemon]:
    daemons = []
    for entry in os.listdir("/proc"):
        try:
            if entry.isdigit() and (daemon := _daemon_at(Path("/proc", entry), executable)):
                daemons.append(daemon)
        except OSError:
            continue  # It has ended, or is not ours to look at.
    return daemons


def _daemon_at(proc: Path, executable: str | None) -> Daemon | None:
    # Anyone can name a process opensm, and its command line decides which files get written.
    if (proc / "comm").read_bytes() != b"opensm\n" or proc.stat().st_uid not in (0, os.geteuid()):
        return None
    process = Process.with_id(int(proc.name))
    program, *arguments = os.fsdecode((proc / "cmdline").read_bytes()).split("\0")
    flags = read_command_line(arguments)
    if not process or not program or program.startswith(_CRASH_HELPER) or EXITS_AT_ONCE in flags:
        return None
    folder = (proc / "cwd").readlink()
    config_file = folder / (flags.pop(CONFIG_FILE, None) or packaged_folder(executable) / "opensm.conf")
    if not (proc / "root").samefile("/") and not config_file.parent.samefile(f"{proc}/root{config_file.parent}"):
        return None  # It runs in a container, with files of its own.
    unit = re.search(r"/(opensm[^/\n]*\.service)$", (proc / "cgroup").read_text(), re.MULTILINE)
    return Daemon(process, config_file, flags, folder, unit[1] if unit else None, executable)
