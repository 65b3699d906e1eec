"""Disables the switch ports of quarantined hosts. It needs no answer from them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from ..._formats.attributes import Subnet
from ..._formats.port_info import PortInfo
from ..._live.discovery import discover_subnet
from ..._live.forwarding import linear_table, switch_routes
from ..._live.mad import PORT_INFO, Access, open_channel
from ..._live.switch_ports import SwitchPort
from ..._model.errors import FabricError
from ..._model.topology import Socket
from ..._model.values import format_guid
from ..._system.parameters import Result

Cabling = Mapping[str, Iterable[Sequence[int]]]  # The switch ports that the topology has for each port GUID.


def take_links_down(access: Access, ports: Iterable[int], seconds: float, check_mode: bool, cabled: Cabling) -> Result:
    """The switch ports that were disabled.

    A link that stays up is a warning, so that the rest of the quarantine goes on. The verdict fails on it.
    """
    subnet, channel = discover_subnet(access), open_channel(access)
    routes, disabled, warnings = switch_routes(subnet), list[str](), list[str]()
    links = []
    for port in ports:
        expected = [Socket(*each) for each in cabled.get(format_guid(port), ())]
        try:
            for socket in _switch_ports_of(access, subnet, port, expected):
                if not check_mode:
                    SwitchPort(channel, routes[socket.node], socket.number).disable(_name(socket), seconds)
                disabled.append(_name(socket))
                links.append([port, *socket])
        except FabricError as error:
            warnings.append(f"The link of {format_guid(port)} stays up: {error}")
    if disabled and not check_mode:
        warnings.append(
            f"Disabled {', '.join(disabled)}. To undo that, lift the quarantine if it is held, or else use ibportstate."
        )
    return {"changed": bool(disabled), "disabled": disabled, "links": links, "warnings": warnings}


def _switch_ports_of(access: Access, subnet: Subnet, port: int, expected: Sequence[Socket]) -> list[Socket]:
    """By the fabric if the port answers. The topology is believed only of a switch port on which nothing does."""
    if port == access.port.guid:
        raise FabricError("it is this host's own.")
    if port in subnet.ports:
        sockets = [cable.b for cable in subnet.topology.all_port_cables().get(port, ())]
    else:
        sockets = [socket for socket in expected if socket in subnet.silent_sockets]
    for socket in sockets:
        if not subnet.topology.nodes[socket.node].is_switch:
            raise FabricError("no switch is between it and this host.")
        if port not in subnet.ports and _routes_to_several(access, subnet, socket):
            raise FabricError(f"the topology has it on {_name(socket)}, but that leads to a switch. Run discover.")
    return sockets


def _routes_to_several(access: Access, subnet: Subnet, socket: Socket) -> bool:
    """Whether the switch sends more LIDs out of this port than one host has."""
    channel = open_channel(access)
    table = linear_table(channel, switch_routes(subnet)[socket.node])
    own = channel.get((), PORT_INFO, access.port.number)
    if table is None or own is None:
        raise FabricError(f"the routes over {_name(socket)} could not be read.")
    return table.count(socket.number) > max(1, len(PortInfo(own, own).lids))


def _name(socket: Socket) -> str:
    return f"port {socket.number} of switch {format_guid(socket.node)}"
