"""Reads, locks and replaces files. OpenSM may read one at any moment, so none is ever written in place."""

from __future__ import annotations

import fcntl
import hashlib
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime, timezone
from functools import partial
from pathlib import Path

from .._model.errors import FabricError
from .._model.limits import LARGEST_FILE
from .waiting import wait_for

# RHEL's launcher starts an OpenSM for every opensm.conf.[0-9]*, so our own files are all hidden.
_OWN_FOLDER = ".ibfabric"


@dataclass(frozen=True)
class FileChange:
    """None stands for a file that does not exist."""

    path: Path
    before: bytes | None
    after: bytes | None
    holds_secrets: bool = False

    def __bool__(self) -> bool:
        return self.before != self.after


def real_path(path: str | Path) -> Path:
    return Path(os.path.realpath(path))


def checksum(content: bytes | None) -> str:
    return "absent" if content is None else hashlib.sha256(content).hexdigest()


def read_file(path: Path) -> bytes | None:
    try:
        with path.open("rb") as file:
            content = file.read(LARGEST_FILE + 1)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise FabricError(f"cannot read {path}: {error.strerror}.") from None
    if len(content) > LARGEST_FILE:
        raise FabricError(f"{path} is larger than {LARGEST_FILE >> 20} MiB, the limit. Is it the right file?")
    return content


@contextmanager
def locked(paths: Iterable[Path], timeout: float) -> Iterator[None]:
    """Holds flock(2) on the files' folders, which outlive any rename. `flock FOLDER COMMAND` takes the same lock."""
    with ExitStack() as held:
        for folder in sorted({real_path(path).parent for path in paths}):
            try:
                descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
            except OSError as error:
                raise FabricError(f"cannot open the folder {folder}: {error.strerror}.") from None
            held.callback(os.close, descriptor)
            if not wait_for(partial(_try_lock, descriptor), timeout, what=partial(_describe_lock, folder)):
                raise FabricError(
                    f"{_holder(folder)} has held the lock on {folder} for {timeout} s, and nothing was changed. "
                    "Run again when that has ended. In a module, lock_timeout sets how long to wait."
                )
        yield


def commit(change: FileChange, backup: bool = False) -> Path | None:
    """Carry out a change under the caller's lock. Returns the backup, if one was made."""
    target = real_path(change.path)
    try:
        copy = _back_up(target, change.before) if backup and change.before is not None else None
        with _staged(target, change.after or b"", 0o600 if change.holds_secrets else 0o644) as staged:
            if read_file(target) != change.before:
                raise FabricError(
                    f"{change.path} was changed by something that does not take the lock, after it was read. "
                    "It was not overwritten. Run again."
                )
            if change.after is None:
                target.unlink()
            else:
                staged.replace(target)
    except OSError as error:
        raise FabricError(f"cannot write {change.path}: {error.strerror}.") from None
    return copy


def make_folders(files: Iterable[Path]) -> None:
    for file in files:
        try:
            real_path(file).parent.mkdir(mode=0o755, parents=True, exist_ok=True)
        except OSError as error:
            raise FabricError(f"cannot create the folder of {file}: {error.strerror}.") from None


def own_file(beside: Path, name: str) -> Path:
    return real_path(beside).parent / _OWN_FOLDER / name


def make_own_folder(folder: Path) -> None:
    """Makes the hidden folder, or one in it, for root alone."""
    try:
        for each in (folder,) if folder.name == _OWN_FOLDER else (folder.parent, folder):
            each.mkdir(mode=0o700, exist_ok=True)
    except OSError as error:
        raise FabricError(f"cannot create {folder}: {error.strerror}.") from None


def write_own_file(path: Path, content: bytes) -> None:
    try:
        path.parent.mkdir(mode=0o700, exist_ok=True)
        with _staged(path, content, 0o600) as staged:
            staged.replace(path)
    except OSError as error:
        raise FabricError(f"cannot write {path}: {error.strerror}.") from None


def clear_staged_own_files(beside: Iterable[Path], timeout: float) -> None:
    """Removes the stand-ins that killed runs left in the hidden folders, whose files may never be written again.

    The caller holds the lock on `beside`. Whoever writes there without that lock holds the hidden folder's own.
    """
    for folder in {real_path(path).parent / _OWN_FOLDER for path in beside}:
        if leftovers := list(folder.glob(".*.new")):
            with locked(leftovers, timeout), suppress(OSError):
                for staged in leftovers:
                    staged.unlink(missing_ok=True)


def _try_lock(descriptor: int) -> bool:
    with suppress(BlockingIOError):
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return True
    return False


def _describe_lock(folder: Path) -> str:
    return f"the lock on {folder}, held by {_holder(folder)}"


def _holder(folder: Path) -> str:
    with suppress(OSError):
        status = folder.stat()
        inode = f"{os.major(status.st_dev):02x}:{os.minor(status.st_dev):02x}:{status.st_ino}"
        if holder := re.search(rf"(?m)^\d+: FLOCK +\w+ +\w+ +(\d+) {inode} ", Path("/proc/locks").read_text()):
            return f"process {holder[1]}"
    return "another process"


def _back_up(target: Path, content: bytes) -> Path:
    copy = own_file(target, f"{target.name}.{datetime.now(timezone.utc):%Y-%m-%dT%H%M%S.%fZ}")
    write_own_file(copy, content)
    return copy


@contextmanager
def _staged(target: Path, content: bytes, new_file_mode: int) -> Iterator[Path]:
    """A synced stand-in for the target. Its name is fixed, so the next run clears up after a killed one."""
    staged = target.with_name(f".{target.name}.new")
    staged.unlink(missing_ok=True)
    try:
        with open(os.open(staged, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            if target.exists():
                status = target.stat()
                os.fchown(file.fileno(), status.st_uid, status.st_gid)
                shutil.copystat(target, staged)  # Mode, and the attributes that hold ACLs and the SELinux context.
            else:
                os.fchmod(file.fileno(), new_file_mode)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        yield staged
    finally:
        staged.unlink(missing_ok=True)
    folder = os.open(target.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


def can_write(file: Path) -> bool:
    """Whether the file could be put in its place, with any folders that it still lacks."""
    folder = next(folder for folder in real_path(file).parents if folder.exists())
    return not file.is_dir() and folder.is_dir() and os.access(folder, os.W_OK)
