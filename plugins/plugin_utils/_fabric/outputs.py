"""Files that the playbooks write on the controller."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...module_utils._opensm.files.writing import diff_of
from ...module_utils._system.files import FileChange, commit, locked, make_folders, read_file


def write_files(contents: Mapping[Path, bytes], check_mode: bool) -> dict[str, Any]:
    changes = [change for path, content in contents.items() if (change := FileChange(path, read_file(path), content))]
    if not check_mode:
        make_folders(change.path for change in changes)
        with locked([change.path for change in changes], timeout=60):
            for change in changes:
                commit(change)
    return {"changed": bool(changes), "diff": [diff_of(change) for change in changes]}
