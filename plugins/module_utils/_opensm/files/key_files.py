"""The files and folders of one OpenSM that can hold a key, and closing them to other users."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from ..._model.errors import FabricError
from ..._system.files import own_file, real_path
from ..daemon.key_cache import USUAL_CACHE, KeyCache
from ..daemon.log import Log
from ..daemon.running_state import RunningState

_GROUP_AND_OTHERS = 0o077


def open_key_files(config_file: Path, running: RunningState | None, port_guid: int | None = None) -> list[Path]:
    """Those that others than their owner may use. With the port, the cache of a stopped daemon counts too."""
    found = _with_copies(config_file)
    if running:
        found += [*_with_copies(running.daemon.config_file), *_of_daemon(running)]
    elif port_guid:
        found.append(_folder_to_close(KeyCache.of_port(port_guid)))
    paths = {real_path(path) for path in found if os.path.isfile(path) or os.path.isdir(path)}
    return sorted(path for path in paths if path.stat().st_mode & _GROUP_AND_OTHERS)


def is_shared_folder(path: Path) -> bool:
    """Whether other programs rely on it being open, as with /tmp, /var/log or /etc."""
    if not path.is_dir():
        return False
    return bool(path.stat().st_mode & stat.S_ISVTX) or (len(path.parts) <= 3 and "opensm" not in path.name)


def close(paths: Iterable[Path]) -> None:
    """Without the group's bits, the entries of an ACL give nothing either."""
    for path in paths:
        try:
            path.chmod(stat.S_IMODE(path.stat().st_mode) & ~_GROUP_AND_OTHERS)
        except OSError as error:
            raise FabricError(f"cannot close {path}, which can hold keys, to other users: {error.strerror}.") from None


def _with_copies(config_file: Path) -> list[Path]:
    """The options file, the folder of our backups and records, and copies that editors and Ansible leave."""
    return [*_and_namesakes(real_path(config_file)), own_file(config_file, "any").parent]


def _of_daemon(running: RunningState) -> Iterator[Path]:
    yield _folder_to_close(KeyCache.of_daemon(running.daemon))
    yield from _and_namesakes(Log.whole(running).path)  # ERR 1A04 has the SA key, and logrotate keeps it.
    for descriptor in (1, 2):  # It prints its keys at its start and at each SIGHUP.
        with suppress(OSError):
            yield Path(f"/proc/{running.daemon.process.pid}/fd/{descriptor}").readlink()


def _folder_to_close(cache: KeyCache) -> Path:
    """OpenSM replaces the files of its cache with open ones, so only a closed folder lasts.

    systemd opens a unit's CacheDirectory at each start, but not the folder above it.
    """
    return USUAL_CACHE if USUAL_CACHE in cache.folder.parents else cache.folder


def _and_namesakes(file: Path) -> list[Path]:
    """The file, and those beside it such as NAME.bak, NAME~, NAME.1.gz and NAME-20260101."""
    prefixes = tuple(file.name + mark for mark in ".-_~")
    beside = file.parent.iterdir() if file.parent.is_dir() else ()
    return [
        file,
        *(path for path in beside if path.name.startswith(prefixes) and not path.is_symlink() and path.is_file()),
    ]
