"""Makes a Subnet from the NodeInfo, SwitchInfo and PortInfo attributes of the InfiniBand specification."""

from __future__ import annotations

import struct
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from .._model.topology import ADAPTER, ROUTER, SWITCH, EndPort, Link, Node, Socket, Topology
from .._model.values import format_guid, guid_and_description
from .port_info import (
    ACTIVE,
    DISABLED,
    LINK_UP,
    PortInfo,
    enforced_directions,
    key_and_level,
    logical_state,
    physical_state,
)

Route = tuple[int, ...]  # The port by which to leave each node on the way.

_KINDS = {1: ADAPTER, 2: SWITCH, 3: ROUTER}
_CAN_ENFORCE = {"in": 0x80, "out": 0x40}  # In SwitchInfo.


class NodeReplies(NamedTuple):
    node_info: bytes
    switch_info: bytes
    description: bytes
    route: Route


class PortReplies(NamedTuple):
    guid: int
    port_info: bytes
    far_end: Socket | None


@dataclass
class Subnet:
    topology: Topology = field(default_factory=Topology)
    ports: dict[int, EndPort] = field(default_factory=dict)
    routes: dict[int, Route] = field(default_factory=dict)
    silent: list[str] = field(default_factory=list)  # Places where something is connected but does not answer.
    silent_sockets: list[Socket] = field(default_factory=list)
    inactive: set[int] = field(default_factory=set)  # Ports with a link that no manager has brought up.
    protection: dict[int, tuple[int, int]] = field(default_factory=dict, repr=False)  # M_Key and level, by end port.
    manager_ports: list[int] = field(default_factory=list)
    # What each port's switch could enforce, and does not.
    unenforced: dict[int, set[str]] = field(default_factory=dict)
    disabled_sockets: list[Socket] = field(default_factory=list)


def subnet_of(nodes: Mapping[int, NodeReplies], ports: Mapping[Socket, PortReplies], local_port: int) -> Subnet:
    subnet = Subnet(Topology({guid: _node(guid, replies) for guid, replies in nodes.items()}))
    for socket, port in ports.items():
        node, far = subnet.topology.nodes[socket.node], port.far_end
        if node.kind != SWITCH and (far or port.guid == local_port):
            _add_port(node, socket.number, port)
            # The route to an adapter may end at another of its ports, so go by the cable, of the first plane.
            route = (*nodes[far.node].route, far.number) if far and port.guid != local_port else ()
            subnet.routes[port.guid] = route if socket.number in node.port_guids else subnet.routes[port.guid]
            if far and far in ports and (missing := _unenforced(nodes[far.node], ports[far])):
                subnet.unenforced.setdefault(port.guid, set()).update(missing)
        if far and socket < far:
            # The walk asks a switch's end for extended speeds, and an adapter's only where there is no switch.
            end = far if node.kind != SWITCH and far in ports else socket
            subnet.topology.links.append(Link(socket, far, port_info(ports, end).link_speed))
        elif socket.number and not far and physical_state(port.port_info) == LINK_UP:
            subnet.silent_sockets.append(socket)
            subnet.silent.append(
                f"whatever is cabled to port {socket.number} of {guid_and_description(node.guid, node.description)}"
            )
        is_end_port = node.kind != SWITCH or not socket.number
        if is_end_port and port_info(ports, socket).is_manager and port.guid not in subnet.manager_ports:
            subnet.manager_ports.append(port.guid)

    for node in subnet.topology.nodes.values():
        if node.kind == SWITCH:
            subnet.routes[node.port_guids[0]] = nodes[node.guid].route
            if any(Socket(node.guid, number) not in ports for number in range(1, node.port_count + 1)):
                subnet.silent.append(f"some ports of {guid_and_description(node.guid, node.description)}")
    subnet.ports = {port.guid: port for port in subnet.topology.end_ports()}
    sockets = subnet.topology.sockets()
    subnet.protection = {guid: key_and_level(ports[socket].port_info) for guid, socket in sockets.items()}
    subnet.disabled_sockets = [socket for socket, port in ports.items() if physical_state(port.port_info) == DISABLED]
    subnet.inactive = {
        port.guid
        for socket, port in ports.items()
        if subnet.topology.nodes[socket.node].kind != SWITCH and logical_state(port.port_info) != ACTIVE
    }
    return subnet


def port_info(ports: Mapping[Socket, PortReplies], socket: Socket) -> PortInfo:
    port = ports[socket]
    return PortInfo(port.port_info, ports.get(Socket(socket.node, 0), port).port_info)


def describe_product(node_info: bytes) -> dict[str, Any]:
    system_image, device, revision, vendor = struct.unpack_from(">4xQ18xHII", node_info)
    return {
        "system_image_guid": format_guid(system_image),
        "vendor_id": f"0x{vendor & 0xFFFFFF:06x}",
        "device_id": f"0x{device:04x}",
        "revision": f"0x{revision:08x}",
    }


def _node(guid: int, replies: NodeReplies) -> Node:
    kind = _KINDS.get(replies.node_info[2], ADAPTER)
    port_guid, capacity = struct.unpack_from(">QH", replies.node_info, 20)
    node = Node(guid, kind, replies.description.decode("utf-8", "replace"), replies.node_info[3], {}, capacity)
    if kind == SWITCH:
        node.port_guids[0] = port_guid
        (node.enforced_pkey_capacity,) = struct.unpack_from(">H", replies.switch_info, 14)
    return node


def _add_port(node: Node, number: int, port: PortReplies) -> None:
    node.add_port(number, port.guid)
    if mtu := PortInfo(port.port_info, port.port_info).mtu_cap:
        node.port_mtus[port.guid] = min(mtu, node.port_mtus.get(port.guid, mtu))


def _unenforced(switch: NodeReplies, port: PortReplies) -> set[str]:
    possible = {direction for direction, bit in _CAN_ENFORCE.items() if switch.switch_info[16] & bit}
    return possible - enforced_directions(port.port_info)
