"""Nodes, their ports and the cables between them."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, NamedTuple

ADAPTER, SWITCH, ROUTER = "adapter", "switch", "router"
MOST_PORTS = 254  # Of a node.
UNKNOWN_CAPACITY = 0x7FFF  # Room for every key: dumps do not say how large a table is.
_LANE_GBPS = {"SDR": 2.5, "DDR": 5, "QDR": 10, "FDR10": 10, "FDR": 14, "EDR": 25, "HDR": 50, "NDR": 100, "XDR": 200}


class EndPort(NamedTuple):
    """A port that has a P_Key table of its own: an adapter's, a router's, or port 0 of a switch."""

    guid: int
    kind: str = ADAPTER
    pkey_capacity: int = UNKNOWN_CAPACITY
    description: str = ""


class Socket(NamedTuple):
    """Where a cable plugs in."""

    node: int
    number: int


class Link(NamedTuple):
    a: Socket
    b: Socket
    speed: str = ""  # Width and speed as ibnetdiscover prints them: 4xHDR.

    @property
    def gbps(self) -> float | None:
        lanes, _x, generation = self.speed.partition("x")
        return int(lanes) * _LANE_GBPS[generation] if lanes.isdigit() and generation in _LANE_GBPS else None


class PortName(NamedTuple):
    host: str
    device: str

    def __str__(self) -> str:
        return f"{self.host}:{self.device}"


@dataclass
class Node:
    guid: int
    kind: str
    description: str
    port_count: int
    port_guids: dict[int, int] = field(default_factory=dict)  # By port number. A switch has only port 0.
    pkey_capacity: int = UNKNOWN_CAPACITY
    enforced_pkey_capacity: int = UNKNOWN_CAPACITY  # Of each of a switch's outer ports.

    @property
    def is_switch(self) -> bool:
        return self.kind == SWITCH

    @property
    def is_aggregation_node(self) -> bool:
        """Whether it is one of SHARP's engines, which sit inside switches but present themselves as adapters."""
        return self.kind == ADAPTER and self.description.endswith("Aggregation Node")


@dataclass
class Topology:
    nodes: dict[int, Node] = field(default_factory=dict)
    links: list[Link] = field(default_factory=list)
    names: dict[int, PortName] = field(default_factory=dict)  # By port GUID.

    def __getstate__(self) -> tuple[Any, ...]:
        """The fields as plain tuples, which pickle several times faster than named ones."""
        links = [(*a, *b, speed) for a, b, speed in self.links]
        return self.nodes, links, [(guid, *name) for guid, name in self.names.items()]

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.nodes, links, names = state
        self.links = [Link(Socket(a, a_port), Socket(b, b_port), speed) for a, a_port, b, b_port, speed in links]
        self.names = {guid: PortName(host, device) for guid, host, device in names}

    def sockets(self) -> dict[int, Socket]:
        """Where each port GUID is."""
        return {guid: Socket(node.guid, n) for node in self.nodes.values() for n, guid in node.port_guids.items()}

    def cables(self) -> dict[Socket, Link]:
        """Each cable from both of its ends, with that end as `a`."""
        return {end.a: end for link in self.links for end in (link, Link(link.b, link.a, link.speed))}

    def port_cables(self) -> dict[int, Link]:
        """The cable of each end port that has one, by port GUID, with the port as `a`."""
        guids = {(node.guid, n): guid for node in self.nodes.values() for n, guid in node.port_guids.items()}
        found = {guids[link.a]: link for link in self.links if link.a in guids}
        return found | {guids[b]: Link(b, a, speed) for a, b, speed in self.links if b in guids}

    def end_ports(self) -> list[EndPort]:
        return [
            EndPort(guid, node.kind, node.pkey_capacity, node.description)
            for node in self.nodes.values()
            for guid in node.port_guids.values()
        ]

    def host_ports(self) -> list[EndPort]:
        """The ports of real adapters, sorted by description."""
        ports = [
            EndPort(guid, ADAPTER, node.pkey_capacity, node.description)
            for node in self.nodes.values()
            if node.kind == ADAPTER and not node.is_aggregation_node
            for guid in node.port_guids.values()
        ]
        return sorted(ports, key=lambda port: (port.description, port.guid))
