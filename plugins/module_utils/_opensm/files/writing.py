"""The one way in which OpenSM's files are locked, written and shown."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path

from ..._model.errors import FabricError
from ..._system.files import FileChange, commit, locked, real_path
from ..._system.parameters import Parameters, Result
from ..daemon.debts import RELOAD
from ..daemon.running_state import RunningState


def note_coming_write(readers: Iterable[RunningState]) -> None:
    """Records what each daemon runs with, and that it is owed a signal, in case this run gets no further."""
    for state in readers:
        state.note_write(None, [RELOAD])


def write_files(
    changes: Sequence[FileChange], readers: Iterable[RunningState], backup: bool, evidence: Sequence[str] = (RELOAD,)
) -> Path | None:
    """The first backup, if one was made. The caller holds the lock. `evidence` would show that the files are loaded."""
    for state in readers:
        for change in changes:
            state.note_write(change.path, evidence)
        if not changes:
            note_coming_write([state])
    backups = [commit(change, backup) for change in changes]
    return next(filter(None, backups), None)


def lock_for(paths: Iterable[Path], params: Parameters, check_mode: bool) -> AbstractContextManager[None]:
    return locked(() if check_mode else paths, params["lock_timeout"])


def write_change(
    change: FileChange, readers: Sequence[RunningState], backup: bool, check_mode: bool, evidence: Sequence[str]
) -> Result:
    """What a module returns for one file, which is written unless this is check mode."""
    if change and not real_path(change.path).parent.is_dir():
        raise FabricError(f"the folder of {change.path} does not exist.")
    result: Result = {"changed": bool(change), "sweep_required": bool(change), "path": str(change.path)}
    if change and not check_mode and (backup_file := write_files([change], readers, backup, evidence)):
        result["backup_file"] = str(backup_file)
    return result
