"""The change to the split-ready profile, which is a factory reset."""

from __future__ import annotations

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from .._model.errors import FabricError
from .._system.waiting import announce_wait
from .output import is_whole_configuration
from .writer import Writer

RESET_COMMAND = "system profile ib split-ready"
NEEDS_CONSENT = (
    f"the switch is not split-ready. `{RESET_COMMAND}` makes it so, but deletes its whole configuration, reboots it, "
    "which takes every link down for minutes, and renumbers its ports. To accept that, set allow_reset and backup_path."
)


def reset_switch(writer: Writer, backup_path: str, timeout: float) -> None:
    about = writer.shell.about()
    announce_wait("its turn, since switches are reset one at a time")
    with _turn(Path(about["run_dir"], "switch-reset")) as in_progress:
        configuration = writer.shell.show("show running-config")
        if not is_whole_configuration(configuration):
            raise FabricError("`show running-config` did not print a whole configuration, so the switch was not reset.")
        copy = write_backup(Path(backup_path), configuration + "\n")
        writer.extras["backup_file"] = str(copy)
        in_progress.write_text(about["hostname"] or about["address"])
        announce_wait(f"the switch to reboot after its reset, for at most {timeout:g} s")
        try:
            with writer.sending(RESET_COMMAND):
                notices = writer.shell.wipe(RESET_COMMAND, timeout)
        except FabricError as error:
            error.args = (f"{error} The configuration from before is in {copy}.",)
            raise
        in_progress.write_text("")
    writer.warnings += [
        "The switch was reset. Its host name, accounts, SSH keys, port settings, subnet manager, partitions and all "
        f"other settings were wiped. The old configuration is in {copy}: apply again what you need of it. "
        "InfiniBand port numbers have changed, and N is now 2N-1, so discover the topology again.",
        *notices,
    ]


def write_backup(path: Path, text: str) -> Path:
    """The file that was written. A name that is taken gets a number: an earlier copy may be the only good one."""
    if path.is_dir():
        raise FabricError(f"backup_path {path} is a folder. Name a file. The switch was not reset.")
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        copy, descriptor = _create(path)
        try:
            with open(descriptor, "w", encoding="utf-8") as file:
                file.write(text)
                file.flush()
                os.fsync(descriptor)
        except OSError:
            copy.unlink()
            raise
    except OSError as error:
        raise FabricError(f"cannot write the backup {path}: {error.strerror}. The switch was not reset.") from None
    return copy


def _create(path: Path) -> tuple[Path, int]:
    numbers, copy = count(1), path
    while True:
        try:
            return copy, os.open(copy, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        except FileExistsError:
            copy = Path(f"{path}.{next(numbers)}")


@contextmanager
def _turn(path: Path) -> Iterator[Path]:
    """The file that names the switch that is away, once it is our turn. It keeps the name of one that stays away."""
    with open(path, "a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if failed := path.read_text():
            raise FabricError(f"the reset of {failed} failed, so no other switch is reset in this run.")
        yield path
