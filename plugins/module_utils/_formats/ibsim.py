"""Writes a topology as a net file for ibsim."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass, replace

from .._model.errors import FabricError
from .._model.topology import ADAPTER, ROUTER, SWITCH, Node, Socket, Topology
from .._model.values import format_guid

_WORDS = {SWITCH: ("switchguid", "Switch", "S"), ADAPTER: ("caguid", "Ca", "H"), ROUTER: ("rtguid", "Rt", "R")}
# The bits of the widths and speeds that ibsim enables for a rate.
_WIDTHS = {"1": 1, "2": 16, "4": 3, "8": 4, "12": 11}
_SPEEDS = {"SDR": (1, 0), "DDR": (3, 0), "FDR": (7, 1), "EDR": (7, 3), "HDR": (7, 7)}


@dataclass(frozen=True)
class NetFile:
    text: str
    node_ids: dict[int, str]  # The simulator's name for the node of each port GUID.
    size_options: list[str]
    nodes: list[Node]  # As they are simulated.
    cables: list[tuple[Socket, Socket]]


def render_net_file(topology: Topology, client_ports: Collection[int]) -> NetFile:
    """The net file, which keeps every port GUID. Programs can attach at the `client_ports`."""
    nodes, moved = _simulated_nodes(topology, client_ports)
    cables: dict[int, dict[int, str]] = {guid: {} for guid in nodes}
    # ibsim gives a port one cable, so an XDR port keeps only its first plane.
    further = {Socket(node.guid, number) for node in topology.nodes.values() for number in node.planes}
    links = [link for link in topology.links if link.a not in further and link.b not in further]
    ends = [(moved.get(link.a, link.a), moved.get(link.b, link.b)) for link in links]
    for link, (a, b) in zip(links, ends):
        for near, far in ((a, b), (b, a)):
            rate = _rate(link.speed, nodes[near.node])
            cables[near.node][near.number] = f'[{near.number}]\t"{node_id(nodes[far.node])}"[{far.number}]\t{rate}\n'

    records = []
    for node in nodes.values():
        guid_word, node_word, _letter = _WORDS[node.kind]
        description = "".join(char if char.isprintable() and char != '"' else "'" for char in node.description[:63])
        port0 = " enhanced port 0" if node.kind == SWITCH else ""
        records.append(
            f'{guid_word}={node.guid:#x}\n{node_word}\t{node.port_count} "{node_id(node)}"\t# "{description}"{port0}\n'
            + "".join(line for _number, line in sorted(cables[node.guid].items()))
        )
    switches = sum(node.kind == SWITCH for node in nodes.values())
    ports = sum(node.port_count + 1 for node in nodes.values())
    return NetFile(
        "\n".join(records),
        {guid: node_id(node) for node in nodes.values() for guid in node.port_guids.values()},
        ["-N", str(len(nodes) + 1), "-S", str(switches + 1), "-P", str(ports + 1)],
        list(nodes.values()),
        ends,
    )


def _rate(speed: str, node: Node) -> str:
    """How a cable's line ends. ibsim exits if the two ends have no width in common."""
    lanes, _x, generation = re.sub("[NX]DR", "HDR", speed).partition("x")  # It would take these for SDR.
    if lanes not in _WIDTHS:
        return "# "
    if node.kind != ROUTER:
        return f"# lid 0 {lanes}x{generation}"  # It reads a rate only after a LID, and not for a router.
    speeds, extended_speeds = _SPEEDS.get(generation, (7, 0))
    return f"w={_WIDTHS[lanes]} s={speeds} e={extended_speeds}"


def node_id(node: Node) -> str:
    return f"{_WORDS[node.kind][2]}-{node.guid:016x}"


def _simulated_nodes(topology: Topology, client_ports: Collection[int]) -> tuple[dict[int, Node], dict[Socket, Socket]]:
    """The nodes to simulate, and where each adapter's port has moved to.

    ibsim makes a port's GUID from its node's plus its number, and attaches programs at port 1. So nodes get the GUID
    that yields their ports' own, and ports that do not fit are split off or renumbered.
    """
    nodes = {guid: node for guid, node in topology.nodes.items() if node.kind == SWITCH}
    owners = {guid: guid for guid in nodes}
    moved = {}
    ports = [
        (guid, number, node)
        for node in topology.nodes.values()
        for number, guid in node.port_guids.items()
        if node.kind != SWITCH
    ]
    for guid, number, node in sorted(ports, key=lambda port: port[0] not in client_ports):
        numbers = [1] if guid in client_ports else [number, *range(1, 255)]
        fitting = next((new for new in numbers if owners.setdefault(guid - new, node.guid) == node.guid), None)
        if fitting is None or guid <= fitting:
            raise FabricError(f"ibsim cannot give a port the GUID {format_guid(guid)} here. Choose another port.")
        simulated = nodes.setdefault(guid - fitting, replace(node, guid=guid - fitting, port_guids={}))
        if fitting in simulated.port_guids:
            raise FabricError(f"two ports have the GUID {format_guid(guid)}.")
        simulated.port_guids[fitting] = guid
        simulated.port_count = max(simulated.port_count, fitting)
        moved[Socket(node.guid, number)] = Socket(simulated.guid, fitting)
    return nodes, moved
