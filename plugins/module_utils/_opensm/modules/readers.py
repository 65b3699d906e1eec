"""Warnings about a file that OpenSM does not read, or will not after its next start."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from ..._model.errors import first_few
from ..._model.options import UNSET
from ..._system.files import real_path
from ..daemon.installation import Installation
from ..daemon.running_state import RunningState


def unread_file(
    opensm: Installation, path: Path, file_of: Callable[[RunningState], Path], config_file: Path | None = None
) -> list[str]:
    """A warning unless a running daemon reads the file. Those with `config_file` are the ones meant, if any run."""
    daemons = opensm.daemons(config_file) or opensm.daemons()
    if not daemons:
        return [
            f"No running OpenSM reads {path}, because none runs here that this user can see. The file has no effect "
            "until one starts with it."
        ]
    if any(real_path(file_of(state)) == real_path(path) for state in daemons):
        return []
    others = first_few(f"process {state.daemon.process.pid} reads {file_of(state)}" for state in daemons)
    if any(real_path(file_of(state)) == real_path(path) for state in opensm.daemons()):
        return [f"The OpenSM of {config_file} does not read {path}, though another one does: {others}."]
    return [f"No running OpenSM reads {path}, so it has no effect on the fabric: {others}."]


def left_at_next_start(state: RunningState, option: str, path: Path, default: Path | None = None) -> list[str]:
    """A warning if the options file now names another file than the one that the daemon reads."""
    if state.options is None:
        return []
    named = state.now(option) or UNSET
    coming = default if named == UNSET else state.daemon.folder / named
    if coming and real_path(coming) == real_path(path):
        return []
    return [
        f"OpenSM's {state.daemon} reads {path} only until it restarts. Its options file now gives {option} as "
        f"{coming or UNSET}."
    ]
