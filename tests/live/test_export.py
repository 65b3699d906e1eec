"""The playbook `export`, judged by the real slurmctld."""

import re

import pytest
import yaml

from ansible_collections.ibfabric.core.plugins.module_utils._system.topology_files import load_topology
from support.cabled import cabled, hosts_on, mesh, rails, ring
from support.modules import SHARED
from support.sites import Site, topology_of
from support.slurm import slurms_view


def view_of(site, nodes):
    switches, log = slurms_view(site.folder / "slurm", site.folder / ".plan" / "topology.conf", nodes)
    assert not re.search(r"(?i)invalid hostnames|lack access|multiple leaf|no switch can reach", log), log
    return switches


def hosts_by_level(switches):
    levels = range(max(switch.level for switch in switches.values()) + 1)
    return [{switch.nodes for switch in switches.values() if switch.level == level} for level in levels]


def hosts_below(topology, hosts, device):
    """For each number of hops from the leaves, the sets of hosts that meet at a switch: the fabric, read directly."""
    below = {}
    for port, cable in topology.port_cables().items():
        if port in topology.names and topology.names[port].host in hosts and topology.names[port].device == device:
            below.setdefault(cable.b.node, set()).add(topology.names[port].host)
    levels, passed, cables = [], set(), topology.cables().values()
    while True:
        levels.append({frozenset(each) for each in below.values()})
        if hosts in levels[-1]:
            return levels
        passed, above = passed | set(below), {}
        for near, far, _speed in cables:
            if near.node in below and far.node not in passed and topology.nodes[far.node].is_switch:
                above.setdefault(far.node, set()).update(below[near.node])
        assert above
        below = above


def largest(sets):
    """Without the parts that a switch with a missing cable sees."""
    return {each for each in sets if not any(each < other for other in sets)}


def test_a_fat_tree(tmp_path):
    topology = topology_of(500)
    site, hosts = Site(tmp_path, topology=topology), {name.host for name in topology.names.values()}
    run = site.run("export", unreachable=["sm"])
    assert "Slurm's tree has 500 hosts on 26 leaves, in 3 levels." in run.output
    assert run.changed
    assert hosts_by_level(view_of(site, hosts)) == hosts_below(topology, hosts, "mlx5_0")

    lines = re.findall(r"(?m)^SwitchName=(\S+) (Nodes|Switches)=(\S+)$", site.output("topology.conf"))
    switches = [{"switch": name, "nodes" if key == "Nodes" else "children": below} for name, key, below in lines]
    (document,) = yaml.safe_load(site.output("topology.yaml"))
    assert list(document.items()) == [
        ("topology", "fabric"),
        ("cluster_default", True),
        ("tree", {"switches": switches}),
    ]
    assert [switch["name"] for switch in site.output("export.json")["switches"]] == [line[0] for line in lines]
    assert not site.run("export").changed


def test_selenes_rails(tmp_path):
    dump = SHARED / "corpus" / "topology" / "nvidia-selene-compute.txt"
    if not dump.exists():
        pytest.skip("the shared corpus is absent")
    topology = load_topology(dump)
    hosts = {name.host for name in topology.names.values() if name.host.startswith("luna")}
    site = Site(tmp_path, topology=topology, fabric_export_hosts=["@compute"])
    site.groups["compute"] = sorted(hosts)
    site.run("export")
    levels = hosts_by_level(view_of(site, hosts))
    assert list(map(len, levels)) == [25, 4, 1]
    for device in ("mlx5_0", "mlx5_9"):
        assert levels == list(map(largest, hosts_below(topology, hosts, device)))


def test_names_stay_text(tmp_path):
    leaves = [
        *("a b", "a,b", "x Nodes=ALL # {{ 7*7 }}", "s[1-4]\\", "é", "no", "007", "9" * 30, "n" * 64, "root"),
        *("MF0;core:MCS8500/L01/U1", "MF0;core:MCS8500/L01/U2", "Quantum Mellanox Technologies"),
    ]
    odd = ["r1n1", "r1n2", "r2n1", "r2n2", "n1-ib", "n2-ib", "n9", "n10", "n011", "SAT111090101003", "h1.example.org"]
    pairs = [((host, "mlx5_0"), "leaf") for host in odd] + mesh([*leaves, "leaf"], ["spine"])
    topology = cabled(pairs + [pair for place, leaf in enumerate(leaves) for pair in hosts_on(leaf, [place])])
    site, hosts = Site(tmp_path, topology=topology), {name.host for name in topology.names.values()}
    site.run("export")
    switches = view_of(site, hosts)
    assert hosts_by_level(switches) == hosts_below(topology, hosts, "mlx5_0")
    assert switches["spine"].children == set(switches) - {"spine"} > {"core-L1-U2", "x-Nodes-ALL-7-7", "007"}
    assert {each["switch"] for each in yaml.safe_load(site.output("topology.yaml"))[0]["tree"]["switches"]} == {
        *switches
    }


def test_chosen_devices_and_a_refusal_that_keeps_the_files(tmp_path):
    pairs = [*rails(), *hosts_on("data", range(17), "mlx5_10"), ("data", "spine0")]
    site = Site(tmp_path, topology=cabled(pairs))
    run = site.run("export", fabric_export_hosts="gpu[00-17],!gpu03", fabric_export_devices="mlx5_[10-11]")
    assert "With none of fabric_export_devices, and so left out: gpu17." in run.words
    exported = site.output("topology.conf")
    assert exported.splitlines()[1:] == ["SwitchName=data Nodes=gpu[00-02,04-16]"]

    Site(tmp_path, topology=cabled(ring(6))).fail("export", "not a tree")
    assert site.output("topology.conf") == exported
    assert (site.output("export.json")["passed"], site.output("export.json")["files"]) == (False, [])


@pytest.mark.only_in_full
def test_bad_choices_islands_and_check_mode(tmp_path):
    site = Site(tmp_path, topology=cabled(hosts_on("a", range(2)) + hosts_on("b", range(2, 4))))
    assert "No cable joins the trees under a, b" in site.run("export", "--check").words
    assert not (tmp_path / ".plan").exists()
    site.fail("export", "no chosen host has 'mlx4_0'. They have mlx5_0", fabric_export_devices=["mlx4_0"])
    site.fail("export", "fabric_export_hosts: 'gpu9': the topology has no gpu9", fabric_export_hosts="gpu9")
    site.fail("export", "chooses no port", fabric_export_hosts=[])
    site.topology_file.rename(tmp_path / "topology.yaml")
    site.fail(
        "export", "would replace the input fabric_topology", fabric_topology="topology.yaml", fabric_output_dir="."
    )
