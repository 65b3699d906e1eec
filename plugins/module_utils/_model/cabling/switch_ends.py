"""Finds the switch ports that a plan's names and labels mean."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from ..host_names import HostNames
from ..topology import Node, Socket, Topology
from ..values import format_guid
from .panels import Chip, Layout, Panels, chip_in, last_port_of, layout_of

# Plans count ports in three ways. Where a label fits several, the switch's other labels and its cables decide.
AS_ON_THE_PANEL, AS_IN_MLNX_OS, AS_IN_PACKETS = STYLES = range(3)

_WORDS = r"(?:infiniband|interface|port|cage|osfp|qsfp|split|ib|sw|p|u)"
_LABEL = re.compile(
    rf"(?:(?P<kind>blade|leaf|line|l|spine|s)[ _-]?(?P<blade>[0-9]{{1,3}})(?![0-9]))?"
    rf"(?P<place>(?:(?:[ _/:#-]|{_WORDS}){{0,6}}[0-9]{{1,3}}(?![0-9])){{1,4}})"
)


class SwitchLabel(NamedTuple):
    blade: str
    place: tuple[int, ...]


@lru_cache(maxsize=4096)
def switch_label_in(label: str) -> SwitchLabel | None:
    """The numbers in `21`, `Port 21`, `IB1/21/2`, `sw3p1` or `Blade 16_Port 2/20`."""
    match = _LABEL.fullmatch(label.lower())
    if not match:
        return None
    blade = f"{'S' if match['kind'][0] == 's' else 'L'}{int(match['blade'])}" if match["kind"] else ""
    return SwitchLabel(blade, tuple(map(int, re.findall(r"[0-9]+", match["place"]))))


def guid_in(name: str) -> int | None:
    match = re.fullmatch(r"(?:0x|[sh]-)?([0-9a-f]{16})|0x([0-9a-f]{1,15})", name.lower().replace(":", ""))
    return int(match[1] or match[2], 16) if match else None


class Box:
    """The chips that a name stands for."""

    def __init__(self, chips: Iterable[tuple[Chip, Node]], is_presumed: bool = False) -> None:
        self.is_presumed = is_presumed
        self.chips = sorted(chips, key=lambda each: (each[0], each[1].guid))
        self._by_place = {(chip.blade, chip.number): node for chip, node in self.chips}
        self._is_director = any(chip.blade for chip, _node in self.chips)
        self._layouts = {node.guid: layout_of(node) for _chip, node in self.chips}
        self._last = {node.guid: last_port_of(node) for _chip, node in self.chips}
        self.guids = {node.guid for _chip, node in self.chips}

    @property
    def is_ambiguous(self) -> bool:
        names = {chip.switch.lower() for chip, _node in self.chips}
        return len(self._by_place) < len(self.chips) or len(names) > 1

    def sockets(self, label: str, style: int) -> list[Socket]:
        """The label's socket in this style, one for each plane of an XDR switch, or none."""
        parsed = switch_label_in(label)
        nodes, place = self._chips_for(parsed) if parsed else ([], ())
        numbers = [(node, _number(self._layouts[node.guid], place, style)) for node in nodes]
        return [Socket(node.guid, number) for node, number in numbers if number and number <= self._last[node.guid]]

    def example(self) -> str:
        node = self.chips[0][1]
        place = "/".join(map(str, layout_of(node).place(2, True)))
        return f"Blade 1_Port 1/{place}" if self._is_director else place

    def _chips_for(self, label: SwitchLabel) -> tuple[list[Node], Sequence[int]]:
        blade, place = label
        if not self._is_director:
            return [] if blade else [node for _chip, node in self.chips], place
        if not blade and len(self.chips) == 1 and len(place) < 3:  # The name has told the chip.
            return [self.chips[0][1]], place
        if not blade:
            blade, place = f"L{place[0]}", place[1:]
        if len(place) == 1 and (blade, 2) not in self._by_place:
            place = (1, *place)
        node = self._by_place.get((blade, place[0])) if len(place) > 1 else None
        return [node] if node else [], place[1:]


def _number(layout: Layout, place: Sequence[int], style: int) -> int | None:
    if style == AS_IN_PACKETS:
        return place[0] if len(place) == 1 else None
    if style == AS_IN_MLNX_OS:
        return layout.number(place[1:]) if place[0] == 1 else None
    return layout.number(place)


class Boxes:
    """Finds switches by name, description or GUID. One that is on the fabric goes before one that only git knows."""

    def __init__(self, known: Topology, seen: Topology) -> None:
        self._nodes = {**known.nodes, **seen.nodes}
        self._by_name: dict[str, list[tuple[Chip, Node]]] = {}
        taken: set[Chip] = set()
        for topology in (seen, known):
            chips = [(chip_in(node.description), node) for node in topology.nodes.values() if node.is_switch]
            folded = [(chip._replace(switch=chip.switch.lower()), self._nodes[node.guid]) for chip, node in chips]
            for chip, node in folded:
                if chip not in taken:
                    self._by_name.setdefault(chip.switch, []).append((chip, node))
            taken.update(chip for chip, _node in folded)
        self._names, panels = HostNames(self._by_name), Panels(seen)
        self.nameless = {guid for guid, node in seen.nodes.items() if node.is_switch and not panels.has_name(guid)}

    def find(self, name: str) -> Box | None:
        node = self._nodes.get(guid_in(name) or 0)
        if node and node.is_switch:
            return Box([(chip_in(node.description), node)])
        wanted = chip_in(re.sub(r"(?i)^mf(?=\d+;)|/u(?=\d+$)", lambda match: match[0].upper(), name))
        chips = [each for found in self._names.candidates(wanted.switch.lower()) for each in self._by_name[found]]
        if wanted.blade:
            chips = [(chip, node) for chip, node in chips if chip[1:] == wanted[1:]]
        return Box(chips) if chips else None

    def presumed(self, guid: int) -> Box:
        return Box([(Chip(format_guid(guid)), self._nodes[guid])], is_presumed=True)
