"""Where a switch's change that may be interrupted is recorded on the controller."""

from __future__ import annotations

from pathlib import Path

from .._system.unfinished import UnfinishedChange
from .shell import Shell


def unfinished_change(shell: Shell, subject: str) -> UnfinishedChange:
    about = shell.about()
    return UnfinishedChange(Path(about["state_dir"], "unfinished", f"{about['address']}.{subject}"))
