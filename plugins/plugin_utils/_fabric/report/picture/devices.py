"""What stands in the racks: hosts and switches, with their cables and problems. A director is one switch."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from .....module_utils._model.cabling.panels import Panels
from .....module_utils._model.topology import Socket, Topology
from .....module_utils._model.values import format_guid, parse_guid
from ..plan_json import Data


class Port(NamedTuple):
    label: str
    far_device: int
    far_label: str
    speed: str
    is_absent: bool  # It is planned, and was not found.
    problems: Sequence[int]


@dataclass(eq=False)
class Device:
    index: int
    name: str
    is_switch: bool
    nodes: list[int] = field(default_factory=list)  # Empty where only a cabling plan knows it.
    guids: set[str] = field(default_factory=set)  # Of its nodes and ports.
    ports: list[Port] = field(default_factory=list)
    problems: list[int] = field(default_factory=list)  # Their numbers, from 1.
    place: str = ""


def place_of(end: Data) -> str:
    return ", ".join(f"{word}{end[key]}" for word, key in (("rack ", "rack"), ("U", "unit")) if end[key])


def is_as_planned(cable: Data) -> bool:
    planned, found = cable["planned"], cable["found"]
    return bool(planned and found) and all(planned[key] == found[key] for key in ("node_guid", "port"))


class Devices:
    def __init__(self, topology: Topology, problems: Sequence[Data]) -> None:
        self._topology, self._panels = topology, Panels(topology)
        self._by_name: dict[tuple[bool, str], Device] = {}
        self.by_node: dict[int, Device] = {}
        for guid, node in sorted(topology.nodes.items()):
            if not node.is_aggregation_node:
                named = [number for number, port in node.port_guids.items() if port in topology.names]
                name = self._panels.name(Socket(guid, min(named or node.port_guids, default=0)))
                device = self.by_node[guid] = self._called(name, node.is_switch)
                device.nodes.append(guid)
                device.guids.update(map(format_guid, (guid, *node.port_guids.values())))
        self._problems_at: dict[Socket, list[int]] = {}
        self._absent: set[frozenset[Socket | None]] = set()
        for number, problem in enumerate(problems, 1):
            self._mark(number, problem)
        self._add_ports()

    def __iter__(self) -> Iterator[Device]:
        return iter(self._by_name.values())

    def at(self, end: Data) -> Device:
        """The device of a cable's end in health.json."""
        known = self.by_node.get(parse_guid(end["node_guid"])) if end["node_guid"] else None
        return known or self._called(end["device"], end["is_switch"])

    def culprits(self, problem: Data) -> list[Device]:
        """The devices to go to. Those at the far ends of a dead switch's cables are not among them."""
        whole = [self.by_node[guid] for guid in map(parse_guid, problem["devices"]) if guid in self.by_node]
        return list(dict.fromkeys(whole or [self.at(end) for end in _ends(problem)]))

    def _called(self, name: str, is_switch: bool) -> Device:
        return self._by_name.setdefault((is_switch, name), Device(len(self._by_name), name, is_switch))

    def _mark(self, number: int, problem: Data) -> None:
        for device in dict.fromkeys([*self.culprits(problem), *map(self.at, _ends(problem))]):
            device.problems.append(number)
        for end in _ends(problem):
            device = self.at(end)
            device.place = device.place or place_of(end)
            if device.name in device.guids:  # The fabric has no name for it, and a cabling plan may.
                device.name = end["device"]
            if socket := _socket(end):
                self._problems_at.setdefault(socket, []).append(number)
        for cable in problem["cables"]:
            if cable["planned"] and not is_as_planned(cable):
                self._absent.add(frozenset((_socket(cable["end"]), _socket(cable["planned"]))))

    def _add_ports(self) -> None:
        for link in self._topology.links:
            if self._panels.is_inside(link):
                continue
            problems = sorted({*self._problems_at.get(link.a, ()), *self._problems_at.get(link.b, ())})
            facts = link.speed, frozenset((link.a, link.b)) in self._absent, problems
            a, b = self.by_node[link.a.node], self.by_node[link.b.node]
            a_label, b_label = self._panels.label(link.a), self._panels.label(link.b)
            a.ports.append(Port(a_label, b.index, b_label, *facts))
            b.ports.append(Port(b_label, a.index, a_label, *facts))


def _ends(problem: Data) -> list[Data]:
    return [cable[key] for cable in problem["cables"] for key in ("end", "planned", "found") if cable[key]]


def _socket(end: Data) -> Socket | None:
    return Socket(parse_guid(end["node_guid"]), end["port"]) if end["node_guid"] else None
