"""A switch's embedded subnet manager: real OpenSM, on port 0 of one of a lab's switches."""

import json
import shutil
import signal
import subprocess
import sys

from ansible_collections.ibfabric.core.plugins.module_utils._lab.layout import Manager
from ansible_collections.ibfabric.core.plugins.module_utils._lab.simulator import manager_process, start_manager


class EmbeddedManager:
    """Its files are in `folder`, where `run` starts a program on that switch. Stop it before the lab."""

    def __init__(self, lab_folder, number=0):
        port = [port for port in json.loads((lab_folder / "ports.json").read_text()) if port["kind"] == "switch"][
            number
        ]
        self.guid = int(port["guid"], 16)
        self.folder = lab_folder / f"sm{9 - number}"  # Named like the lab's own, so that they pause for each other.
        self.folder.mkdir()
        self._manager = Manager(self.folder.name, self.folder, self.guid)
        self._manager.write_scripts(port["node_id"], sys.executable, is_strict=False)  # Pausing suits both kinds.
        self._files = None

    def follow(self, config):
        if not config.sm_enabled:
            self._stop()
            return
        options = {
            **self._manager.own_options(),
            "sm_priority": config.sm_priority,
            "sweep_interval": config.sweep_interval,
            "routing_engine": ",".join(config.routing_engines or ["minhop"]),
        }
        files = {
            "opensm.conf": "".join(f"{name} {value}\n" for name, value in options.items()),
            "partitions.conf": render_partitions(config.partitions),
        }
        if files == self._files:
            return
        for name, text in files.items():
            (self.folder / "staged").write_text(text)
            (self.folder / "staged").replace(self.folder / name)
        if self._files:
            manager_process(self._manager).send(signal.SIGHUP)
        else:
            start_manager(self._manager, 60)
        self._files = files

    def stop(self):
        self._stop()
        shutil.rmtree(self.folder, ignore_errors=True)

    def _stop(self):
        if self._files:
            subprocess.run([self.folder / "stop"], check=True)
        self._files = None


def render_partitions(partitions):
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
