"""One host's share of the playbook `health`: the links, and the error counters at both ends of each."""

from __future__ import annotations

import time
from collections.abc import Collection

from .._contract.links import LinkReading
from .._formats.port_info import ACTIVE, DISABLED, logical_state, physical_state
from .._info.fabric import Fabric
from .._live.performance import CountedPort, read_counters
from .._live.sa_client import default_key_slot
from .._model.counters import Counts
from .._model.errors import FabricError
from .._model.topology import Link, Socket
from .._model.values import DEFAULT_PKEY, FULL_MEMBER_BIT
from .host import Host

_PATIENCE_SECONDS = 60  # Without routes each device costs four timeouts, and thousands would take an hour.
_NOT_ACTIVE = "no subnet manager has made them, or the reader's port, active"
_LIMITED = "the reader's port is no full member of the default partition, and neither are they"
_NO_ANSWER = "they did not answer"


def survey(host: Host) -> LinkReading:
    fabric = host.look()
    topology = fabric.subnet.topology
    if not topology.links:
        raise FabricError(f"nothing answers behind the local port {fabric.local.access.port}. Check its link.")
    engines = {guid for guid, node in topology.nodes.items() if node.is_aggregation_node}
    links = [link for link in topology.links if link.a.node not in engines and link.b.node not in engines]
    ends = [end for link in links for end in link[:2] if end in fabric.ports]
    return LinkReading(
        topology,
        fabric.subnet.silent_sockets,
        [
            socket
            for node in topology.nodes.values()
            for number in range(1, node.port_count + 1 if node.is_switch else 0)
            if (socket := Socket(node.guid, number)) not in fabric.ports
        ],
        [socket for socket, port in fabric.ports.items() if physical_state(port.port_info) == DISABLED],
        _possible_speeds(fabric, links),
        *_counters(fabric, [*ends, *fabric.subnet.silent_sockets]),
    )


def _possible_speeds(fabric: Fabric, links: Collection[Link]) -> dict[Socket, str]:
    found = {}
    for a, b, speed in links:
        if a in fabric.ports and b in fabric.ports:
            best = fabric.info_at(a).best_link_speed(fabric.info_at(b))
            if best != speed:
                found[a] = found[b] = best
    return found


def _counters(fabric: Fabric, sockets: Collection[Socket]) -> tuple[dict[Socket, Counts], dict[str, list[Socket]]]:
    """The counters that were read, and the other ports by the reason."""
    local, port = fabric.info_of(fabric.local_port), fabric.local.access.port
    if not local or local.state != "active":
        return {}, {_NOT_ACTIVE: list(sockets)}
    unread: dict[str, list[Socket]] = {}
    asked, partners = {}, _partners(fabric)
    for socket in sockets:
        reply, info = fabric.ports[socket], fabric.info_at(socket)
        is_switch = fabric.subnet.topology.nodes[socket.node].is_switch
        if not info.lids or not (is_switch or logical_state(reply.port_info) == ACTIVE):
            unread.setdefault(_NOT_ACTIVE, []).append(socket)
        elif reply.guid not in partners:
            unread.setdefault(_LIMITED, []).append(socket)
        else:
            asked[socket] = CountedPort(socket.node, info.lid, socket.number)
    slot = default_key_slot(fabric.channel, fabric.subnet.ports[fabric.local_port].pkey_capacity)
    try:
        answers = read_counters(
            port, local.manager_sl, slot, list(asked.values()), time.monotonic() + _PATIENCE_SECONDS
        )
    except FabricError as error:
        return {}, {**unread, str(error).rstrip("."): list(asked)}
    if silent := [socket for socket, counts in zip(asked, answers) if not counts]:
        unread[_NO_ANSWER] = silent
    return {socket: counts for socket, counts in zip(asked, answers) if counts}, unread


def _partners(fabric: Fabric) -> Collection[int]:
    """The ports that take this one's default key. Any other would drop the query, and report a P_Key violation."""
    full = DEFAULT_PKEY | FULL_MEMBER_BIT
    own = fabric.pkey_table(fabric.local_port)
    if own and full in own.keys:
        return fabric.subnet.ports
    return {guid for guid, table in fabric.pkey_tables.items() if table and full in table.keys}
