"""The records of `apply`, as they travel to the managers and back. docs/history.md has their format."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

FORMAT_VERSION = 1
LARGEST_RECORD, LARGEST_HISTORY, MOST_RECORDS = 128 << 10, 16 << 20, 5000
UNFINISHED, REFUSED, FAILED, WENT_BACK, VERIFIED = "unfinished", "refused", "failed", "went_back", "verified"


@dataclass(frozen=True)
class ManagerHistory:
    """What one manager has on record."""

    records: Sequence[tuple[str, str]]  # Each file's path and text. The controller judges them.
    problems: Sequence[str] = ()  # Why a file could not be read.
    dropped_until: str | None = None  # The id of the newest record that has had to make room.
    is_master: bool = False
