"""A process by its id and start time, so that a reused id is never mistaken for it."""

from __future__ import annotations

import os
import re
import signal
import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

_STATE, _USER_TIME, _SYSTEM_TIME, _START_TIME, _CAUGHT_SIGNALS = 0, 11, 12, 19, 31  # In /proc/PID/stat after the name.


@dataclass(frozen=True)
class Process:
    pid: int
    started: str

    @classmethod
    def with_id(cls, pid: int) -> Process | None:
        status = _status(pid)
        if not status:
            return None
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        return cls(pid, f"{boot}+{status[_START_TIME]}")

    @property
    def is_alive(self) -> bool:
        return Process.with_id(self.pid) == self

    @property
    def start_time(self) -> float:
        """In seconds since the epoch, as files' times are."""
        since_boot = int(self.started.rpartition("+")[2]) / os.sysconf("SC_CLK_TCK")
        return time.time() - time.clock_gettime(time.CLOCK_BOOTTIME) + since_boot

    @property
    def cpu_seconds(self) -> float:
        status = _status(self.pid)
        return (int(status[_USER_TIME]) + int(status[_SYSTEM_TIME])) / os.sysconf("SC_CLK_TCK") if status else 0

    @property
    def write_count(self) -> int:
        """How often it has written to a file or device, or 0 where that is not ours to know."""
        with suppress(OSError):
            if count := re.search(r"syscw: (\d+)", Path(f"/proc/{self.pid}/io").read_text()):
                return int(count[1])
        return 0

    def catches(self, number: signal.Signals) -> bool:
        status = _status(self.pid)
        return bool(status and int(status[_CAUGHT_SIGNALS]) >> (number - 1) & 1)

    def send(self, number: signal.Signals) -> None:
        if self.is_alive:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)


def _status(pid: int) -> list[str] | None:
    try:
        fields = Path(f"/proc/{pid}/stat").read_text(errors="replace").rpartition(")")[2].split()
    except OSError:
        return None
    return fields if fields and fields[_STATE] not in "ZX" else None


def output_of(command: Sequence[str]) -> str | None:
    """What a query prints, or None if it fails or its program is missing."""
    try:
        return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return None
