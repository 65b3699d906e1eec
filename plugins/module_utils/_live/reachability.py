"""Whether the master and the hosts reach each other, by the switches' tables and by the master's own word.

Both are needed. Switches keep their old tables under a master that has failed to route, and that gives no paths.
"""

from __future__ import annotations

from .._contract.port_tables import Routes
from .._formats.attributes import Subnet
from .._formats.port_info import PortInfo
from .._formats.sa_records import PathQuery, path_request
from .._model.routes import Forwarding, attachments
from .._model.tables import OPEN_TABLE
from .._model.values import guid_and_description
from .forwarding import read_forwarding
from .mad import PORT_INFO, Access, Channel, open_channel
from .sa_client import SaAddress, default_key_slot, open_sa_client

NO_RECORDS = "the master has no path records"
_LOST_KEYS = "the master has lost the keys of its ports"
_SA_SECONDS = 2
_MOST_PATHS = 8


def read_routes(access: Access, subnet: Subnet) -> tuple[Routes, Forwarding]:
    channel, local = open_channel(access), access.port.guid
    ports = sorted(attachments(subnet.topology))
    if local not in subnet.ports or not (raw := channel.get((), PORT_INFO, subnet.topology.sockets()[local].number)):
        return Routes(ports, ports, False, "the local port does not answer"), Forwarding(subnet.topology, {}, {})
    info, forwarding = PortInfo(raw, raw), read_forwarding(channel, subnet)
    master = next((port for port, lids in forwarding.lids.items() if info.manager_lid in lids), None)
    if master is None or not forwarding.lids.get(local):
        return Routes(ports, ports, False, "no master has configured the local port"), forwarding
    problem = _why_no_paths(access, channel, subnet, forwarding, master, info)
    if problem and problem != _LOST_KEYS:
        return Routes(ports, ports, False, problem), forwarding

    problems = {port: why for port in ports if (why := _why_unreachable(subnet, forwarding, master, port))}
    return Routes(ports, list(problems), True, next(iter(problems.values()), None), bool(problem)), forwarding


def _why_unreachable(subnet: Subnet, forwarding: Forwarding, master: int, port: int) -> str | None:
    if port in subnet.inactive:
        return f"{guid_and_description(port, subnet.ports[port].description)} has a link, but is not active"
    return forwarding.trace(master, port).problem or forwarding.trace(port, master).problem


def _why_no_paths(
    access: Access, channel: Channel, subnet: Subnet, forwarding: Forwarding, master: int, info: PortInfo
) -> str | None:
    """None if the master gives a path to a port that this one may talk to, or answers at all where there is none."""

    def is_full_default_member(port: int) -> bool:
        table = channel.pkey_table(subnet.routes[port], subnet.ports[port].pkey_capacity)
        return table is not None and OPEN_TABLE.keys <= table.keys

    local, partners = access.port.guid, []
    if is_full_default_member(local):
        others = [port for port, lids in forwarding.lids.items() if lids and port != local]
        partners = sorted(others, key=lambda port: -len(subnet.routes[port]))[:_MOST_PATHS]
    elif master != local and is_full_default_member(master):
        partners = [master]

    slot = default_key_slot(channel, subnet.ports[local].pkey_capacity)
    client = open_sa_client(access.port, SaAddress(info.manager_lid, info.manager_sl, slot), _SA_SECONDS)
    for partner in partners or [local]:
        reply = client.ask(path_request(PathQuery(info.lid, forwarding.lids[partner][0])))
        if reply is None:
            return "the master does not answer queries for paths"
        if reply.records or not partners:
            return None
    # The path from a full member to itself needs no route.
    own = client.ask(path_request(PathQuery(info.lid, info.lid))) if is_full_default_member(local) else None
    return _LOST_KEYS if own and not own.records else NO_RECORDS
