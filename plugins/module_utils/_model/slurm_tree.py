"""A fabric as the tree that Slurm schedules by: each host under one leaf, and each switch under one parent."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

from .cabling.panels import Panels, chip_in
from .errors import FabricError, first_few
from .tiers import Switches, Tiers, alike_switches, connected_parts, homes, in_natural_order
from .topology import Topology

_LONGEST_NAME = 40  # Slurm takes 64 characters. The rest is for a GUID or a suffix.


@dataclass(frozen=True, eq=False)
class Branch:
    """One of Slurm's switches. It has hosts or children, and stands for real switches that are alike."""

    name: str
    switches: Switches
    hosts: Sequence[str] = ()
    children: Sequence[Branch] = ()

    @property
    def level(self) -> int:
        return max((child.level + 1 for child in self.children), default=0)

    def walk(self) -> Iterator[Branch]:
        yield self
        for child in self.children:
            yield from child.walk()


def slurm_trees(topology: Topology, ports: Collection[int]) -> list[Branch]:
    """The roots: one, or one for each island. `ports` have names, and cables to switches."""
    tiers, names = Tiers(topology), _Names(topology)
    tops = [names.branch(switches, hosts=hosts) for switches, hosts in _leaves(topology, ports)]
    for tier in range(1, tiers.top + 1):
        uplinks = {top: tiers.uplinks(top.switches, tier) for top in tops}
        parents = homes(uplinks, alike_switches(uplinks), lambda _top, switch: names.order(switch))
        tops = [top for top in tops if not uplinks[top]]
        for switches, children in parents.items():
            used = frozenset(switch for child in children for switch in uplinks[child]) & switches
            tops.append(names.branch(used, children=children))

    roots = []
    for island in connected_parts(tiers.cables):
        if found := [top for top in tops if min(top.switches) in island]:
            roots.append(_trimmed(found[0]) if len(found) == 1 else _joined(found, tiers, names))
    return roots


def _leaves(topology: Topology, ports: Collection[int]) -> list[tuple[Switches, list[str]]]:
    """The real leaves and the hosts of each of Slurm's leaves."""
    cables = topology.all_port_cables()
    uplinks: dict[str, Counter[int]] = {}
    devices: dict[tuple[str, int], list[str]] = {}
    crowds: Counter[tuple[str, int]] = Counter()
    for port in sorted(ports):
        host, device = topology.names[port]
        for switch in (cable.b.node for cable in cables.get(port, ()) if topology.nodes[cable.b.node].is_switch):
            uplinks.setdefault(host, Counter())[switch] += 1
            devices.setdefault((host, switch), []).append(device)
            crowds[device, switch] += 1
    # Between equals, all hosts prefer the same device: the one whose fullest leaf has the fewest hosts.
    fullest = {device: count for (device, _switch), count in reversed(crowds.most_common())}

    def order(host: str, switch: int) -> object:
        return min((fullest[device], in_natural_order(device)) for device in devices[host, switch])

    served = Counter(switch for switches in uplinks.values() for switch in switches)
    leaves = []
    for switches, hosts in homes(uplinks, alike_switches(uplinks), order).items():
        own = Counter(switch for host in hosts for switch in uplinks[host] if switch in switches)
        strangers = {switch: served[switch] - count for switch, count in own.items()}
        # One stranger is a wrong cable. More make it a storage leaf, which must not lend its name or its spines.
        most = min(strangers.values()) + 1
        leaves.append((frozenset(switch for switch in own if strangers[switch] <= most), hosts))
    return leaves


def _trimmed(root: Branch) -> Branch:
    """The tree from the lowest switch that has all of its hosts."""
    return _trimmed(root.children[0]) if len(root.children) == 1 else root


def _joined(tops: Sequence[Branch], tiers: Tiers, names: _Names) -> Branch:
    """A root for parts that have no switch above them. One of them must be cabled to all others, as in a full mesh."""
    own = {top: frozenset().union(*(branch.switches for branch in top.walk())) for top in tops}
    near = {top: own[top].union(*(tiers.cables[switch] for switch in own[top])) for top in tops}
    # Switches in between, which have no chosen host, pass packets on like a cable.
    others = tiers.cables.keys() - frozenset().union(*own.values())
    between = connected_parts({switch: tiers.cables[switch].keys() & others for switch in others})
    bridges = {top: {part for part in between if part & near[top]} for top in tops}
    apart = [(a, b) for a, b in combinations(tops, 2) if not (near[a] & own[b] or bridges[a] & bridges[b])]
    if {top for pair in apart for top in pair} == set(tops):
        listed = first_few(sorted((top.name for top in tops), key=in_natural_order))
        raise FabricError(
            f"the fabric is not a tree: {listed} are cabled as a ring, a chain or a torus, with no switch above them. "
            "Slurm's topology/tree cannot describe that. Choose the hosts of one part with fabric_export_hosts."
        )
    return names.branch(frozenset(), children=tops)


class _Names:
    """Names that Slurm takes. Each depends on the switches alone, and not on how many hosts or leaves there are."""

    def __init__(self, topology: Topology) -> None:
        panels = Panels(topology)
        plain = {
            guid: _plain_name(node.description) if panels.has_name(guid) else ""
            for guid, node in topology.nodes.items()
            if node.is_switch
        }
        uses = Counter(plain.values())
        self._names: Mapping[int, str] = {
            guid: name if name and uses[name] == 1 else f"{name or 'switch'}-{guid:016x}"
            for guid, name in plain.items()
        }
        self._taken: set[str] = set()

    def order(self, switch: int) -> tuple[list[str], str]:
        return in_natural_order(self._names[switch])

    def branch(self, switches: Switches, hosts: Sequence[str] = (), children: Sequence[Branch] = ()) -> Branch:
        """A branch with the name of its first switch. A spine that has hosts is in the tree twice."""
        name = self._names[min(switches, key=self.order)] if switches else "root"
        while name in self._taken:
            name += "-up"
        self._taken.add(name)
        return Branch(name, switches, hosts, children)


def _plain_name(description: str) -> str:
    chip = chip_in(description)
    parts = [chip.switch[:_LONGEST_NAME], chip.blade[:4], f"U{chip.number}" if chip.blade or chip.number > 1 else ""]
    name = "-".join(re.findall(r"[A-Za-z0-9_.]+", " ".join(parts)))[:_LONGEST_NAME]
    # Slurm reads the digits at a name's end as a number, which must not overflow.
    return f"{name}x" if re.search(r"[0-9]{19}$", name) else name
