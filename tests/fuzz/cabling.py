"""Cabling plans, from their bytes to the fabric's sockets."""

from functools import cache

from ansible_collections.ibfabric.core.plugins.module_utils._model.cabling.naming import names_by_cables
from ansible_collections.ibfabric.core.plugins.module_utils._model.cabling.placing import place_cables
from ansible_collections.ibfabric.core.plugins.module_utils._model.naming import name_in
from ansible_collections.ibfabric.core.plugins.module_utils._model.topology import Topology
from support.cabling import FACTORY, NDT, fabric, part_of, read, with_part, workbook

FABRIC = fabric(
    {1: ("MF0;leaf1:MQM8700/U1", 81), 2: ("MF0;core:MCS8500/L01/U2", 41), 3: ("Quantum-2 Mellanox Technologies", 65)},
    {0x10: ("gpu1 mlx5_0", 1, 1), 0x20: (FACTORY, 1, 2), 0x30: ("gpu3 HCA-1", 3, 1)},
    [(1, 41, 2, 20), (1, 43, 3, 64)],
)
PLANS = [
    f"{NDT}GPU1,GPU1 mlx5_0,LEAF1,Port 1\nleaf1,Port 41,core,Blade 1_Port 2/20\ngpu2,gpu2 mlx5_1,leaf1,Port 2\n",
    "Hall\nRack;U;Name;HCA/Port;Rack;U;Name;Port;Speed\nA1;3;gpu1;1;A2;40;leaf1;1/1;HDR100\n;;gpu3;1.0;;;ndr;sw1p1;\n",
    'Device A,Termination A,Device B,Termination B,Width\ngpu1,ib0,"leaf1",IB1/1/1,2x\nleaf1,1/22,ndr,1/32/2,\n',
]


def check_plan(data):
    cables = read(data)
    placed = place_cables(cables, Topology(), FABRIC)
    assert 0 < len(placed) <= len(cables)
    ends = [end for cable in placed for end in (cable.a, cable.b)]
    sockets = [end.socket for end in ends if end.socket]
    assert len(set(sockets)) == len(sockets)
    assert all(1 <= number <= FABRIC.nodes[node].port_count for node, number in sockets)
    assert all(end.socket or (end.fault and end.why) for end in ends)
    names = names_by_cables(cables, Topology(), FABRIC, ()).names
    assert all(guid == 0x21 and name_in(" ".join(name)) == name for guid, name in names.items())


@cache
def _book():
    rows = [["Name", "HCA/Port", "Name", "Port"], ["gpu1", 1, "leaf1", "1/1"], ["gpu2", 1, None, "1/2", "=B2"]]
    return workbook(lambda book: book["P2P"].merge_cells("C2:C3"), P2P=rows)


def sheets():
    return [part_of(_book())]


def check_sheet(data):
    """The input is a sheet's XML, since hardly any change to a packed file gets past its checksum."""
    check_plan(with_part(_book(), data))
