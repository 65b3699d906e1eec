"""One reading of the forwarding tables, and what it shows about the targets."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from ..._formats.attributes import Subnet
from ..._live.forwarding import multicast_table, read_forwarding, switch_routes
from ..._live.mad import Access, open_channel
from ..._model.errors import FabricError, first_few
from ..._model.route_targets import Switches, Target
from ..._model.routes import Usage
from ..._model.topology import Socket
from ..._model.values import format_guid
from ..daemon.running_state import RunningState
from ..sweep.silence import answering, silent_switches


@dataclass
class RouteCounts:
    subnet: Subnet
    usage: Usage
    silent: list[str]  # Switches. While there are any, the counts prove nothing. A hung host has no routes to count.

    @classmethod
    def take(cls, access: Access, subnet: Subnet, state: RunningState) -> RouteCounts:
        channel = open_channel(access)
        forwarding = read_forwarding(channel, subnet)
        switches = Switches(subnet.topology)
        silent = [switches.name(guid) for guid in switch_routes(subnet) if guid not in forwarding.tables]
        usage = forwarding.usage()
        usage.unreachable = {port: usage.unreachable[port] for port in answering(access, subnet, usage.unreachable)}
        return cls(subnet, usage, [*silent_switches(state, subnet), *silent])

    @property
    def lost_routes(self) -> int:
        return sum(self.usage.unreachable.values())

    def lost_since(self, earlier: RouteCounts) -> list[int]:
        """The ports that fewer routes arrive at. In a sum, a host that has just come up would hide them."""
        before = earlier.usage.unreachable
        worse = (port for port, count in self.usage.unreachable.items() if count > before.get(port, 0))
        return [port for port in worse if port in earlier.subnet.ports]

    def routes(self, target: Target) -> int:
        return self.usage.over(target.ends)

    def in_use(self, targets: Iterable[Target]) -> list[Target]:
        return [target for target in targets if self.routes(target)]

    def require_complete(self) -> None:
        if self.silent:
            raise FabricError(
                f"no answer from {first_few(self.silent)}, so the routes cannot be proved. Check these nodes, and that "
                "m_key in the options file is the ports' M_Key.",
                cause="incomplete",
            )

    def multicast_groups(self, access: Access, target: Target) -> int:
        """How many groups are copied to the target's ports."""
        routes, nodes, groups = switch_routes(self.subnet), self.subnet.topology.nodes, set[int]()
        channel = open_channel(access)
        for switch in {end.node for end in target.ends}.intersection(routes):
            for lid, ports in (multicast_table(channel, routes[switch], nodes[switch].port_count) or {}).items():
                if any(Socket(switch, number) in target.ends for number in ports):
                    groups.add(lid)
        return len(groups)


def name_ports(subnet: Subnet, ports: Collection[int]) -> str:
    """Only the GUID is sure: a host chooses its own description."""
    return first_few(sorted(f"{subnet.ports[port].description!r} ({format_guid(port)})" for port in ports))
