"""Routes are judged by dump_fts and ibtracert. In the generated trees, port 21 + N of each leaf leads to spine N."""

import itertools
import os
import re
import shlex
import signal
from collections import Counter

import pytest

from ansible_collections.ibfabric.core.plugins.module_utils._system.files import locked
from support.labs import host, wait_until
from support.wires import Wires, port_state, switch_console

LEAF0, SPINE0 = 0x0002C90200B00000, 0x0002C90200C00000
WEIGHTS = "hop-weights.conf"  # Relative to each daemon's own folder.


@pytest.fixture
def routed_lab(start_lab):
    return lambda hosts=12, managers=1, **options: start_lab(
        hosts=hosts, managers=managers, options={"hop_weights_file": WEIGHTS, "sweep_interval": 0, **options}
    )


def around(manager, *targets, **arguments):
    return manager.module("ib_route_around", targets=targets, **arguments)


def uplinks(manager):
    """How many hosts each leaf reaches through each of its uplinks."""
    used = Counter()
    for leaf, table in re.findall(r"(?s)\((leaf\d+)\):(.*?)valid lids", manager.tool("dump_fts")):
        used.update(f"{leaf}/{port}" for port in re.findall(r"0x\w{4} 0(2\d) : \(Channel Adapter", table))
    return used


def spines_in_use(manager):
    return {int(uplink[-2:]) - 21 for uplink in uplinks(manager)}


def traces(manager, hosts):
    """The switches between every two of the hosts. Every route must arrive."""
    lids = manager.lids()
    pairs = list(itertools.permutations([lids[host(number)] for number in hosts], 2))
    (manager.folder / "pairs").write_text("".join(f"{a} {b}\n" for a, b in pairs))
    arrived = re.findall(r"(?s)From ca(.*?)To ca", manager.tool("ibtracert", "--ports-file", manager.folder / "pairs"))
    assert len(arrived) == len(pairs)
    return [re.findall(r'-> switch.*"(\w+)"', trace) for trace in arrived]


def test_a_spine_is_drained_and_put_back(routed_lab):
    manager = routed_lab(hosts=6).master
    weights, own = manager.folder / WEIGHTS, f"# Ours\r\n{SPINE0:#x} 40 3"
    weights.write_bytes(own.encode())
    through = sum("spine0" in trace for trace in traces(manager, range(6)))
    assert through > 0

    forecast = around(manager, "spine0", check=True)
    assert (forecast["changed"], forecast["drained"], forecast["needs_link_down"]) == (True, ["spine0"], [])
    assert f"{SPINE0:#018x} 1 64" in forecast["diff"]["after"]
    assert (weights.read_bytes(), spines_in_use(manager)) == (own.encode(), {0, 1})

    result = around(manager, "spine0", backup=True)
    assert [(each["routes_before"], each["routes"]) for each in result["targets"]] == [(through, 0)]
    assert (result["changed"], result["routes_verified"], result["warnings"]) == (True, 30, "")
    assert (result["diff"], os.path.getsize(result["backup_file"])) == (forecast["diff"], len(own))
    assert not any("spine0" in trace for trace in traces(manager, range(6)))
    assert port_state(manager, "0,1", 21) == ("Active", "LinkUp")
    assert not around(manager, f"{SPINE0:016X}")["changed"]

    result = around(manager, "spine0", state="absent")
    assert (result["put_back"], result["unused"], spines_in_use(manager)) == (["spine0"], ["spine0"], {1})
    assert weights.read_bytes() == f"{own}\n".encode()
    command = re.search(r"ibportstate .*? down", result["warnings"])[0]
    manager.tool(*shlex.split(command))
    os.kill(manager.pid, signal.SIGHUP)  # ibsim sends no trap for that.
    wait_until(lambda: spines_in_use(manager) == {0, 1})


def test_links_exclusive_and_rebalance(routed_lab):
    manager = routed_lab(lmc=1).master
    result = around(manager, "spine1", {"switch": "leaf2", "port": 21}, "spine0/3")
    assert (result["drained"], result["routes_verified"]) == (["spine1", "leaf2/21"], 12 * 11 * 2)
    assert spines_in_use(manager) == {0, 2}
    assert "leaf2/21" not in uplinks(manager)
    assert all("spine2" in trace for trace in traces(manager, [0, 6]))

    result = around(manager, "spine0/3", exclusive=True, rebalance=True)
    assert (result["drained"], result["put_back"], result["unused"]) == ([], ["spine1"], [])
    assert result["restarted_link"] == "leaf0/22"
    assert spines_in_use(manager) == {0, 1, 2}
    assert "leaf2/21" not in uplinks(manager)


def test_nobody_is_cut_off(routed_lab):
    lab = routed_lab(hosts=6)
    manager = lab.master
    result = around(manager, "leaf1/2", allow_link_down=True, fails=True)
    assert (result["cause"], result["cut_off"]) == ("cut_off", [host(3)])
    assert "would cut off 'node0003 mlx5_0'" in result["msg"]
    assert not (manager.folder / WEIGHTS).exists()

    around(manager, "leaf2/21")
    result = around(manager, "spine1", check=True, fails=True)
    assert result["cut_off"] == [host(4), host(5)]
    assert "already drained: leaf2/21" in result["msg"]

    switch_console(lab, "Unlink", LEAF0 + 2, 22)  # The drained link is now the only way, so it is not disabled.
    result = around(lab.master, "leaf2/21", allow_link_down=True, fails=True)
    assert result["cut_off"] == [host(4), host(5)]
    assert all("spine0" in trace for trace in traces(lab.master, [0, 4]))


def test_ftree_cannot_drain_and_disables_with_consent(routed_lab):
    lab = routed_lab(hosts=6, routing_engine="ftree")
    manager = lab.master
    wires = Wires(lab, (LEAF0, "0,1", 21), (LEAF0 + 1, "0,1,22,2", 21), (LEAF0 + 2, "0,1,22,3", 21))
    result = around(manager, "spine0", fails=True)
    assert (result["cause"], result["needs_link_down"]) == ("routes_left", ["spine0"])
    assert re.search("ftree cannot drain.*set allow_link_down", result["msg"])
    assert (spines_in_use(manager), port_state(manager, "0,1", 21)) == ({0, 1}, ("Active", "LinkUp"))

    with wires.reacting():
        result = around(manager, "spine0", allow_link_down=True)
    assert result["targets"][0]["disabled_ports"] == ["leaf0/21", "leaf1/21", "leaf2/21"]
    assert port_state(manager, "0,1", 21) == ("Down", "Disabled")
    assert all("spine1" in trace for trace in traces(manager, [0, 2, 4]))
    assert not around(manager, "spine0")["changed"]  # By now only the file knows that name.

    with wires.reacting():
        result = around(manager, "spine0", state="absent")
    assert (result["put_back"], result["unused"], result["warnings"]) == (["spine0"], [], "")
    assert (spines_in_use(manager), (manager.folder / WEIGHTS).read_text()) == ({0, 1}, "")


def test_a_way_that_the_engine_will_not_take_is_undone(routed_lab, tmp_path):
    (tmp_path / "roots").write_text(f"{SPINE0:#x}\n{SPINE0 + 1:#x}\n")
    lab = routed_lab(hosts=6, routing_engine="updn", root_guid_file=str(tmp_path / "roots"))
    with Wires(lab, (LEAF0, "0,1", 22), (LEAF0 + 1, "0,1,21,3,22,2", 21)).reacting():
        result = around(lab.master, "leaf0/22", "leaf1/21", allow_link_down=True, fails=True)
    assert (result["cause"], result["targets"]) == ("unreachable", [])
    assert re.search("node0002.*all hosts are reachable again", result["msg"])
    assert len(traces(lab.master, [0, 2])) == 2
    assert (lab.master.folder / WEIGHTS).read_text() == ""


def test_the_route_cache_is_named(routed_lab):
    manager = routed_lab(hosts=6, use_ucast_cache=True).master
    assert "cannot drain under use_ucast_cache" in around(manager, "spine0", fails=True)["msg"]
    assert spines_in_use(manager) == {0, 1}


def test_multicast_leaves_with_the_routes(routed_lab, tmp_path):
    members = "".join(
        f"mcm_port: port_gid=0xfe80000000000000:{host(number)} scope_state=0x21 proxy_join=0x0\n" for number in (1, 5)
    )
    (tmp_path / "sa.db").write_text(
        "MC Group 0xc001 : mgid=0xff12abcd00000000:0x1 port_gid=0x0:0x0 qkey=0x1 mlid=0xc001 mtu=0x83 tclass=0x0 "
        f"pkey=0xffff rate=0x83 pkt_life=0x92 sl_flow_hop=0x0 scope_state=0x21 proxy_join=0x0\n{members}"
    )
    manager = routed_lab(hosts=6, sa_db_file=str(tmp_path / "sa.db")).master

    def carriers():
        return {
            spine
            for spine in (0, 1)
            if "0xc001" in manager.tool("ibroute", "-M", "-D", f"0,1,{21 + spine}").partition("MLid")[2]
        }

    wait_until(carriers)
    (spine,) = carriers()
    assert around(manager, f"spine{spine}")["warnings"] == ""
    assert carriers() == {1 - spine}


def test_a_standby_writes_the_file_that_it_takes_over_with(routed_lab):
    master, standby = routed_lab(hosts=6, managers=2, sminfo_polling_timeout=100, polling_retry_number=10).managers
    result = around(standby, "spine0")
    assert (result["changed"], result["sm_state"], result["targets"][0]["routes"]) == (True, "standby", None)
    assert "no route has moved" in result["warnings"]
    assert spines_in_use(master) == {0, 1}
    assert "the subnet manager on 'node0001" in around(master, "leaf0/2", fails=True)["msg"]

    master.stop()
    wait_until(lambda: standby.has_swept)
    assert spines_in_use(standby) == {1}


def test_without_a_weights_file_it_says_what_that_takes(manager):
    result = around(manager, "spine0", fails=True)
    assert result["cause"] == "no_weights_file"
    assert f"Set hop_weights_file to {manager.folder / WEIGHTS} in {manager.options}, and restart" in result["msg"]
    manager.module("opensm_config", options={"hop_weights_file": WEIGHTS})
    assert "has it now, so restart" in around(manager, "spine0", check=True, fails=True)["msg"]


def test_nothing_is_written_past_a_lock_or_a_broken_file(routed_lab):
    manager = routed_lab(hosts=6).master
    weights = manager.folder / WEIGHTS
    with locked([weights], 1):
        assert "has held the lock" in around(manager, "spine0", lock_timeout=0, fails=True)["msg"]
    manager.partitions.write_text("nonsense")
    assert around(manager, "spine0", fails=True)["cause"] == "rejected"
    assert not weights.exists()
    weights.write_text("spine1 1 5\n")
    assert f"{weights}: line 1: OpenSM stops reading" in around(manager, "spine0", fails=True)["msg"]


def test_putting_back_says_when_the_links_are_still_down(routed_lab):
    """As after a takeover: only the manager that disabled ports has a record of them."""
    lab = routed_lab(hosts=6)
    (lab.master.folder / WEIGHTS).write_text(f"{LEAF0:#x} 21 64 # route around {LEAF0:#x}/21 leaf0/21\n")
    switch_console(lab, "Unlink", LEAF0, 21)
    result = around(lab.master, "leaf0/21", state="absent")
    assert "leaf0/21: back in routing, but without a link" in result["warnings"]
