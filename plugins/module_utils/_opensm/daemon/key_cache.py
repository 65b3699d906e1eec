"""The folder in which one OpenSM keeps the M_Key of each port. It writes there at the end of a heavy sweep."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from ..._formats.key_cache import (
    KEYS_FILE,
    NEIGHBORS_FILE,
    End,
    read_keys,
    read_neighbors,
    render_keys,
    render_neighbors,
)
from ..._model.errors import FabricError
from ..._model.values import format_guid
from ..._system.files import FileChange, commit, make_folders, read_file
from .process import Daemon

USUAL_CACHE = Path("/var/cache/opensm")
_VARIABLE = "OSM_CACHE_DIR"

Version = tuple[int, int]


@dataclass(frozen=True)
class KeyCache:
    folder: Path

    @classmethod
    def of_daemon(cls, daemon: Daemon) -> KeyCache:
        """One that has just ended has no environment, and counts as having had the usual one."""
        try:
            entries = os.fsdecode(Path(f"/proc/{daemon.process.pid}/environ").read_bytes()).split("\0")
        except (FileNotFoundError, ProcessLookupError):
            entries = []
        except OSError as error:
            raise FabricError(f"cannot find the cache of OpenSM's {daemon}: {error.strerror}.") from None
        named = dict(entry.partition("=")[::2] for entry in entries).get(_VARIABLE)
        return cls(daemon.folder / named if named else USUAL_CACHE)

    @classmethod
    def of_port(cls, port_guid: int) -> KeyCache:
        """Where no daemon runs: the folder that the environment names, or that of our unit, or the usual one."""
        of_unit = USUAL_CACHE / format_guid(port_guid)
        if named := os.environ.get(_VARIABLE):
            return cls(Path(named))
        return cls(of_unit if os.path.isdir(of_unit) else USUAL_CACHE)

    @property
    def version(self) -> Version | None:
        """What changes whenever the keys are written."""
        return _version(self.folder / KEYS_FILE)

    @property
    def written(self) -> float:
        """When the keys were, in seconds since the epoch. 0 for never."""
        version = self.version
        return version[1] / 1e9 if version else 0

    @property
    def keys(self) -> Mapping[int, int]:
        return _keys(self.folder / KEYS_FILE, self.version)

    @property
    def neighbors(self) -> Mapping[End, End]:
        return _neighbors(self.folder / NEIGHBORS_FILE, _version(self.folder / NEIGHBORS_FILE))

    def replace(self, keys: Mapping[int, int], neighbors: Mapping[End, End]) -> bool:
        """Whether that changed anything. OpenSM reads the files only at its start."""
        contents = {NEIGHBORS_FILE: render_neighbors(neighbors), KEYS_FILE: render_keys(keys)}
        changes = [
            FileChange(self.folder / name, read_file(self.folder / name), content, holds_secrets=True)
            for name, content in contents.items()
        ]
        make_folders([self.folder / KEYS_FILE])
        for change in filter(None, changes):
            commit(change)
        return any(changes)


def _version(file: Path) -> Version | None:
    try:
        status = file.stat()
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns


@lru_cache(maxsize=2)
def _keys(file: Path, version: Version | None) -> dict[int, int]:
    return read_keys(read_file(file)) if version else {}


@lru_cache(maxsize=2)
def _neighbors(file: Path, version: Version | None) -> dict[End, End]:
    return read_neighbors(read_file(file)) if version else {}
