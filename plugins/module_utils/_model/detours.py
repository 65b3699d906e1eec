"""What is left of a fabric without some of its switches and links."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Collection, Iterable, Sequence

from .errors import FabricError, first_few
from .route_targets import Target
from .routes import attachments
from .topology import SWITCH, Socket, Topology
from .values import format_guid


class Remainder:
    def __init__(self, topology: Topology, targets: Iterable[Target] = ()) -> None:
        targets = list(targets)
        self._ends = {end for target in targets for end in target.ends}
        gone = {target.switch for target in targets if target.port is None}
        self._neighbours: dict[int, dict[int, int]] = {
            guid: {} for guid, node in topology.nodes.items() if node.kind == SWITCH and guid not in gone
        }
        for near, far, _speed in topology.cables().values():
            if near.node in self._neighbours and far.node in self._neighbours and not self._ends & {near, far}:
                self._neighbours[near.node][near.number] = far.node

    def paths_from(self, switch: int) -> dict[int, tuple[int, ...]]:
        """For each switch within reach, the ports to leave by on the way there."""
        paths: dict[int, tuple[int, ...]] = {switch: ()} if switch in self._neighbours else {}
        queue = deque(paths)
        while queue:
            here = queue.popleft()
            for number, neighbour in self._neighbours[here].items():
                if neighbour not in paths:
                    paths[neighbour] = (*paths[here], number)
                    queue.append(neighbour)
        return paths

    def islands(self, homes: dict[int, Socket]) -> list[set[int]]:
        """The ports that can still reach each other, given the switch port of each."""
        island_of: dict[int, int] = {}
        islands: dict[int, set[int]] = {}
        for port, home in sorted(homes.items()):
            if home.node in self._neighbours and home not in self._ends:
                if home.node not in island_of:
                    island_of.update(dict.fromkeys(self.paths_from(home.node), home.node))
                islands.setdefault(island_of[home.node], set()).add(port)
        return list(islands.values())


def cut_off(topology: Topology, targets: Iterable[Target], managers: Collection[int] = ()) -> set[int]:
    """The ports of hosts and managers that the targets would part from the larger part of their fabric."""
    sockets = topology.sockets()
    in_switches = {port: sockets[port] for port in managers if port in sockets and sockets[port].number == 0}
    homes, remainder, lost = {**attachments(topology), **in_switches}, Remainder(topology, targets), set[int]()
    for whole in Remainder(topology).islands(homes):
        parts = remainder.islands({port: homes[port] for port in whole})
        lost |= whole - max(parts, key=lambda part: (len(part), len(part.intersection(managers))), default=set())
    return lost


def refuse_cut_off(
    topology: Topology,
    new: Sequence[Target],
    earlier: Sequence[Target],
    managers: Collection[int],
    name_ports: Callable[[Collection[int]], str],
) -> None:
    lost = cut_off(topology, [*earlier, *new], managers) if new else set()
    if not lost:
        return
    hosts, lost_managers = lost.difference(managers), lost.intersection(managers)
    who = [f"the subnet manager on {name_ports(lost_managers)}"] if lost_managers else []
    if hosts:
        who.append(name_ports(hosts))
    already = ""
    if earlier and cut_off(topology, new, managers) != lost:
        already = f" That counts what is already drained: {first_few(target.name for target in earlier)}."
    raise FabricError(
        f"routing around {first_few(target.name for target in new)} would cut off {', and '.join(who)}.{already} "
        "Leave them another way, or shut them down first.",
        cause="cut_off",
        cut_off=[format_guid(port) for port in sorted(lost)],
    )
