"""Nodes, their ports and the cables between them."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

ADAPTER, SWITCH, ROUTER = "adapter", "switch", "router"
UNKNOWN_CAPACITY = 0x7FFF  # Room for every key: dumps do not say how large a table is.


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


@dataclass
class Node:
    guid: int
    kind: str
    description: str
    port_count: int
    port_guids: dict[int, int] = field(default_factory=dict)  # By port number. A switch has only port 0.
    pkey_capacity: int = UNKNOWN_CAPACITY

    @property
    def is_aggregation_node(self) -> bool:
        """SHARP's engines sit inside switches, but present themselves as adapters."""
        return self.kind == ADAPTER and self.description.endswith("Aggregation Node")


@dataclass
class Topology:
    nodes: dict[int, Node] = field(default_factory=dict)
    links: list[Link] = field(default_factory=list)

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
