"""The record of a change under way, from which the next run finishes or undoes one that was interrupted."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .._model.errors import FabricError
from .files import make_folders, read_file, write_own_file


@dataclass(frozen=True)
class UnfinishedChange:
    path: Path
    way_out: str = "Delete it to go on."  # If it is damaged.

    @property
    def exists(self) -> bool:
        return self.path.exists()

    def read(self) -> dict[str, Any]:
        """What was written, or {} when no change is unfinished."""
        try:
            return dict(json.loads(read_file(self.path) or "{}"))
        except (TypeError, ValueError):
            raise self.damaged() from None

    def damaged(self) -> FabricError:
        return FabricError(f"{self.path}, the record of an interrupted run, is damaged. {self.way_out}")

    def write(self, content: Mapping[str, Any]) -> None:
        make_folders([self.path.parent])
        write_own_file(self.path, json.dumps(content).encode())

    def close(self) -> None:
        self.path.unlink(missing_ok=True)
