"""Reads every port's P_Key table, and asks every subnet manager for its state."""

from __future__ import annotations

from .._contract.port_tables import PortTables, SeenManager
from .._formats.attributes import Subnet
from .mad import Access, open_channel


def read_port_tables(access: Access, subnet: Subnet) -> PortTables:
    channel, managers = open_channel(access), []
    for port in subnet.manager_ports:
        if port in subnet.routes and (answer := channel.manager(subnet.routes[port])):
            managers.append(SeenManager(port, answer.state, subnet.ports[port].description))
    return PortTables(
        access.port.guid,
        list(subnet.ports.values()),
        channel.pkey_tables(subnet),
        managers,
        subnet.silent,
        subnet.unenforced,
    )
