"""A manager's history: a file for each run of `apply`, in a folder beside its options file."""

from __future__ import annotations

import os
from pathlib import Path

from ..._contract.history import LARGEST_HISTORY, LARGEST_RECORD, MOST_RECORDS, ManagerHistory
from ..._model.errors import FabricError
from ..._system.files import locked, make_own_folder, own_file, read_file, real_path, write_own_file

_DROPPED = "dropped"
_LOCK_SECONDS = 10


def keep_record(config_file: str, record_id: str, text: str) -> list[str]:
    """Warnings, since a record that cannot be written must not hold up a change. It replaces one of the same id."""
    folder = _folder(Path(config_file))
    path = folder / f"{record_id}.json"
    try:
        make_own_folder(folder)
        with locked([path], _LOCK_SECONDS):
            write_own_file(path, text.encode())
            _make_room(folder, path)
    except (FabricError, OSError) as error:
        return [f"The history in {folder} may lack this run: {error}"]
    return []


def read_history(config_file: Path, is_master: bool) -> ManagerHistory:
    folder, records, problems = _folder(config_file), [], []
    for path in _records_in(folder):
        try:
            if path.stat().st_size > LARGEST_RECORD:
                problems.append(f"{path} is too large for a record.")
            else:
                records.append((str(path), path.read_text(encoding="utf-8", errors="replace")))
        except OSError as error:
            problems.append(f"cannot read {path}: {error.strerror}.")
    return ManagerHistory(records, problems, _dropped_until(folder) or None, is_master)


def _make_room(folder: Path, newest: Path) -> None:
    """Drops the oldest records beyond the limits. `newest` stays, whatever the clock of its controller said."""
    others, room = [path for path in _records_in(folder) if path != newest], LARGEST_HISTORY - newest.stat().st_size
    for count, path in enumerate(reversed(others), 1):
        room -= path.stat().st_size
        if room < 0 or count >= MOST_RECORDS:
            write_own_file(folder / _DROPPED, f"{max(path.stem, _dropped_until(folder))}\n".encode())
            for old in others[: len(others) - count + 1]:
                old.unlink()
            return


def _dropped_until(folder: Path) -> str:
    return (read_file(folder / _DROPPED) or b"").decode(errors="replace").strip()


def _records_in(folder: Path) -> list[Path]:
    """Oldest first. Path.glob would pass over a folder that may not be read."""
    try:
        return [folder / name for name in sorted(os.listdir(folder)) if name.endswith(".json")]
    except FileNotFoundError:
        return []
    except OSError as error:
        raise FabricError(f"cannot read {folder}: {error.strerror}.") from None


def _folder(config_file: Path) -> Path:
    return own_file(config_file, f"history-{real_path(config_file).name}")
