"""`apply` against playbooks that verify nothing, and reading tables against smpquery."""

import json
import os
import re
import subprocess
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from bench.booted_host import booted_host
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
_OPTIONS = {"force_log_flush": True, "sweep_interval": 0}
_STANDBY = "standby"


class Daemon(NamedTuple):
    """What a plain playbook needs to know of one OpenSM."""

    partitions: Path
    log: Path
    pid: int
    restart: str


class Bench:
    """On the lab's own OpenSM, which has no systemd unit."""

    def __init__(self, site, tenancy):
        self.site, self.tenancy, self.manager = site, tenancy, site.lab.master
        self.master = next(iter(site.host_variables))
        for variables in site.host_variables.values():
            del variables["opensm_manage_service"]  # The default. A daemon that runs without a unit is given none.

    def daemon(self, _name):
        folder = self.manager.folder
        return Daemon(self.manager.partitions, folder / "opensm.log", self.manager.pid, str(folder / "restart"))

    def fabric(self, action, *arguments):
        assert self.manager.state == "master"  # Or the role would set up a service on this machine.
        return self._playbook(action, *arguments)

    def _playbook(self, action, *arguments):
        self.site.variables = {**self.tenancy.variables(), "opensm_timeout": 900, "fabric_opensm": _OPTIONS}
        return cost_of_playbook("-i", self.site.write_inventory(), f"ibfabric.core.{action}", *arguments)

    def apply_a_move(self, *arguments):
        """It returns when the tables are verified. The next run waits until routing has ended too."""
        self.tenancy.move_one_host()
        sweeps = self._sweeps()
        cost = self.fabric("apply", *arguments)
        wait_until(lambda: self._sweeps() > sweeps, 900)
        assert self.site.output("verdict.json")["passed"]
        return cost

    def apply_nothing(self):
        partitions = self.daemon(self.master).partitions
        written, packets = partitions.stat().st_mtime_ns, self._packets_sent()
        cost = self.fabric("apply")
        assert partitions.stat().st_mtime_ns == written
        assert self._packets_sent() - packets < 100, "OpenSM swept"
        return cost

    def floor(self):
        return self._template_and(lambda daemon: f"kill -HUP {daemon.pid}")

    def usual_way(self):
        return self._template_and(lambda daemon: daemon.restart)

    def _template_and(self, command_for):
        self.tenancy.move_one_host()
        folder, hosts = self.site.folder, {}
        for name, variables in self.site.host_variables.items():
            daemon = self.daemon(name)
            command, log = command_for(daemon), daemon.log
            if name == self.master:
                command = f": >{log}; {command}; until grep -q 'SUBNET UP' {log}; do sleep 0.05; done"
            hosts[name] = {**variables, "partitions_file": str(daemon.partitions), "reload": command}
        (folder / "plain-hosts.json").write_text(json.dumps({"all": {"hosts": hosts}}))
        (folder / "partitions.j2").write_text(_TEMPLATE)
        (folder / "tenants.json").write_text(json.dumps({"tenants": self.tenancy.guids()}))
        play = write_play(
            folder / "plain.yml",
            {"template": {"src": "partitions.j2", "dest": "{{ partitions_file }}"}},
            {"shell": "{{ reload }}"},
        )
        return cost_of_playbook("-i", folder / "plain-hosts.json", play, "-e", f"@{folder}/tenants.json")

    def seconds_to_read_tables(self):
        command = [self.manager.folder / "python", "-m", "bench.reading_tables"]
        environment = {**os.environ, "PYTHONPATH": f"{COLLECTIONS}:{ROOT / 'tests'}"}
        lids = json.dumps(self.manager.lids())
        run = subprocess.run(command, env=environment, input=lids, stdout=subprocess.PIPE, text=True, check=True)
        return json.loads(run.stdout)

    def _packets_sent(self):
        return int(re.search(r"activity count (\d+)", self.manager.tool("sminfo"))[1])

    def _sweeps(self):
        return self.daemon(self.master).log.read_text(errors="replace").count("SUBNET UP")


class BenchUnderSystemd(Bench):
    """`apply` installs Debian's OpenSM on a booted host, and owns its unit."""

    def __init__(self, site, tenancy, host):
        super().__init__(site, tenancy)
        self.host = host
        ports = [manager.variables["opensm_port_guid"] for manager in site.lab.managers]
        self._ports = dict(zip((self.master, _STANDBY), ports))
        site.host_variables = {self.master: {**host.local_login(), "opensm_priority": 1}}
        self._playbook("apply", "-e", "fabric_allow=mass_change")

    def daemon(self, name):
        root, port = self.host.root, self._ports[name]
        folder = root / "etc" / "opensm" / (_STANDBY if name == _STANDBY else "")
        pid = int(self.host.shell(f"systemctl show --value --property MainPID opensm@{port}"))
        assert pid, f"systemd runs no OpenSM for {name}"
        log = root / "var" / "log" / f"opensm.{port}.log"
        return Daemon(folder / "partitions.conf", log, pid, f"systemctl restart opensm@{port}")

    def add_standby_and_use_ssh(self):
        own = {"opensm_port_guid": self._ports[_STANDBY], "opensm_config_file": f"/etc/opensm/{_STANDBY}/opensm.conf"}
        self.site.host_variables = {
            self.master: {**self.host.ssh_login(0), "opensm_port_guid": self._ports[self.master], "opensm_priority": 1},
            _STANDBY: {**self.host.ssh_login(1), **own},
        }
        self._playbook("apply", "-e", "fabric_allow=mass_change")
        wait_until(lambda: self.site.lab.managers[1].state == "standby", 900)


@contextmanager
def bench_on(folder, topology, under_systemd=False):
    tenancy = Tenancy(topology, 8, managers=2 if under_systemd else 1)
    dump = Site(folder / "dump", topology=topology).topology_file
    described = {"topology": str(dump), "managers": tenancy.manager_ports, "options": _OPTIONS, "timeout": 1800}
    lab = Lab(folder / "lab", **described, start_managers=not under_systemd)
    try:
        site = Site(folder / "site", lab, topology)
        if under_systemd:
            with booted_host(folder / "host", lab) as host:
                yield BenchUnderSystemd(site, tenancy, host)
        else:
            wait_until(lambda: "SUBNET UP" in lab.master.log, 900)
            yield Bench(site, tenancy)
    finally:
        lab.stop()


def compare(folder, options):
    topology = load_topology(options.topology) if options.topology else topology_of(options.hosts)
    yield from _compare_on(folder, topology, options.runs, is_large=True)


def compare_on_small(folder, options):
    topology = load_topology(options.small_topology) if options.small_topology else topology_of(576)
    yield from _compare_on(folder, topology, options.runs, is_large=False)


def _compare_on(folder, topology, runs, is_large):
    has_root = os.geteuid() == 0
    with bench_on(folder, topology, under_systemd=has_root) as bench:
        how = "under systemd" if has_root else "without a unit, and no row over SSH, for want of root"
        yield f"{len(topology.end_ports())} ports, with OpenSM {how}:"
        bench.apply_a_move("-e", "fabric_allow=mass_change")
        floor, usual, move, idle = in_turns(runs, bench.floor, bench.usual_way, bench.apply_a_move, bench.apply_nothing)
        for_move, for_nothing, for_usual = (1.0, 0.4, 1) if is_large else (1.25, 0.8, None)
        yield row("apply moving one host, to the floor", move.seconds, floor.seconds, at_most=for_move)
        yield row("apply moving one host, to the usual way", move.seconds, usual.seconds, at_most=for_usual)
        yield row("apply with nothing to change, to the floor", idle.seconds, floor.seconds, at_most=for_nothing)
        if is_large:
            ours, smpquery = bench.seconds_to_read_tables()
            yield row("smpquery per port, to our reading of all tables", smpquery, ours, at_least=50)
        if has_root:
            bench.add_standby_and_use_ssh()
            floor, move, idle = in_turns(runs, bench.floor, bench.apply_a_move, bench.apply_nothing)
            yield row("two managers over SSH, moving one host, to their floor", move.seconds, floor.seconds)
            yield row("two managers over SSH, nothing to change, to their floor", idle.seconds, floor.seconds)


def run_once_on_largest(folder, _options):
    with bench_on(folder, topology_of(10_000)) as bench:
        costs = {"apply": bench.apply_a_move("-e", "fabric_allow=mass_change"), "verify": bench.fabric("verify")}
    for action, cost in costs.items():
        yield f"{action} on 10,000 hosts: {cost.seconds:.1f} s, {cost.megabytes:.0f} MB"
