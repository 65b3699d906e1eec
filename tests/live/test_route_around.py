"""Routes are judged by dump_fts and ibtracert. In the generated trees, port 21 + N of each leaf leads to spine N."""

import itertools
import json
import os
import re
import shlex
import signal
import subprocess
from collections import Counter

import pytest

from ansible_collections.ibfabric.core.plugins.module_utils._model.fat_tree import fat_tree
from ansible_collections.ibfabric.core.plugins.module_utils._opensm.files import locked
from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.route_around import resolve_route_around
from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.selectors import Selectors
from support.labs import host, wait_until
from support.modules import COLLECTIONS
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
    """The switches between every two of the hosts. ibtracert fails on a route that does not arrive."""
    lids = manager.lids()
    pairs = itertools.permutations([lids[host(number)] for number in hosts], 2)
    return [re.findall(r'-> switch.*"(\w+)"', manager.tool("ibtracert", *pair)) for pair in pairs]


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
    manager = routed_lab(hosts=6).master
    result = around(manager, "leaf1/2", allow_link_down=True, fails=True)
    assert (result["cause"], result["cut_off"]) == ("cut_off", [host(3)])
    assert "would cut off 'node0003 mlx5_0'" in result["msg"]
    assert "the subnet manager on 'node0000 mlx5_0'" in around(manager, "leaf0", check=True, fails=True)["msg"]
    assert not (manager.folder / WEIGHTS).exists()

    around(manager, "spine0")
    before = (manager.folder / WEIGHTS).read_text()
    result = around(manager, "leaf2/22", fails=True)
    assert result["cut_off"] == [host(4), host(5)]
    assert "already drained: spine0" in result["msg"]
    assert (manager.folder / WEIGHTS).read_text() == before


def test_a_drained_link_that_became_the_only_way_is_not_disabled(routed_lab):
    lab = routed_lab(hosts=6)
    around(lab.master, "leaf2/21")
    switch_console(lab, "Unlink", LEAF0 + 2, 22)
    result = around(lab.master, "leaf2/21", allow_link_down=True, fails=True)
    assert result["cut_off"] == [host(4), host(5)]
    assert all("spine0" in trace for trace in traces(lab.master, [0, 4]))


def test_ftree_cannot_drain_and_disables_with_consent(routed_lab):
    lab = routed_lab(hosts=6, routing_engine="ftree")
    manager = lab.master
    wires = Wires(lab, (LEAF0, "0,1", 21), (LEAF0 + 1, "0,1,22,2", 21), (LEAF0 + 2, "0,1,22,3", 21))
    assert around(manager, "spine0", check=True)["needs_link_down"] == ["spine0"]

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
    master, standby = routed_lab(hosts=6, managers=2, sminfo_polling_timeout=100, polling_retry_number=1).managers
    result = around(standby, "spine0")
    assert (result["changed"], result["sm_state"], result["targets"][0]["routes"]) == (True, "standby", None)
    assert "no route has moved" in result["warnings"]
    assert spines_in_use(master) == {0, 1}
    assert "the subnet manager on 'node0001" in around(master, "leaf0/2", fails=True)["msg"]

    os.kill(master.pid, signal.SIGTERM)
    wait_until(lambda: standby.has_swept)
    assert spines_in_use(standby) == {1}


def test_without_a_weights_file_it_says_what_that_takes(manager):
    result = around(manager, "spine0", fails=True)
    assert result["cause"] == "no_weights_file"
    assert f"Set hop_weights_file to {manager.folder / WEIGHTS} in {manager.options}, and restart" in result["msg"]
    status, applied = in_git(manager, [], "route_around_status", "apply_route_around")
    assert (status["obstacle"], status["changed"], applied["changed"]) == (None, False, False)

    manager.module("opensm_config", options={"hop_weights_file": WEIGHTS})
    assert "has it now, so restart" in in_git(manager, ["spine0"], "route_around_status")[0]["obstacle"]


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


def in_git(manager, value, *functions, **arguments):
    """Calls what the fabric role calls, on the manager's simulated host."""
    program = (
        "import json, sys\n"
        "from ansible_collections.ibfabric.core.plugins.module_utils._opensm.route_around import tasks\n"
        "config, targets, functions, arguments = json.load(sys.stdin)\n"
        "def call(name):\n"
        "    try: return getattr(tasks, name)(tasks.Host(), tasks.Path(config), None, targets, **arguments)\n"
        "    except tasks.FabricError as error: return {'msg': str(error)}\n"
        "print(json.dumps([call(name) for name in functions]))"
    )
    request = [str(manager.options), resolve_route_around(value, Selectors(fat_tree(6), {})), functions, arguments]
    output = subprocess.check_output(
        [manager.folder / "python", "-c", program],
        input=json.dumps(request),
        env={**os.environ, "PYTHONPATH": str(COLLECTIONS)},
        text=True,
    )
    return json.loads(output)


def test_the_list_in_git_is_the_whole_truth(routed_lab):
    lab = routed_lab(hosts=6)
    manager, steps = lab.master, ("route_around_status", "apply_route_around", "route_around_status")
    around(manager, "leaf1/21")
    plan, applied, after = in_git(manager, ["spine1"], *steps)
    assert (plan["file_changes"], plan["drained"], plan["put_back"]) == (True, ["spine1"], ["leaf1/21"])
    assert (plan["obstacle"], applied["changed"], spines_in_use(manager)) == (None, True, {0})
    assert (after["changed"], after["targets"][0]["routes"]) == (False, 0)

    for leaf in range(3):  # It is switched off for its repair.
        switch_console(lab, "Unlink", LEAF0 + leaf, 22)
    assert not any(result["changed"] for result in in_git(manager, ["spine1"], *steps))
    assert "would cut off" in in_git(manager, ["leaf2/21"], "route_around_status")[0]["obstacle"]


def test_consent_in_git_names_its_target(routed_lab):
    lab = routed_lab(hosts=6, routing_engine="ftree")
    refused = in_git(lab.master, ["leaf0/21"], "apply_route_around", allow_link_down=["leaf1/21"])[0]
    assert refused["msg"].endswith("add -e fabric_allow=link_down:leaf0/21")
    assert port_state(lab.master, "0,1", 21) == ("Active", "LinkUp")
    with Wires(lab, (LEAF0, "0,1", 21)).reacting():
        in_git(lab.master, ["leaf0/21"], "apply_route_around", allow_link_down=["leaf0/21"])
    assert port_state(lab.master, "0,1", 21) == ("Down", "Disabled")
    assert "leaf0/21" not in uplinks(lab.master)
