"""What the person at the rack reads: each socket's device, and its label on the front panel."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ..naming import switch_name_in
from ..topology import Link, Node, Socket, Topology
from ..values import format_guid

_FACTORY_SWITCH = re.compile(r"|.*(mellanox technologies|nvidia|infiniscale.*)", re.I)


class Chip(NamedTuple):
    """Which part of which switch a node is. A director has many chips, and an XDR switch one for each plane."""

    switch: str
    blade: str = ""  # L16 or S1.
    number: int = 1


def chip_in(description: str) -> Chip:
    name = switch_name_in(description)
    number = re.search(r"/U([0-9]{1,3})\s*$", description) if name.model else None
    return Chip(name.host, re.sub(r"(?<=\D)0+(?=\d)", "", name.blade or "").upper(), int(number[1]) if number else 1)


class Layout(NamedTuple):
    """How a chip's port numbers lie on its front panel."""

    has_cages: bool  # Each OSFP cage holds two ports.
    is_split_ready: bool  # Each port then takes two numbers, whether it is split or not.

    def place(self, number: int, is_split: bool) -> list[int]:
        """The cage if there are any, the port, and the half if it is split."""
        port, half = divmod(number - 1, 2) if self.is_split_ready else (number - 1, 0)
        parts = [*divmod(port, 2)] if self.has_cages else [port]
        return [part + 1 for part in ([*parts, half] if self.is_split_ready and is_split else parts)]

    def number(self, place: Sequence[int]) -> int | None:
        """The reverse of `place`, or None if the panel has no such place."""
        least = 1 + self.has_cages
        if not least <= len(place) <= least + self.is_split_ready or place[0] < 1 or not {*place[1:]} <= {1, 2}:
            return None
        port = 2 * place[0] - 2 + place[1] if self.has_cages else place[0]
        half = place[least] if len(place) > least else 1
        return 2 * port - 2 + half if self.is_split_ready else port


def layout_of(switch: Node) -> Layout:
    """By the model. Unmanaged switches tell none, but have a chip's ports and one more, for SHARP."""
    model, count = switch_name_in(switch.description).model or "", switch.port_count
    if re.match(r"Q3[24]", model):
        return Layout(True, False)
    if re.match(r"M?QM97", model) or switch.description.startswith("Quantum-2") or count in (65, 129):
        return Layout(True, count > 65)
    return Layout(False, count == 81 or (count > 41 and bool(re.match(r"M?(QM87|CS85)", model))))


def last_port_of(switch: Node) -> int:
    """The highest port number. `ibnetdiscover -p` tells only the highest that has a cable, so the model counts too."""
    model, layout = switch_name_in(switch.description).model or "", layout_of(switch)
    by_model = (64 if layout.has_cages else 40) * (1 + layout.is_split_ready)
    return max(switch.port_count, by_model if re.match(r"M?(QM[89]7|CS85)", model) else 0)


class Panels:
    def __init__(self, topology: Topology) -> None:
        self._topology, self._cables = topology, topology.cables()
        self._chips = {guid: chip_in(node.description) for guid, node in topology.nodes.items() if node.is_switch}
        self._namesakes = Counter((chip.switch.lower(), *chip[1:]) for chip in self._chips.values())

    def has_name(self, switch: int) -> bool:
        """Whether the switch's description tells it from all others."""
        chip = self._chips[switch]
        return self._namesakes[(chip.switch.lower(), *chip[1:])] == 1 and not _FACTORY_SWITCH.fullmatch(chip.switch)

    def name(self, socket: Socket) -> str:
        """The name of the switch, director or host, or a GUID where it has none of its own."""
        node = self._topology.nodes[socket.node]
        if node.is_switch:
            return self._chips[node.guid].switch if self.has_name(node.guid) else format_guid(node.guid)
        guid = node.guid_at(socket.number) or node.guid
        return self._topology.names[guid].host if guid in self._topology.names else format_guid(guid)

    def label(self, socket: Socket) -> str:
        """`port 21`, `port 21/2` for a half, `port 3/1` in a cage, `blade 16 port 2/20`, or a host's `mlx5_0`."""
        node = self._topology.nodes[socket.node]
        if not node.is_switch:
            return self._adapter_label(node, socket.number)
        chip, place = self._chips[node.guid], layout_of(node).place(socket.number, self._is_split(socket))
        if not chip.blade:
            return f"port {'/'.join(map(str, place))}"
        blade = re.sub(r"^S(?=\d)", "spine ", re.sub(r"^L(?=\d)", "blade ", chip.blade))
        return f"{blade} port {'/'.join(map(str, [chip.number, *place]))}"

    def is_inside(self, link: Link) -> bool:
        """Whether the link has no cable: it is on a director's backplane, or leads to one of SHARP's engines."""
        if any(self._topology.nodes[end.node].is_aggregation_node for end in (link.a, link.b)):
            return True
        a, b = self._chips.get(link.a.node), self._chips.get(link.b.node)
        return bool(a and b and a.switch == b.switch and {a.blade[:1], b.blade[:1]} == {"L", "S"})

    def _is_split(self, socket: Socket) -> bool:
        """No packet says so. A first half shows by its second half, or by its two lanes."""
        if socket.number % 2 == 0 or Socket(socket.node, socket.number + 1) in self._cables:
            return True
        return socket in self._cables and self._cables[socket].speed.startswith("2x")

    def _adapter_label(self, node: Node, number: int) -> str:
        guid = node.guid_at(number)
        if not guid or guid not in self._topology.names:
            return f"port {number}"
        device = self._topology.names[guid].device
        if guid in node.planes.values():
            return f"{device} plane {number}"
        return f"{device} port {number}" if number > 1 or len(node.port_guids) > 1 else device
