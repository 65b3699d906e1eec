"""Runs UFM's script that merges partitions.conf.user_ext and starts a sweep."""

from __future__ import annotations

import os
import shlex
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass

from .._model.errors import FabricError


@dataclass(frozen=True)
class SyncScript:
    command: Sequence[str]
    timeout: int

    def __str__(self) -> str:
        return shlex.join(self.command)

    def require_present(self) -> None:
        if len(self.command) == 1 and " " in self.command[0] and not shutil.which(self.command[0]):
            raise FabricError(
                f"there is no program {self}. Give ufm_sync_command as a list, with an item for each word."
            )
        if not self.command or not shutil.which(self.command[0]):
            raise FabricError(f"cannot run {self}. Run this on UFM's host as root, or set ufm_sync_command.")

    def run(self) -> None:
        # A file rather than a pipe, which something that the script leaves running would hold open.
        with tempfile.TemporaryFile() as output:
            try:
                process = subprocess.Popen(
                    self.command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True
                )
            except OSError as error:
                raise FabricError(f"cannot run {self}: {error.strerror}.") from None
            try:
                status = process.wait(self.timeout)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)  # Its children too, or one could merge after the undo.
                process.wait()
                raise FabricError(
                    f"{self} did not end in {self.timeout} s. If it is only slow, raise ufm_timeout."
                ) from None
            if status:
                output.seek(0)
                said = " ".join(output.read().decode(errors="replace").split())[-300:]
                raise FabricError(f"{self} ended with status {status}, and said {said!r}.")
