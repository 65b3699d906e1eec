"""Finds lines in OpenSM's log. Errors reach it at once, and other lines when its buffer is flushed."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from .log import LogTail
from .running_state import RunningState

_MOST_BYTES = 32 << 20


@dataclass(frozen=True)
class LogSearch:
    path: Path
    start: int = 0

    @classmethod
    def whole(cls, state: RunningState) -> LogSearch:
        return cls(LogTail(state).path)

    @classmethod
    def from_now(cls, state: RunningState) -> LogSearch:
        log = cls.whole(state)
        return cls(log.path, log.size)

    @property
    def size(self) -> int:
        return self.path.stat().st_size if self.path.is_file() else 0

    def matches(self, pattern: str) -> list[re.Match[str]]:
        """Of a long log, only the end is searched."""
        if size := self.size:
            with suppress(OSError), self.path.open("rb") as log:
                log.seek(max(self.start, size - _MOST_BYTES))
                return list(re.finditer(pattern, log.read().decode("latin-1")))
        return []
