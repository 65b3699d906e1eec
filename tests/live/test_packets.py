"""Our packets on the strict lab: slow agents, and a key for each port."""

import json
import os
import re
import signal

import pytest

from support.keys import LEVEL_2, OLD
from support.labs import DEFAULT_RULE, host
from support.modules import SHARED
from support.sites import DEFAULT, Site, partition, read_yaml

TOPOGRAPH = SHARED / "corpus/topology/nvidia-topograph.txt"


def default_members(lab):
    """The ports whose tables were read."""
    (default,) = lab.master.module("ib_fabric_info", gather_subset="partitions")["partitions"]
    return {*default["members"]["full"], *default["members"]["limited"]}


def test_slow_agents_lose_no_query(start_lab):
    """With a third query in flight to one device, its answer would come after the timeout."""
    lab = start_lab(strict=True, partitions=DEFAULT_RULE)
    lab.order("Latency 30")
    lab.order("Timeout 85")
    assert default_members(lab) == {port["guid"] for port in lab.ports}


def test_sweep_that_slow_agents_spread_out_is_not_taken_for_a_lost_signal(start_lab):
    lab = start_lab(strict=True, partitions=DEFAULT_RULE, hosts=2)
    lab.order("Latency 30")
    assert lab.master.module("opensm_sweep")["signals_sent"] == 1


@pytest.mark.only_in_full
@pytest.mark.timeout(3000)
@pytest.mark.skipif(not TOPOGRAPH.exists(), reason="needs other people's topologies")
def test_protected_fabric_of_622_ports_with_slow_agents(start_lab, tmp_path):
    options = {**OLD, **LEVEL_2}
    lab = start_lab(strict=True, topology=str(TOPOGRAPH), options=options)
    lab.order("Latency 30")
    site = Site(tmp_path / "site", lab, fabric_opensm=options, fabric_managed_pkeys="all", fabric_allow="mass_change")
    site.topology_file.unlink()
    site.run("discover")
    assert read_yaml(site.topology_file)
    members = [port["guid"] for port in lab.ports if port["kind"] == "host" and not port["is_manager"]][:8]
    site.variables["fabric_partitions"] = [DEFAULT, partition(0x10, "blue", *members)]
    for action in ("apply", "verify"):
        assert f"Verified: {len(lab.ports)} of {len(lab.ports)} ports" in site.run(action).output
    assert (len(lab.ports), site.claims()["keys"], lab.wrong_keys()) == (622, "proved", [])
    assert lab.master.slots(lab.master.lids()[members[0]])[0] == "8010"


@pytest.fixture
def lab_with_a_key_for_each_port(start_lab):
    """Upstream OpenSM gives all ports one key. Between its sweeps, the hosts get others, and its cache is told so."""
    options = {**OLD, **LEVEL_2, "sweep_interval": 0, "sweep_on_trap": False}
    lab = start_lab(strict=True, managers=1, options=options, packet_timeout=100)
    master, lids = lab.master, lab.master.lids()
    cache = (master.folder / "guid2mkey").read_text()
    for guid in lids.keys() - {host(0)}:
        key = f"0x{int(guid, 16) ^ 0x5EC2E7 << 40:016x}"
        number = "1" if guid.startswith("0x0002c903") else "0"
        master.tool("ibportstate", "-y", OLD["m_key"], lids[guid], number, "mkey", key)
        cache = cache.replace(f"{guid} {OLD['m_key']}", f"{guid} {key}")
    (master.folder / "guid2mkey").write_text(cache)
    master.options.write_text(master.options.read_text() + "m_key_per_port TRUE\n")
    lab.earlier_wrong_keys = len(lab.wrong_keys())
    return lab


def test_each_port_is_read_with_its_own_key_and_one_without_an_entry_is_sent_nothing(lab_with_a_key_for_each_port):
    lab = lab_with_a_key_for_each_port
    assert default_members(lab) == {port["guid"] for port in lab.ports}

    cache = lab.master.folder / "guid2mkey"
    cache.write_text(re.sub(rf"{host(4)} .*\n", "", cache.read_text()))
    assert default_members(lab) == {port["guid"] for port in lab.ports} - {host(4)}

    cache.unlink()
    assert "this host has no M_Keys" in lab.master.module("ib_fabric_info", fails=True)["msg"]
    assert lab.wrong_keys()[lab.earlier_wrong_keys :] == []


@pytest.mark.only_in_full
def test_master_that_waits_for_hung_hosts_is_not_taken_for_unresponsive(start_lab):
    """OpenSM sends nothing, not even an answer, while four of its own queries are open."""
    lab = start_lab(strict=True, hosts=32, packet_timeout=600)
    for number in range(4, 16):
        lab.hang(number)
    os.kill(lab.master.pid, signal.SIGHUP)
    assert json.loads(lab.master.apply(step="plan")["plan"])["manager"]["state"] == "master"
