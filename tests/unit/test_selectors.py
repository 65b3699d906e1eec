import pytest

from ansible_collections.ibfabric.core.plugins.module_utils._model.errors import FabricError
from ansible_collections.ibfabric.core.plugins.module_utils._model.topology import PortName
from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.intent.selectors import Selectors
from support.labs import host
from support.sites import topology_of

G = [int(host(number), 16) for number in range(8)]


@pytest.fixture
def selectors():
    topology = topology_of(8)
    topology.names[G[5]] = PortName("node0004", "mlx5_1")
    del topology.names[G[6]], topology.names[G[7]]
    topology.nodes[G[7] - 1].description = "Mellanox Technologies Aggregation Node"
    return Selectors(topology, {"pair": ["node0001.example.org", "node0002"], "empty": []})


@pytest.mark.parametrize(
    ("given", "members"),
    [
        ("node[0001-0002,0004]", {G[1], G[2], G[4], G[5]}),
        ("node0004:mlx5_1, node0001", {G[5], G[1]}),
        (["@pair", "@empty", "!node0002"], {G[1]}),
        ([G[6], "00:02:c9:03:00:a0:00:11", "0x77"], {G[6], G[1], 0x77}),
        (["aggregation_nodes", "self"], {G[7], "SELF"}),
        (["ALL_SWITCHES", "!node0001"], {"ALL_SWITCHES"}),
        (["ALL_CAS", "!node[0000-0004]"], {G[6], G[7]}),
    ],
)
def test_selectors(selectors, given, members):
    assert selectors.members(given) == members


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("node[0003-0007]", r"has no node\[0005-0007\]"),
        ("nde0001", "Did you mean node0001"),
        ("node0004:mlx5_9", "node0004 has mlx5_0, mlx5_1"),
        ("@pairs", "no group 'pairs'. Did you mean pair"),
        ("node[0001:0003]:mlx5_0", r"Here it is node\[0001-0003\]:mlx5_0"),
        ("node[5-1]", "not a range"),
        ("node[1-99999999999]", "the limit"),
        ("node[1 - 99999999999]", "the limit"),
        ("node[1-2-]", "is not a GUID, a keyword"),
        ("node0001&node0002", "is not a GUID, a keyword"),
        (["ALL_CAS", "!SELF"], "Leave out the managers by name"),
        ("!node0001", "there is no rest"),
        (1234, "quote this value"),
    ],
)
def test_refusals(selectors, given, message):
    with pytest.raises(FabricError, match=message):
        selectors.members(given)


def test_folded_names_select_the_same_ports(selectors):
    assert selectors.fold(G[1:5] + G[6:]) == ["node[0001-0003]", "node0004:mlx5_0", "AGGREGATION_NODES", host(6)]
    for mask in range(256):
        ports = {guid for bit, guid in enumerate(G) if mask >> bit & 1}
        assert selectors.ports(selectors.fold(ports)) == ports
