"""Disables, enables and restarts the links of targets, from the side that stays in service."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import partial

from ..._formats.attributes import Route, Subnet
from ..._live.discovery import discover_subnet
from ..._live.forwarding import switch_routes
from ..._live.mad import Access, open_channel
from ..._live.switch_ports import TRAINING_SECONDS, SwitchPort
from ..._model.detours import Remainder
from ..._model.errors import FabricError
from ..._model.route_targets import Switches, Target
from ..._model.topology import SWITCH, Socket
from ..._system.waiting import wait_for


def handles(subnet: Subnet, target: Target, drained: Iterable[Target]) -> dict[Socket, Route]:
    """One end of each of the target's links to other switches, and a way there that no drained target is on."""
    routes, cables, nodes = switch_routes(subnet), subnet.topology.cables(), subnet.topology.nodes
    first = min(routes, key=lambda switch: len(routes[switch]))
    paths, found = Remainder(subnet.topology, [target, *drained]).paths_from(first), {}
    ends = target.ends[:1] if target.port else target.ends
    for end in ends:
        if end in cables and nodes[cables[end].b.node].kind == SWITCH:
            handle = end if end.node in paths else cables[end].b
            if handle.node in paths:
                found[handle] = (*routes[first], *paths[handle.node])
    return found


def disable(access: Access, subnet: Subnet, ports: dict[Socket, Route], seconds: float) -> None:
    channel, switches = open_channel(access), Switches(subnet.topology)
    for socket, route in ports.items():
        port, name = SwitchPort(channel, route, socket.number), switches.port_name(socket)
        port.disable(name, seconds)
        if not wait_for(port.is_down, min(seconds, TRAINING_SECONDS), what=lambda: "a link to go down"):
            raise FabricError(f"{name} is disabled, but its link is still up.", cause="mismatch")


def enable(access: Access, sockets: Sequence[Socket], seconds: float) -> list[str]:
    """Returns warnings.

    A switch may come into reach only through the ports that were enabled before.
    """
    pending, warnings = list(dict.fromkeys(sockets)), list[str]()
    while pending:
        subnet = discover_subnet(access)
        routes, name = switch_routes(subnet), Switches(subnet.topology).port_name
        reachable = [socket for socket in pending if socket.node in routes]
        if not reachable:
            return warnings + [
                f"{name(socket)} was not enabled, because its switch is off. If the port is still disabled "
                "later, enable it with ibportstate."
                for socket in pending
            ]
        channel = open_channel(access)
        ports = {socket: SwitchPort(channel, routes[socket.node], socket.number) for socket in reachable}
        for socket, port in ports.items():
            port.enable()
            if not port.is_enabled():
                raise FabricError(f"{name(socket)} did not report itself enabled.", cause="mismatch")
        wait_for(partial(_have_links, ports.values()), min(seconds, TRAINING_SECONDS), 0.1, lambda: "links to come up")
        warnings += [
            f"{name(socket)} is enabled, but has no link yet. Check the cable, and that its far end is on."
            for socket, port in ports.items()
            if not port.has_link()
        ]
        pending = [socket for socket in pending if socket not in ports]
    return warnings


def restart(access: Access, socket: Socket, route: Route, seconds: float) -> bool:
    """Returns whether the link came up again."""
    port = SwitchPort(open_channel(access), route, socket.number)
    port.restart_link()
    return wait_for(port.has_link, min(seconds, TRAINING_SECONDS), 0.1, lambda: "links to come up")


def _have_links(ports: Iterable[SwitchPort]) -> bool:
    return all(port.has_link() for port in ports)
