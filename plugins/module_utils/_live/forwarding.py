"""Reads LIDs and forwarding tables by directed route, which works whatever the tables say."""

from __future__ import annotations

import math
import struct

from .._formats.attributes import Route, Subnet
from .._formats.port_info import FIRST_MULTICAST_LID, PortInfo
from .._model.routes import Forwarding
from .._model.topology import SWITCH
from .mad import PORT_INFO, SWITCH_INFO, Channel

_LINEAR_TABLE, _MULTICAST_TABLE = 0x19, 0x1B
_LIDS_PER_BLOCK, _GROUPS_PER_BLOCK, _PORTS_PER_MASK = 64, 32, 16


def read_forwarding(channel: Channel, subnet: Subnet) -> Forwarding:
    """All LIDs and linear tables. What does not answer is left out."""
    tables = {guid: linear_table(channel, route) for guid, route in switch_routes(subnet).items()}
    answered = {guid: table for guid, table in tables.items() if table is not None}
    return Forwarding(subnet.topology, port_lids(channel, subnet), answered)


def switch_routes(subnet: Subnet) -> dict[int, Route]:
    """The route to each switch, by node GUID, which need not be that of port 0."""
    nodes = subnet.topology.nodes.values()
    return {node.guid: subnet.routes[node.port_guids[0]] for node in nodes if node.kind == SWITCH}


def port_lids(channel: Channel, subnet: Subnet) -> dict[int, range]:
    """The LIDs by port GUID: empty for a port that has none yet, and absent for one that does not answer."""
    sockets = subnet.topology.sockets()
    answers = channel.get_many([(route, PORT_INFO, sockets[guid].number) for guid, route in subnet.routes.items()])
    return {guid: PortInfo(raw, raw).lids for guid, raw in zip(subnet.routes, answers) if raw}


def linear_table(channel: Channel, switch: Route) -> bytes | None:
    """For each LID from 0 to the switch's highest, the port to leave by, or NO_PORT. None when there is no answer."""
    info = channel.get(switch, SWITCH_INFO)
    if info is None:
        return None
    size = min(int.from_bytes(info[6:8], "big") + 1, FIRST_MULTICAST_LID)
    queries = [(switch, _LINEAR_TABLE, block) for block in range(math.ceil(size / _LIDS_PER_BLOCK))]
    table = b"".join(block or b"" for block in channel.get_many(queries, patient_until=0))
    return table[:size] if len(table) == len(queries) * _LIDS_PER_BLOCK else None


def multicast_table(channel: Channel, switch: Route, port_count: int) -> dict[int, list[int]] | None:
    """For each multicast LID in use, the ports that get a copy. None when there is no answer."""
    info = channel.get(switch, SWITCH_INFO)
    if info is None:
        return None
    capacity, top = struct.unpack_from(">H12xH", info, 4)
    size = min(capacity, top + 1 - FIRST_MULTICAST_LID) if top else capacity  # Not every switch keeps a top.
    groups: dict[int, list[int]] = {}
    for first in range(0, size, _GROUPS_PER_BLOCK):
        for position in range(port_count // _PORTS_PER_MASK + 1):
            block = channel.get(switch, _MULTICAST_TABLE, position << 28 | first // _GROUPS_PER_BLOCK)
            if block is None:
                return None
            for group, mask in zip(range(first, size), struct.unpack(f">{_GROUPS_PER_BLOCK}H", block)):
                if mask:
                    ports = [position * _PORTS_PER_MASK + bit for bit in range(_PORTS_PER_MASK) if mask >> bit & 1]
                    groups.setdefault(FIRST_MULTICAST_LID + group, []).extend(ports)
    return dict(sorted(groups.items()))
