"""Files that the playbooks write on the controller."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from ....module_utils._formats.partitions.editing import edit_partitions
from ....module_utils._formats.partitions.reading import NVIDIA_DIALECT
from ....module_utils._model.limits import LARGEST_FILE
from ....module_utils._model.requests import parse_intent
from ....module_utils._system.diffs import diff_of
from ....module_utils._system.files import FileChange, commit, locked, make_folders, read_file, real_path
from ..plan.building import Plan
from .markdown import as_markdown
from .plan_json import Data

_REACHES = ("reaches_before", "reaches_after")
_BLANK_REACH = rb'null(?:(?<=\n    "reaches_before": null)|(?<=\n    "reaches_after": null))'


def write_outputs(contents: Mapping[Path, bytes], check_mode: bool) -> dict[str, Any]:
    unreadable = [path for path in contents if _is_too_large_to_read(path)]
    earlier = {path: None if path in unreadable else read_file(path) for path in contents}
    changes = [change for path, content in contents.items() if (change := FileChange(path, earlier[path], content))]
    if not check_mode:
        make_folders(change.path for change in changes)
        with locked([change.path for change in changes], timeout=60):
            for path in unreadable:
                with suppress(OSError):  # The write then fails, and names the file.
                    real_path(path).unlink()
            for change in changes:
                commit(change)
    return {"changed": bool(changes), "diff": [diff_of(change) for change in changes]}


def _is_too_large_to_read(path: Path) -> bool:
    """The plan.json of thousands of tenants on an open fabric is, and must not stop the next plan."""
    try:
        return path.stat().st_size > LARGEST_FILE
    except OSError:
        return False


def plan_files(plan: Plan, data: Data) -> dict[str, bytes]:
    """What `plan` writes, by name."""
    from .html import as_html

    after = plan.state.master.after
    if after.text is not None or after.is_open:
        partitions = after.content or b""
    else:  # The master has a list, and this is the file that would give the same tables.
        intent = parse_intent([partition.describe() for partition in after.partitions.values()])
        partitions = edit_partitions(None, intent, replace(NVIDIA_DIALECT, fragment=True)).content or b""
    pages = {"plan.md": as_markdown(data).encode(), "plan.html": as_html(data).encode()}
    return {"plan.json": _as_json(data), **pages, "partitions.conf": partitions}


def _as_json(data: Data) -> bytes:
    """Indented, but with the classes that a class reaches on one line, which is made once for all that share it."""
    classes = data["reach"]["classes"]
    blank = [{**each, **dict.fromkeys(_REACHES)} for each in classes]
    text = json.dumps({**data, "reach": {**data["reach"], "classes": blank}}, indent=1).encode() + b"\n"
    shared = {id(each[side]): each[side] for each in classes for side in _REACHES}
    lines = {identity: json.dumps(indexes, separators=(",", ":")).encode() for identity, indexes in shared.items()}
    values = (lines[id(each[side])] for each in classes for side in _REACHES)
    return re.sub(_BLANK_REACH, lambda blank: next(values), text)
