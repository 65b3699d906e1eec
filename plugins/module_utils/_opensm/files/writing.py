"""The one way in which OpenSM's files are locked, written and shown."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path

from ..._model.errors import FabricError
from ..._system.files import FileChange, commit, locked, real_path
from ..._system.parameters import Parameters, Result
from ..daemon.running_state import RunningState


def note_coming_write(readers: Iterable[RunningState]) -> None:
    """Records what each daemon runs with, and that it is owed a signal, in case this run gets no further."""
    for state in readers:
        state.needs_sweep = True
        state.save()


def write_files(changes: Iterable[FileChange], readers: Iterable[RunningState], backup: bool) -> Path | None:
    """Writes files that these daemons read, under the caller's lock. Returns the first backup, if one was made."""
    note_coming_write(readers)
    backups = [commit(change, backup) for change in changes]
    return next(filter(None, backups), None)


def lock_for(paths: Iterable[Path], params: Parameters, check_mode: bool) -> AbstractContextManager[None]:
    return locked(() if check_mode else paths, params["lock_timeout"])


def write_change(change: FileChange, readers: Sequence[RunningState], backup: bool, check_mode: bool) -> Result:
    """What a module returns for one file, which is written unless this is check mode."""
    if change and not real_path(change.path).parent.is_dir():
        raise FabricError(f"the folder of {change.path} does not exist.")
    result: Result = {"changed": bool(change), "path": str(change.path)}
    if change and not check_mode and (backup_file := write_files([change], readers, backup)):
        result["backup_file"] = str(backup_file)
    result["sweep_required"] = bool(change) or any(state.needs_sweep for state in readers)
    return result
