"""Reads the SL-to-VL and VL arbitration tables of ports, and sets them beside what they should be."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from .._formats.attributes import NodeReplies, PortReplies, Route, Subnet, port_info
from .._model.qos.lanes import ADAPTERS, ROUTERS, SWITCH_PORT0, SWITCH_PORTS, Lanes
from .._model.topology import ROUTER, SWITCH, Socket
from .mad import Channel

_SL_TO_VL, _ARBITRATION = 0x17, 0x18
_FIRST_BLOCKS = {"vlarb_low": 1, "vlarb_high": 3}
_ENTRIES_PER_BLOCK = 32
_HAS_ENHANCED_PORT0 = 0x08


class LanePort(NamedTuple):
    socket: Socket
    port_type: str
    route: Route
    lane_count: int
    maps_levels: bool
    arbitration_sizes: Mapping[str, int]
    entry_port: int  # A switch has a table for each pair of ports. OpenSM gives those of one exit the same values.


def lane_ports(
    subnet: Subnet, nodes: Mapping[int, NodeReplies], ports: Mapping[Socket, PortReplies]
) -> Iterator[LanePort]:
    """The ports that OpenSM gives tables to."""
    cabled: dict[int, list[int]] = {}
    for socket, port in ports.items():
        if port.far_end:
            cabled.setdefault(socket.node, []).append(socket.number)
    for socket, port in sorted(ports.items()):
        node, info = subnet.topology.nodes[socket.node], port_info(ports, socket)
        if not (port.far_end if socket.number else nodes[node.guid].switch_info[16] & _HAS_ENHANCED_PORT0):
            continue
        if node.kind == SWITCH:
            port_type, route = SWITCH_PORTS if socket.number else SWITCH_PORT0, nodes[node.guid].route
        else:
            port_type, route = ROUTERS if node.kind == ROUTER else ADAPTERS, subnet.routes[port.guid]
        entry = 0
        if port_type == SWITCH_PORTS:
            entry = next((number for number in cabled[node.guid] if number != socket.number), 0)
        yield LanePort(socket, port_type, route, info.lane_count or 1, info.maps_levels, info.arbitration_sizes, entry)


def compare_lanes(
    channel: Channel, port: LanePort, lanes: Lanes
) -> Iterator[tuple[str, Sequence[int], Sequence[int] | None]]:
    """For each table or block that the port has: its name, what it should hold, and what it holds if it answers."""
    number = port.socket.number if port.port_type == SWITCH_PORTS else 0
    if port.maps_levels:
        reply = channel.get(port.route, _SL_TO_VL, port.entry_port << 8 | number)
        yield "sl2vl", lanes.sl2vl, [lane for byte in reply[:8] for lane in divmod(byte, 16)] if reply else None
    for name, size in port.arbitration_sizes.items():
        # Of a second block, OpenSM fills only the remainder, so nothing where the table has 64 entries.
        lengths = [_ENTRIES_PER_BLOCK, size % _ENTRIES_PER_BLOCK] if size > _ENTRIES_PER_BLOCK else [size]
        for block, length in enumerate(filter(None, lengths)):
            reply = channel.get(port.route, _ARBITRATION, (_FIRST_BLOCKS[name] + block) << 16 | number)
            expected = getattr(lanes, name)[2 * _ENTRIES_PER_BLOCK * block :][: 2 * length]
            yield name, expected, list(reply[: 2 * length]) if reply else None
