"""What OpenSM logs from a given moment on. It flushes errors at once, and nothing else."""

from __future__ import annotations

import re
from contextlib import suppress
from pathlib import Path

from .running_state import RunningState

_MOST_BYTES = 4 << 20
_PARTITION_ERRORS = r"PARSE ERROR: line \d+.*|Partition configuration in error.*"
_ROUTING_FILE_ERRORS = {
    "lfts_file": r"PARSE ERROR: /.*|Invalid port \d+ found for switch.*|ERR 630[23]: .*",
    "root_guid_file": r"disabling UPDN algorithm, no root nodes were found|No valid roots supplied",
}


class LogTail:
    def __init__(self, state: RunningState) -> None:
        self.path = state.path_at_start("log_file") or Path("/var/log/opensm.log")
        self._offset = self.path.stat().st_size if self.path.is_file() else 0

    def partition_error(self) -> str | None:
        return self._first(_PARTITION_ERRORS)

    def routing_file_error(self, option: str) -> str | None:
        """Why OpenSM could not use the file that this option names."""
        return self._first(_ROUTING_FILE_ERRORS[option]) if option in _ROUTING_FILE_ERRORS else None

    def _first(self, pattern: str) -> str | None:
        with suppress(OSError), self.path.open("rb") as log:
            log.seek(self._offset)
            match = re.search(pattern, log.read(_MOST_BYTES).decode("utf-8", "replace"))
            return match[0] if match else None
        return None
