"""What protects each port: its M_Key, its table, and the switch port in front of it."""

from __future__ import annotations

from collections import Counter

from .._contract.audit import CANNOT_ENFORCE, DOES_NOT_ENFORCE, ENFORCES, GuardedPort, PortReading
from .._contract.host_plan import UNRESPONSIVE
from .._contract.port_tables import SeenManager
from .._formats.port_info import enforced_directions
from .._info.fabric import Fabric
from .._model.errors import FabricError
from .._model.tables import OPEN_TABLE
from .._model.topology import ADAPTER, Socket
from .._model.values import DEFAULT_PKEY
from .._model.weak_options import WELL_KNOWN_KEYS

_M_KEY = slice(0, 8)  # In PortInfo. A port shows it to a query that has it, and at level 0 to any.
_BOTH_DIRECTIONS = {"in", "out"}


def read_ports(fabric: Fabric) -> PortReading:
    subnet, tables = fabric.subnet, fabric.pkey_tables
    if not subnet.topology.links:
        raise FabricError(f"nothing answers behind the local port {fabric.local.access.port}. Check its link.")
    infos = {guid: fabric.info_at(fabric.sockets[guid]) for guid in sorted(subnet.ports)}
    holders = Counter(info.raw[_M_KEY] for info in infos.values())
    ports = []
    for guid, info in infos.items():
        fields, table = info.describe(), tables[guid]
        ports.append(
            GuardedPort(
                guid,
                subnet.ports[guid].kind == ADAPTER,
                int.from_bytes(info.raw[_M_KEY], "big") not in WELL_KNOWN_KEYS,
                holders[info.raw[_M_KEY]] > 1,
                fields["m_key_protection_level"],
                fields["m_key_lease_period"],
                fields["m_key_violations"],
                fields["p_key_violations"],
                None if table is None else OPEN_TABLE.keys <= table.keys,
                _enforcement(fabric, guid, fabric.ports[fabric.sockets[guid]].far_end),
            )
        )
    partitions = {key & DEFAULT_PKEY for table in set(tables.values()) if table for key in table.keys}
    enforcing = [socket for socket in subnet.silent_sockets if _enforces(fabric, socket)]
    return PortReading(
        ports,
        [_manager(fabric, port) for port in sorted(subnet.manager_ports) if port in subnet.ports],
        sorted(partitions - {DEFAULT_PKEY}),
        subnet.silent,
        len(enforcing) == len(subnet.silent),
    )


def _enforcement(fabric: Fabric, port: int, far: Socket | None) -> str | None:
    if port in fabric.subnet.unenforced:  # On any of its planes.
        return DOES_NOT_ENFORCE
    if far is None or far not in fabric.ports:
        return None
    return ENFORCES if _enforces(fabric, far) else CANNOT_ENFORCE


def _enforces(fabric: Fabric, socket: Socket) -> bool:
    is_switch = fabric.subnet.topology.nodes[socket.node].is_switch
    return is_switch and enforced_directions(fabric.ports[socket].port_info) == _BOTH_DIRECTIONS


def _manager(fabric: Fabric, port: int) -> SeenManager:
    """One that does not answer counts too: its port says that it is there."""
    answer = fabric.channel.manager(fabric.subnet.routes[port])
    return SeenManager(port, answer.state if answer else UNRESPONSIVE, fabric.subnet.ports[port].description)
