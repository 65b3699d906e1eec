"""Where packets go, according to the switches' linear forwarding tables."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from .topology import SWITCH, Link, Socket, Topology
from .values import format_guid, guid_and_description

NO_PORT = 0xFF
_MOST_HOPS = 64  # The most that InfiniBand can manage. A route that goes on is a loop.


class Trace(NamedTuple):
    hops: list[Link]  # Each from `a` to `b`.
    problem: str | None = None  # Why it ends before the destination.


@dataclass
class Usage:
    """Counts of routes. A route leads from one host port to one LID of another, so each pair counts both ways."""

    leaving: dict[Socket, int] = field(default_factory=dict)  # By switch port. Unused ones are left out.
    total: int = 0
    unreachable: dict[int, int] = field(default_factory=dict)  # By destination port: the routes that do not arrive.

    def over(self, ends: Iterable[Socket]) -> int:
        """The routes that leave by these switch ports. A link between switches has two."""
        return sum(self.leaving.get(end, 0) for end in ends)


@dataclass
class Forwarding:
    topology: Topology
    lids: Mapping[int, range]  # By port GUID.
    tables: Mapping[int, bytes]  # By switch: for each LID, the port to leave by. Absent where it did not answer.

    @cached_property
    def _cables(self) -> dict[Socket, Link]:
        return self.topology.cables()

    @cached_property
    def _sockets(self) -> dict[int, Socket]:
        return self.topology.sockets()

    def trace(self, source: int, destination: int, lid_offset: int = 0) -> Trace:
        """The hops between two port GUIDs. With an LMC, each of the destination's LIDs has its own route."""
        here, goal, lids = (
            self._start(source, destination),
            self._sockets[destination],
            self.lids.get(destination, range(0)),
        )
        if lid_offset >= len(lids):
            return Trace([], f"{format_guid(destination)} has {f'only {len(lids)}' if lids else 'no'} LID")
        nodes = self.topology.nodes
        lid, hops, passed = lids[lid_offset], list[Link](), set[int]()
        while nodes[here.node].guid_at(here.number) != destination:
            name = guid_and_description(here.node, self.topology.nodes[here.node].description)
            if self.topology.nodes[here.node].kind == SWITCH:
                if here.node in passed:
                    return Trace(hops, f"the route loops back to {name}")
                if here.node not in self.tables:
                    return Trace(hops, f"the table of {name} could not be read")
                passed.add(here.node)
                table = self.tables[here.node]
                here = Socket(here.node, table[lid] if lid < len(table) else NO_PORT)
                if here == goal:
                    break
                if here.number in (0, NO_PORT):
                    return Trace(hops, f"{name} has no route to LID {lid}")
            elif hops:
                return Trace(hops, f"the route ends at another port, of {name}")
            if here not in self._cables:
                return Trace(hops, f"port {here.number} of {name} has no link")
            hops.append(self._cables[here])
            here = hops[-1].b
        return Trace(hops)

    def _start(self, source: int, destination: int) -> Socket:
        """The source's socket. A port with planes sets out on the destination's first plane."""
        first, plane = self._sockets[source], self._sockets[destination].number
        return Socket(first.node, plane) if self.topology.nodes[first.node].planes.get(plane) == source else first

    def usage(self, among: Collection[int] | None = None) -> Usage:
        """The routes over each port, between all host ports or those `among` these.

        The routes to one LID merge and never part, so they are followed together.
        """
        switches = [node.guid for node in self.topology.nodes.values() if node.kind == SWITCH]
        index = {guid: place for place, guid in enumerate(switches)}
        homes = {port: home for port, home in attachments(self.topology).items() if home.node in index}
        if among is not None:
            homes = {port: homes[port] for port in among if port in homes}
        width = max((lids.stop for lids in self.lids.values()), default=0)
        rows = b"".join(self.tables.get(guid, b"")[:width].ljust(width, bytes([NO_PORT])) for guid in switches)
        onward = [[-1] * (NO_PORT + 1) for _switch in switches]
        for near, far, _speed in self._cables.values():
            if near.node in index and far.node in index:
                onward[index[near.node]][near.number] = index[far.node]
        leaving = [[0] * (NO_PORT + 1) for _switch in switches]
        senders, others, usage = Counter(index[home.node] for home in homes.values()), len(homes) - 1, Usage()

        for port, home in homes.items():
            last, lids = index[home.node], self.lids.get(port, range(0))
            arrived = 0
            for lid in lids:
                before = leaving[last][home.number]
                _follow({**senders, last: senders[last] - 1}, rows[lid::width], onward, leaving)
                if rows[last * width + lid] == home.number:
                    arrived += leaving[last][home.number] - before
            wanted = others * max(1, len(lids))
            usage.total += wanted
            if arrived < wanted:
                usage.unreachable[port] = wanted - arrived
        for guid, counts in zip(switches, leaving):
            usage.leaving.update({Socket(guid, n): count for n, count in enumerate(counts[:NO_PORT]) if count and n})
        return usage


def attachments(topology: Topology) -> dict[int, Socket]:
    """What the port of each host or router is cabled to. SHARP's engines are part of their switches."""
    cables = topology.cables()
    return {
        guid: cables[Socket(node.guid, number)].b
        for node in topology.nodes.values()
        if node.kind != SWITCH and not node.is_aggregation_node
        for number, guid in node.port_guids.items()
        if Socket(node.guid, number) in cables
    }


def _follow(routes: dict[int, int], exits: bytes, onward: list[list[int]], leaving: list[list[int]]) -> None:
    """Add the routes to one LID to `leaving`. Switches are list indexes, as this runs for every switch and LID."""
    for _hop in range(_MOST_HOPS):
        following: dict[int, int] = {}
        for switch, count in routes.items():
            port = exits[switch]
            leaving[switch][port] += count
            neighbour = onward[switch][port]
            following[neighbour] = following.get(neighbour, 0) + count
        following.pop(-1, None)
        if not following:
            return
        routes = following
