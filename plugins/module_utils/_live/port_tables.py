"""Reads every port's P_Key table, and asks every subnet manager for its state."""

from __future__ import annotations

from .._contract.port_tables import PortTables, Routes, SeenManager
from .._formats.attributes import Subnet
from .mad import Access, open_channel


def read_port_tables(access: Access, subnet: Subnet, routes: Routes | None = None) -> PortTables:
    channel, managers = open_channel(access), []
    for port in subnet.manager_ports:
        if port in subnet.routes and (answer := channel.manager(subnet.routes[port])):
            managers.append(SeenManager(port, answer.state, subnet.ports[port].description, answer.priority))
    nodes = subnet.topology.nodes.values()
    return PortTables(
        access.port.guid,
        list(subnet.ports.values()),
        channel.pkey_tables(subnet),
        managers,
        subnet.silent,
        subnet.unenforced,
        {port: node.guid for node in nodes for port in node.port_guids.values() if port != node.guid},
        subnet.silent_sockets,
        routes,
        subnet.disabled_sockets,
    )
