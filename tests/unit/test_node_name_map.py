"""Each line of a node name map is used, or the operator hears why not."""

import pytest

from ansible_collections.ibfabric.core.plugins.module_utils._formats.node_name_map import parse_node_name_map
from ansible_collections.ibfabric.core.plugins.module_utils._model.mapped_names import mapped_names
from support.labs import host
from support.modules import ROOT
from support.sites import Site, topology_of

NODE = 0x0002C90300A00010


def mapped(text):
    return mapped_names(parse_node_name_map(text), topology_of(4))


@pytest.mark.parametrize(
    "guid", [f"{NODE:#018x}", f"{NODE:#X}", f"{NODE}", f"0{NODE:o}", f"+{NODE:#x}", f"{NODE:016x}", f" \t{host(1)}"]
)
@pytest.mark.parametrize(
    "name",
    ['"gpu1 ib0"', "gpu1 ib0", '"gpu1 ib0', '"gpu1 ib0" r4', 'gpu1 ib0 "old"', '""gpu1 ib0""', "gpu1\tib0#x"],
)
def test_forms_that_rdma_core_takes(guid, name):
    found = mapped(f"# racks\n\n{guid} {name}\r\n")
    assert ({port: str(name) for port, name in found.names.items()}, found.faults) == ({NODE + 1: "gpu1:ib0"}, {})


@pytest.mark.parametrize(
    ("rest", "why"),
    [
        (' "gpu17 rack4 mlx5_0"', "has 3 words"),
        ("", "has no name"),
        ("# spare", "has no name"),
        (' ""', "has no name"),
        (' "gpu/1"', "cannot be a host's name"),
        (' "localhost mlx5_0"', "cannot be a host's name"),
    ],
)
def test_line_without_a_usable_name(rest, why):
    found = mapped(f"\n{NODE:#x}{rest}\n")
    assert not found.names
    assert why in found.faults[2]


def test_first_line_of_a_node_counts():
    found = mapped(f"{host(1)} port\n{NODE:#x} first\n{NODE:#x} second\n{NODE:#x} first\n")
    assert (found.names[NODE + 1].host, sorted(found.faults)) == ("first", [1, 3])


def test_discover_names_the_file_and_the_lines(tmp_path):
    lines = [f'{NODE:#x} "gpu17 rack4 mlx5_0"', "0x0002c90200b00000 top", "0x77 a", "0x78 b", f"{host(2)} gpu2"]
    (tmp_path / "map").write_text("\n".join(lines))
    dump = str(ROOT / "tests/data/six-hosts.topo")
    run = Site(tmp_path).run("discover", fabric_discover_from=dump, fabric_node_name_map="map")
    assert "map: line 1 is not used: 'gpu17 rack4 mlx5_0' has 3 words" in run.words
    assert "map: line 2 (switches and routers keep their descriptions)" in run.result["summary"]
    assert "map: lines 3-4 (not on the fabric)" in run.result["summary"]
    assert '"gpu2":' in (tmp_path / "topology.yml").read_text()
