"""Every subset of ib_fabric_info, judged by what infiniband-diags prints."""

import json
import os
import re
import signal
import subprocess

import pytest

from ansible_collections.ibfabric.core.plugins.module_utils._formats.topology_file import render_topology_file
from ansible_collections.ibfabric.core.plugins.module_utils._model.fat_tree import fat_tree
from support.labs import DEFAULT_RULE, Lab, host
from support.modules import COLLECTIONS
from support.registrations import group, service, subscription

M_KEY, SA_KEY = "0x7e57ab1e00c0ffee", "0x5a5a12345a5a"
LEAF0 = "0x0002c90200b00000"
TENANT = f"blue=0x10, ipoib, indx0 : {host(1)}=full, {host(2)}=limited;\n"


def topology_file(path, speeds):
    """Six hosts, whose links are 4xHDR unless `speeds` has another for that host."""
    topology = fat_tree(6)
    speeds = {int(host(number), 16) - 1: speed for number, speed in speeds.items()}
    topology.links = [link._replace(speed=speeds.get(link.a.node, link.speed)) for link in topology.links]
    path.write_text(render_topology_file(topology))
    return str(path)


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    folder = tmp_path_factory.mktemp("info")
    (folder / "sa").write_text(group(1, 0xC010, (1, 1), (4, 4)) + service(2, "{{ 6 * 7 }}") + subscription(4, 64))
    options = {"sa_db_file": str(folder / "sa"), "m_key": M_KEY, "sa_key": SA_KEY, "lmc": 1}
    topology = topology_file(folder / "cabled.yml", {3: "1xHDR", 4: "4xEDR"})
    lab = Lab(folder / "lab", topology=topology, managers=2, options=options, partitions=DEFAULT_RULE + TENANT)
    yield lab
    lab.stop()


@pytest.fixture(scope="module")
def everything(lab):
    return lab.master.module("ib_fabric_info", gather_subset="all", route_to=host(5), check=True)


def fields(text):
    return dict(re.findall(r"(?m)^\s*(\w+?):?\.\.+(.*)$", text))


def records(manager, *query):
    return [fields(text) for text in re.split(r"Record (?:group )?dump:", manager.tool("saquery", *query))[1:]]


def reasons(result):
    return {(gap["subset"], gap["reason"]) for gap in result["incomplete"]}


def test_local_adapters(lab, everything):
    ibstat = dict(re.findall(r"(?m)^\s+(.+): (.+)$", lab.master.tool("ibstat")))
    (adapter,) = everything["local_adapters"]
    (port,) = adapter["ports"]
    names = ("CA type", "Firmware version", "Node GUID", "System image GUID")
    assert [adapter[key] for key in ("model", "firmware", "node_guid", "system_image_guid")] == [
        *map(ibstat.get, names)
    ]
    names = ("Port GUID", "Rate", "Base lid", "LMC", "SM lid")
    assert [str(port[key]) for key in ("guid", "rate_gbps", "lid", "lmc", "sm_lid")] == [*map(ibstat.get, names)]
    assert (port["state"], port["physical_state"]) == ("active", "link_up")


def test_nodes(lab, everything):
    listed = re.findall(r'(?m)^(\w+)\s*: (0x\w+) ports (\d+) "(.*?)"', lab.master.tool("ibnodes"))
    kinds = {"Ca": "adapter", "Switch": "switch"}
    nodes = [(node["guid"], node["kind"], node["port_count"], node["description"]) for node in everything["nodes"]]
    assert nodes == sorted((guid, kinds[kind], int(ports), text) for kind, guid, ports, text in listed)
    info = fields(lab.master.tool("smpquery", "nodeinfo", lab.master.lids()[host(5)]))
    node = everything["nodes"][-1]
    names = {"system_image_guid": "SystemGuid", "vendor_id": "VendorId", "device_id": "DevId", "revision": "Revision"}
    assert {key: node[key] for key in names} == {key: info[name] for key, name in names.items()}
    assert (node["port_guids"], node["pkey_capacity"]) == ([info["PortGuid"]], int(info["PartCap"]))


@pytest.mark.parametrize(("guid", "number", "speed"), [(host(3), 1, "HDR"), (host(4), 1, "EDR"), (LEAF0, 21, "HDR")])
def test_ports(lab, everything, guid, number, speed):
    lid = lab.master.lids()[guid]
    info = fields(lab.master.tool("smpquery", "portinfo", lid, str(number)))
    port = next(port for port in everything["ports"] if (port["lid"], port["port"]) == (int(lid), number))
    numbers = {
        "mtu": "NeighborMTU", "mtu_supported": "MtuCap", "hoq_lifetime": "HoqLife", "vl_stall_count": "VLStallCount",
        "vl_high_limit": "VLHighLimit", "m_key_violations": "MkeyViolations", "p_key_violations": "PkeyViolations",
        "q_key_violations": "QkeyViolations", "enforces_inbound": "PartEnforceInb",
    }  # fmt: skip
    if guid != LEAF0:
        numbers.update(lmc="LMC", sm_lid="SMLid", subnet_timeout="SubnetTimeout")
        assert int(port["capability_mask"], 16) == int(info["CapMask"], 16)
    assert {key: port[key] for key in numbers} == {key: int(info[name]) for key, name in numbers.items()}
    assert (port["state"], port["width"], port["speed"]) == ("active", info["LinkWidthActive"].lower(), speed)
    assert set(port["widths_supported"]) == set(info["LinkWidthSupported"].lower().split(" or "))
    assert f"VL0-{port['vls'] - 1}" == info["OperVLs"]


def test_unused_switch_ports_are_down_and_have_no_speed(lab, everything):
    unused = re.findall(r"(?m)^SW +\d+ +(\d+) (0x\w+) [^(\n]*$", lab.master.tool("ibnetdiscover", "-p"))
    down = [port for port in everything["ports"] if port["state"] == "down"]
    assert {(str(port["port"]), port["node_guid"]) for port in down} == set(unused) > set()
    assert {(port["width"], port["speed"], port["physical_state"]) for port in down} == {(None, None, "polling")}


def test_links(lab, everything):
    rows = re.findall(r"(\d+) (0x\w+) (\d+x) (\w+) - \w\w +\d+ +(\d+) (0x\w+)", lab.master.tool("ibnetdiscover", "-p"))
    cables = {(frozenset({(a, int(m)), (b, int(n))}), width + speed) for m, a, width, speed, n, b in rows}
    assert len(cables) == len(everything["links"]) == 12
    assert cables == {
        (
            frozenset((end["port_guid"] or end["node_guid"], end["port"]) for end in (link["a"], link["b"])),
            link["speed"],
        )
        for link in everything["links"]
    }


def degraded(result):
    return {
        link["b"]["port_guid"]: (link["speed"], link["expected_speed"]) for link in result["links"] if link["degraded"]
    }


def test_a_link_is_degraded_by_what_its_ends_support_or_by_the_topology(lab, everything, tmp_path):
    assert degraded(everything) == {host(3): ("1xHDR", "4xHDR"), host(4): ("4xEDR", "4xHDR")}
    committed = topology_file(tmp_path / "topology.yml", {3: "1xHDR"})
    result = lab.master.module("ib_fabric_info", gather_subset="links", topology=committed)
    assert degraded(result) == {host(4): ("4xEDR", "4xHDR")}


def test_subnet_managers(lab, everything):
    managers = everything["subnet_managers"]
    assert [(each["port_guid"], each["state"]) for each in managers] == [(host(0), "master"), (host(1), "standby")]
    for manager in managers:
        text = lab.master.tool("sminfo", str(manager["lid"]))
        guid, count, priority = re.search(r"guid (\w+), activity count (\d+) priority (\d+)", text).groups()
        assert (int(guid, 16), int(priority)) == (int(manager["port_guid"], 16), manager["priority"])
        assert 0 < manager["activity_count"] <= int(count)


def test_partitions(lab, everything):
    tenant, default = everything["partitions"]
    assert tenant["members"] == {"full": [host(1)], "limited": [host(2)], "both": []}
    for guid, lid in lab.master.lids().items():
        slots = [int(key, 16) for key in lab.master.slots(lid)]
        keys = {
            int(partition["pkey"], 16) | bit
            for partition in (tenant, default)
            for membership, bit in {"full": 0x8000, "limited": 0}.items()
            if guid in partition["members"][membership]
        }
        assert keys == set(slots) - {0}
        assert (guid in tenant["index0"]) == (slots[0] & 0x7FFF == 0x10)


def test_multicast_groups(lab, everything):
    broadcast, own = everything["multicast_groups"]
    listed = [(record["MGID"], int(record["Mlid"], 16)) for record in records(lab.master, "-g")]
    assert [(each["mgid"], each["mlid"]) for each in (broadcast, own)] == listed
    assert broadcast["members"] == []
    members = records(lab.master, "--smkey", SA_KEY, "MCMR")
    assert [member["gid"] for member in own["members"]] == [record["PortGid"] for record in members]
    joined = [(member["port_guid"], member["join_states"]) for member in own["members"]]
    assert joined == [(host(1), ["full"]), (host(4), ["send_only"])]
    names = {"sl": "SL", "tclass": "TClass", "flow_label": "FlowLabel", "hop_limit": "HopLimit", "scope": "Scope"}
    assert {key: own[key] for key in names} == {key: int(members[0][name], 16) for key, name in names.items()}
    assert (own["q_key"], own["mtu"], own["rate_gbps"], own["pkey"]) == (members[0]["qkey"], 1024, 10, "0x7fff")


def test_services(lab, everything):
    (found,), (record,) = everything["services"], records(lab.master, "SR")
    assert [found[key] for key in ("name", "id", "gid")] == [record[f"Service{name}"] for name in ("Name", "ID", "GID")]
    assert (found["name"], found["port_guid"], found["lease"]) == ("{{ 6 * 7 }}", host(2), None)
    assert found["data"].startswith("0x010203040506070800")


def test_subscriptions(lab, everything):
    (found,), (record,) = everything["subscriptions"], records(lab.master, "IIR")
    assert (found["gid"], found["trap_number"]) == (record["SubscriberGID"], int(record["trap_num"]))
    assert found["about_lids"] == [int(record["lid_range_begin"]), int(record["lid_range_end"])]
    assert (found["qpn"], found["type"], found["producer"]) == (0x4D, "subnet_management", "class_manager")


def traced(manager, source, destination):
    hops = re.findall(r"\[(\d+)\] -> \w+ port \{(\w+)\}\[(\d+)\]", manager.tool("ibtracert", source, destination))
    return [(int(left_by), guid, int(entered_by)) for left_by, guid, entered_by in hops]


def hops_of(route):
    return [
        (hop["from"]["port"], hop["to"]["port_guid"] or hop["to"]["node_guid"], hop["to"]["port"])
        for hop in route["hops"]
    ]


def test_a_route_between_guids_or_lids(lab, everything):
    lids = lab.master.lids()
    assert hops_of(everything["route"]) == traced(lab.master, lids[host(0)], lids[host(5)])
    second = int(lids[host(5)]) + 1
    route = lab.master.module("ib_fabric_info", gather_subset="route", route_from=host(2), route_to=second)["route"]
    assert (route["destination"], route["destination_lid"], route["arrives"]) == (host(5), second, True)
    assert len(route["hops"]) == 4
    assert hops_of(route) == traced(lab.master, lids[host(2)], str(second))


def test_forwarding_tables(lab, everything):
    lids, copies = lab.master.lids(), 0
    assert len(everything["linear_forwarding"]) == 5
    for linear, multicast in zip(everything["linear_forwarding"], everything["multicast_forwarding"]):
        lid = lids[linear["node_guid"]]
        rows = re.findall(r"(?m)^0x(\w{4}) (\d+)", lab.master.tool("ibroute", "-n", lid))
        ours = {each: entry["port"] for entry in linear["entries"] for each in entry["lids"]}
        assert ours == {int(each, 16): int(port) for each, port in rows}
        rows = re.findall(r"(?m)^0x(c\w{3}) {6}(.*)", lab.master.tool("ibroute", "-M", lid))
        marked = [(int(mlid, 16), [mark.start() // 2 for mark in re.finditer("x", row)]) for mlid, row in rows]
        assert [(entry["mlid"], entry["ports"]) for entry in multicast["entries"]] == marked
        copies += len(marked)
    assert copies >= 2


def test_only_what_is_asked_for_is_returned(lab):
    result = lab.master.module("ib_fabric_info", gather_subset=["linear_forwarding"], switches=[LEAF0])
    assert set(result) - {"invocation", "output", "warnings"} == {
        "changed", "complete", "incomplete", "port_guid", "linear_forwarding",
    }  # fmt: skip
    assert [switch["description"] for switch in result["linear_forwarding"]] == ["leaf0"]
    assert (result["changed"], result["complete"]) == (False, True)


def test_what_the_sa_hides_is_named(lab, everything):
    assert reasons(everything) == {("multicast_groups", "hidden"), ("services", "hidden")}
    assert not everything["complete"]
    assert "0x0010" in everything["warnings"]
    member = lab.managers[1].module("ib_fabric_info", gather_subset="multicast_groups,services,subscriptions")
    assert "0x0010" in [each["pkey"] for each in member["multicast_groups"]]
    assert (member["subscriptions"], reasons(member)) == ([], {("subscriptions", "hidden")})


def test_no_key_is_shown(lab, everything):
    given = lab.master.module("ib_fabric_info", gather_subset="all", m_key=M_KEY, sa_key=int(SA_KEY, 16))
    assert given["multicast_groups"] == everything["multicast_groups"]
    for secret in (M_KEY[2:], SA_KEY[2:], str(int(SA_KEY, 16)), "5ec2e75ec2"):
        assert secret not in everything["output"] + given["output"]


# The SA never answers a wrong key. A short sa_timeout would also cut off real answers on a busy machine.
IMPATIENT_WITH_KEYS = """
from ansible_collections.ibfabric.core.plugins.module_utils._live.sa_client import SaClient
from ansible_collections.ibfabric.core.plugins.modules.ib_fabric_info import main
ask = SaClient.ask
def impatiently(self, request):
    self._timeout = 0.2 if request.key else 60
    return ask(self, request)
SaClient.ask = impatiently
main()
"""


@pytest.mark.parametrize(("key", "advice"), [(0, "Give sa_key"), (1, "check sa_key")])
def test_without_the_sa_key_members_are_unknown(lab, key, advice):
    arguments = {"gather_subset": "multicast_groups,subscriptions", "sa_key": key}
    output = subprocess.check_output(
        [lab.master.folder / "python", "-c", IMPATIENT_WITH_KEYS],
        input=json.dumps({"ANSIBLE_MODULE_ARGS": arguments}).encode(),
        env={**os.environ, "PYTHONPATH": str(COLLECTIONS)},
    )
    result = json.loads(output)
    assert [each["members"] for each in result["multicast_groups"]] == [None, None]
    assert [(each["port_guid"], each["qpn"]) for each in result["subscriptions"]] == [(host(4), None)]
    assert advice in result["incomplete"][-1]["message"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"route_to": "0x0002c90300a00050"}, f"That is a node, with the ports {host(5)}"),
        ({"route_to": 4000}, "route_to: no port on the fabric has LID 4000"),
        ({"gather_subset": "multicast_forwarding", "switches": [host(1)]}, "has no switch"),
    ],
)
def test_what_the_fabric_lacks_is_an_error(lab, arguments, message):
    assert message in lab.master.module("ib_fabric_info", fails=True, **arguments)["msg"]


def test_lists_that_are_cut_short_say_so(start_lab, tmp_path):
    crowded = group(1, 0xC010, *((number, 1) for number in range(5))) + group(2, 0xC011, (5, 1))
    (tmp_path / "sa").write_text(crowded + "".join(service(n, "s") + subscription(n, 64 + n) for n in range(5)))
    manager = start_lab(options={"sa_db_file": str(tmp_path / "sa")}).master
    subsets = ["multicast_groups", "services", "subscriptions"]
    result = manager.module("ib_fabric_info", gather_subset=subsets)
    assert reasons(result) == {(subset, "cut_short") for subset in subsets}
    assert [len(each["members"]) for each in result["multicast_groups"]] == [0, 3, 1]
    assert "members of ff12:abcd::1 was cut short" in result["warnings"]


def test_with_both_keys_allowed_the_sa_overlooks_full_members(start_lab):
    manager = start_lab(
        options={"allow_both_pkeys": True}, partitions=DEFAULT_RULE + "blue=0x10, ipoib : SELF=both;\n"
    ).master
    result = manager.module("ib_fabric_info", gather_subset="partitions,multicast_groups")
    assert result["partitions"][0]["members"] == {"full": [], "limited": [], "both": [host(0)]}
    assert [each["pkey"] for each in result["multicast_groups"]] == ["0x0010"]
    assert "hides those of 0x7fff, since with allow_both_pkeys" in result["warnings"]


def test_a_silent_port_and_a_silent_manager_are_named(start_lab):
    lab = start_lab()
    lab.console("Error", 2, 100, 0x16)  # It drops all queries for its P_Key table.
    os.kill(lab.master.pid, signal.SIGSTOP)
    subsets = ["nodes", "partitions", "subnet_managers", "services"]
    try:
        result = lab.master.module("ib_fabric_info", gather_subset=subsets, sa_timeout=1)
    finally:
        os.kill(lab.master.pid, signal.SIGCONT)
    assert reasons(result) == {(subset, "no_answer") for subset in subsets[1:]}
    assert f"no answer from {host(2)}" in result["warnings"]
    assert host(2) not in result["partitions"][0]["members"]["full"]
    assert [(each["port_guid"], each["state"]) for each in result["subnet_managers"]] == [(host(0), None)]


def test_a_fabric_without_a_manager_is_still_read(start_lab):
    result = start_lab(start_managers=False).master.module("ib_fabric_info", gather_subset="all", route_to=host(5))
    assert (len(result["nodes"]), result["subnet_managers"]) == (11, [])
    assert {link["state"] for link in result["links"]} == {"init"}
    assert (result["route"]["arrives"], result["route"]["problem"]) == (False, f"{host(5)} has no LID")
    assert reasons(result) == {(subset, "no_answer") for subset in ("multicast_groups", "services", "subscriptions")}
