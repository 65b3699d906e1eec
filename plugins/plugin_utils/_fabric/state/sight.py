"""Why a port was not read, as far as the switches' own port states and the topology tell."""

from __future__ import annotations

from dataclasses import dataclass, field

from ....module_utils._contract.port_tables import PortTables
from ....module_utils._model.topology import Socket, Topology


@dataclass
class Sight:
    off: set[int] = field(default_factory=set)  # Its switch port has no link, or one to something else.
    disabled: set[int] = field(default_factory=set)  # Those among them whose switch ports are all disabled.
    silent: set[int] = field(default_factory=set)  # Its switch port has a link, and nothing answers there.
    mute: set[int] = field(default_factory=set)  # It was found, and gave no table.
    # By node GUID, the switches that were not reached, each with the ports of hosts behind it that were not either.
    missing_switches: dict[int, set[int]] = field(default_factory=dict)
    silent_switches: set[int] = field(default_factory=set)  # Those among them that have a link, and do not answer.
    strangers: list[Socket] = field(default_factory=list)  # The silent switch ports that the topology cannot explain.

    @property
    def hung(self) -> set[int]:
        return self.silent | self.mute

    @property
    def out_of_sight(self) -> set[int]:
        return {port for ports in self.missing_switches.values() for port in ports}

    @property
    def behind_silent_switches(self) -> set[int]:
        return {port for switch in self.silent_switches for port in self.missing_switches[switch]}


def sight_of(topology: Topology, read: PortTables) -> Sight:
    nodes, sight = topology.nodes, Sight(mute={port for port, table in read.tables.items() if not table})
    absent = {port: node for node in nodes.values() for port in node.port_guids.values() if port not in read.tables}
    silent = set(read.silent_sockets)
    if not absent and not silent:
        return sight
    sight.missing_switches = {node.guid: set() for node in absent.values() if node.is_switch}
    cables, explained = topology.all_port_cables(), set[Socket]()
    disabled = set(read.disabled_sockets)
    for port, node in absent.items():
        ends = {cable.b for cable in cables.get(port, ())}
        if ends & silent:
            sight.silent.add(port)
            explained |= ends
        elif ends and all(end.node in sight.missing_switches for end in ends) and not node.is_aggregation_node:
            for end in ends:
                sight.missing_switches[end.node].add(port)
        else:  # A missing switch's own port is among these: it carries no one's traffic.
            sight.off.add(port)
            if ends and ends <= disabled:
                sight.disabled.add(port)
    links = topology.cables() if silent - explained else {}
    for socket in sorted(silent - explained):
        if socket in links and links[socket].b.node in sight.missing_switches:
            sight.silent_switches.add(links[socket].b.node)
        else:
            sight.strangers.append(socket)
    return sight


def unread_switch_ports(read: PortTables) -> list[str]:
    """The silent places that are no end of a cable: a switch has stopped answering, or the local port never did."""
    return [] if len(read.silent) == len(read.silent_sockets) else list(read.silent)
