"""The managers and the ports at one moment, read with infiniband-diags."""

import re
import subprocess
from dataclasses import dataclass

from support.histories.daemons import read_daemon
from support.histories.tables import HOSTS, NAMES, Table


@dataclass
class Reading:
    daemons: list
    tables: dict  # Of the ports that a master can see. With no master, of those that a manager's host can.

    @property
    def masters(self):
        return [daemon for daemon in self.daemons if daemon.state == "master"]


def read_fabric(lab):
    reading = Reading([read_daemon(manager) for manager in lab.managers], {})
    for manager, daemon in zip(lab.managers, reading.daemons):
        if daemon.host not in reading.tables and (daemon.state == "master" or not reading.masters):
            reading.tables.update(_tables_seen_from(manager))
            assert daemon.host in reading.tables, f"the walk from {daemon.host} did not find that host"
    return reading


def missing_routes(manager, master):
    """A sentence if the switches do not lead from the master to every host that it sees, and back."""
    lids = {NAMES[int(guid, 16)]: lid for guid, lid in manager.lids().items()}
    others = [lids[name] for name in HOSTS if name in lids and name != master]
    pairs = [(lids[master], lids[master]), *(pair for lid in others for pair in _both_ways(lids[master], lid))]
    (manager.folder / "pairs").write_text("".join(f"{a} {b}\n" for a, b in pairs))
    command = [manager.folder / "run", "ibtracert", "--ports-file", "pairs"]
    trace = subprocess.run(command, capture_output=True, text=True, check=False)
    ends = re.findall(r"(?m)^To ca .* lid (\d+)-", trace.stdout)
    return [] if ends == [b for _a, b in pairs] else [f"not all of {pairs} have a route: {trace.stdout}{trace.stderr}"]


def _both_ways(a, b):
    return (a, b), (b, a)


def _tables_seen_from(manager):
    tables = {}
    walk = manager.tool("ibnetdiscover", "-s")
    for route, kind, node in re.findall(r"([\d,]+) -> new (Switch|Channel Adapter) \{(\w+)\}", walk):
        slots = [int(slot, 16) for slot in manager.slots("-D", route)]
        port = int(node, 16) if kind == "Switch" else int(node, 16) + 1
        tables[NAMES[port]] = Table(slots[0], frozenset(slots) - {0})
    return tables
