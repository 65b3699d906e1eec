"""Disables the switch ports of quarantined hosts."""

from __future__ import annotations

from collections.abc import Iterable

from ..._live.discovery import discover_subnet
from ..._live.mad import Access, open_channel
from ..._live.switch_ports import SwitchPort
from ..._model.errors import FabricError
from ..._model.values import format_guid
from ..._system.parameters import Result


def take_links_down(access: Access, ports: Iterable[int], seconds: float, check_mode: bool) -> Result:
    """The result names the switch ports. A port that is not on the fabric has no link to take down."""
    subnet, channel, disabled = discover_subnet(access), open_channel(access), []
    cables, sockets = subnet.topology.cables(), subnet.topology.sockets()
    for port in ports:
        if port not in subnet.routes:
            continue
        route = subnet.routes[port]
        if len(route) <= 1:
            raise FabricError(f"no switch is between this host and {format_guid(port)}, so its link stays up.")
        far = cables[sockets[port]].b
        disabled.append(f"port {far.number} of switch {format_guid(far.node)}")
        if not check_mode:
            SwitchPort(channel, route[:-1], route[-1]).disable(disabled[-1], seconds)
    result: Result = {"changed": bool(disabled), "disabled": disabled}
    if disabled and not check_mode:
        result["warnings"] = [f"Disabled {', '.join(disabled)}. To undo that, use ibportstate."]
    return result
