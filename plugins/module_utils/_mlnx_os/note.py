"""What a change that may be interrupted leaves on the controller, so that the next run can finish it."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .._model.errors import FabricError
from .._system.files import make_folders, read_file, write_own_file
from .shell import Shell


class Note:
    def __init__(self, shell: Shell, subject: str) -> None:
        about = shell.about()
        self.path = Path(about["state_dir"], "unfinished", f"{about['address']}.{subject}")

    def read(self) -> dict[str, Any]:
        try:
            return dict(json.loads(read_file(self.path) or "{}"))
        except (TypeError, ValueError):
            raise FabricError(f"{self.path}, an interrupted run's note, is damaged. Delete it to go on.") from None

    def write(self, content: Mapping[str, Any]) -> None:
        """An empty note is none."""
        if content:
            make_folders([self.path.parent])
            write_own_file(self.path, json.dumps(content).encode())
        else:
            self.path.unlink(missing_ok=True)
