"""A switch's embedded subnet manager: real OpenSM, on port 0 of one of a lab's switches."""

from __future__ import annotations

import json
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from ...module_utils._lab.layout import Manager
from ...module_utils._lab.simulator import manager_process, start_manager
from ...module_utils._lab.switches import MANAGER_FOLDERS
from ...module_utils._model.errors import FabricError
from .state import Configuration, Partition

_START_SECONDS = 600


class EmbeddedManager:
    """Stop it before its lab."""

    def __init__(self, lab_folder: Path, guid: int) -> None:
        self.guid, self._lab = guid, lab_folder
        self.problem = ""  # Why it does not run, although it is enabled.
        self._manager: Manager | None = None
        self._files: dict[str, str] = {}  # Those that it was last given.
        self._lock = threading.Lock()

    @property
    def folder(self) -> Path:
        """Where its files are, and where `run` starts a program on its switch."""
        return self._placed().folder

    def follow(self, config: Configuration) -> bool:
        """Whether it runs, after it has been started, signalled or stopped as the configuration says."""
        with self._lock:
            if not config.sm_enabled:
                self._end()
            elif not self.problem:
                try:
                    self._run(config)
                except FabricError as error:
                    self.problem = str(error)
            return config.sm_enabled and not self.problem

    def stop(self) -> None:
        self._end()
        if self._manager:
            shutil.rmtree(self._manager.folder, ignore_errors=True)
            self._manager = None

    def _run(self, config: Configuration) -> None:
        manager = self._placed()
        options = {
            **manager.own_options(),
            "sm_priority": config.sm_priority,
            "sweep_interval": config.sweep_interval,
            "routing_engine": ",".join(config.routing_engines or ["minhop"]),
        }
        files = {
            "opensm.conf": "".join(f"{name} {value}\n" for name, value in options.items()),
            "partitions.conf": render_partitions(config.partitions),
        }
        process = manager_process(manager)
        if process and files == self._files:
            return
        for name, text in files.items():
            (manager.folder / "staged").write_text(text)
            (manager.folder / "staged").replace(manager.folder / name)
        self._files = files
        if process:
            process.send(signal.SIGHUP)
        else:
            start_manager(manager, _START_SECONDS)

    def _end(self) -> None:
        if self._manager and self._files:
            subprocess.run([self._manager.folder / "stop"], check=True)
        self._files, self.problem = {}, ""

    def _placed(self) -> Manager:
        """The manager in the first folder that no other switch has taken."""
        if not self._manager:
            folder = _take_folder(self._lab)
            ports = json.loads((self._lab / "ports.json").read_text())
            node_id = next(port["node_id"] for port in ports if int(port["guid"], 16) == self.guid)
            self._manager = Manager(folder.name, folder, self.guid)
            self._manager.write_scripts(node_id, sys.executable, is_strict=False)  # Pausing suits both kinds.
        return self._manager


def _take_folder(lab: Path) -> Path:
    for name in MANAGER_FOLDERS:
        with suppress(FileExistsError):
            (lab / name).mkdir()
            return lab / name
    raise FabricError(f"a lab has room for the subnet managers of {len(MANAGER_FOLDERS)} switches.")


def render_partitions(partitions: Mapping[str, Partition]) -> str:
    """The least helpful way: members in the order of adding, and nothing added for the manager's own port."""
    rules = []
    for name, partition in partitions.items():
        flags = ", ipoib" if partition.ipoib else ""
        if partition.mtu == "4K":
            flags += ", mtu=5"
        members = [
            f"{'' if who == 'ALL' else '0x'}{who.replace(':', '')}={held}" for who, held in partition.members.items()
        ]
        rules += [f"{name}={partition.pkey:#x}{flags} : {member};\n" for member in members or [""]]
    return "".join(rules) or "Default=0x7fff : ;\n"
