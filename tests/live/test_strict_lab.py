"""The strict lab, as real OpenSM and infiniband-diags find it. None of the collection's packet code takes part."""

import os
import re
import shutil
import signal
import sys
from dataclasses import replace

import pytest

from ansible_collections.ibfabric.core.plugins.module_utils._formats.topology_file import render_topology_file
from ansible_collections.ibfabric.core.plugins.module_utils._lab.lab import manage_lab
from ansible_collections.ibfabric.core.plugins.module_utils._lab.strict.agents import Device
from ansible_collections.ibfabric.core.plugins.module_utils._model.errors import FabricError
from ansible_collections.ibfabric.core.plugins.module_utils._system.processes import Process
from support import flood
from support.labs import DEFAULT_RULE, QUICK_TAKEOVER, host, wait_until
from support.sites import topology_of

KEY, NEW_KEY, NO_KEY = "0x00000000c0ffee11", "0x00000000decade22", "0x0000000000000000"
LEAF, SECOND_HOST = "0,1", "0,1,2"  # Routes from host 0.
NODE_DESCRIPTION, NODE_INFO, PORT_INFO = 0x10, 0x11, 0x15


@pytest.fixture
def strict_lab(start_lab):
    def start(level=None, options=(), **parameters):
        keys = {} if level is None else {"m_key": KEY, "m_key_protection_level": level}
        options = {"force_log_flush": True, **keys, **dict(options)}
        return start_lab(strict=True, packet_timeout=10, options=options, **parameters)

    return start


def query(lab, attribute, route, *port, key=NO_KEY):
    """The fields that smpquery prints on the first manager's host. There are none without an answer."""
    output = lab.tool_on(0, "smpquery", "-K", "-y", key, "-D", attribute, route, *port).stdout
    return dict(re.findall(r"(?m)^(\w+):\.*(.*)", output.replace("smpquery:", "")))


def keys_of_all_ports(lab, key):
    lids = re.findall(r"(?m)^\w\w\s+(\d+)", lab.master.tool("ibnetdiscover", "-y", key, "-p"))
    answers = [lab.master.tool("smpquery", "-K", "-y", key, "portinfo", lid) for lid in set(lids)]
    return [re.search(r"Mkey:\.+(\w+)", answer)[1] for answer in answers]


def sweep(manager):
    sweeps = manager.log.count("SUBNET UP")
    manager.wait_for_signals()
    os.kill(manager.pid, signal.SIGHUP)
    wait_until(lambda: manager.log.count("SUBNET UP") > sweeps)


def give_key(manager, key):
    manager.options.write_text(re.sub(r"(?m)^m_key .*", f"m_key {key}", manager.options.read_text()))


@pytest.mark.parametrize(("level", "shown"), [(0, KEY), (1, NO_KEY), (2, None), (3, None)])
def test_protection_levels(strict_lab, level, shown):
    lab = strict_lab(level)
    assert lab.wrong_keys() == []
    lid = lab.master.lids()[host(1)]
    for route in ("0", LEAF, SECOND_HOST):
        assert query(lab, "portinfo", route).get("Mkey") == shown
        fields = query(lab, "portinfo", route, key=KEY)
        assert (fields["Mkey"], fields["ProtectBits"]) == (KEY, str(level))
        assert (fields["MkeyViolations"] == "0") == (level < 2)
    assert (lab.tool_on(3, "smpquery", "-y", NEW_KEY, "nodeinfo", lid).returncode == 0) == (level < 2)
    assert lab.wrong_keys()[-1] == {
        "program": "smpquery",
        "sender": host(3),
        "target": host(1),
        "method": "Get",
        "attribute": NODE_INFO,
        "had_key": True,
        "is_violation": level >= 2,
    }
    assert (host(1)[5:] in lab.tool_on(3, "ibnetdiscover").stdout) == (level < 2)
    assert host(1)[5:] in lab.tool_on(3, "ibnetdiscover", "-y", KEY).stdout
    for name in ("wrong-keys.log", "relay.log", "ibsim.log"):
        assert not re.search(f"c0ffee11|decade22|{0xC0FFEE11}|{0xDECADE22}", (lab.folder / name).read_text())


def test_only_the_key_disables_a_port(strict_lab):
    lab = strict_lab(0)
    assert lab.tool_on(0, "ibportstate", "-y", NEW_KEY, "-D", LEAF, 2, "disable").returncode
    assert query(lab, "portinfo", LEAF, 2, key=KEY)["PhysLinkState"] == "LinkUp"
    refused = [each for each in lab.wrong_keys() if each["is_violation"]]
    assert {each["method"] for each in refused} == {"Set"}
    assert query(lab, "portinfo", LEAF, 0, key=KEY)["MkeyViolations"] == str(len(refused))

    lab.master.tool("ibportstate", "-y", KEY, "-D", LEAF, "2", "disable")
    assert query(lab, "portinfo", LEAF, 2, key=KEY)["PhysLinkState"] == "Disabled"


def test_lease_that_ends_leaves_the_key_in_the_open(strict_lab):
    lab = strict_lab(2)
    lab.master.stop()
    lab.master.tool("ibportstate", "-y", KEY, "-D", SECOND_HOST, "1", "mkeylease", "1")
    assert not query(lab, "portinfo", LEAF)
    assert not query(lab, "portinfo", SECOND_HOST)
    wait_until(lambda: query(lab, "portinfo", SECOND_HOST))
    fields = query(lab, "portinfo", SECOND_HOST)
    assert (fields["Mkey"], fields["ProtectBits"], fields["MkeyLeasePeriod"]) == (KEY, "0", "1")
    assert not query(lab, "portinfo", LEAF)  # Its lease is 0.


def test_key_outlasts_an_unplugged_cable_but_not_a_power_cycle(strict_lab):
    lab = strict_lab(2)
    lab.master.stop()
    lab.console("Unlink", 1)
    assert not query(lab, "portinfo", SECOND_HOST)
    assert lab.wrong_keys() == []  # It never arrived.
    lab.console("ReLink", 1)
    assert query(lab, "portinfo", SECOND_HOST, key=KEY)["Mkey"] == KEY
    lab.power_cycle(1)
    fields = query(lab, "portinfo", SECOND_HOST)
    assert (fields["Mkey"], fields["Lid"], fields["LinkState"]) == (NO_KEY, "0", "Initialize")


def test_key_moves_with_its_host_to_another_switch_port(strict_lab):
    lab = strict_lab(2)
    lab.master.stop()
    leaf = "S-" + query(lab, "nodeinfo", LEAF, key=KEY)["Guid"][2:]
    lab.power_cycle(1)
    lab.console("Unlink", 1)
    lab.console("Unlink", 5)
    lab.command(f'Link "{leaf}"[2] {lab.link_of(5)}')
    assert not query(lab, "nodeinfo", SECOND_HOST)
    assert {each["target"] for each in lab.wrong_keys()} == {host(5)}


@pytest.mark.parametrize(("level", "answers"), [(1, True), (2, False)])
def test_opensm_checks_the_key_of_sminfo_itself(strict_lab, level, answers):
    lab = strict_lab(level)
    assert "SMINFO_MASTER" in lab.tool_on(3, "sminfo", "-y", KEY, "1").stdout
    assert ("SMINFO_MASTER" in lab.tool_on(3, "sminfo", "-t", 5000 if answers else 50, "1").stdout) == answers
    wait_until(lambda: ("ERR 2F1A" in lab.master.log) != answers)
    assert {(each["program"], each["target"]) for each in lab.wrong_keys()} == {("sminfo", host(0))}


@pytest.mark.parametrize("take_it_up", [sweep, lambda manager: manager.restart()], ids=["SIGHUP", "restart"])
def test_new_key_with_the_cache(strict_lab, take_it_up):
    lab = strict_lab(2)
    wait_until(lambda: KEY in (lab.master.folder / "guid2mkey").read_text())
    give_key(lab.master, NEW_KEY)
    take_it_up(lab.master)
    assert keys_of_all_ports(lab, NEW_KEY) == [NEW_KEY] * len(lab.ports)
    assert lab.wrong_keys() == []


def test_right_key_needs_no_cache_but_a_stale_cache_wins_over_it(strict_lab, tmp_path):
    lab = strict_lab(2)
    master, cache = lab.master, lab.master.folder / "guid2mkey"
    master.stop()
    shutil.move(cache, tmp_path / "stale")
    master.restart()
    assert lab.wrong_keys() == []

    give_key(master, NEW_KEY)
    sweep(master)
    master.stop()
    shutil.copy(tmp_path / "stale", cache)
    master.restart(waits=False)
    wait_until(lambda: "SM port is down" in (master.folder / "opensm.out").read_text())
    assert not master.has_swept
    assert {(each["program"], each["target"]) for each in lab.wrong_keys()} == {("opensm", host(0))}


def test_standby_takes_over_from_a_killed_master(strict_lab):
    lab = strict_lab(2, {**QUICK_TAKEOVER, "polling_retry_number": 2}, managers=2)
    master, standby = lab.managers
    assert (master.state, standby.state) == ("master", "standby")
    os.kill(master.pid, signal.SIGKILL)
    wait_until(lambda: standby.has_swept)
    assert standby.state == "master"
    assert lab.wrong_keys() == []


def test_handover_to_a_standby_whose_priority_has_risen(strict_lab):
    master, standby = strict_lab(2, managers=2).managers
    standby.options.write_text(standby.options.read_text() + "sm_priority 9\n")
    standby.wait_for_signals()
    os.kill(standby.pid, signal.SIGHUP)
    wait_until(lambda: standby.has_swept and master.state == "standby")
    sweep(standby)


@pytest.mark.parametrize("level", [None, 2])
def test_tenants_opensm_takes_a_fabric_only_if_it_has_no_key(strict_lab, level):
    lab = strict_lab(level)
    lab.start_opensm_on(3, sm_priority=15)
    if level is None:
        wait_until(lambda: lab.master.state == "standby")
    else:
        wait_until(lambda: "SM port is down" in (lab.home_of(3) / "output").read_text())
        assert lab.master.state == "master"


def test_hung_host_keeps_its_link_and_misses_a_change(strict_lab):
    lab = strict_lab(partitions=DEFAULT_RULE)
    lid = lab.master.lids()[host(1)]
    lab.hang(1)
    assert query(lab, "portinfo", LEAF, 2)["LinkState"] == "Active"
    assert not query(lab, "nodeinfo", SECOND_HOST)
    assert lab.tool_on(0, "perfquery", lid).returncode
    assert lab.tool_on(1, "smpquery", "-D", "nodeinfo", LEAF).returncode
    lab.master.partitions.write_text(f"{DEFAULT_RULE}blue=0x10 : ALL_CAS=full;")
    sweep(lab.master)
    assert "IB_TIMEOUT" in lab.master.log

    lab.master.stop("KILL")
    lab.wake(1)
    assert ["8010" in lab.master.slots("-D", route) for route in ("0", SECOND_HOST)] == [True, False]
    lab.master.restart()
    assert lab.master.tables(1) == ["7fff 8010"]


def answers(lab, count, in_flight, tries=1):
    return int(lab.master.tool(sys.executable, flood.__file__, str(count), str(in_flight), str(tries)))


@pytest.fixture
def slow_fabric(start_lab):
    return start_lab(strict=True, agent_latency=30, packet_timeout=200, start_managers=False)


def test_eight_in_flight_lose_most_answers_and_two_lose_none(slow_fabric):
    assert answers(slow_fabric, 64, in_flight=2) == 64
    assert answers(slow_fabric, 64, in_flight=8) < 32


def test_late_answer_counts_only_for_a_try_that_still_waits(slow_fabric):
    slow_fabric.order("Latency 300")
    assert answers(slow_fabric, 1, in_flight=1) == 0
    assert answers(slow_fabric, 1, in_flight=1, tries=4) == 1


def test_what_does_not_fit_an_agents_queue_is_dropped(slow_fabric):
    slow_fabric.order("Latency 100")
    slow_fabric.order("Timeout 1500")
    assert 8 <= answers(slow_fabric, 14, in_flight=14) < 14


def test_eight_packets_that_come_at_once_fit_whatever_the_time():
    for now in range(1000, 100_000, 997):
        agent = Device("leaf", True, 36, 8, 32)
        assert [agent.enqueue(now, 0.1) is not None for _packet in range(9)] == [True] * 8 + [False]


def test_opensm_and_ibnetdiscover_cope_with_slow_agents(start_lab):
    lab = start_lab(strict=True, agent_latency=5, hosts=2, options={"force_log_flush": True})
    assert len(lab.master.lids()) == len(lab.ports)
    assert "ERR" not in lab.master.log


def test_opensm_stops_enforcing_when_the_switch_ports_table_is_exactly_full(strict_lab):
    counts = {1: 31, 2: 32, 3: 128}  # With the default partition's key.
    lines = [
        f"p{key}={key} : {', '.join(f'{host(n)}=full' for n, count in counts.items() if key < count)};\n"
        for key in range(1, 128)
    ]
    lab = strict_lab(partitions=DEFAULT_RULE + "".join(lines))
    assert [len(table.split()) for table in lab.master.tables(*counts)] == list(counts.values())
    assert query(lab, "nodeinfo", SECOND_HOST)["PartCap"] == "128"
    switch = query(lab, "switchinfo", LEAF)
    assert (switch["PartEnforceCap"], switch["InboundPartEnf"], switch["OutboundPartEnf"]) == ("32", "1", "1")

    dump, bits = lab.master.tool("ibnetdiscover", "-p"), []
    for number in counts:
        lid, port = re.search(rf"{host(number)} .* - SW +(\d+) +(\d+)", dump).groups()
        bits.append("".join(re.findall(r"PartEnforce\w+:\.+(\d)", lab.master.tool("smpquery", "portinfo", lid, port))))
    assert bits == ["11", "00", "00"]
    assert "ERR" not in lab.master.log


def test_sizes_and_mtus_of_a_topology_file(strict_lab, tmp_path):
    topology = topology_of(6)
    for guid, node in topology.nodes.items():
        mtus = {port: 1024 if port == int(host(1), 16) else 4096 for port in node.port_guids.values()}
        sizes = {"enforced_pkey_capacity": 0} if node.is_switch else {"pkey_capacity": 40}
        topology.nodes[guid] = replace(node, port_mtus=mtus, **sizes)
    (tmp_path / "topology.yml").write_text(render_topology_file(topology))
    lab = strict_lab(topology=str(tmp_path / "topology.yml"))
    assert len(lab.master.slots("-D", SECOND_HOST)) == 40
    switch = query(lab, "switchinfo", LEAF)
    assert (switch["PartEnforceCap"], switch["InboundPartEnf"]) == ("0", "0")
    ports = [query(lab, "portinfo", *address) for address in (["0"], [SECOND_HOST], [LEAF, 2])]
    assert [(port["MtuCap"], port["NeighborMTU"], port["LinkState"]) for port in ports] == [
        ("4096", "4096", "Active"),
        ("1024", "1024", "Active"),
        ("4096", "1024", "Active"),
    ]


def test_falsified_replies(strict_lab):
    lab = strict_lab(start_managers=False)
    lab.falsify(1, NODE_DESCRIPTION, 4, b"XX", program="ibnet", times=1)
    assert "node0001" in lab.master.tool("smpquery", "-D", "nodedesc", SECOND_HOST)
    assert set(re.findall(r"nodeXX\d+", lab.master.tool("ibnetdiscover"))) == {"nodeXX01"}
    assert "XX" not in lab.master.tool("ibnetdiscover")

    lab.falsify(query(lab, "nodeinfo", LEAF)["Guid"], PORT_INFO, 16, b"\0\x63", modifier=2)
    assert [query(lab, "portinfo", LEAF, port)["Lid"] for port in (1, 2, 2)] == ["0", "99", "99"]
    lab.order("Falsify off")
    assert query(lab, "portinfo", LEAF, 2)["Lid"] == "0"


def test_console_explains_mistakes_and_goes_on(strict_lab):
    lab = strict_lab(start_managers=False)
    assert "no such node" in lab.command('Hang "node0001"')
    for line in ("Hang", "Latency -1", "Timeout soon", f"Falsify {lab.link_of(1)} 0x10 63 ffff"):
        assert f"usage: {line.split()[0]}" in lab.command(line)
    assert "# done" in lab.command(f" hang {lab.link_of(1)}\r")
    assert not query(lab, "nodeinfo", SECOND_HOST)


def test_killed_programs_give_their_places_back(strict_lab):
    lab = strict_lab(start_managers=False)
    script = "import ctypes, os; ctypes.CDLL('libibumad.so.3').umad_open_port(None, 0); os.kill(os.getpid(), 9)"
    assert {lab.tool_on(2, sys.executable, "-Sc", script).returncode for _time in range(11)} == {-signal.SIGKILL}
    assert query(lab, "nodeinfo", "0")


def test_lab_is_rebuilt_only_without_its_relay_and_leaves_nothing(strict_lab):
    lab = strict_lab()

    def relay():
        return Process.with_id(int((lab.folder / "relay.pid").read_text()))

    def is_changed():
        return manage_lab({**lab.parameters, "state": "present"}, False)["changed"]

    assert not is_changed()
    relay().send(signal.SIGKILL)
    wait_until(lambda: not relay())
    assert is_changed()
    second = relay()
    lab.stop()
    assert not second.is_alive
    assert not lab.folder.exists()


@pytest.mark.parametrize(("strict", "latency", "words"), [(False, 30, "Set lab_strict"), (True, -1, "not between")])
def test_latency_is_checked(start_lab, strict, latency, words):
    with pytest.raises(FabricError, match=words):
        start_lab(strict=strict, agent_latency=latency)
