"""The managed switches that can be emulated, and which of them a topology's switches are."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from .._model.cabling.panels import Chip, Panels, chip_in, layout_of
from .._model.host_names import HostNames
from .._model.naming import switch_name_in
from .._model.topology import Node, Socket, Topology

HDR, NDR, MODULAR, EDR = "MQM8700-HS2F", "MQM9700-NS2F", "MCS8500", "MSB7800-ES2F"
MODELS = {"QM8700": HDR, "QM9700": NDR, "CS8500": MODULAR, "SB7800": EDR}
_BY_DESCRIPTION = {r"M?QM87": HDR, r"M?QM97": NDR, r"M?CS85": MODULAR, r"M?S[BX]": EDR}
# A Quantum chip has one more port, for SHARP. Split-ready, it numbers each of the others twice.
_BY_PORT_COUNT = {36: EDR, 37: EDR, 40: HDR, 41: HDR, 81: HDR, 64: NDR, 65: NDR, 129: NDR}


def port_names(model: str, leaves: Iterable[int] = (1, 2)) -> list[str]:
    """The names of its unsplit ports. `leaves` are the slots of a modular switch that are filled."""
    if model == MODULAR:
        return [f"{leaf}/{chip}/{port}" for leaf in leaves for chip in (1, 2) for port in range(1, 21)]
    if model == NDR:
        return [f"1/{cage}/{port}" for cage in range(1, 33) for port in (1, 2)]
    return [f"1/{port}" for port in range(1, 41 if model == HDR else 37)]


@dataclass(frozen=True)
class Hardware:
    """A switch as far as a topology shows it."""

    name: str
    guid: int
    model: str = ""  # Empty where the topology does not tell, or the emulator has no such model.
    ports: Sequence[str] = ()
    is_split_ready: bool = False
    split: Sequence[str] = ()  # A split port shows only if it has a cable.
    cabled: Sequence[str] = ()

    def as_model(self, model: str) -> Hardware:
        """The switch as that model. Another one than its own has other ports, so none is split or cabled."""
        return self if model == self.model else Hardware(self.name, self.guid, model, port_names(model))


class TopologySwitches:
    def __init__(self, topology: Topology) -> None:
        self._cables, panels = topology.cables(), Panels(topology)
        self._nodes = {guid: node for guid, node in topology.nodes.items() if node.is_switch}
        self._chips: dict[str, list[Node]] = {}
        for node in sorted(self._nodes.values(), key=lambda node: chip_in(node.description)):
            if panels.has_name(node.guid):
                self._chips.setdefault(chip_in(node.description).switch.lower(), []).append(node)
        self._host_names = HostNames(self._chips)

    @property
    def names(self) -> list[str]:
        """Those of the switches that have one of their own."""
        return [chip_in(chips[0].description).switch for chips in self._chips.values()]

    def find(self, name: str, guid: int | None = None) -> Hardware | None:
        """The switch that has this GUID, or else this name, with or without a domain. It is called `name`."""
        if guid is None:
            found = self._host_names.candidates(name.lower())
            return self._hardware(name, self._chips[found[0]]) if len(found) == 1 else None
        if not (node := self._nodes.get(guid)):
            return None
        chips = self._chips.get(chip_in(node.description).switch.lower(), [])
        return replace(self._hardware(name, chips if node in chips else [node]), guid=guid)

    def _hardware(self, name: str, chips: Sequence[Node]) -> Hardware:
        if not (model := _model_of(chips[0])):
            return Hardware(name, chips[0].guid)
        leaves = sorted({leaf for node in chips if (leaf := _leaf_of(chip_in(node.description)))})
        ports = port_names(model, leaves or (1, 2))
        ends = [end for node in chips for end in self._cabled_ports(node) if end[0] in ports]
        split = sorted({port for port, half in ends if half})
        cabled = [f"{port}/{half or 1}" if port in split else port for port, half in ends]
        return Hardware(name, chips[0].guid, model, ports, layout_of(chips[0]).is_split_ready, split, cabled)

    def _cabled_ports(self, node: Node) -> list[tuple[str, int]]:
        """For each cable its port's name, and its half or 0. A first half shows only by its two lanes."""
        chip, layout, found = chip_in(node.description), layout_of(node), []
        prefix = [_leaf_of(chip), chip.number] if chip.blade else [1]
        for number in range(1, node.port_count + 1):
            if cable := self._cables.get(Socket(node.guid, number)):
                is_half = layout.is_split_ready and (number % 2 == 0 or cable.speed.startswith("2x"))
                port = "/".join(map(str, [*prefix, *layout.place(number, False)]))
                found.append((port, 2 - number % 2 if is_half else 0))
        return found


def _model_of(node: Node) -> str:
    if stated := switch_name_in(node.description).model:
        return next((model for pattern, model in _BY_DESCRIPTION.items() if re.match(pattern, stated)), "")
    return _BY_PORT_COUNT.get(node.port_count, "")


def _leaf_of(chip: Chip) -> int:
    """The slot of a modular switch's leaf, or 0."""
    return int(chip.blade[1:]) if re.fullmatch(r"L[0-9]{1,2}", chip.blade) else 0
