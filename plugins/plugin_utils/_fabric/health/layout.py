"""The planned cables and those that were seen, in the same terms, and each end's words for the person at the rack."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple, TypeVar, cast

from ....module_utils._contract.links import LinkReading
from ....module_utils._model.cabling.panels import Panels
from ....module_utils._model.cabling.placing import place_cables, port_names
from ....module_utils._model.cabling.plan import NO_DEVICE, PlacedEnd, PlannedCable
from ....module_utils._model.topology import Link, Node, Socket, Topology
from ....module_utils._model.values import format_guid, printable
from .problems import Cable, End


class Absent(NamedTuple):
    """A planned end that was not seen."""

    device: str  # Tells its switch chip or its host from all others.
    is_switch: bool
    label: str = ""  # The plan's, where the topology file does not have it.
    socket: Socket | None = None  # In the topology file.
    why: str = ""  # Where its device is there, and yet the plan's words fit no port, or several.
    rack: str = ""  # Tells apart two devices to which the plan gives one name.


Place = Socket | Absent
_P = TypeVar("_P", bound=Place)


class Layout:
    """`planned` and `found` have each cable from both of its ends."""

    def __init__(self, reading: LinkReading, known: Topology, rows: Sequence[PlannedCable] = ()) -> None:
        """Without rows from cabling plans, the plan is the topology file `known`."""
        self.reading, self.known, self.has_rows = reading, known, bool(rows)
        self.seen = replace(reading.topology, names=port_names(known, reading.topology))
        self._sockets = self.seen.sockets()
        self._spelled: dict[Place, tuple[str, str]] = {}  # The name and label of the ends that only a plan names.
        self._racks: dict[str, tuple[str, str]] = {}  # With the unit, by the device's name in lower case.
        self.rows: dict[Place, PlannedCable] = {}
        self.presumed: set[str] = set()  # The devices that are known only by their places.
        self._switch_names: dict[int, str] = {}  # The plan's, for those among them that are switches.

        self.links = [link for link in self.seen.links if not self._is_engine(self.seen, link.a, link.b)]
        self.found = {near: far for a, b, _speed in self.links for near, far in ((a, b), (b, a))}
        self.planned: dict[Place, Place] = {}
        self.known_speeds: dict[Place, str] = {}
        for a, b, speed in known.links:
            if not self._is_engine(known, a, b):
                near, far = self._place_of(a), self._place_of(b)
                self.known_speeds[near] = self.known_speeds[far] = speed
                if not rows:
                    self.planned[near], self.planned[far] = far, near
        for row, a_end, b_end in place_cables(rows, known, reading.topology) if rows else ():
            near, far = self._place_in_row(a_end), self._place_in_row(b_end)
            self.planned[near], self.planned[far] = far, near
            self.rows[near] = self.rows[far] = row
        self.planned_links = len(self.planned) // 2
        # True for cables between switches, and False for hosts' cables, if the plan says anything about those.
        self.sorts = {self.sort_of(*pair) for pair in self.planned.items()} if rows else {True, False}
        self._plan_silent_links()

    def _plan_silent_links(self) -> None:
        """Where the plan leaves out a sort of cable, the topology file tells which device is silent behind one."""
        cables = self.known.cables() if self.reading.silent else {}
        for near in cables.keys() & self.reading.silent:
            far = self._place_of(cables[near].b)
            is_free = near not in self.planned and far not in self.planned
            if is_free and isinstance(far, Absent) and self.sort_of(near, far) not in self.sorts:
                self.planned[near], self.planned[far] = far, near

    def sort_of(self, near: Place, far: Place) -> bool:
        """True for a cable between switches."""
        return self.is_switch(near) and self.is_switch(far)

    @staticmethod
    def _is_engine(topology: Topology, a: Socket, b: Socket) -> bool:
        return topology.nodes[a.node].is_aggregation_node or topology.nodes[b.node].is_aggregation_node

    def _place_of(self, socket: Socket) -> Place:
        """Where a socket of the topology file is now. An adapter's port goes by its own GUID, as in partitions."""
        node = self.known.nodes[socket.node]
        if node.is_switch:
            return socket if socket.node in self.seen.nodes else Absent(format_guid(node.guid), True, socket=socket)
        guid = node.guid_at(socket.number) or 0
        if now := self._sockets.get(guid):
            if not node.planes and not self.seen.nodes[now.node].planes:
                return now
            if self.seen.nodes[now.node].guid_at(socket.number) == guid:
                return Socket(now.node, socket.number)
        name = self.known.names.get(guid)
        return Absent(name.host.lower() if name else format_guid(guid), False, socket=socket)

    def _place_in_row(self, end: PlacedEnd) -> Place:
        name, label, rack, unit = end.planned
        place: Place
        if not end.socket:
            why = "" if end.fault == NO_DEVICE else end.why
            place = Absent(name.lower(), end.is_switch, label, why=why, rack=rack)
            self._spelled[place] = name, _tidy(name, label)
        elif (node := self.seen.nodes.get(end.socket.node)) and (node.is_switch or node.guid_at(end.socket.number)):
            place = end.socket
            if end.is_presumed:
                self.presumed.add(name)
                if node.is_switch:
                    self._switch_names[node.guid] = name
                elif self.port_guid(place) not in self.seen.names:
                    self._spelled[place] = name, _tidy(name, label)
        else:
            place = self._place_of(end.socket)
        if rack or unit:
            self._racks[self._words(place)[0].lower()] = printable(rack), printable(unit)
        return place

    def substitute(self, absent: Absent, socket: Socket) -> None:
        """From now on, the plan has this socket in place of that end."""
        far = self.planned.pop(absent)
        self.planned[socket], self.planned[far] = far, socket
        if absent in self.rows:
            self.rows[socket] = self.rows.pop(absent)
        if absent in self.known_speeds:
            self.known_speeds[socket] = self.known_speeds.pop(absent)

    def is_switch(self, place: Place) -> bool:
        return place.is_switch if isinstance(place, Absent) else self.seen.nodes[place.node].is_switch

    def is_cable(self, near: Socket) -> bool:
        """False for a link inside a chassis."""
        return not self._panels.is_inside(self.link_at[near])

    @cached_property
    def link_at(self) -> dict[Socket, Link]:
        return self.seen.cables()

    @cached_property
    def whole(self) -> Topology:
        """What was seen, and what the topology file has besides."""
        nodes, links = dict(self.seen.nodes), list(self.seen.links)
        for guid, node in self.known.nodes.items():
            if self._sockets.keys().isdisjoint(node.port_guids.values()):
                nodes.setdefault(guid, node)
        for link in self.known.links:
            if link.a not in self.link_at and link.b not in self.link_at and all(_has(nodes, end) for end in link[:2]):
                links.append(link)
        ports = {guid for node in nodes.values() for guid in node.port_guids.values()}
        return Topology(nodes, links, {guid: name for guid, name in self.seen.names.items() if guid in ports})

    @cached_property
    def _panels(self) -> Panels:
        """A split port still shows as one when its cable is out, but a switch that is gone is nobody's namesake."""
        nodes = self.seen.nodes
        links = [link for link in self.whole.links if link.a.node in nodes or link.b.node in nodes]
        return Panels(replace(self.seen, links=links))

    @cached_property
    def _known_panels(self) -> Panels:
        return Panels(self.known)

    def is_unplaced(self, place: Place) -> bool:
        """Whether the plan's words for it fit no port, or several, so that nothing can be said to be in its place."""
        return (
            isinstance(place, Absent) and bool(place.why) and (place.is_switch or place.device not in self.hosts_seen)
        )

    @cached_property
    def hosts_seen(self) -> set[str]:
        return {self.device(end) for end in self.found if not self.is_switch(end)}

    def port_guid(self, place: Place) -> int | None:
        """That of port 0, on a switch. None for an end that only a cabling plan knows."""
        topology, socket = (self.known, place.socket) if isinstance(place, Absent) else (self.seen, place)
        if not socket:
            return None
        node = topology.nodes[socket.node]
        return node.guid_at(0 if node.is_switch else socket.number)

    def device(self, place: Place) -> str:
        """What tells its switch chip or its host from all others."""
        if isinstance(place, Absent):
            return place.device
        if self.is_switch(place):
            return format_guid(place.node)
        guid = self.port_guid(place) or 0
        return self.seen.names[guid].host.lower() if guid in self.seen.names else format_guid(guid)

    def description(self, socket: Socket) -> str:
        return printable(self.seen.nodes[socket.node].description)

    def _words(self, place: Place) -> tuple[str, str]:
        if place in self._spelled:
            return self._spelled[place]
        if isinstance(place, Socket):
            return self._switch_names.get(place.node) or self._panels.name(place), self._panels.label(place)
        socket = cast(Socket, place.socket)
        return self._known_panels.name(socket), self._known_panels.label(socket)

    def end(self, place: Place) -> End:
        socket = place.socket if isinstance(place, Absent) else place
        name, label = self._words(place)
        rack, unit = self._racks.get(name.lower(), ("", ""))
        guid, number = (format_guid(socket.node), socket.number) if socket else (None, None)
        return End(printable(name), printable(label), self.is_switch(place), guid, number, rack or None, unit or None)

    def cable(self, place: Place) -> Cable:
        planned = self.end(self.planned[place]) if place in self.planned else None
        if isinstance(place, Absent) or place not in self.found:
            return Cable(self.end(place), planned)
        return Cable(self.end(place), planned, self.end(self.found[place]), speed=self.link_at[place].speed or None)

    def order(self, place: Place) -> tuple[bool, list[str]]:
        """Hosts first, then by name and label, with numbers by their value."""
        words = re.split(r"([0-9]+)", " ".join(self._words(place)))
        return self.is_switch(place), [word.zfill(20) if word.isdigit() else word for word in words]

    def first_ends(self, cables: Iterable[tuple[_P, _P]]) -> list[_P]:
        """Each cable once, by the end that names it."""
        return sorted({min(pair, key=self.order) for pair in cables}, key=self.order)


def _has(nodes: Mapping[int, Node], socket: Socket) -> bool:
    node = nodes.get(socket.node)
    return bool(node and (node.is_switch or node.guid_at(socket.number)))


def _tidy(name: str, label: str) -> str:
    """A plan's label without the device's name, and as no bare number."""
    label = label[len(name) + 1 :] if label.lower().startswith(f"{name.lower()} ") else label
    return f"port {label}" if label[:1].isdigit() else label
