"""One host's share of the playbook `explain`."""

from __future__ import annotations

import math
import struct
from collections.abc import Iterator, Mapping, Sequence

from .._contract.host_plan import MASTER
from .._contract.links import LinkReading
from .._contract.paths import PathReading, PortReading
from .._formats.attributes import Route
from .._formats.port_info import ACTIVE, DISABLED, LINK_UP, enforced_directions, logical_state, physical_state
from .._info.fabric import Fabric
from .._live.forwarding import linear_table, switch_routes
from .._live.mad import KEYS_PER_BLOCK, PKEY_TABLE
from .._model.errors import FabricError
from .._model.routes import Forwarding
from .._model.shared_keys import partitions_of
from .._model.topology import Link, Socket
from .._opensm.reconcile.holds import holds_of
from .host import Host
from .sa_answers import Administrator, broadcasts_by_master


def survey(host: Host) -> PathReading:
    fabric, sources, targets = host.look(), host.request.sources, host.request.targets
    topology = fabric.subnet.topology
    if not topology.links:
        raise FabricError(f"nothing answers behind the local port {fabric.local.access.port}. Check its link.")
    managers = {port: _state_of_manager(fabric, port) for port in fabric.subnet.manager_ports}
    cables = topology.port_cables()
    found = [port for port in dict.fromkeys([*sources, *targets]) if port in fabric.subnet.ports]
    ports = {port: _read_port(fabric, port, cables.get(port)) for port in found}
    sources, targets = ([port for port in side if port in ports and ports[port].lid] for side in (sources, targets))

    tables = _TablesOnDemand(fabric)
    dead_ends = [socket for socket in fabric.subnet.silent_sockets if _carries_nothing(fabric, tables, socket)]
    lids = {port: range(each.lid, each.lid + 1) for port, each in ports.items()}
    _follow_routes(Forwarding(topology, lids, tables), cables, sources, targets)

    administrator, last_master = Administrator(fabric), _last_master(fabric)
    if MASTER not in managers.values() and (last_master is None or None in managers.values()):
        administrator.greet()  # A master that we cannot see may answer all the same.
    paths, broadcasts = {}, {}
    if MASTER in managers.values() or administrator.answers:
        pkeys = sorted({pkey for each in ports.values() for pkey in each.partitions})
        paths = administrator.paths(ports, sources, targets)
        if managers.get(fabric.local_port) == MASTER and host.request.is_manager:
            broadcasts = broadcasts_by_master(host, pkeys)
        broadcasts = administrator.broadcasts(host, pkeys, broadcasts)

    linked = {socket: port for socket, port in fabric.ports.items() if physical_state(port.port_info) == LINK_UP}
    return PathReading(
        _links(fabric),
        fabric.local_port,
        host.request.is_manager and host.instance.running is not None,
        managers,
        last_master,
        administrator.answers,
        ports,
        [socket for socket, port in linked.items() if socket.number and logical_state(port.port_info) != ACTIVE],
        dead_ends,
        dict(tables),
        {socket: mtu for socket in linked if socket.node in tables.read and (mtu := fabric.info_at(socket).mtu)},
        paths,
        broadcasts,
        holds_of(host.instance) if host.request.is_manager else None,
    )


def _state_of_manager(fabric: Fabric, port: int) -> str | None:
    answer = fabric.channel.manager(fabric.subnet.routes[port])
    return answer.state if answer else None


def _last_master(fabric: Fabric) -> int | None:
    local = fabric.info_of(fabric.local_port)
    if not local or not local.manager_lid:
        return 0
    holders = (port for port in fabric.subnet.ports if (info := fabric.info_of(port)) and info.lid == local.manager_lid)
    return next(holders, None)


def _links(fabric: Fabric) -> LinkReading:
    topology = fabric.subnet.topology
    outer_ports = (
        Socket(node.guid, number)
        for node in topology.nodes.values()
        for number in range(1, node.port_count + 1 if node.is_switch else 0)
    )
    unanswered = [socket for socket in outer_ports if socket not in fabric.ports]
    disabled = [socket for socket, port in fabric.ports.items() if physical_state(port.port_info) == DISABLED]
    return LinkReading(topology, fabric.subnet.silent_sockets, unanswered, disabled)


def _read_port(fabric: Fabric, port: int, cable: Link | None) -> PortReading:
    info = fabric.info_at(fabric.sockets[port])
    slots = _slots(fabric, fabric.subnet.routes[port], 0, fabric.subnet.ports[port].pkey_capacity)
    reading = PortReading(info.lid if info.lids else 0, info.state, info.mtu_cap, slots)
    if not cable or cable.b not in fabric.ports or not enforced_directions(fabric.ports[cable.b].port_info):
        return reading
    switch = fabric.subnet.topology.nodes[cable.b.node]
    if not switch.is_switch or not switch.enforced_pkey_capacity:
        return reading
    passed = _slots(fabric, fabric.nodes[switch.guid].route, cable.b.number, switch.enforced_pkey_capacity)
    return reading._replace(is_filtered=True, passed=None if passed is None else tuple(partitions_of(passed)))


def _slots(fabric: Fabric, route: Route, switch_port: int, capacity: int) -> tuple[int, ...] | None:
    """The keys up to the last one, or None if a block does not come."""
    count = max(capacity, 1)
    queries = [(route, PKEY_TABLE, switch_port << 16 | block) for block in range(math.ceil(count / KEYS_PER_BLOCK))]
    blocks = b"".join(block or b"" for block in fabric.channel.get_many(queries, patient_until=0))
    if len(blocks) < len(queries) * KEYS_PER_BLOCK * 2:
        return None
    slots = list(struct.unpack_from(f">{count}H", blocks))
    while slots and not slots[-1]:
        slots.pop()
    return tuple(slots)


def _carries_nothing(fabric: Fabric, tables: Mapping[int, bytes], socket: Socket) -> bool:
    if logical_state(fabric.ports[socket].port_info) != ACTIVE:
        return True
    return socket.node in tables and socket.number not in tables[socket.node]


def _follow_routes(
    forwarding: Forwarding, cables: Mapping[int, Link], sources: Sequence[int], targets: Sequence[int]
) -> None:
    """Makes `forwarding` read every table on the routes, both ways. Those from one switch's hosts are the same."""
    for these, those in ((sources, targets), (targets, sources)):
        by_switch: dict[int, list[int]] = {}
        for port in these:
            by_switch.setdefault(cables[port].b.node if port in cables else port, []).append(port)
        for neighbours in by_switch.values():
            for destination in those:
                forwarding.trace(neighbours[-1] if neighbours[0] == destination else neighbours[0], destination)


class _TablesOnDemand(Mapping[int, bytes]):
    """The switches' linear tables. It lists those that were asked for, and answered."""

    def __init__(self, fabric: Fabric) -> None:
        self._channel, self._routes = fabric.channel, switch_routes(fabric.subnet)
        self.read: dict[int, bytes | None] = {}

    def __getitem__(self, switch: int) -> bytes:
        if switch not in self.read:
            self.read[switch] = linear_table(self._channel, self._routes[switch])
        if (table := self.read[switch]) is None:
            raise KeyError(switch)
        return table

    def __iter__(self) -> Iterator[int]:
        return (switch for switch, table in self.read.items() if table is not None)

    def __len__(self) -> int:
        return len(list(iter(self)))
