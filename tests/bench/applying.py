"""`apply` against playbooks that verify nothing, and reading tables against smpquery."""

import json
import os
import re
import signal
import subprocess
from contextlib import contextmanager

from bench.measuring import cost_of_playbook, in_turns, row, write_play

from ansible_collections.ibfabric.core.plugins.module_utils._system.topology_files import load_topology
from support.labs import Lab, wait_until
from support.modules import COLLECTIONS, ROOT
from support.sites import Site, topology_of
from support.tenancy import Tenancy

_TEMPLATE = """Default=0x7fff, ipoib : ALL=limited, SELF=full;
{% for guids in tenants %}
tenant{{ loop.index0 }}={{ '%#06x' % (16 + loop.index0) }}, indx0, defmember=full :
    {{ guids | join(',\n    ') }};
{% endfor %}
"""


class Bench:
    def __init__(self, site, tenancy):
        self.site, self.tenancy, self.manager = site, tenancy, site.lab.master
        for variables in site.host_variables.values():
            del variables["opensm_manage_service"]  # The default. A daemon that runs without a unit is given none.

    def fabric(self, action, *arguments):
        assert self.manager.state == "master"  # Or the role would set up a service on this machine.
        self.site.variables = {**self.tenancy.variables(), "opensm_timeout": 900}
        return cost_of_playbook("-i", self.site.write_inventory(), f"ibfabric.core.{action}", *arguments)

    def apply_a_move(self, *arguments):
        """It returns when the tables are verified. The next run waits until routing has ended too."""
        self.tenancy.move_one_host()
        sweeps = self._sweeps()
        cost = self.fabric("apply", *arguments)
        wait_until(lambda: self._sweeps() > sweeps, 900)
        return cost

    def apply_nothing(self):
        written, packets = self.manager.partitions.stat().st_mtime_ns, self._packets_sent()
        cost = self.fabric("apply")
        assert self.manager.partitions.stat().st_mtime_ns == written
        assert self._packets_sent() - packets < 100, "OpenSM swept"
        return cost

    def template_and(self, command):
        self.tenancy.move_one_host()
        folder, log = self.site.folder, self.manager.folder / "opensm.log"
        (folder / "partitions.j2").write_text(_TEMPLATE)
        (folder / "tenants.json").write_text(json.dumps({"tenants": self.tenancy.guids()}))
        play = write_play(
            folder / "plain.yml",
            {"template": {"src": "partitions.j2", "dest": str(self.manager.partitions)}},
            {"shell": f": >{log}; {command}; until grep -q 'SUBNET UP' {log}; do sleep 0.05; done"},
        )
        return cost_of_playbook("-i", self.site.lab.result["inventory"], play, "-e", f"@{folder}/tenants.json")

    def seconds_to_read_tables(self):
        command = [self.manager.folder / "python", "-m", "bench.reading_tables"]
        environment = {**os.environ, "PYTHONPATH": f"{COLLECTIONS}:{ROOT / 'tests'}"}
        lids = json.dumps(self.manager.lids())
        run = subprocess.run(command, env=environment, input=lids, capture_output=True, text=True, check=True)
        return json.loads(run.stdout)

    def _packets_sent(self):
        return int(re.search(r"activity count (\d+)", self.manager.tool("sminfo"))[1])

    def _sweeps(self):
        return self.manager.log.count("SUBNET UP")


@contextmanager
def bench_on(folder, topology):
    tenancy = Tenancy(topology, 8)
    dump = Site(folder / "dump", topology=topology).topology_file
    options = {"force_log_flush": True, "sweep_interval": 0}
    lab = Lab(folder / "lab", topology=str(dump), managers=[tenancy.manager_port], options=options, timeout=1800)
    try:
        wait_until(lambda: "SUBNET UP" in lab.master.log, 900)
        yield Bench(Site(folder / "site", lab, topology), tenancy)
    finally:
        lab.stop()


def compare(folder, options):
    topology = load_topology(options.topology) if options.topology else topology_of(options.hosts)
    with bench_on(folder, topology) as bench:
        yield f"The fabric has {len(topology.end_ports())} ports."
        bench.apply_a_move("-e", "fabric_allow=mass_change")
        floor, usual, move, idle = in_turns(
            options.runs,
            lambda: bench.template_and(f"kill -{signal.SIGHUP:d} {bench.manager.pid}"),
            lambda: bench.template_and(bench.manager.folder / "restart"),
            bench.apply_a_move,
            bench.apply_nothing,
        )
        yield row("apply moving one host, to the floor", move.seconds, floor.seconds, at_most=1.5)
        yield row("apply moving one host, to the usual way", move.seconds, usual.seconds, at_most=1)
        yield row("apply with nothing to change, to the floor", idle.seconds, floor.seconds, at_most=0.8)
        ours, smpquery = bench.seconds_to_read_tables()
        yield row("smpquery per port, to our reading of all tables", smpquery, ours, at_least=50)


def run_once_on_largest(folder, _options):
    with bench_on(folder, topology_of(10_000)) as bench:
        costs = {"apply": bench.apply_a_move("-e", "fabric_allow=mass_change"), "verify": bench.fabric("verify")}
    for action, cost in costs.items():
        yield f"{action} on 10,000 hosts: {cost.seconds:.1f} s, {cost.megabytes:.0f} MB"
