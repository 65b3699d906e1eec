"""The playbook `health` on labs whose cables are pulled, swapped and spoiled."""

import json
import os
import re
import shlex
import subprocess
from collections import Counter

import pytest

from ansible_collections.ibfabric.core.plugins.module_utils._contract.links import LinkReading
from ansible_collections.ibfabric.core.plugins.module_utils._model.counters import COUNTERS
from ansible_collections.ibfabric.core.plugins.module_utils._model.topology import Socket
from ansible_collections.ibfabric.core.plugins.module_utils._system.topology_files import load_topology
from support.faults import Vandal, found_faults, rerouting, set_counter, switch_port
from support.labs import DEFAULT_RULE, host
from support.modules import COLLECTIONS, SHARED
from support.sites import Site, topology_of
from support.surveys import PROTECTED, shows_a_key, survey

SELENE = SHARED / "corpus" / "topology" / "nvidia-selene-compute.txt"
LEAF1 = 0x0002C90200B00001


def causes(site):
    return {problem["name"]: problem["cause"] for problem in site.output("health.json")["problems"]}


def vandalised(start_lab, tmp_path, topology, manager, each, seed):
    """A site whose lab has `each` faults of every sort, and the faults."""
    vandal = Vandal(topology, manager, seed)
    slowed = Site(tmp_path / "slowed", topology=vandal.slow_down(each["slow"])).topology_file
    lab = start_lab(topology=str(slowed), managers=[f"{manager:#018x}"], timeout=300)
    with rerouting(lab):
        for harm in (vandal.swap, vandal.cut, vandal.raise_counter):
            for _fault in range(each[harm.__name__]):
                harm(lab)
    return Site(tmp_path / "site", lab, topology), Counter(vandal.faults)


def test_random_faults_are_all_found_and_nothing_else(start_lab, tmp_path):
    each = {"slow": 3, "swap": 3, "cut": 3, "raise_counter": 4}
    site, faults = vandalised(start_lab, tmp_path, topology_of(40), int(host(0), 16), each, seed=1)
    site.fail("health", "^13 problems")
    report = site.output("health.json")
    assert (found_faults(report), report["unread"]) == (faults, [])
    assert report["checked"]["ports_with_counters"] == 2 * report["checked"]["links"]
    assert 'ibfabric_health_problems{report="health",kind="miscabled"} 3\n' in site.output("health.prom")
    assert all(problem["name"] in site.output("health.csv") for problem in report["problems"])


@pytest.mark.only_in_full
@pytest.mark.timeout(900)
@pytest.mark.skipif(not SELENE.exists(), reason="the shared corpus is absent")
@pytest.mark.parametrize("each", [{"slow": 12, "swap": 13, "cut": 12, "raise_counter": 13}, Counter()], ids=["50", "0"])
def test_faults_on_a_supercomputer(start_lab, tmp_path, each):
    topology = load_topology(SELENE)
    manager = next(guid for guid, name in sorted(topology.names.items()) if not name.host.startswith("luna-"))
    site, faults = vandalised(start_lab, tmp_path, topology, manager, each, seed=2)
    site.run("health", fails=bool(faults))
    report = site.output("health.json")
    assert (found_faults(report), report["unread"]) == (faults, [])
    assert faults.total() == sum(each.values())
    assert report["checked"]["ports_with_counters"] == 2 * (12_186 - each["cut"])


def test_counters_are_those_of_perfquery_on_a_protected_fabric_and_stay(start_lab):
    lab = start_lab(options=PROTECTED, partitions=f"{DEFAULT_RULE}blue=0x10, indx0 : ALL=full;\n")
    for port, start in ((switch_port(LEAF1, 21), 1), (lab.link_of(3), 2)):
        for value, counter in enumerate(COUNTERS, start):
            set_counter(lab, port, counter.name, value * (257 if counter.most > 255 else 1))
    lids, earlier = lab.master.lids(), lab.wrong_keys()
    reading = LinkReading.from_data(survey(lab.master, "health"))
    assert lab.wrong_keys() == earlier
    assert (len(reading.counters), reading.uncounted) == (2 * len(reading.topology.links), {})

    spoiled = {Socket(LEAF1, 21): f"{LEAF1:#018x}", Socket(int(host(3), 16) - 1, 1): host(3)}
    assert {socket for socket, counts in reading.counters.items() if any(counts)} == set(spoiled)
    for socket, guid in spoiled.items():
        theirs = dict(re.findall(r"(\w+):\.+(\d+)", lab.master.tool("perfquery", lids[guid], str(socket.number))))
        assert list(reading.counters[socket]) == [int(theirs[counter.name]) for counter in COUNTERS]
        assert all(reading.counters[socket])


def test_a_limited_member_asks_only_the_full_ones(start_lab):
    lab = start_lab(managers=2, partitions=DEFAULT_RULE)
    reading = LinkReading.from_data(survey(lab.managers[1], "health"))
    assert list(reading.counters) == [Socket(int(host(0), 16) - 1, 1)]
    ((why, sockets),) = reading.uncounted.items()
    assert "no full member" in why
    assert len(sockets) == 2 * len(reading.topology.links) - 1


def test_without_a_manager_the_links_are_read_and_the_counters_are_not(start_lab):
    lab = start_lab(start_managers=False)
    reading = LinkReading.from_data(survey(lab.master, "health", is_manager=False))
    assert (len(reading.topology.links), reading.counters) == (len(topology_of(6).links), {})
    assert "no subnet manager" in next(iter(reading.uncounted))


def test_a_hung_host_a_pulled_cable_and_errors_that_stop_growing(start_lab, tmp_path):
    lab = start_lab(options=PROTECTED)
    site = Site(tmp_path / "site", lab, fabric_health_metrics="textfiles")
    set_counter(lab, switch_port(LEAF1, 21), "SymbolErrorCounter", 120)
    lab.console("Unlink", 4)
    lab.hang(3)
    run = site.fail("health", "^3 problems")
    off = {"missing-link:node0003": "silent-host", "missing-link:node0004": "host-off"}
    assert causes(site) == {**off, "link-errors:leaf1/21": "signal"}
    assert "add to fabric_route_around: leaf1/21" in run.output
    assert not shows_a_key(run.output + json.dumps(site.output("health.json")))
    assert 'ibfabric_health_passed{report="health"} 0' in (site.folder / "textfiles" / "health.prom").read_text()

    site.variables["fabric_waive"] = list(off)
    assert site.run("health").result["headline"] == "No problems. Waived: 2."
    assert causes(site) == off
    assert 'ibfabric_health_passed{report="health"} 1' in (site.folder / "textfiles" / "health.prom").read_text()


def test_verify_fails_on_a_swap_only_when_asked_and_the_printed_command_accepts_it(start_tenant_site):
    site = start_tenant_site()
    lab, ports = site.lab, [switch_port(LEAF1, number) for number in (1, 2)]
    with rerouting(lab):
        for port in ports:
            lab.command(f"Unlink {port}")
        for port, number in zip(ports, (3, 2)):
            lab.command(f"Link {port} {lab.link_of(number)}")
    plain = site.run("verify")
    site.variables["fabric_verify_cabling"] = True
    strict = site.fail("verify", "^miscabled: Two cables are swapped")
    assert strict.tasks == plain.tasks
    assert site.claims()["cabling"] == "broken"

    printed = re.search(r"If it is deliberate: (.*)", site.fail("health", "^1 problem").output)[1]
    environment = {**os.environ, "ANSIBLE_COLLECTIONS_PATH": str(COLLECTIONS)}
    program, *words = shlex.split(printed)
    subprocess.run([site.program.with_name(program), *words], env=environment, stdin=subprocess.DEVNULL, check=True)
    site.variables["fabric_waive"].append("degraded-link:leaf0/21")
    assert "the cabling of 12 links" in site.run("verify").output


def test_a_dump_needs_no_inventory_and_a_run_that_reads_nothing_replaces_the_clean_reports(tmp_path, monkeypatch):
    site = Site(tmp_path, topology=topology_of(6))
    (tmp_path / "saved dump.yml").write_text(site.topology_file.read_text())
    command = [site.program, "ibfabric.core.health", "-e", json.dumps({"fabric_discover_from": "saved dump.yml"})]
    monkeypatch.setenv("ANSIBLE_COLLECTIONS_PATH", str(COLLECTIONS))
    subprocess.run(command, cwd=tmp_path, stdin=subprocess.DEVNULL, check=True)
    assert site.output("health.json")["summary"].endswith("No counters were read.\nNo problems.")

    site.fail("health", "^Nothing was checked. sm: it is unreachable", unreachable=["sm"])
    assert not site.output("health.json")["passed"]
    assert 'ibfabric_health_passed{report="health"} 0' in site.output("health.prom")
    assert "ibfabric_health_problems" not in site.output("health.prom")
    assert all("unreachable" in site.output(name) for name in ("health.csv", "health.html"))
