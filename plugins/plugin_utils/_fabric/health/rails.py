"""Adapters on the wrong rail. A leaf has a rail if most of its hosts are on it with the same RDMA device."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from ....module_utils._model.topology import PortName, Socket
from .layout import Layout, Place
from .problems import WRONG_RAIL, Problem, problem_name

_FEWEST = 3  # Hosts that make a rail. They must also be more than twice the others.


def strays_of(layout: Layout) -> dict[Socket, str]:
    """For each adapter that is on another device's rail, that device."""
    leaves: dict[int, dict[Socket, PortName]] = defaultdict(dict)
    devices: dict[str, set[str]] = defaultdict(set)
    for name in (*layout.known.names.values(), *layout.seen.names.values()):
        devices[name.host].add(name.device)
    for guid, cables in layout.seen.all_port_cables().items():
        if guid in layout.seen.names and len(devices[layout.seen.names[guid].host]) > 1:
            for near, far, _speed in cables:
                leaves[far.node][near] = layout.seen.names[guid]

    rails, suspects = set(), {}
    for ports in leaves.values():
        rail, count = Counter(name.device for name in ports.values()).most_common(1)[0]
        # A host that lacks this device has other names for its own, or is of another kind.
        others = {socket: name for socket, name in ports.items() if name.device != rail and rail in devices[name.host]}
        if count >= _FEWEST and count > 2 * len(others):
            rails.add(rail)
            suspects.update({socket: (name.device, rail) for socket, name in others.items()})
    return {socket: rail for socket, (device, rail) in suspects.items() if device in rails}


def wrong_rails(layout: Layout, strays: Mapping[Socket, str], tangled: Collection[Place]) -> Iterator[Problem]:
    """One for each host. The topology file only records what was there, but a cabling plan can want it so."""
    hosts: dict[str, list[Socket]] = defaultdict(list)
    for socket in sorted(strays, key=layout.order):
        if socket not in tangled and not (layout.has_rows and socket in layout.planned):
            hosts[layout.device(socket)].append(socket)
    for sockets in hosts.values():
        right = {strays[socket]: layout.end(layout.found[socket]) for socket in sockets}
        cables = [layout.cable(socket) for socket in sockets]
        cables = [replace(cable, planned=right.get(cable.end.label)) for cable in cables]
        findings = [
            f"{cable.end} is at {cable.found}, on the rail of {strays[socket]}."
            for socket, cable in zip(sockets, cables)
        ]
        steps = [
            f"Move the cable at {cable.found} to {cable.planned or f'a leaf of the rail of {cable.end.label}'}."
            for cable in cables
        ]
        if len(cables) == 2 and all(cable.planned for cable in cables):
            steps = [f"Swap the cables at {cables[0].found} and {cables[1].found}."]
        yield Problem(
            problem_name(WRONG_RAIL, cables[0].end.device),
            WRONG_RAIL,
            "other-rail",
            " ".join(dict.fromkeys(findings)),
            " ".join(dict.fromkeys(steps)) + ("" if layout.has_rows else " Then run discover."),
            cables,
        )
