"""Files that the playbooks write on the controller."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ....module_utils._formats.partitions.editing import edit_partitions
from ....module_utils._formats.partitions.reading import NVIDIA_DIALECT
from ....module_utils._model.requests import parse_intent
from ....module_utils._system.diffs import diff_of
from ....module_utils._system.files import FileChange, commit, locked, make_folders, read_file
from ..plan.building import Plan
from .markdown import as_markdown
from .plan_json import Data


def write_outputs(contents: Mapping[Path, bytes], check_mode: bool) -> dict[str, Any]:
    changes = [change for path, content in contents.items() if (change := FileChange(path, read_file(path), content))]
    if not check_mode:
        make_folders(change.path for change in changes)
        with locked([change.path for change in changes], timeout=60):
            for change in changes:
                commit(change)
    return {"changed": bool(changes), "diff": [diff_of(change) for change in changes]}


def plan_files(plan: Plan, data: Data) -> dict[str, bytes]:
    """What `plan` writes, by name."""
    from .html import as_html

    after = plan.state.master.after
    if after.text is not None or after.is_open:
        partitions = after.content or b""
    else:  # The master has a list, and this is the file that would give the same tables.
        intent = parse_intent([partition.describe() for partition in after.partitions.values()])
        partitions = edit_partitions(None, intent, replace(NVIDIA_DIALECT, fragment=True)).content or b""
    texts = {"plan.json": json.dumps(data, indent=1) + "\n", "plan.md": as_markdown(data), "plan.html": as_html(data)}
    return {**{name: text.encode() for name, text in texts.items()}, "partitions.conf": partitions}
