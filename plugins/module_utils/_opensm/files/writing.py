"""The one way in which OpenSM's files are locked, written and shown."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path

from ..._formats.opensm_conf import masked
from ..._model.errors import FabricError
from ..._system.files import FileChange, commit, locked, real_path
from ..._system.parameters import Parameters, Result
from ..daemon.running_state import RunningState


def diff_of(change: FileChange, is_options_file: bool = False) -> dict[str, str]:
    if is_options_file:
        before, after = masked(change.before), masked(change.after, change.before or b"")
    else:
        before, after = ((content or b"").decode("utf-8", "replace") for content in (change.before, change.after))
    return {"before_header": str(change.path), "after_header": str(change.path), "before": before, "after": after}


def note_coming_write(readers: Sequence[RunningState]) -> None:
    """Record what each daemon runs with, and that it is owed a signal, in case this run gets no further."""
    for state in readers:
        state.needs_sweep = True
        state.save()


def lock_for(paths: Iterable[Path], params: Parameters, check_mode: bool) -> AbstractContextManager[None]:
    return locked(() if check_mode else paths, params["lock_timeout"])


def write_change(change: FileChange, readers: Sequence[RunningState], backup: bool, check_mode: bool) -> Result:
    if change and not real_path(change.path).parent.is_dir():
        raise FabricError(f"the folder of {change.path} does not exist.")
    result: Result = {"changed": bool(change), "path": str(change.path)}
    if change and not check_mode:
        note_coming_write(readers)
        if backup_file := commit(change, backup):
            result["backup_file"] = str(backup_file)
    result["sweep_required"] = bool(change) or any(state.needs_sweep for state in readers)
    return result
