"""Nodes, their ports and the cables between them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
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


def total_gbps(cables: Iterable[Link]) -> float | None:
    """The rate of a port, which is the sum over its planes. None where a cable's is unknown."""
    rates = [cable.gbps or 0 for cable in cables]
    return sum(rates) if rates and all(rates) else None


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
    # An XDR port has a cable and a number for each plane. `port_guids` has its lowest number, and this the others.
    planes: dict[int, int] = field(default_factory=dict)
    port_mtus: dict[int, int] = field(default_factory=dict)  # MtuCap in bytes, by port GUID. Dumps do not say.

    def guid_at(self, number: int) -> int | None:
        """The GUID of the port that has this number, for any of its planes."""
        return self.port_guids.get(number) or self.planes.get(number)

    def without_ports(self) -> Node:
        return replace(self, port_guids={}, planes={}, port_mtus={})

    def add_port(self, number: int, guid: int) -> None:
        """Adds a port, or a further plane of one that the node has."""
        first = next((own for own, known in self.port_guids.items() if known == guid), number)
        if first != number:
            del self.port_guids[first]
            self.planes[max(first, number)] = guid
        self.port_guids[min(first, number)] = guid
        self.port_count = max(self.port_count, number)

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
        """Where each port GUID is. A port with planes is at the first of them."""
        return {guid: Socket(node.guid, n) for node in self.nodes.values() for n, guid in node.port_guids.items()}

    def cables(self) -> dict[Socket, Link]:
        """Each cable from both of its ends, with that end as `a`."""
        return {end.a: end for link in self.links for end in (link, Link(link.b, link.a, link.speed))}

    def port_cables(self) -> dict[int, Link]:
        """One cable of each end port that has any, by port GUID, with the port as `a`."""
        return {guid: cables[0] for guid, cables in self.all_port_cables().items()}

    def all_port_cables(self) -> dict[int, list[Link]]:
        """The cables of each end port that has any, one for each plane, by port GUID and with the port as `a`."""
        nodes = self.nodes.values()
        guids = {(node.guid, n): guid for node in nodes for n, guid in node.port_guids.items()}
        planes = {(node.guid, n): guid for node in nodes if node.planes for n, guid in node.planes.items()}
        guids.update(planes)
        found: dict[int, list[Link]] = {}
        for link in self.links:
            if link.a in guids:
                found.setdefault(guids[link.a], []).append(link)
            if link.b in guids:
                found.setdefault(guids[link.b], []).append(Link(link.b, link.a, link.speed))
        for guid in found.keys() & planes.values():
            found[guid].sort()
        return found

    def port_mtus(self) -> dict[int, int]:
        """The MtuCap in bytes of each port for which it is known."""
        return {guid: mtu for node in self.nodes.values() for guid, mtu in node.port_mtus.items()}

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
