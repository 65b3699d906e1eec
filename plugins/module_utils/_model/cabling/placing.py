"""Places a plan's cables on the fabric: from each end's name and label to a node and a port number."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

from ..errors import first_few
from ..naming import name_in
from ..topology import ADAPTER, Link, Socket, Topology
from ..values import format_guid
from .host_ends import Hosts, host_label_in, port_names
from .plan import AMBIGUOUS, NO_DEVICE, NO_PORT, PlacedCable, PlacedEnd, PlannedCable, PlannedEnd
from .repeats import Cables, namesakes, spelling_of
from .switch_ends import STYLES, Box, Boxes, guid_in, switch_label_in

__all__ = ["place_cables", "port_names"]

_MOST_ADAPTERS = 16  # Of a host. A device with a higher port number is a switch.


@dataclass(eq=False)
class _End:
    planned: PlannedEnd
    far: _End = field(init=False, repr=False)
    sockets: list[Socket] = field(default_factory=list)  # One for each plane.
    is_switch: bool | None = None
    nodes: set[int] = field(default_factory=set)  # Those of its switch or host.
    fault: str = ""
    why: str = ""
    is_presumed: bool = False

    def fail(self, fault: str, why: str) -> None:
        self.fault, self.why = fault, why

    @property
    def key(self) -> Hashable:
        if self.sockets:
            return self.sockets[0]
        return spelling_of(self.planned), self.fault == AMBIGUOUS and self.planned.rack.lower()

    def placed(self, socket: Socket | None) -> PlacedEnd:
        if socket:
            return PlacedEnd(self.planned, socket, bool(self.is_switch), is_presumed=self.is_presumed)
        why = self.why or f"a plane of {self.planned} is not on the fabric"
        return PlacedEnd(self.planned, None, bool(self.is_switch), self.fault or NO_PORT, why)


def place_cables(cables: Iterable[PlannedCable], known: Topology, seen: Topology) -> list[PlacedCable]:
    """Each cable once, or once for each plane. `known` is the topology file, and may be empty."""
    rows = [(cable, _End(cable.a), _End(cable.b)) for cable in cables]
    devices: dict[str, list[_End]] = {}
    shared = namesakes(cable for cable, _a, _b in rows)
    for _cable, a, b in rows:
        a.far, b.far = b, a
        for end in (a, b):
            if why := shared.get(end.planned.name.lower()):
                end.is_switch = bool(switch_label_in(end.planned.label))
                end.fail(AMBIGUOUS, why)
            else:
                devices.setdefault(end.planned.name, []).append(end)
    placer = _Placer(known, seen)
    placer.place(devices)
    found = Cables()
    firsts = [(a, b) for cable, a, b in rows if found.add(cable, a.key, b.key)]
    placed = []
    for cable, (a, b) in zip(found.listed, firsts):
        a.planned, b.planned = cable.a, cable.b
        planes = placer.planes(a.sockets, b.sockets)
        if len(planes) > 1:  # The plan's width and rate are those of all planes together.
            cable = cable._replace(width=None, gbps=cable.gbps and cable.gbps / len(planes))
        placed += [PlacedCable(cable, a.placed(near), b.placed(far)) for near, far in planes]
    return placed


class _Placer:
    """Names go first. What has no name on the fabric, or another kind of name, is then presumed from its cables."""

    def __init__(self, known: Topology, seen: Topology) -> None:
        self._known, self._seen, self._cables = known, seen, seen.cables()
        self._sockets, self._names = {**known.sockets(), **seen.sockets()}, port_names(known, seen)
        self._boxes, self._hosts = Boxes(known, seen), Hosts(self._names, self._sockets)

    def place(self, devices: dict[str, list[_End]]) -> None:
        boxes = {name: box for name in devices if (box := self._boxes.find(name))}
        hosts = {name: host for name, ends in devices.items() if name not in boxes and (host := self._host(ends))}
        for name, box in boxes.items():
            for end in devices[name]:
                end.is_switch, end.nodes = True, box.guids
        for name, box in boxes.items():
            self._place_on_switch(devices[name], box)
        for name, host in hosts.items():
            self._place_on_host(devices[name], host)

        unknown: dict[str, list[_End]] = {}
        for name, ends in devices.items():
            if ends[0].is_switch is None:
                unknown.setdefault(name.lower(), []).extend(ends)
        self._presume_switches(unknown, self._boxes.nameless.difference(*(box.guids for box in boxes.values())))
        self._presume_devices([(end, host) for name, host in hosts.items() for end in devices[name]])
        self._give_up_on(unknown.values())
        self._presume_adapters([end for ends in devices.values() for end in ends])

    def planes(self, a: Sequence[Socket], b: Sequence[Socket]) -> list[tuple[Socket | None, Socket | None]]:
        """The ends' sockets in pairs: first those that are linked, then the rest in order."""
        linked = [link for link in self._links(a) if link.b in b]
        near = [socket for socket in a if all(socket != link.a for link in linked)]
        far = [socket for socket in b if all(socket != link.b for link in linked)]
        pairs: list[tuple[Socket | None, Socket | None]] = [(link.a, link.b) for link in linked]
        pairs += zip_longest(near, far)
        has_planes = min(len(a), len(b)) > 1 or any(link.speed == "1xXDR" for link in linked)
        return pairs if has_planes else pairs[:1] or [(None, None)]

    def _links(self, sockets: Iterable[Socket]) -> Iterator[Link]:
        return (self._cables[socket] for socket in sockets if socket in self._cables)

    def _port_in_place(self, end: _End) -> int | None:
        """The GUID of the adapter's port that is where the plan wants this end."""
        for link in self._links(end.far.sockets):
            node = self._seen.nodes[link.b.node]
            if node.kind == ADAPTER and not node.is_aggregation_node:
                return node.guid_at(link.b.number)
        return None

    def _put(self, end: _End, guid: int, is_presumed: bool = False) -> None:
        node = self._sockets[guid].node
        versions = [topology.nodes[node] for topology in (self._known, self._seen) if node in topology.nodes]
        numbers = {n for each in versions for n, own in {**each.port_guids, **each.planes}.items() if own == guid}
        end.sockets, end.is_presumed = [Socket(node, number) for number in sorted(numbers)], is_presumed

    def _host(self, ends: Sequence[_End]) -> str | None:
        """The one host that these ends' name means. A port's GUID or a name that fits several settles them here."""
        name = host_label_in(ends[0].planned).host
        hosts, guid = self._hosts.candidates(name), guid_in(name)
        nodes = {
            self._sockets[port].node for host in hosts for ports in self._hosts.devices[host].values() for port in ports
        }
        for end in ends if hosts or guid in self._sockets else ():
            end.is_switch, end.nodes = False, nodes
            if len(hosts) > 1:
                end.fail(AMBIGUOUS, f"{name} fits several hosts: {first_few(hosts)}")
            elif guid and not hosts:
                self._put(end, guid)
        return hosts[0] if len(hosts) == 1 else None

    def _place_on_switch(self, ends: Sequence[_End], box: Box) -> None:
        if box.is_ambiguous:
            guids = first_few(map(format_guid, sorted(box.guids)), 4)
            for end in ends:
                end.fail(AMBIGUOUS, f"several switches are called {end.planned.name}: {guids}")
            return
        readings = [[box.sockets(end.planned.label, style) for end in ends] for style in STYLES]

        def merit(reading: list[list[Socket]]) -> tuple[int, int, int]:
            links = [(end, link) for end, sockets in zip(ends, reading) for link in self._links(sockets)]
            return sum(map(bool, reading)), sum(link.b.node in end.far.nodes for end, link in links), len(links)

        readings.sort(key=merit, reverse=True)
        for end, *choices in zip(ends, *readings):
            end.sockets = next(filter(None, choices), [])
            end.is_switch, end.is_presumed = True, box.is_presumed
            if not end.sockets:
                name, label = end.planned[:2]
                end.fail(NO_PORT, f"{name} has no port {label!r} on the fabric. Its labels are like {box.example()}")

    def _place_on_host(self, ends: Sequence[_End], host: str) -> None:
        for end in ends:
            label = host_label_in(end.planned)
            ports = self._hosts.ports(host, label)
            if len(ports) > 1 and (there := self._port_in_place(end)) in ports:
                self._put(end, there or 0)
            elif ports:  # A label without a port's number means an adapter's first.
                self._put(end, ports[0])
            else:
                port = f" port {label.port}" if label.port else ""
                end.fail(NO_PORT, f"{host} has no {label.device}{port}, only {first_few(self._hosts.devices[host])}")

    def _presume_switches(self, unknown: dict[str, list[_End]], nameless: set[int]) -> None:
        """Takes a switch with a factory description for the one that most of its neighbours should lead to."""
        while nameless:
            choices = []
            for name, ends in unknown.items():
                votes = Counter(link.b.node for end in ends for link in self._links(end.far.sockets))
                for guid, count in votes.most_common(1):
                    is_clear = guid in nameless and 2 * count > sum(votes.values())
                    if is_clear and all(switch_label_in(end.planned.label) for end in ends):
                        choices.append((count, name, guid))
            if not choices:
                return
            for _count, name, guid in sorted(choices, reverse=True):
                if guid in nameless:
                    nameless.remove(guid)
                    self._place_on_switch(unknown.pop(name), self._boxes.presumed(guid))

    def _presume_devices(self, ends: Iterable[tuple[_End, str]]) -> None:
        """Takes a label such as ib0 for the device that is in its place on most hosts of the same build."""
        votes: dict[Hashable, Counter[str]] = {}
        foreign = []
        for end, host in ends:
            label = host_label_in(end.planned)
            if not end.sockets and self._hosts.is_foreign(host, label):
                tally = votes.setdefault((label.device.lower(), label.port, *self._hosts.devices[host]), Counter())
                guid = self._port_in_place(end)
                there = guid if guid in self._names and self._names[guid].host == host else None
                tally.update([self._names[there].device] if there else [])
                foreign.append((end, host, tally, there))
        holders: dict[int, Hashable] = {}
        for end, host, tally, there in sorted(foreign, key=lambda each: not each[3]):
            devices, spelling = self._hosts.devices[host], spelling_of(end.planned)
            usual = [device for device, count in tally.items() if 2 * count > sum(tally.values())]
            ports = devices[usual[0]] if usual else [guid for guids in devices.values() for guid in guids]
            free = [guid for guid in ports if holders.get(guid, spelling) == spelling]
            chosen = there if there in free else free[0] if len(free) == 1 else None
            if chosen:
                holders[chosen] = spelling
                self._put(end, chosen, is_presumed=True)

    def _presume_adapters(self, ends: Sequence[_End]) -> None:
        """Takes an adapter with a factory description for the one that should be in its place."""
        taken = {socket for end in ends for socket in end.sockets}
        for end in ends:
            guid = None if end.is_switch or end.sockets or end.fault == AMBIGUOUS else self._port_in_place(end)
            if not guid or guid in self._names or self._sockets[guid] in taken:
                continue
            if claim := name_in(self._seen.nodes[self._sockets[guid].node].description):
                end.why += f". In its place, {format_guid(guid)} calls itself {claim}, which discover must accept"
            else:
                self._put(end, guid, is_presumed=True)

    def _give_up_on(self, devices: Iterable[Sequence[_End]]) -> None:
        for ends, is_switch in [(ends, self._seems_a_switch(ends)) for ends in devices]:
            for end in ends:
                end.is_switch = is_switch
                end.fail(NO_DEVICE, f"no switch or host is called {end.planned.name}")

    def _seems_a_switch(self, ends: Sequence[_End]) -> bool:
        """For a name that the fabric does not have: by its labels, its neighbours, and what is in its place."""
        labels = [switch_label_in(end.planned.label) for end in ends]
        if not all(labels) or any(re.fullmatch(r"(?i)ib\d+", end.planned.label) for end in ends):
            return False
        if any(label and (label.blade or max(label.place) > _MOST_ADAPTERS) for label in labels):
            return True
        if any(end.far.is_switch is False or not switch_label_in(end.far.planned.label) for end in ends):
            return True
        if there := [link.b.node for end in ends for link in self._links(end.far.sockets)]:
            return all(self._seen.nodes[node].is_switch for node in there)
        name, label = ends[0].planned[:2]
        return not label.isdigit() or bool(re.search(r"(?i)leaf|spine|core|switch", name))
