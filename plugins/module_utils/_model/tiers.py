"""The tiers of a fabric, and which of a tier's switches serve the same things below, as the rails of a group do."""

from __future__ import annotations

import re
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterable, Mapping
from itertools import combinations
from typing import TypeVar

from .topology import Topology

Item = TypeVar("Item")
Switches = frozenset[int]  # By node GUID.


def in_natural_order(name: str) -> tuple[list[str], str]:
    """A key that sorts leaf2 before leaf10."""
    return [part.zfill(24) if part.isdigit() else part for part in re.split("([0-9]+)", name.lower())], name


def connected_parts(neighbours: Mapping[int, Collection[int]]) -> list[Switches]:
    parts: list[Switches] = []
    reached: set[int] = set()
    for start in sorted(neighbours):
        if start not in reached:
            parts.append(frozenset(_distances([start], neighbours)))
            reached.update(parts[-1])
    return parts


def _distances(starts: Iterable[int], neighbours: Mapping[int, Collection[int]]) -> dict[int, int]:
    distances = dict.fromkeys(starts, 0)
    queue = deque(distances)
    while queue:
        switch = queue.popleft()
        for other in neighbours[switch]:
            if other not in distances:
                distances[other] = distances[switch] + 1
                queue.append(other)
    return distances


class Tiers:
    """Leaves are tier 0. `switch_of` gives the GUID that stands for a chip, where several chips count as one switch."""

    def __init__(self, topology: Topology, switch_of: Callable[[int], int] = int) -> None:
        nodes = topology.nodes
        self.cables: dict[int, Counter[int]] = {  # How many lead from each switch to each other one.
            switch_of(guid): Counter() for guid, node in nodes.items() if node.is_switch
        }
        self._host_ports: Counter[int] = Counter()
        for link in topology.links:
            for near, far in ((nodes[link.a.node], nodes[link.b.node]), (nodes[link.b.node], nodes[link.a.node])):
                if not near.is_switch or far.is_aggregation_node:
                    continue
                if not far.is_switch:
                    self._host_ports[switch_of(near.guid)] += 1
                elif switch_of(near.guid) != switch_of(far.guid):
                    self.cables[switch_of(near.guid)][switch_of(far.guid)] += 1
        self.tier = {**dict.fromkeys(self.cables, 0), **_distances(self._leaves(), self.cables)}
        self._lower_idle_branches()
        self._lower_idle_switches()
        self.top = max(self.tier.values(), default=0)

    def _leaves(self) -> set[int]:
        """The switches with hosts, except for spines that have a few."""
        leaves: set[int] = set()
        for switch in sorted(self._host_ports, key=lambda guid: (-self._host_ports[guid], guid)):
            beside = [self._host_ports[other] for other in self.cables[switch] if other in leaves]
            if len(beside) < 2 or 2 * self._host_ports[switch] > max(beside):
                leaves.add(switch)
        return leaves

    def _lower_idle_branches(self) -> None:
        """A few switches beyond many cores are no tier above them, but a pod without hosts."""
        sizes = Counter(self.tier.values())
        if top := next((tier for tier in sorted(sizes) if tier >= 2 and sizes[tier] > 10 * sizes[tier + 1]), None):
            self.tier = {switch: max(0, top - abs(top - tier)) for switch, tier in self.tier.items()}

    def _lower_idle_switches(self) -> None:
        """A leaf without hosts is as far from them as a core is. It shows by being cabled like another leaf."""
        for switch in sorted(self.tier, key=lambda guid: (-self.tier[guid], guid)):
            lower, cabled = self.tier[switch] - 2, self.cables[switch].keys()
            if lower >= 0 and any(
                self.tier[other] == lower and cabled <= self.cables[other].keys() for other in self.cables[min(cabled)]
            ):
                self.tier[switch] = lower

    def uplinks(self, switches: Collection[int], tier: int) -> Counter[int]:
        """The switches of this tier that these are, or are cabled to, each with its number of cables."""
        found: Counter[int] = Counter()
        for switch in switches:
            if self.tier[switch] == tier:
                found[switch] += 1
            else:
                found.update({other: n for other, n in self.cables[switch].items() if self.tier[other] == tier})
        return found


def alike_switches(uplinks: Mapping[Item, Mapping[int, int]]) -> dict[int, Switches]:
    """For each switch, those that are like it: more than half of what either serves is cabled to both.

    `uplinks` counts an item's cables to each switch. A stray cable does not count, where another switch has three.
    """
    cablings: Counter[tuple[int, ...]] = Counter()
    for counts in uplinks.values():
        most = max(counts.values(), default=0)
        cablings[tuple(sorted(switch for switch, count in counts.items() if 3 * count > most))] += 1
    served: Counter[int] = Counter()
    shared: Counter[tuple[int, int]] = Counter()
    for switches, count in cablings.items():
        served.update(dict.fromkeys(switches, count))
        shared.update(dict.fromkeys(combinations(switches, 2), count))
    alike: dict[int, list[int]] = {switch: [] for counts in uplinks.values() for switch in counts}
    for (a, b), count in shared.items():
        if 2 * count > max(served[a], served[b]):
            alike[a].append(b)
            alike[b].append(a)
    return {switch: part for part in connected_parts(alike) for switch in part}


def homes(
    uplinks: Mapping[Item, Mapping[int, int]], alike: Mapping[int, Switches], order: Callable[[Item, int], object]
) -> dict[Switches, list[Item]]:
    """The items under each set of alike switches. Each is under one: where most of its cables lead.

    `uplinks` counts an item's cables to each switch. Among equals, the switch that is first by `order` wins. One or two
    cables to switches that also serve the whole of several other sets, as a storage leaf does, count last.
    """
    cables: dict[Item, Counter[Switches]] = {item: Counter() for item in uplinks}
    served: dict[Switches, set[Item]] = {}
    for item, counts in uplinks.items():
        for switch, count in counts.items():
            cables[item][alike[switch]] += count
            served.setdefault(alike[switch], set()).add(item)

    held: Counter[Switches] = Counter()
    for switches, items in served.items():
        if len(items) > 1:
            held.update(other for other in cables[next(iter(items))] if other != switches and items <= served[other])

    def rank(item: Item, switch: int) -> tuple[bool, int, object, int]:
        count = cables[item][alike[switch]]
        return count <= 2 and held[alike[switch]] > 1, -count, order(item, switch), switch

    found: dict[Switches, list[Item]] = {}
    for item, counts in uplinks.items():
        if counts:
            found.setdefault(alike[min(rank(item, switch) for switch in counts)[-1]], []).append(item)
    return found
