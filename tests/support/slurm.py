"""A slurmctld of the test's own, as the judge of a topology.conf."""

import getpass
import os
import re
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from typing import NamedTuple

import pytest


class Switch(NamedTuple):
    level: int
    nodes: frozenset
    children: frozenset


def slurms_view(folder, topology_conf, nodes):
    """What `scontrol show topology` says, by switch, and what slurmctld has logged."""
    folder.mkdir()
    shutil.copy(topology_conf, folder / "topology.conf")
    with _controller(folder, nodes) as scontrol:

        def expanded(hostlist):
            return frozenset(scontrol("show", "hostnames", hostlist).stdout.split()) if hostlist else frozenset()

        rows = [dict(re.findall(r"(\w+)=(\S*)", line)) for line in scontrol("show", "topology").stdout.splitlines()]
        switches = {
            row["SwitchName"]: Switch(int(row["Level"]), expanded(row["Nodes"]), expanded(row.get("Switches")))
            for row in rows
        }
    return switches, (folder / "log").read_text()


@contextmanager
def _controller(folder, nodes):
    address = socket.gethostbyname(socket.gethostname())  # The one that slurmctld can be made to listen on alone.
    if not address.startswith("127."):
        pytest.skip("this machine's name has no loopback address, so slurmctld would listen on the network")
    with socket.create_server((address, 0)) as probe:
        port = probe.getsockname()[1]
    settings = {
        "ClusterName": "test",
        "SlurmctldHost": f"localhost({address})",
        "SlurmctldPort": port,
        "CommunicationParameters": "NoCtldInAddrAny",
        "SlurmUser": getpass.getuser(),
        "AuthType": "auth/none",
        "CredType": "cred/none",
        "MailProg": "/bin/true",
        "StateSaveLocation": folder,
        "SlurmctldPidFile": folder / "pid",
        "SelectType": "select/cons_tres",
        "TopologyPlugin": "topology/tree",
    }
    lines = [f"{name}={value}" for name, value in settings.items()]
    lines += [f"NodeName={node} State=CLOUD" for node in sorted(nodes)]  # Slurm neither looks these up nor calls them.
    (folder / "slurm.conf").write_text("\n".join([*lines, "PartitionName=all Nodes=ALL", ""]))
    environment = {**os.environ, "SLURM_CONF": str(folder / "slurm.conf")}

    def scontrol(*words):
        return subprocess.run(["scontrol", *words], env=environment, capture_output=True, text=True, check=True)

    with (folder / "log").open("w") as log:
        process = subprocess.Popen(["/usr/sbin/slurmctld", "-D", "-c"], env=environment, stdout=log, stderr=log)
    try:
        while "Running as primary controller" not in (folder / "log").read_text():
            assert process.poll() is None, (folder / "log").read_text()
            time.sleep(0.05)
        yield scontrol
    finally:
        process.terminate()
        process.wait()
