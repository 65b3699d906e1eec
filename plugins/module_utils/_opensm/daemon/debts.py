"""The writes that a running daemon is not known to have loaded, and the evidence that would settle each."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from ..._system.files import real_path

# The kinds of evidence.
TABLES = "tables"  # The ports have the P_Key tables of the partitions file.
QOS = "qos"  # Paths and lanes are those of the policy and the options.
PRIORITY = "priority"  # The daemon gives the priority of its options file.
SWEEP = "sweep"  # No port shows the change. A master loads it at a heavy sweep, and a standby when it takes over.
RELOAD = "reload"  # The same, but a standby needs it before it takes over.

ANY_FILE = "*"


@dataclass
class Debts:
    by_file: dict[str, list[str]] = field(default_factory=dict)  # The evidence that is missing, by real path.
    sweep_ends: list[int] = field(default_factory=list)  # The last before the newest write, and those seen since.

    def add(self, file: Path | None, evidence: Iterable[str]) -> None:
        """None stands for a file that is not known."""
        name = str(real_path(file)) if file else ANY_FILE
        self.by_file[name] = sorted({*self.by_file.get(name, ()), *evidence})

    def note_sweep_end(self, time: int) -> None:
        if not self.sweep_ends or (time > self.sweep_ends[-1] and not self.has_swept_since):
            self.sweep_ends.append(time)

    @property
    def has_swept_since(self) -> bool:
        """Whether a whole sweep has followed the write. The first that ended after it may have begun before it."""
        return len(self.sweep_ends) > 2
