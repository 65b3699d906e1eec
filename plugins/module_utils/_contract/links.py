"""What a host has seen of the links, for the playbook `health`. The controller judges it."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from .._model.counters import COUNTERS, Counts
from .._model.topology import Link, Node, Socket, Topology

_ZEROS = (0,) * len(COUNTERS)


@dataclass(frozen=True)
class LinkReading:
    """A dump gives only the topology."""

    topology: Topology
    silent: Collection[Socket] = ()  # They have a link, and nothing answers behind it.
    unanswered: Collection[Socket] = ()  # Switch ports whose state is not known.
    disabled: Collection[Socket] = ()
    possible_speeds: Mapping[Socket, str] = field(default_factory=dict)  # Where a link runs at another.
    counters: Mapping[Socket, Counts] = field(default_factory=dict)
    uncounted: Mapping[str, Collection[Socket]] = field(default_factory=dict)  # Ports with a link, by the reason.

    def to_data(self) -> dict[str, Any]:
        return {
            "nodes": [
                (guid, node.kind, node.description, node.port_count, [*node.port_guids.items(), *node.planes.items()])
                for guid, node in self.topology.nodes.items()
            ],
            "links": [(*a, *b, speed) for a, b, speed in self.topology.links],
            "sockets": [self.silent, self.unanswered, self.disabled],
            "possible_speeds": [(*socket, speed) for socket, speed in self.possible_speeds.items()],
            "counters": [(*socket, *counts) if any(counts) else socket for socket, counts in self.counters.items()],
            "uncounted": self.uncounted,
        }

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> LinkReading:
        topology = Topology(links=[Link(Socket(a, i), Socket(b, j), speed) for a, i, b, j, speed in data["links"]])
        for guid, kind, description, port_count, ports in data["nodes"]:
            node = topology.nodes[guid] = Node(guid, kind, description, port_count)
            for number, port in ports:
                node.add_port(number, port)
        silent, unanswered, disabled = ({Socket(*each) for each in sockets} for sockets in data["sockets"])
        return cls(
            topology,
            silent,
            unanswered,
            disabled,
            {Socket(node, number): speed for node, number, speed in data["possible_speeds"]},
            {Socket(row[0], row[1]): row[2:] or _ZEROS for row in data["counters"]},
            {why: [Socket(*each) for each in sockets] for why, sockets in data["uncounted"].items()},
        )
