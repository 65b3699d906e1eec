"""Finds lines in OpenSM's log. Errors reach it at once, and other lines when its buffer is flushed."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from .running_state import RunningState

_FIRST_BYTES, _LAST_BYTES = 4 << 20, 32 << 20
_PARTITION_ERRORS = r"PARSE ERROR: line \d+.*|Partition configuration in error.*"
_ROUTING_FILE_ERRORS = {
    "lfts_file": r"PARSE ERROR: /.*|Invalid port \d+ found for switch.*|ERR 630[23]: .*",
    "root_guid_file": r"disabling UPDN algorithm, no root nodes were found|No valid roots supplied",
}


@dataclass(frozen=True)
class Log:
    path: Path
    start: int = 0

    @classmethod
    def whole(cls, state: RunningState) -> Log:
        return cls(state.path_at_start("log_file") or Path("/var/log/opensm.log"))

    @classmethod
    def from_now(cls, state: RunningState) -> Log:
        log = cls.whole(state)
        return cls(log.path, log.size)

    @property
    def size(self) -> int:
        return self.path.stat().st_size if self.path.is_file() else 0

    def matches(self, pattern: str) -> list[re.Match[str]]:
        """Of a long log, only the end is searched."""
        if size := self.size:
            with suppress(OSError), self.path.open("rb") as log:
                log.seek(max(self.start, size - _LAST_BYTES))
                return list(re.finditer(pattern, log.read().decode("latin-1")))
        return []

    def partition_error(self) -> str | None:
        return self._first(_PARTITION_ERRORS)

    def routing_file_error(self, option: str) -> str | None:
        """Why OpenSM could not use the file that this option names."""
        return self._first(_ROUTING_FILE_ERRORS[option]) if option in _ROUTING_FILE_ERRORS else None

    def _first(self, pattern: str) -> str | None:
        with suppress(OSError), self.path.open("rb") as log:
            log.seek(self.start)
            match = re.search(pattern, log.read(_FIRST_BYTES).decode("utf-8", "replace"))
            return match[0] if match else None
        return None
