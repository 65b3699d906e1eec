"""XDR: one port GUID with four links is one port with four planes."""

from types import SimpleNamespace

import pytest

from ansible_collections.ibfabric.core.plugins.module_utils._formats.attributes import subnet_of
from ansible_collections.ibfabric.core.plugins.module_utils._formats.ibnetdiscover import parse_dump
from ansible_collections.ibfabric.core.plugins.module_utils._formats.topology_file import (
    parse_topology_file,
    render_topology_file,
)
from ansible_collections.ibfabric.core.plugins.module_utils._info import equipment
from ansible_collections.ibfabric.core.plugins.module_utils._info.fabric import Fabric
from ansible_collections.ibfabric.core.plugins.module_utils._live import discovery
from ansible_collections.ibfabric.core.plugins.module_utils._live.switch_ports import SwitchPort
from ansible_collections.ibfabric.core.plugins.module_utils._model.acceptance import Acceptance
from ansible_collections.ibfabric.core.plugins.module_utils._model.errors import FabricError
from ansible_collections.ibfabric.core.plugins.module_utils._model.naming import named_by_descriptions
from ansible_collections.ibfabric.core.plugins.module_utils._model.routes import Forwarding
from ansible_collections.ibfabric.core.plugins.module_utils._model.subnets import Subnets
from ansible_collections.ibfabric.core.plugins.module_utils._model.topology import total_gbps
from ansible_collections.ibfabric.core.plugins.module_utils._model.topology_update import update_topology
from ansible_collections.ibfabric.core.plugins.plugin_utils._inventory import hosts_of
from support.labs import DEFAULT_RULE
from support.planes import ASKS_EXTENDED, HOSTS, SWITCHES, Agents, xdr_dump
from support.sites import DEFAULT, Site, partition

GPU1, GPU2 = HOSTS.values()
ACCESS = SimpleNamespace(port=SimpleNamespace(guid=GPU1))
PORT_ROWS = "".join(
    f"CA 9 {plane} {guid:#018x} 1x XDR - SW 1 {number} {switch:#018x} ( '{name} mlx5_0' - 'leaf1' )\n"
    for number, (name, guid) in enumerate(HOSTS.items(), 1)
    for plane, switch in reversed(list(enumerate(SWITCHES, 1)))
)


def read(*without):
    return named_by_descriptions(parse_dump(xdr_dump(without)))


def assert_two_ports_of_four_planes(topology):
    assert [port.guid for port in topology.host_ports()] == [GPU1, GPU2]
    cables = topology.all_port_cables()[GPU2]
    assert [(cable.a.number, *cable.b) for cable in cables] == [(n, guid, 2) for n, guid in enumerate(SWITCHES, 1)]
    assert (total_gbps(cables), topology.sockets()[GPU2].number) == (800, 1)
    assert len(Subnets(topology).ports()) == 1


@pytest.mark.parametrize("dump", [xdr_dump(), PORT_ROWS], ids=["records", "rows"])
def test_dump_and_topology_file(dump):
    topology = named_by_descriptions(parse_dump(dump))
    assert_two_ports_of_four_planes(topology)
    assert_two_ports_of_four_planes(parse_topology_file(render_topology_file(topology)))


def test_two_nodes_with_one_port_guid_are_no_planes():
    with pytest.raises(FabricError, match="two ports have the GUID"):
        parse_dump(xdr_dump().replace("(a20)", "(a10)"))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('0a10", port: 2', '0a30", port: 2', r"planes\[0\]: 0x0+a30 is not a listed port"),
        ('0a10", port: 2', '0a10", port: 1', r"planes\[0\]: port 1 of 0x0+a10 is listed twice"),
    ],
)
def test_damaged_planes(old, new, message):
    with pytest.raises(FabricError, match=message):
        parse_topology_file(render_topology_file(read()).replace(old, new))


@pytest.mark.parametrize("down", [[1], [3], [1, 2, 3], [1, 2, 3, 4]], ids=str)
def test_plane_that_is_down_stays_until_pruned(down):
    seen = read(*(("gpu2", plane) for plane in down))
    kept, pruned = (update_topology(read(), seen, {}, {}, Acceptance(), prunes) for prunes in (lambda _: False, bool))
    assert render_topology_file(kept.topology) == render_topology_file(read())
    assert len(pruned.topology.all_port_cables().get(GPU2, ())) == 4 - len(down)


def test_inventory_has_one_port_and_one_leaf():
    variables, leaves = hosts_of(read())["gpu2"]
    (port,) = variables["ib_ports"]
    assert (leaves, port["rate_gbps"], [plane["port"] for plane in port["planes"]]) == (["leaf1"], 800, [1, 2, 3, 4])


def test_route_takes_a_plane_that_both_ports_have():
    tables = dict.fromkeys(SWITCHES, bytes([255, 1, 2]))
    forwarding = Forwarding(read(("gpu2", 1)), {GPU1: range(1, 2), GPU2: range(2, 3)}, tables)
    for source, destination in ((GPU1, GPU2), (GPU2, GPU1)):
        assert [hop.b.node for hop in forwarding.trace(source, destination).hops] == [SWITCHES[1], destination]


def test_rate_is_the_sum_of_the_planes(tmp_path):
    partitions = [DEFAULT, partition(0x10, "blue", "gpu[1-2]", ipoib=True, rate_gbps=600)]
    rules = [{"connect": {"from": "gpu1", "to": "gpu2"}}]
    site = Site(tmp_path, topology=read(("gpu2", 1), ("gpu2", 4)), fabric_partitions=partitions, fabric_rules=rules)
    (tmp_path / "baseline.conf").write_text(DEFAULT_RULE)
    site.run("validate", fabric_managed_pkeys="all", fabric_baseline="baseline.conf")
    found = site.findings()
    assert found["slow-link:0x0010"].startswith("gpu2 cannot join the 600 Gb/s multicast group of blue (0x0010) over")
    assert "6 links at 1xXDR, and upstream OpenSM" in found["ndr-on-upstream"]


@pytest.fixture
def agents(monkeypatch):
    channel = Agents()
    monkeypatch.setattr(discovery, "open_channel", lambda _access: channel)
    return channel


def test_walk(agents):
    subnet = discovery.discover_subnet(ACCESS)
    assert_two_ports_of_four_planes(subnet.topology)
    assert (subnet.silent, subnet.routes[GPU1], subnet.routes[GPU2]) == ([], (), (1, 2))
    assert subnet.topology.port_mtus() == {GPU1: 4096, GPU2: 2048}


def test_walk_asks_no_extended_speeds_of_ports_that_have_none(agents):
    agents.extended = False
    subnet = discovery.discover_subnet(ACCESS)
    assert (subnet.silent, {link.speed for link in subnet.topology.links}) == ([], {"1xQDR"})


def test_fabric_info(agents):
    nodes, ports = discovery.collect_replies(ACCESS)
    fabric = Fabric(None, nodes, ports, subnet_of(nodes, ports, GPU1), agents, 1)
    (port,) = [row for row in equipment.ports(fabric) if row["node_guid"] == f"{GPU2:#018x}"]
    assert (port["rate_gbps"], [plane["speed"] for plane in port["planes"]]) == (800, ["XDR"] * 4)
    assert port["speeds_enabled"] == port["speeds_supported"] == ["SDR", "DDR", "QDR", "HDR", "NDR", "XDR"]
    for committed in (None, read()):
        links = equipment.links(fabric, committed)
        assert {(link["expected_speed"], link["degraded"]) for link in links} == {("1xXDR", False)}
    assert sum(link["a"]["port_guid"] == f"{GPU2:#018x}" for link in links) == 4


@pytest.mark.parametrize("extended", [True, False])
def test_set_changes_neither_speeds_nor_the_key(extended):
    agents = Agents(extended)
    SwitchPort(agents, (1,), 2).restart_link()
    ((modifier, written),) = agents.written
    assert (modifier, written[:8]) == (2 | ASKS_EXTENDED * extended, b"m_key-of")
    assert (written[29], written[35] & 0xF, written[56] & 7, written[63] & 0x1F) == (0, 0, 0, 0)  # Zero: no change.
