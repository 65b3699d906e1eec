"""Adds the ports that are on the wire to a topology that lacks them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from .topology import SWITCH, EndPort, Node, Topology


class NewPort(NamedTuple):
    port: EndPort
    node: int  # Its node's GUID.
    sibling: int | None  # Another port of that node, which the topology has.


def with_new_ports(topology: Topology, new_ports: Iterable[NewPort]) -> Topology:
    """The topology with these ports, uncabled. One gets a name only as a port of an adapter that git has named."""
    nodes, names, sockets = dict(topology.nodes), dict(topology.names), topology.sockets()
    for port, node_guid, sibling in sorted(new_ports, key=lambda new: new.port.guid):
        node = nodes.get(node_guid if sibling is None else sockets[sibling].node)
        if node is None or node.kind != port.kind or port.kind == SWITCH:
            node = Node(port.guid if node else node_guid, port.kind, "", 0, {}, port.pkey_capacity)
        if named := [guid for guid in node.port_guids.values() if guid in names]:
            names[port.guid] = names[named[0]]
        number = 0 if port.kind == SWITCH else max([*node.port_guids, *node.planes], default=0) + 1
        port_guids = {**node.port_guids, number: port.guid}
        nodes[node.guid] = replace(node, port_count=max(node.port_count, number), port_guids=port_guids)
    return Topology(nodes, topology.links, names)
