"""The names that a node name map gives to ports, and why its other lines give none."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from .naming import name_in
from .topology import ADAPTER, PortName, Topology


class MapLine(NamedTuple):
    number: int
    guids: tuple[int, ...]  # The readings of its GUID, the likeliest first.
    label: str


@dataclass
class MappedNames:
    names: dict[int, PortName] = field(default_factory=dict)  # By port GUID.
    faults: dict[int, str] = field(default_factory=dict)  # By line, why it does not name the adapter that it is for.
    not_adapters: list[int] = field(default_factory=list)  # The lines for switches and routers.
    not_seen: list[int] = field(default_factory=list)  # The lines for GUIDs that are not on the fabric.


def mapped_names(lines: Iterable[MapLine], seen: Topology) -> MappedNames:
    """As in rdma-core, a GUID's first line counts. A node's line goes before those of its ports."""
    mapped, sockets = MappedNames(), seen.sockets()
    firsts: dict[int, tuple[MapLine, PortName]] = {}
    for line in lines:
        guid = next((guid for guid in line.guids if guid in seen.nodes or guid in sockets), None)
        if guid is None:
            mapped.not_seen.append(line.number)
        elif seen.nodes[guid if guid in seen.nodes else sockets[guid].node].kind != ADAPTER:
            mapped.not_adapters.append(line.number)
        elif not (name := name_in(line.label)):
            mapped.faults[line.number] = _why_no_name(line.label)
        elif firsts.setdefault(guid, (line, name))[1] != name:
            mapped.faults[line.number] = f"line {firsts[guid][0].number} has named this GUID already. Keep one"
    for port, socket in sockets.items():
        if chosen := firsts.get(socket.node) or firsts.get(port):
            mapped.names[port] = chosen[1]
            if port in firsts and firsts[port][1] != chosen[1]:
                mapped.faults[firsts[port][0].number] = f"line {chosen[0].number} names this port's node. Keep one"
    return mapped


def _why_no_name(label: str) -> str:
    words = label.split()
    if not words:
        return 'it has no name. Add one, as in "gpu001 mlx5_0"'
    if len(words) > 2:
        return f'{label[:70]!r} has {len(words)} words. Write a host and a device, as in "gpu001 mlx5_0"'
    return f"{label[:70]!r} cannot be a host's name. Use letters, digits and . _ -, and no keyword, GUID or localhost"
