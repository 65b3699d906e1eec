"""`discover` names adapters that have factory descriptions from the cabling plan."""

import pytest

from ansible_collections.ibfabric.core.plugins.module_utils._formats.topology_file import render_topology_file
from ansible_collections.ibfabric.core.plugins.module_utils._model.acceptance import Acceptance
from ansible_collections.ibfabric.core.plugins.module_utils._model.cabling.naming import names_by_cables
from ansible_collections.ibfabric.core.plugins.module_utils._model.topology import Link, Socket, Topology
from ansible_collections.ibfabric.core.plugins.module_utils._model.topology_update import update_topology
from ansible_collections.ibfabric.core.plugins.module_utils._system.topology_files import load_topology
from support.cabling import FACTORY, NDT, fabric, read, workbook
from support.sites import Site

PLAN = f"{NDT}gpu1,1,leaf,1\ngpu1,2,leaf,2\nleaf,3,gpu2,gpu2 ibp3s0\nleaf,4,spine,21\n"


def cabled(**ports):
    """Adapters with factory descriptions: x10=3 is the adapter 0x10 at the leaf's port 3."""
    return fabric({1: ("leaf", 40)}, {int(guid[1:], 16): (FACTORY, 1, port) for guid, port in ports.items()})


def discover(known, seen, plan=PLAN, accept=()):
    names = names_by_cables(read(plan), known, seen, ()).names
    return update_topology(known, seen, {}, {}, Acceptance((), {word: [word] for word in accept}), bool, names)


def names(topology):
    return {guid: str(name) for guid, name in topology.names.items()}


@pytest.fixture
def known():
    return discover(Topology(), cabled(x10=1, x20=2, x30=3)).topology


def test_only_ports_with_a_hosts_cable_in_the_plan_get_a_name():
    update = discover(Topology(), cabled(x10=1, x20=2, x30=3, x40=4, x50=5))
    assert names(update.topology) == {0x11: "gpu1:mlx5_0", 0x21: "gpu1:mlx5_1", 0x31: "gpu2:ibp3s0"}
    assert update.pending == []


def test_a_known_port_keeps_its_name_when_its_cable_moves(known):
    update = discover(known, cabled(x10=3, x20=2, x30=1))
    assert (names(update.topology), update.pending) == (names(known), [])


def test_a_description_goes_before_the_plan_and_lends_it_its_spelling():
    seen = cabled(x10=1, x20=2, x30=3)
    seen.nodes[0x10].description, seen.nodes[0x30].description = "GPU1.x mlx5_0", "other mlx5_0"
    assert names(discover(Topology(), seen).topology) == {
        0x11: "GPU1.x:mlx5_0",
        0x21: "GPU1.x:mlx5_1",
        0x31: "other:mlx5_0",
    }


def test_a_replaced_adapter_needs_acceptance(known):
    seen = cabled(x10=1, x20=2, x40=3)
    update = discover(known, seen)
    assert 0x41 not in update.topology.names
    assert "0x0000000000000041 is cabled as gpu2:ibp3s0 in place of 0x0000000000000031" in update.pending[0]
    assert names(discover(known, seen, accept=["gpu2"]).topology)[0x41] == "gpu2:ibp3s0"


def test_a_new_adapter_cannot_take_the_name_of_a_port_that_has_moved(known):
    update = discover(known, cabled(x10=1, x20=2, x30=9, x40=3), accept=["gpu2"])
    assert names(update.topology) == names(known)
    assert "the name of another port that is on the fabric" in update.pending[0]


def test_an_adapter_that_is_cabled_for_two_hosts_or_for_a_keyword_gets_no_name():
    seen = cabled(x10=1, x20=5)
    seen.nodes[0x10].add_port(2, 0x12)
    seen.links.append(Link(Socket(0x10, 2), Socket(1, 3)))
    found = names_by_cables(read(PLAN + "ALL,mlx5_0,leaf,5\n"), Topology(), seen, ())
    assert found.names == {}
    assert "plan, row 6 names no port: 'ALL mlx5_0' cannot be a host" in found.faults[0]
    assert "its cables are planned for gpu1, gpu2" in found.faults[1]


def test_the_playbook_names_ports_from_a_workbook_and_a_text_file(tmp_path):
    site = Site(tmp_path)
    (tmp_path / "seen.yml").write_text(render_topology_file(cabled(x10=1, x20=2, x30=3)))
    (tmp_path / "a.xlsx").write_bytes(workbook(P2P=[["Name", "HCA/Port", "Name", "Port"], ["gpu1", 2, "LEAF", 1]]))
    (tmp_path / "b.ndt").write_text(f"{NDT}gpu2,gpu2 HCA-1,leaf,Port 2\n")
    result = site.run("discover", fabric_discover_from="seen.yml", fabric_cabling=["a.xlsx", "b.ndt"]).result
    assert names(load_topology(site.topology_file)) == {0x11: "gpu1:mlx5_1", 0x21: "gpu2:HCA-1"}
    assert "Named by their cables: gpu[1-2]" in result["summary"]
    assert result["unnamed"] == ["0x0000000000000031"]
