"""Enables the switch ports that were disabled for a quarantine."""

from __future__ import annotations

from collections.abc import Sequence

from ..._live.discovery import discover_subnet
from ..._live.forwarding import switch_routes
from ..._live.mad import Access, open_channel
from ..._live.switch_ports import SwitchPort
from ..._model.errors import FabricError, first_few
from ..._model.route_targets import Switches
from ..._model.topology import Socket
from ..._system.parameters import Result
from ..._system.waiting import wait_for
from ..route_around.links import enable


def bring_links_up(access: Access, sockets: Sequence[Socket], seconds: float, check_mode: bool) -> Result:
    """Returns once each port is enabled, and active if it has a link. The master has then given the host its keys."""
    if check_mode:
        return {"changed": True}
    warnings = enable(access, sockets, seconds)
    subnet, channel = discover_subnet(access), open_channel(access)
    routes, name = switch_routes(subnet), Switches(subnet.topology).port_name
    if lost := [socket for socket in sockets if socket.node not in routes]:
        raise FabricError(f"the switch of {first_few(map(name, lost))} does not answer, so the quarantine stays held.")
    ports = {socket: SwitchPort(channel, routes[socket.node], socket.number) for socket in sockets}

    def waiting() -> list[str]:
        return [name(socket) for socket, port in ports.items() if port.has_link() and not port.is_active()]

    if not wait_for(lambda: not waiting(), seconds, 0.1, lambda: "the enabled links to become active"):
        raise FabricError(
            f"{first_few(waiting())} is enabled and has a link, but the master has not made it active, so the "
            "quarantine stays held. See whether the host answers, and lift it again."
        )
    return {"changed": True, "enabled": list(map(name, sockets)), "warnings": warnings}
