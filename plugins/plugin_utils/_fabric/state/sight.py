"""Why a port of the topology is not on the wire, as far as the switches' own port states tell."""

from __future__ import annotations

from dataclasses import dataclass, field

from ....module_utils._contract.port_tables import PortTables
from ....module_utils._model.topology import Topology


@dataclass
class Sight:
    off: set[int] = field(default_factory=set)  # Its switch port has no link, or one to something else.
    silent: set[int] = field(default_factory=set)  # Its switch port has a link, and nothing answers there.
    # By node GUID, the switches that were not reached, each with the ports of hosts behind it that were not either.
    missing_switches: dict[int, set[int]] = field(default_factory=dict)

    @property
    def out_of_sight(self) -> set[int]:
        return {port for ports in self.missing_switches.values() for port in ports}


def sight_of(topology: Topology, read: PortTables) -> Sight:
    nodes, sight = topology.nodes, Sight()
    absent = {port: node for node in nodes.values() for port in node.port_guids.values() if port not in read.tables}
    if not absent:
        return sight
    sight.missing_switches = {node.guid: set() for node in absent.values() if node.is_switch}
    cables = topology.port_cables()
    for port, node in absent.items():
        far = cables[port].b if port in cables else None
        if far and far in read.silent_sockets:
            sight.silent.add(port)
        elif far and far.node in sight.missing_switches and not node.is_aggregation_node:
            sight.missing_switches[far.node].add(port)
        else:  # A missing switch's own port is among these: it carries no one's traffic.
            sight.off.add(port)
    return sight
