"""The Molecule scenario's host: Debian under real systemd, with an sshd on loopback. Booting it needs root."""

import shlex
import subprocess
from contextlib import contextmanager
from pathlib import Path

import yaml

from support.modules import ROOT

_SCRIPTS = ROOT / "extensions" / "molecule" / "systemd" / "files"
_PLACES = ("compute", "storage")  # The scenario's names for the host's two ports. Here both are on one subnet.


class BootedHost:
    def __init__(self, folder):
        self.folder, self.root = folder, folder / "root"
        self._login = yaml.safe_load((folder / "hosts.yml").read_text())["ib_subnet_managers"]["vars"]
        nspawn = int((folder / "nspawn.pid").read_text())
        systemd = Path(f"/proc/{nspawn}/task/{nspawn}/children").read_text().split()[0]
        self._enter = ["nsenter", "--target", systemd, "--all"]
        # With this link, a file of the host has the same path inside and outside.
        self.shell(f"mkdir -p {folder} /var/cache/opensm-standby; ln -s / {self.root}")
        self.shell(f"echo OSM_CACHE_DIR=/var/cache/opensm-standby >>/etc/{_PLACES[1]}.env")

    def shell(self, script):
        return subprocess.run([*self._enter, "sh", "-ec", script], stdout=subprocess.PIPE, text=True, check=True).stdout

    def local_login(self):
        """The variables with which a local connection runs modules on the host's first port."""
        python = self.folder / "python"
        python.write_text(f'#!/bin/sh\nexec {shlex.join(self._enter)} /usr/local/bin/{_PLACES[0]}-python "$@"\n')
        python.chmod(0o755)
        return {
            "ansible_connection": "local",
            "ansible_python_interpreter": str(python),
            "ansible_remote_tmp": str(self.root / "var" / "tmp" / "ansible"),
        }

    def ssh_login(self, port_number):
        names = ("ansible_host", "ansible_port", "ansible_user", "ansible_ssh_common_args")
        python = f"/usr/local/bin/{_PLACES[port_number]}-python"
        return {**{name: self._login[name] for name in names}, "ansible_python_interpreter": python}


@contextmanager
def booted_host(folder, lab):
    """A host without OpenSM, which has the ports of the lab's two managers."""
    for place, manager in zip(_PLACES, lab.managers):
        (folder / place).mkdir(parents=True)
        (folder / place / "sm1").symlink_to(manager.folder)
    ports = [manager.variables["opensm_port_guid"] for manager in lab.managers]
    try:
        subprocess.run([_SCRIPTS / "boot", folder, *ports], check=True)
        yield BootedHost(folder)
    finally:
        subprocess.run([_SCRIPTS / "halt", folder], check=True)
