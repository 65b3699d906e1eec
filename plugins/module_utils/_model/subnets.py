"""Which ports have a path between them. Only switches pass packets on within a subnet."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable

from .topology import ROUTER, Socket, Topology


class Subnets:
    """A topology's cabling, in parts. A port without a cable is in none, and nothing is said about it."""

    def __init__(self, topology: Topology) -> None:
        self._topology = topology
        switches = {guid for guid, node in topology.nodes.items() if node.is_switch}

        def place(end: Socket) -> Socket:
            return Socket(end.node, 0) if end.node in switches else end

        trunks = [(a, b) for a, b, _speed in topology.links if (a.node in switches) == (b.node in switches)]
        part_of = _joined((place(a), place(b)) for a, b in trunks)
        # By port, the parts that it is cabled to: one, or one for each plane.
        self._parts = {
            port: frozenset(part_of(place(cable.b)) for cable in cables)
            for port, cables in topology.all_port_cables().items()
        }
        cabled = {end.node for link in topology.links for end in (link.a, link.b)}
        for switch in switches & cabled:
            self._parts[topology.nodes[switch].port_guids[0]] = frozenset({part_of(Socket(switch, 0))})
        self._subnet_of = _joined((min(parts), part) for parts in set(self._parts.values()) for part in parts)

    def ports(self) -> list[set[int]]:
        """The port GUIDs of each subnet, the largest first. The planes of an XDR fabric are one subnet."""
        subnets: dict[Socket, set[int]] = {}
        for port, parts in self._parts.items():
            subnets.setdefault(self._subnet_of(min(parts)), set()).add(port)
        return sorted(subnets.values(), key=lambda ports: (-len(ports), min(ports)))

    def pair_without_path(self, sources: Collection[int], targets: Collection[int]) -> tuple[int, int] | None:
        """A source and a target with no path between them, if there are any."""
        these, those = self._samples(sources), self._samples(targets)
        return next(((a, b) for a in these for b in those if self._parts[a].isdisjoint(self._parts[b])), None)

    def parts_of(self, port: int) -> frozenset[Socket] | None:
        """What is equal for ports that have paths to the same others. None for a port without a cable."""
        return self._parts.get(port)

    def router_between(self, a: int, b: int) -> int | None:
        """The node GUID of a router that has a port in the subnet of each of these ports."""
        wanted = {self._subnet_of(min(self._parts[port])) for port in (a, b)}
        for node in self._topology.nodes.values():
            if node.kind == ROUTER and len(wanted) > 1:
                ports = self._parts.keys() & node.port_guids.values()
                if wanted <= {self._subnet_of(min(self._parts[port])) for port in ports}:
                    return node.guid
        return None

    def _samples(self, ports: Collection[int]) -> list[int]:
        """One port for each way in which these are cabled."""
        cabled = sorted(self._parts.keys() & ports, reverse=True)
        return sorted({self._parts[port]: port for port in cabled}.values())


def _joined(pairs: Iterable[tuple[Socket, Socket]]) -> Callable[[Socket], Socket]:
    """A function that gives the same place for all places that these pairs join."""
    parents: dict[Socket, Socket] = {}

    def root(place: Socket) -> Socket:
        while (parent := parents.get(place, place)) != place:
            parents[place] = parents.get(parent, parent)
            place = parent
        return place

    for a, b in pairs:
        parents[root(a)] = root(b)
    return root
