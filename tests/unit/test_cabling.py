"""What the cables rule out: paths between subnets, and groups that a port cannot join."""

import re

import pytest

from ansible_collections.ibfabric.core.plugins.module_utils._formats.ibnetdiscover import parse_dump
from ansible_collections.ibfabric.core.plugins.module_utils._formats.topology_file import (
    parse_topology_file,
    render_topology_file,
)
from ansible_collections.ibfabric.core.plugins.module_utils._model.acceptance import Acceptance
from ansible_collections.ibfabric.core.plugins.module_utils._model.errors import FabricError
from ansible_collections.ibfabric.core.plugins.module_utils._model.lineage import (
    NVIDIA,
    UPSTREAM,
    UPSTREAM_BEFORE_NDR,
    lineage_of,
)
from ansible_collections.ibfabric.core.plugins.module_utils._model.options import Build
from ansible_collections.ibfabric.core.plugins.module_utils._model.subnets import Subnets
from ansible_collections.ibfabric.core.plugins.module_utils._model.topology_update import update_topology
from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.steps.discover import _largest_walk
from support.labs import DEFAULT_RULE, host
from support.planes import HOSTS, xdr_dump
from support.sites import DEFAULT, Site, partition, topology_of


def rows(*cables):
    """A dump of cables such as "a1-S1", where a1 is port 1 of adapter a, S and T are switches, and R is a router."""
    kinds, text = {"S": "SW", "T": "SW", "R": "RT"}, ""
    for cable in cables:
        ends = [f"{kinds.get(node, 'CA')} 1 {port} {guid(node + port):#018x}" for node, port in cable.split("-")]
        text += f"{ends[0]} 4x HDR - {ends[1]} ( '{cable[0]} hca' - '{cable[3]} hca' )\n"
    return text


def guid(end):
    return ord(end[0]) << 8 | (0 if end[0] in "ST" else int(end[1]))


ISLANDS = rows("a1-S1", "b1-S2", "c1-T1")
ROUTED = (
    'Switch 4 "S-5300" # "S"\n[1] "H-6100"[1](6101)\n[3] "R-5200"[1](5201)\n'
    'Switch 4 "S-5400" # "T"\n[1] "H-6300"[1](6301)\n[3] "R-5200"[2](5202)\n'
    'Ca 1 "H-6100" # "a hca"\nCa 1 "H-6300" # "c hca"\nRt 2 "R-5200" # "gateway"\n'
)


@pytest.mark.parametrize(
    ("dump", "subnets", "has_path"),
    [
        (ISLANDS, 2, False),
        (ISLANDS + rows("S3-T3"), 1, True),
        (ROUTED, 2, False),
        (ROUTED.replace('"R-', '"H-').replace("Rt", "Ca"), 2, False),
        (rows("a1-c1"), 1, True),
        (rows("a1-b1", "c1-d1"), 2, False),
    ],
    ids=["islands", "joined", "router", "host with two ports", "back to back", "two pairs"],
)
def test_only_switches_make_a_path(dump, subnets, has_path):
    found = Subnets(parse_dump(dump))
    assert (len(found.ports()), found.pair_without_path({guid("a1")}, {guid("c1")}) is None) == (subnets, has_path)
    assert found.pair_without_path({guid("a1")}, {guid("a1"), 0x77}) is None


def test_ports_on_different_planes_have_no_path():
    dump = xdr_dump([("gpu1", 1), ("gpu1", 2), ("gpu2", 3), ("gpu2", 4)])
    assert Subnets(parse_dump(dump)).pair_without_path([HOSTS["gpu1"]], [HOSTS["gpu2"]]) == tuple(HOSTS.values())


def test_discover_tells_of_two_subnets_and_connect_fails(tmp_path):
    site = Site(tmp_path, fabric_managed_pkeys="all", fabric_partitions=[DEFAULT, partition(0x10, "blue", "ALL_CAS")])
    (tmp_path / "dump").write_text(ROUTED + 'Switch 4 "S-5500"\n[1] "H-6400"[1](6401)\nCa 1 "H-6400" # "d"\n')
    assert "has 3 subnets that no switch joins: 3 ports (a, " in site.run("discover", fabric_discover_from="dump").words
    rules = [{"connect": {"from": "a", "to": other}} for other in "cd"]
    errors = " ".join(site.run("validate", fails=True, fabric_rules=rules).errors)
    assert re.search(r"a and c are in two subnets, and what the router .*gateway", errors)
    assert "a cannot reach d: the topology has no path" in errors


def test_walks_of_two_subnets():
    large, small, part = (
        render_topology_file(parse_dump(rows(*cables))) for cables in (["a1-S1", "b1-S2"], ["c1-T1"], ["a1-S1"])
    )
    seen, (notice,) = _largest_walk({"sm1": small, "sm2": large, "sm3": part})
    assert (len(seen.links), notice.split(",")[0]) == (2, "sm1 and sm2 see two subnets")


def with_mtus(*mtus):
    topology = topology_of(len(mtus))
    for number, mtu in enumerate(mtus):
        port = int(host(number), 16)
        topology.nodes[port - 1].port_mtus = {port: mtu} if mtu else {}
    return topology


def test_member_below_the_mtu_of_its_group(tmp_path):
    """Such a host once could not join IPoIB."""
    partitions = [
        DEFAULT,
        partition(0x10, "blue", "node[0001-0003]", ipoib=True, mtu=4096),
        partition(0x20, "green", "node[0004-0005]", multicast_groups=[{"mgid": "ff12::1", "mtu": 4096}]),
        partition(0x30, "bare", "node[0006-0007]", mtu=4096),
    ]
    topology = with_mtus(4096, 4096, 2048, None, 4096, 2048, 2048, 2048)
    site = Site(tmp_path, topology=topology, fabric_partitions=partitions)
    (tmp_path / "baseline.conf").write_text(DEFAULT_RULE)
    site.run("validate", fabric_managed_pkeys="all", fabric_baseline="baseline.conf")
    found = {name: message for name, message in site.findings().items() if name.startswith("small-mtu")}
    assert {name: message.split()[0] for name, message in found.items()} == {
        "small-mtu:0x0010": "node0002",
        "small-mtu:0x0020": "node0005",
    }
    assert "whose MTU is 4096, with an MtuCap of 2048" in found["small-mtu:0x0010"]


@pytest.mark.parametrize("mtus", [(4096,) * 4, (2048, 2048, 4096, None), (None, None, None, 1024)], ids=str)
def test_mtus_survive_the_file_and_a_dump(mtus):
    stored = parse_topology_file(render_topology_file(with_mtus(*mtus)))
    updated = update_topology(stored, topology_of(4), {}, {}, Acceptance(), lambda _guid: False).topology
    assert tuple(updated.port_mtus().get(int(host(number), 16)) for number in range(4)) == mtus


def test_mtus_add_one_line_to_a_file():
    before, after = (render_topology_file(with_mtus(*[mtu] * 8)).splitlines() for mtu in (None, 4096))
    assert after == [*before[:2], "usual_mtu: 4096", *before[2:]]
    with pytest.raises(FabricError, match="usual_mtu: 1500 is not an MTU"):
        parse_topology_file("\n".join(after).replace("4096", "1500"))


@pytest.mark.parametrize(
    ("options", "lineage"),
    [([], UPSTREAM_BEFORE_NDR), (["max_rate_enum"], UPSTREAM), (["virt_enabled"], NVIDIA)],
)
def test_lineage_of_a_build(options, lineage):
    assert lineage_of(Build(dict.fromkeys(options, "0"))) == lineage
