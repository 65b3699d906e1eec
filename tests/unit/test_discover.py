"""The topology file, and how it follows the fabric."""

import re

import pytest

from ansible_collections.ibfabric.core.plugins.module_utils._formats.ibnetdiscover import parse_dump
from ansible_collections.ibfabric.core.plugins.module_utils._formats.topology_file import (
    parse_topology_file,
    render_topology_file,
)
from ansible_collections.ibfabric.core.plugins.module_utils._model.errors import FabricError
from ansible_collections.ibfabric.core.plugins.module_utils._system.topology_files import load_topology
from support.labs import host
from support.modules import ROOT, corpus
from support.sites import Site, topology_of

DATA = ROOT / "tests" / "data"
DUMP = (DATA / "six-hosts.topo").read_text()
NEW_ADAPTER = DUMP.replace("a0003", "b0003")
WITHOUT_HOST_5 = re.sub(r"(?m)^.*(node0005|a00051).*\n", "", DUMP)


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path, topology=load_topology(DATA / "six-hosts.topo"))


def discover(site, dump, **variables):
    (site.folder / "dump").write_text(dump)
    return site.run("discover", fabric_discover_from="dump", **variables).result


def names(site):
    return {f"{guid:#018x}": str(name) for guid, name in load_topology(site.topology_file).names.items()}


def test_format_version_1_opens_whole():
    stored = (DATA / "topology-v1.yml").read_text()
    assert render_topology_file(parse_topology_file(stored)) == stored


def test_file_ignores_lids_and_order(tmp_path):
    site = Site(tmp_path)
    assert discover(site, DUMP)["changed"]
    shuffled = "\n\n".join(reversed(re.sub(r"lid (\d)", r"lid 10\1", DUMP).split("\n\n")))
    assert not discover(site, shuffled)["changed"]


def test_host_that_is_off_stays_until_pruned(site):
    result = discover(site, WITHOUT_HOST_5)
    assert (result["changed"], result["absent"]) == (False, ["node0005"])
    assert not discover(site, WITHOUT_HOST_5, fabric_discover_prune="node0004")["changed"]
    assert discover(site, WITHOUT_HOST_5, fabric_discover_prune=True)["pruned"] == ["node0005"]
    assert host(5) not in site.topology_file.read_text()


def test_replaced_adapter_needs_acceptance(site):
    for _run in range(2):
        (notice,) = discover(site, NEW_ADAPTER)["pending"]
        assert f"0x0002c90300b00031 calls itself node0003:mlx5_0 in place of {host(3)}" in notice
        assert names(site)[host(3)] == "node0003:mlx5_0"
    discover(site, NEW_ADAPTER, fabric_discover_accept="node[0003-0004]")
    assert names(site)["0x0002c90300b00031"] == "node0003:mlx5_0"
    assert host(3) not in site.topology_file.read_text()


@pytest.mark.parametrize("claim", ["node0001 mlx5_0", "node0001 mlx5_7", "fresh mlx5_0"])
def test_port_that_renames_itself_keeps_its_name(site, claim):
    result = discover(site, DUMP.replace("node0005 mlx5_0", claim))
    assert not result["changed"]
    assert f"{host(5)}, known as node0005:mlx5_0, now calls itself" in result["pending"][0]


def test_new_port_cannot_claim_a_known_host_by_its_full_name(site):
    result = discover(site, NEW_ADAPTER.replace("node0003 ", "node0004.example.org "))
    assert "calls itself node0004.example.org:mlx5_0" in result["pending"][0]


def test_accepting_a_host_does_not_let_an_impostor_in(site):
    dump = DUMP.replace("node0005 mlx5_0", "node0001 mlx5_0")
    assert not discover(site, dump, fabric_discover_accept="node0001")["changed"]
    discover(site, dump, fabric_discover_accept=host(5))
    assert (names(site)[host(5)], host(1) in names(site)) == ("node0001:mlx5_0", False)


@pytest.mark.parametrize("accept", ["node0003", "node0003:mlx5_1", "node[0002-0005]", "node0003,node0004:mlx5_7"])
def test_accepting_a_host_takes_no_port_of_another(site, accept):
    dump = NEW_ADAPTER.replace("node0004 mlx5_0", "node0003 mlx5_1").replace("node0005 mlx5_0", "node0004 mlx5_7")
    pending = discover(site, dump, fabric_discover_accept=accept)["pending"]
    assert names(site)[host(4)] == "node0004:mlx5_0"
    assert f"another host. To take that, put {host(4)}, or both node0004 and node0003, in" in pending[0]


@pytest.mark.parametrize("accept", [host(4), "node0004,node0003", ["node0003:mlx5_1", "node0004:mlx5_0"]])
def test_port_moves_by_its_guid_or_by_both_names(site, accept):
    discover(site, DUMP.replace("node0004 mlx5_0", "node0003 mlx5_1"), fabric_discover_accept=accept)
    assert names(site)[host(4)] == "node0003:mlx5_1"


def test_other_spelling_is_another_host(site):
    claims = {"node0002": "fresh", "node0003": "NODE0003", "node0004": "node0004.example.org"}
    dump = re.sub("|".join(claims), lambda match: claims[match[0]], DUMP)
    result = discover(site, dump, fabric_discover_accept=list(claims.values()))
    assert (result["changed"], len(result["pending"])) == (False, 3)


def test_ranges_rename_hosts(site):
    discover(site, DUMP.replace("node000", "gpu"), fabric_discover_accept="node[0002-0005],gpu[1-4]")
    hosts = [names(site)[host(number)].split(":")[0] for number in range(1, 6)]
    assert hosts == ["node0001", "gpu2", "gpu3", "gpu4", "node0005"]


def test_two_runs_with_a_range_do_not_move_a_port_by_way_of_no_name(site):
    dump = NEW_ADAPTER.replace("node0004 mlx5_0", "node0002 mlx5_1").replace("node0003 mlx5_0", "node0004 mlx5_0")
    for _run in range(2):
        pending = discover(site, dump, fabric_discover_accept="node[0002-0004]")["pending"]
        assert names(site)[host(4)] == "node0004:mlx5_0"
    assert "still on the fabric. To take that, put 0x0002c90300b00031 in" in pending[1]


@pytest.mark.parametrize(("claim", "accept"), [("node0003", "node0003"), ("fresh", None)])
def test_newly_cabled_port_belongs_to_its_adapters_host(site, claim, accept):
    second = "0x0002c90300a00042"
    dump = (
        DUMP.replace('Ca\t1 "H-0002c90300a00040"', 'Ca\t2 "H-0002c90300a00040"')
        .replace("[1](2c90300a00041)", "[2](2c90300a00042)")
        .replace("node0004 mlx5_0", f"{claim} mlx5_1")
    )
    (notice,) = discover(site, dump, fabric_discover_accept=accept)["pending"]
    assert f"{second}, on the adapter known as node0004:mlx5_0, calls itself {claim}:mlx5_1" in notice
    assert second not in names(site)
    discover(site, dump.replace(f"{claim} mlx5_1", "node0004 mlx5_0"), fabric_discover_accept="node0004")
    assert names(site)[second] == "node0004:mlx5_0"


def test_map_moves_a_port_since_it_names_the_guid(site):
    (site.folder / "map").write_text(f'{host(4)} "node0003 mlx5_1"\n')
    discover(site, DUMP, fabric_node_name_map="map")
    assert names(site)[host(4)] == "node0003:mlx5_1"


def test_acceptance_that_matches_nothing_writes_nothing(site):
    before = site.topology_file.read_text()
    (site.folder / "dump").write_text(NEW_ADAPTER)
    wrong = ["node003", "NODE0003", "node0003.example.org", "node0003:mlx5_9", "gpu[1-4]"]
    node, switch = "0x0002c90300b00030", "0x0002c90200b00000"
    listed = re.escape(", ".join([*wrong, switch, node]))
    site.fail(
        "discover",
        f"^fabric_discover_accept: .* matches {listed}. Did you mean node0003",
        fabric_discover_from="dump",
        fabric_discover_accept=["node0003", *wrong, node, switch],
    )
    assert site.topology_file.read_text() == before


def test_acceptance_can_stay_for_later_runs(site):
    accept = ["node[0003-0009]", "node0003:mlx5_0", "0x0002c90300b00031", "node0005", host(5)]
    dump = WITHOUT_HOST_5.replace("a0003", "b0003")
    assert [discover(site, dump, fabric_discover_accept=accept)["changed"] for _run in range(2)] == [True, False]


def test_factory_descriptions_get_names_from_a_map(tmp_path):
    site = Site(tmp_path)
    dump = DUMP.replace("node0004 mlx5_0", "MT4119 ConnectX5   Mellanox Technologies").replace("node0005", "localhost")
    assert discover(site, dump)["unnamed"] == [host(4), host(5)]
    (tmp_path / "map").write_text(f'\ufeff# racks\r\n0x0002c90300a00040 "gpu4 mlx5_0"\r\n{host(5)}\tgpu5 # spare\r\n')
    discover(site, dump, fabric_node_name_map="map")
    assert [names(site)[host(4)], names(site)[host(5)]] == ["gpu4:mlx5_0", "gpu5:hca"]
    assert not discover(site, dump)["changed"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("format_version: 1", "format_version: 2", "Upgrade ibfabric.core"),
        (host(2), host(1), r"hosts.node0002\[0\]: .* is listed twice"),
        (', node: "0x0002c90300a00010"', "", r"hosts.node0001\[0\]: it lacks 'node'"),
        ('"node0002":', '"node0001":', "line 8: node0001 is listed twice"),
        ("hosts:", "<<<<<<< HEAD\nhosts:", "not valid YAML"),
    ],
)
def test_damaged_file(old, new, message):
    with pytest.raises(FabricError, match=message):
        parse_topology_file(render_topology_file(topology_of(4)).replace(old, new))


@pytest.mark.parametrize("dump", [*corpus("topology"), *corpus("topology/ibnetdiscover-ports")])
def test_real_dumps_are_read_or_refused_for_a_true_reason(dump, tmp_path):
    """Such dumps have broken other parsers."""
    site, text = Site(tmp_path), dump.read_text()
    cabled = {int(guid, 16) for guid in re.findall(r"(?m)(?:^\[\d+\]\(|\bCA +\d+ +\d+ 0x)(\w+)", text)}
    contradicts_itself = dump.name == "exporter-test2.txt"  # One port is cabled to two switches.
    if not cabled or contradicts_itself:
        reason = "two different cables" if contradicts_itself else "no cable in it"
        site.fail("discover", reason, fabric_discover_from=str(dump))
        return
    discover(site, text)
    topology = load_topology(site.topology_file)
    assert {port.guid for port in topology.end_ports() if port.kind == "adapter"} == cabled
    assert len(topology.links) == len(parse_dump(text).links)
    assert not discover(site, text)["changed"]


def test_split_switch_with_unconnected_ports_and_spaces_in_names():
    """Such dumps have broken other parsers."""
    topology = parse_dump(
        "SW    51 80 0x00000000000000a0 4x SDR                                    'rack 5 leaf '\n"
        "SW    51 81 0x00000000000000a0 4x HDR - CA    78  1 0x00000000000000a8 ( 'rack 5 leaf ' - 'x' )\n"
        "CA    88  1 0x00000000000000b0 2x HDR - SW    51 79 0x00000000000000a0 ( 'w20 mlx5_3' - 'rack 5 leaf ' )\n"
    )
    assert (topology.nodes[0xA0].port_count, topology.nodes[0xA0].description) == (81, "rack 5 leaf ")
    assert [link.gbps for link in topology.links] == [200, 100]
