"""Tells a hung host from a reading that proves nothing, and which port it is, on a manager that has no topology."""

from __future__ import annotations

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from ..._contract.silent_ports import UNNAMED, touched_among
from ..._formats.attributes import Subnet
from ..._live.mad import Access, open_channel
from ..._model.errors import FabricError, first_few
from ..._model.tables import Rule
from ..._model.topology import Socket
from ..._model.values import format_guid, guid_and_description
from ..._system.files import read_file, write_own_file
from ..daemon.running_state import RunningState
from .unproved import record_file

_A_SWITCH = 0  # In place of a port GUID.


def is_blind(subnet: Subnet) -> bool:
    """Whether more is silent than the far ends of switches' cables: a switch's own ports, or the way in."""
    nodes, sockets = subnet.topology.nodes, subnet.silent_sockets
    return len(subnet.silent) > len(sockets) or not all(nodes[socket.node].is_switch for socket in sockets)


def answering(access: Access, subnet: Subnet, ports: Collection[int]) -> list[int]:
    """Those that give their table. OpenSM drops a port that does not, so no change is to blame for its routes."""
    return [port for port, table in open_channel(access).pkey_tables(subnet, ports).items() if table]


def last_seen(state: RunningState) -> dict[Socket, int]:
    """What answered behind each switch port at this manager's last sweep. Without it, a silent one could be anyone."""
    try:
        rows = json.loads(read_file(record_file(state, "cables")) or "[]")
        return {Socket(int(node), int(number)): int(port) for node, number, port in rows}
    except (FabricError, TypeError, ValueError):
        return {}


def note_cables(state: RunningState, subnet: Subnet) -> None:
    earlier, nodes = last_seen(state), subnet.topology.nodes
    seen = {socket: earlier[socket] for socket in subnet.silent_sockets if socket in earlier}
    seen.update(
        {near: _A_SWITCH for near, far, _speed in subnet.topology.cables().values() if nodes[far.node].is_switch}
    )
    seen.update({cable.b: port for port, cables in subnet.topology.all_port_cables().items() for cable in cables})
    if seen != earlier:
        rows = [[*socket, port] for socket, port in seen.items()]
        write_own_file(record_file(state, "cables"), json.dumps(rows).encode())


def silent_switches(state: RunningState, subnet: Subnet) -> list[str]:
    """The silent places that are known to be no host."""
    if is_blind(subnet):
        return subnet.silent
    seen = last_seen(state) if subnet.silent else {}
    return [
        f"the switch on {_port(subnet, socket)}" for socket in subnet.silent_sockets if seen.get(socket) == _A_SWITCH
    ]


@dataclass(frozen=True)
class Silence:
    """What did not answer in one reading."""

    places: Sequence[str] = ()
    owed_places: Sequence[str] = ()  # Those among them whose tables have changed, or may have.
    owed: Collection[int] = ()  # Their ports.

    @classmethod
    def of(
        cls, subnet: Subnet, mute: Collection[int], seen: Mapping[Socket, int], touched: set[int], rules: Sequence[Rule]
    ) -> Silence:
        """`mute` ports are in the subnet, and gave no table."""
        names = {port: guid_and_description(port, subnet.ports[port].description) for port in sorted(mute)}
        strangers = []
        for socket in subnet.silent_sockets:
            port = seen.get(socket)
            if port and port not in subnet.ports:
                names[port] = f"{format_guid(port)} on {_port(subnet, socket)}"
            else:
                strangers.append(f"whatever is cabled to {_port(subnet, socket)}")
        owed = touched_among(names, touched, rules)
        owed_places = [name for port, name in names.items() if port in owed]
        if strangers and (missing := touched - subnet.ports.keys() - names.keys()):
            named = first_few(map(format_guid, sorted(missing - {UNNAMED})), 3)
            who = "any port that a keyword stands for" if UNNAMED in missing else named
            owed_places += [f"{stranger} (it may be {who})" for stranger in strangers]
            owed |= missing
        return cls([*names.values(), *strangers], owed_places, owed)


def _port(subnet: Subnet, socket: Socket) -> str:
    return (
        f"port {socket.number} of {guid_and_description(socket.node, subnet.topology.nodes[socket.node].description)}"
    )
