"""Carries bulk data between the role's tasks as files, which Ansible neither templates nor prints."""

from __future__ import annotations

import json
import os
import pickle
import shutil
from pathlib import Path
from typing import Any
from urllib.parse import quote


class Workspace:
    """Its folder is inside the private one that ansible-playbook makes for a run, and removes."""

    def __init__(self, run_folder: Path) -> None:
        self._folder = run_folder / "ibfabric"

    def save(self, kind: str, value: object, host: str = "") -> None:
        (self._folder / kind).mkdir(parents=True, exist_ok=True)
        staged = self._folder / kind / f"{os.getpid()}.tmp"  # Another host's worker may be reading.
        staged.write_bytes(pickle.dumps(value))
        staged.replace(self._path(kind, host))

    def load(self, kind: str, host: str = "") -> Any:
        return pickle.loads(self._path(kind, host).read_bytes())

    def has(self, kind: str, host: str = "") -> bool:
        return self._path(kind, host).exists()

    def forget(self, kind: str, host: str | None = None) -> None:
        """Of one host, or of all."""
        if host is None:
            shutil.rmtree(self._folder / kind, ignore_errors=True)
        else:
            self._path(kind, host).unlink(missing_ok=True)

    def save_for_ansible(self, result: object, host: str) -> Path:
        """The file of JSON from which a task sets the host's registered result."""
        path = self._path_for_ansible(host)
        path.write_text(json.dumps(result))
        return path

    def load_for_ansible(self, host: str) -> Any:
        return json.loads(self._path_for_ansible(host).read_text())

    def _path_for_ansible(self, host: str) -> Path:
        return self._folder / f"{quote(host, safe='')}.json"

    def _path(self, kind: str, host: str) -> Path:
        return self._folder / kind / f"{quote(host, safe='')}.pickle"
