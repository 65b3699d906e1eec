"""The fabric as the best placed host has seen it: its master, the links of the ports in question, and the routes."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

from ....module_utils._contract.host_plan import MASTER
from ....module_utils._contract.paths import Path, PathReading
from ....module_utils._model.route_targets import Switches
from ....module_utils._model.routes import NO_PORT, Forwarding
from ....module_utils._model.topology import Link, Socket, Topology
from ....module_utils._model.values import format_guid
from .question import Question

NO_MASTER, LINK, QUARANTINE, PARTITION, ROUTE = CAUSES = ("no-master", "link", "quarantine", "partition", "route")


class Obstacle(NamedTuple):
    cause: str | None  # None for a doubt: the evidence is missing.
    reason: str


class Route(NamedTuple):
    hops: list[Link]
    obstacle: Obstacle | None


class View:
    def __init__(self, question: Question, readings: Mapping[str, PathReading]) -> None:
        self.question, self._readings = question, readings
        self.reader = max(readings, key=lambda name: _worth(readings[name]))
        self.reading = readings[self.reader]
        self.seen, self._git = self.reading.links.topology, question.selectors.topology
        self.sockets, self.cables = self.seen.sockets(), self.seen.all_port_cables()
        self._planned = self._git.all_port_cables()
        lids = {port: range(each.lid, each.lid + 1) for port, each in self.reading.ports.items() if each.lid}
        self._forwarding = Forwarding(self.seen, lids, self.reading.tables)
        links = self.reading.links
        # The switch ports behind which something may send and receive without our seeing it.
        self._blind = {*links.silent, *links.unanswered}.difference(self.reading.dead_ends)
        self.link_obstacles = {port: self._link_obstacle(port) for port in question.ports}

    @cached_property
    def masters(self) -> list[int]:
        """Their ports. 0 stands for one that is out of sight, and answers all the same."""
        stated = [port for port, state in self.reading.managers.items() if state == MASTER]
        return stated or ([self.reading.last_master or 0] if self.reading.sa_answers else [])

    @cached_property
    def master_obstacle(self) -> Obstacle | None:
        if self.masters:
            return None
        stopped = {each.local_port for name, each in self._readings.items() if self._has_stopped(name)}
        if mute := [port for port, state in self.reading.managers.items() if not state and port not in stopped]:
            return Obstacle(None, f"the subnet manager on {self.manager_name(mute[0])} does not answer")
        if self.reading.last_master is None and self._blind:
            return Obstacle(None, f"no master answers, but one may be behind {self.end_name(min(self._blind))}")
        return Obstacle(NO_MASTER, "no subnet manager is master")

    def manager_name(self, port: int) -> str:
        own = {name: [each.local_port] for name, each in self._readings.items()}
        for name, possible in self.question.manager_ports.items():
            if port in own.get(name, possible):
                return name
        if port in self.sockets and self.seen.nodes[self.sockets[port].node].is_switch:
            return self.switch_name(self.sockets[port].node)
        return self.question.name_of(port) if port else "a port that is out of sight"

    def doubt_about_the_other_side(self, a: int, b: int) -> Obstacle | None:
        """Two ports that are both cut off from the reader may have a master of their own."""
        if self._is_cut_off(a) and self._is_cut_off(b) and self._managers_elsewhere:
            reason = f"both are cut off from {self.reader}, and {self._managers_elsewhere[0]} may be their master"
            return Obstacle(None, reason)
        return None

    @cached_property
    def _managers_elsewhere(self) -> list[str]:
        return [
            name
            for name, ports in self.question.manager_ports.items()
            if name not in self._readings and (not ports or any(map(self._is_cut_off, ports)))
        ]

    def _has_stopped(self, name: str) -> bool:
        return name in self.question.manager_ports and not self._readings[name].runs_manager

    def _is_cut_off(self, port: int) -> bool:
        ends = self.planned_ends(port)
        return port not in self.sockets and not any(end.node in self.seen.nodes for end in ends)

    def planned_ends(self, port: int) -> list[Socket]:
        return [cable.b for cable in self._planned.get(port, ())]

    def _link_obstacle(self, port: int) -> Obstacle | None:
        name, read = self.question.name_of(port), self.reading.ports.get(port)
        if not read:
            cause, words = self._why_absent(port)
            return Obstacle(cause, f"{name} {words}")
        if not self.seen.nodes[self.sockets[port].node].is_switch:
            ends = [end for cable in self.cables.get(port, ())[:1] for end in cable[:2]]
            if read.state != "active" or any(end in self.reading.inactive for end in ends):
                return Obstacle(LINK, f"{name} has a link that no master has made active")
        return None if read.lid else Obstacle(LINK, f"{name} has no LID")

    def _why_absent(self, port: int) -> tuple[str | None, str]:
        ends, links = self.planned_ends(port), self.reading.links
        visible = [end for end in ends if end.node in self.seen.nodes]
        if hidden := self._blind.intersection(ends):
            place = self.end_name(min(hidden))
            if min(hidden) in links.unanswered:
                return None, f"is on {place}, whose state could not be read"
            return None, f"has an active link on {place}, and does not answer"
        if visible and all(end in links.disabled for end in visible):
            why = self.question.quarantine.get(port)
            note = f", and it is in quarantine: {why}" if why else ""
            return LINK, f"has no link: {self.end_name(visible[0])} is disabled{note}"
        if suspects := self._blind_strangers if visible else self._blind_strangers | self._blind_switches:
            return None, f"was not found, and may be behind {self.end_name(min(suspects))}, where nothing answers"
        if not ends:
            return LINK, "is not on the fabric"
        if not visible:
            return LINK, f"is on {self.switch_name(ends[0].node)}, which is off or cut off from {self.reader}"
        place = self.end_name(visible[0])
        if visible[0] in self.reading.dead_ends:
            return LINK, f"does not answer, and the master sends nothing to its link on {place}"
        if not (cable := self._seen_cables.get(visible[0])):
            return LINK, f"has no link on {place}"
        other = self.seen.nodes[cable.b.node].guid_at(cable.b.number)
        if other and other not in self._git_sockets:
            return None, f"is gone, and {place} has {format_guid(other)}, which may be its new adapter. Run discover"
        return LINK, f"has no link: {place} leads to {self.end_name(cable.b)}"

    @cached_property
    def _blind_switches(self) -> set[Socket]:
        planned = self._git.cables()
        return {end for end in self._blind if end in planned and self._git.nodes[planned[end].b.node].is_switch}

    @cached_property
    def _blind_strangers(self) -> set[Socket]:
        """Those where git expects neither a switch nor a host that is missing."""
        expected = {end for port in self._planned.keys() - self.sockets.keys() for end in self.planned_ends(port)}
        return self._blind - self._blind_switches - expected

    @cached_property
    def _seen_cables(self) -> dict[Socket, Link]:
        return self.seen.cables()

    @cached_property
    def _git_sockets(self) -> dict[int, Socket]:
        return self._git.sockets()

    def route(self, source: int, destination: int) -> Route:
        hops, problem = self._forwarding.trace(source, destination)
        for hop in hops:
            if hop.a in self.reading.inactive or hop.b in self.reading.inactive:
                return Route(hops, Obstacle(ROUTE, f"the route takes {self.end_name(hop.a)}, which is not active"))
        return Route(hops, self._why_route_ends(hops, source, destination) if problem else None)

    def _why_route_ends(self, hops: list[Link], source: int, destination: int) -> Obstacle:
        last = hops[-1].b if hops else self.sockets[source]
        goal, lid = self.question.name_of(destination), self.reading.ports[destination].lid
        if not self.seen.nodes[last.node].is_switch:
            return Obstacle(ROUTE, f"the route to {goal} ends at {self.end_name(last)}")
        switch, table = self.switch_name(last.node), self.reading.tables.get(last.node)
        if table is None:
            return Obstacle(None, f"the routes of {switch} could not be read")
        if any(hop.a.node == last.node for hop in hops):
            return Obstacle(ROUTE, f"the route to {goal} loops back to {switch}")
        way_out = Socket(last.node, table[lid] if lid < len(table) else NO_PORT)
        if way_out.number in (0, NO_PORT):
            return Obstacle(ROUTE, f"{switch} has no route to {goal}")
        if way_out in self._blind:
            return Obstacle(None, f"the route takes {self.end_name(way_out)}, behind which nothing answers")
        return Obstacle(ROUTE, f"the route takes {self.end_name(way_out)}, which has no active link")

    def path_over(self, hops: list[Link]) -> Path:
        """What the links allow. Only the master knows the SL."""
        rates = [hop.gbps or 0 for hop in hops]
        mtus = [self.reading.mtus[end] for hop in hops for end in hop[:2] if end in self.reading.mtus]
        return Path(min(rates, default=0) or None, min(mtus, default=None), None)

    def switch_name(self, node: int) -> str:
        """By git. A switch that git lacks goes by its GUID."""
        return self._switches.name(node)

    @cached_property
    def _switches(self) -> Switches:
        return Switches(Topology(self._git.nodes))

    def end_name(self, socket: Socket) -> str:
        node = self.seen.nodes.get(socket.node) or self._git.nodes[socket.node]
        if node.is_switch:
            return self._switches.port_name(socket)
        return self.question.name_of(node.guid_at(socket.number) or node.guid)


def _worth(reading: PathReading) -> tuple[int, ...]:
    """The more of the ports in question a host has seen the better, and then the more the master has told it."""
    tables = sum(port.slots is not None for port in reading.ports.values())
    has_master = MASTER in reading.managers.values() or bool(reading.sa_answers)
    is_master = reading.managers.get(reading.local_port) == MASTER
    return len(reading.ports), tables, has_master, reading.sa_answers is not False, is_master, len(reading.paths)
