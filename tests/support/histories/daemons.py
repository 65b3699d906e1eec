"""What a manager's OpenSM runs with, by /proc and by what it printed when it started."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Optional

from support.histories.partitions_file import tables_from
from support.histories.tables import NAMES

PATH_OPTION = "partition_config_file"
FIXED_AT_START = ("routing_engine", "transaction_retries", PATH_OPTION)
FLAGS = {"-P": PATH_OPTION, "-R": "routing_engine", "-Z": "part_enforce"}
_DEFAULTS = {"transaction_retries": "3", "part_enforce": "both", "subnet_timeout": "18"}


@dataclass
class Daemon:
    """One manager at one moment. Of a stopped one, it says what a plain start would read."""

    host: str
    pid: Optional[int]
    state: Optional[str]  # "stopped", or what it answers, or None if it does not.
    flags: dict  # By the name of the option that each overrides.
    loaded: dict  # The options file, as it was at the start.
    written: dict  # The options file, as it is.

    def __post_init__(self):
        self.path = Path(self.in_force(PATH_OPTION))
        self.partitions = self.path.read_text() if self.path.exists() else None

    def in_force(self, option):
        return self.flags.get(option, (self.loaded if option in FIXED_AT_START else self.written)[option])

    @property
    def awaits_restart(self):
        return any(self.loaded[option] != self.written[option] for option in FIXED_AT_START)

    @property
    def tables(self):
        """What its next sweep as the master would program."""
        return tables_from(self.partitions, self.host)


def read_daemon(manager):
    host = NAMES[int(manager.variables["opensm_port_guid"], 16)]
    written = {**_DEFAULTS, **dict(re.findall(r"(?m)^(\w+) +(\S+)", manager.options.read_text()))}
    words = command_line(manager)
    if not words:
        return Daemon(host, None, "stopped", {}, written, written)
    assert words[1:3] == ["--config", str(manager.options)], words
    state = manager.state  # One that answers has printed its options.
    flags = {FLAGS[flag]: value for flag, value in zip(words[3::2], words[4::2])}
    loaded = re.findall(r"(?m)^ Loading Cached Option:(\w+) = (\S+)", (manager.folder / "opensm.out").read_text())
    return Daemon(host, manager.pid, state, flags, {**_DEFAULTS, **dict(loaded)}, written)


def command_line(manager):
    """Its daemon's words, which are none if that has ended."""
    with suppress(OSError, ValueError):
        words = Path(f"/proc/{manager.pid}/cmdline").read_text().split("\0")[:-1]
        if str(manager.options) in words:
            return words
    return []


def threads(pids):
    """Each thread's state, and how often it has been scheduled."""
    found = []
    for pid in pids:
        for status in sorted(Path(f"/proc/{pid}/task").glob("*/status")):
            with suppress(OSError):
                found.append(re.findall(r"(?:State|ctxt_switches):\s+(\w+)", status.read_text()))
    return found
