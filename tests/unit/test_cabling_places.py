"""From a plan's names and labels to the fabric's sockets, and back."""

import pytest

from ansible_collections.ibfabric.core.plugins.module_utils._formats.ibnetdiscover import parse_dump
from ansible_collections.ibfabric.core.plugins.module_utils._model.cabling.panels import Panels
from ansible_collections.ibfabric.core.plugins.module_utils._model.cabling.placing import place_cables
from ansible_collections.ibfabric.core.plugins.module_utils._model.cabling.plan import PlannedCable, PlannedEnd
from ansible_collections.ibfabric.core.plugins.module_utils._model.errors import FabricError
from ansible_collections.ibfabric.core.plugins.module_utils._model.naming import named_by_descriptions
from ansible_collections.ibfabric.core.plugins.module_utils._model.topology import Link, Socket, Topology
from ansible_collections.ibfabric.core.plugins.module_utils._system.topology_files import load_topology
from support.cabling import FACTORY, NDT, fabric, read
from support.modules import corpus
from support.planes import xdr_dump

HDR, SPLIT_HDR = ("MF0;sw:MQM8700/U1", 41), ("MF0;sw:MQM8700/U1", 81)
NDR, SPLIT_NDR = ("MF0;sw:MQM9700/U1", 65), ("MF0;sw:MQM9700/U1", 129)
BLADE = ("MF0;sw:MCS8500/L16/U2", 41)


def place(rows, seen, known=None):
    return place_cables(read(NDT + "\n".join(rows.split("; "))), known or Topology(), seen)


def agrees(rows, seen, known=None):
    links = seen.cables()
    return [each.a.socket in links and links[each.a.socket].b == each.b.socket for each in place(rows, seen, known)]


@pytest.mark.parametrize(
    ("switch", "number", "label", "spellings"),
    [
        (HDR, 21, "port 21", ["21", "Port 21", "P21", "1/21", "IB1/21", "021"]),
        (("sw", 36), 7, "port 7", ["7", "ib 1/7"]),
        (SPLIT_HDR, 19, "port 10", ["10", "1/10", "10/1", "1/10/1", "Port 19"]),
        (SPLIT_HDR, 20, "port 10/2", ["1/10/2", "Port 20"]),
        (SPLIT_HDR, 2, "port 1/2", ["1/1/2"]),
        (SPLIT_HDR, 3, "port 2", ["1/2"]),
        (NDR, 6, "port 3/2", ["1/3/2", "sw3p2", "Port 6", "cage 3 port 2"]),
        (("sw", 65), 64, "port 32/2", ["64"]),
        (SPLIT_NDR, 12, "port 3/2/2", ["1/3/2/2", "12"]),
        (BLADE, 20, "blade 16 port 2/20", ["Blade 16_Port 2/20", "L16/U2/P20", "16/2/20"]),
        (("MF0;sw:SX6536/L03/U1", 36), 7, "blade 3 port 1/7", ["Blade 03_Port 7"]),
    ],
)
def test_a_socket_has_its_front_panel_label_and_is_found_by_each_spelling(switch, number, label, spellings):
    seen = fabric({1: switch}, {0x10: ("gpu1 mlx5_0", 1, number)})
    assert Panels(seen).label(Socket(1, number)) == label
    for spelling in [label, *spellings]:
        assert agrees(f"gpu1,1,SW,{spelling}", seen) == [True], spelling


def test_a_switch_is_counted_in_one_way_so_a_cable_in_another_port_is_not_explained_away():
    adapters = {0x10: ("a mlx5_0", 1, 5), 0x20: ("b mlx5_0", 1, 7), 0x30: ("c mlx5_0", 1, 6)}
    seen = fabric({1: SPLIT_HDR}, adapters)
    assert agrees("a,1,sw,3; b,1,sw,4; c,1,sw,6", seen) == [True, True, False]
    assert Panels(seen).label(Socket(1, 5)) == "port 3/1"


def test_a_port_above_the_last_that_a_short_dump_tells_of_exists():
    seen = fabric({1: (HDR[0], 2)}, {0x10: ("a mlx5_0", 1, 2)})
    assert [cable.b.socket for cable in place("a,1,sw,40; a,2,sw,42", seen)] == [(1, 40), None]


def test_a_director_is_one_device_whose_backplane_has_no_cables():
    seen = fabric({1: BLADE, 2: ("MF0;sw:MCS8500/S01/U1", 41), 3: ("leaf", 41)}, links=[(1, 21, 2, 1), (1, 1, 3, 1)])
    panels = Panels(seen)
    assert [panels.is_inside(link) for link in seen.links] == [True, False]
    assert panels.name(Socket(1, 1)) == panels.name(Socket(2, 1)) == "sw"
    assert agrees("leaf,1,MF0;sw:MCS8500/L16/U2,1", seen) == [True]
    [cable] = place("leaf,1,sw,Blade 15_Port 2/1", seen)
    assert (cable.b.socket, cable.b.fault) == (None, "no-port")


@pytest.mark.parametrize(
    "end",
    [
        "GPU1,2",
        "gpu1,Port 2",
        "gpu1.example.org,MLX5_1",
        "gpu1,GPU1 mlx5_1",
        "gpu1,HCA-2/1",
        "gpu1,mlx5_1 P1",
        "gpu1 mlx5_1,1",
        "0x0000000000000021,1",
    ],
)
def test_a_hosts_second_adapter(end):
    seen = fabric({1: HDR}, {0x10: ("gpu1.example.org mlx5_0", 1, 1), 0x20: ("gpu1.example.org mlx5_1", 1, 2)})
    [cable] = place(f"{end},sw,1", seen)
    assert (cable.a.socket, cable.a.is_presumed) == ((0x20, 1), False)


def test_the_second_port_of_an_adapter():
    seen = fabric({1: HDR}, {0x10: ("gpu1 mlx4_0", 1, 1)})
    seen.nodes[0x10].add_port(2, 0x12)
    seen.links.append(Link(Socket(0x10, 2), Socket(1, 2)))
    assert agrees("gpu1,mlx4_0/1,sw,2; gpu1,mlx4_0/2,sw,1", seen) == [False, False]
    assert agrees("gpu1,mlx4_0/1,sw,1; gpu1,mlx4_0/2,sw,2", seen) == [True, True]
    assert Panels(named_by_descriptions(seen)).label(Socket(0x10, 2)) == "mlx4_0 port 2"


def test_the_topology_files_names_go_before_what_hosts_call_themselves():
    known = named_by_descriptions(fabric({1: HDR}, {0x10: ("a mlx5_0", 1, 1), 0x20: ("b mlx5_0", 1, 2)}))
    swapped = fabric({1: HDR}, {0x10: ("b mlx5_0", 1, 2), 0x20: ("a mlx5_0", 1, 1), 0x30: ("A mlx5_1", 1, 3)})
    rows = "a,1,sw,1; b,1,sw,2; a,2,sw,3"
    assert agrees(rows, swapped, known) == [False, False, False]
    assert "0x0000000000000031 calls itself A:mlx5_1" in place(rows, swapped, known)[2].a.why


def test_a_host_cannot_pass_for_a_switch():
    [cable] = place("gpu1,1,sw,1", fabric({1: HDR}, {0x10: ("gpu1", 1, 1), 0x20: ("sw", 1, 2)}))
    assert (cable.a.socket, cable.b.socket) == ((0x10, 1), (1, 1))


def test_what_is_off_is_found_in_the_topology_file_and_a_replaced_switch_on_the_fabric():
    known = named_by_descriptions(fabric({1: HDR}, {0x10: ("a mlx5_0", 1, 1)}))
    [cable] = place("a,1,sw,1", fabric({2: HDR}), known)
    assert (cable.a.socket, cable.b.socket) == ((0x10, 1), (2, 1))


def test_what_cannot_be_placed_says_why():
    adapters = {0x10: ("a.x mlx5_0", 1, 1), 0x20: ("a.y mlx5_0", 1, 2), 0x30: ("b mlx5_1", 1, 3)}
    seen = fabric({1: HDR, 2: ("twin", 8), 3: ("TWIN", 8)}, adapters)
    placed = place("a,1,sw,1; b,1,sw,3; c,1,sw,4; twin,1,sw,5; spine9,1,sw,6; sw,42,sw,7", seen)
    assert [(cable.a.fault, cable.a.is_switch, cable.a.why.split(". ")[0]) for cable in placed] == [
        ("ambiguous", False, "a fits several hosts: a.x, a.y"),
        ("no-port", False, "b has no mlx5_0, only mlx5_1"),
        ("no-device", False, "no switch or host is called c"),
        ("ambiguous", True, "several switches are called twin: 0x0000000000000002, 0x0000000000000003"),
        ("no-device", True, "no switch or host is called spine9"),
        ("no-port", True, "sw has no port '42' on the fabric"),
    ]


def test_two_spellings_are_one_cable_or_a_contradiction():
    seen = fabric({1: HDR}, {0x10: ("a mlx5_0", 1, 1)})
    assert agrees("a,1,sw,1; sw,1/1,a,mlx5_0", seen) == [True]
    with pytest.raises(FabricError, match="plan, row 3: sw 1/1 leads to b 1, but to a 1 in plan, row 2"):
        place("a,1,sw,1; b,1,sw,1/1", seen)


def test_one_name_for_devices_in_two_racks_leaves_the_other_cables_to_compare():
    cables = read("Host,Port,Switch,Port,Rack B\na,1,core,1,R1\nb,1,core,1,R2\nc,1,sw,1,R3\n")
    placed = place_cables(cables, Topology(), fabric({1: HDR, 2: ("core", 8)}))
    assert [cable.b.socket for cable in placed] == [None, None, (1, 1)]
    assert "two devices core: 1 is in rack R1 in plan, row 2, and in rack R2 in plan, row 3" in placed[0].b.why


def test_interface_names_are_learnt_from_most_hosts_so_a_swap_within_one_shows():
    adapters = {0x10 * n: (f"h{(n - 1) // 2} mlx5_{(n - 1) % 2 * 3}", 1, {5: 6, 6: 5}.get(n, n)) for n in range(1, 7)}
    rows = "; ".join(f"h{n // 2},ib{n % 2},sw,{n + 1}" for n in range(6))
    assert agrees(rows, fabric({1: HDR}, adapters)) == [True] * 4 + [False] * 2


def test_factory_descriptions_are_presumed_from_the_cables():
    unmanaged = ("Quantum Mellanox Technologies", 41)
    seen = fabric({1: HDR, 2: unmanaged, 3: unmanaged}, {0x10: (FACTORY, 3, 1)}, [(1, 1, 2, 21), (2, 22, 3, 30)])
    rows = "sw,1,spine,21; spine,22,leaf,31; a,1,leaf,1; b,1,leaf,2"
    assert agrees(rows, seen) == [True, False, True, False]
    assert [cable.a.is_presumed for cable in place(rows, seen)] == [False, True, True, False]


def test_an_xdr_cable_is_placed_on_each_plane():
    known, rows = named_by_descriptions(parse_dump(xdr_dump())), "gpu1,1,leaf1,sw1p1; gpu2,1,leaf1,sw1p2"
    assert agrees(rows, known) == [True] * 8
    for file in (known, None):
        assert agrees(rows, parse_dump(xdr_dump(without=[("gpu2", 2)])), file) == [True] * 7 + [False]


@pytest.mark.parametrize("path", [each for each in corpus("topology") if "bad" not in str(each.id)])
def test_each_label_of_a_real_fabric_leads_back_to_its_socket(path):
    seen = load_topology(path)
    panels = Panels(seen)
    links = [link for link in seen.links if not panels.is_inside(link)]
    ends = [[PlannedEnd(panels.name(end).upper(), panels.label(end)) for end in link[:2]] for link in links]
    placed = place_cables([PlannedCable(*pair, "plan", row) for row, pair in enumerate(ends)], Topology(), seen)
    assert [(cable.a.socket, cable.b.socket) for cable in placed] == [link[:2] for link in links]
