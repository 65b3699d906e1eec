"""The picture's layout: blocks of alike switches, each above the blocks or hosts that it serves."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from .....module_utils._model.tiers import (
    Switches,
    Tiers,
    alike_switches,
    connected_parts,
    homes,
    in_natural_order,
)
from .....module_utils._model.topology import Topology
from .devices import Device, Devices

_MOST_LEAF_BOXES = 40  # Beyond about this many, leaves under the same spines share boxes.


@dataclass(eq=False)
class Block:
    tier: int  # Hosts are -1.
    members: list[Device]
    below: list[Block] = field(default_factory=list)

    @property
    def width(self) -> int:
        """How many blocks are at its foot."""
        return sum(block.width for block in self.below) or 1


def islands(topology: Topology, devices: Devices) -> list[list[Block]]:
    """The top blocks of each part of the fabric, the largest part first. Every switch that has a node is in one."""
    tiers = Tiers(topology, lambda chip: devices.by_node[chip].nodes[0])
    everyone = list(devices)
    uplinks: dict[Block, Counter[int]] = {}
    for host in everyone:
        far = [everyone[port.far_device] for port in host.ports]
        if not host.is_switch and any(device.is_switch for device in far):
            uplinks[Block(-1, [host])] = Counter(device.nodes[0] for device in far if device.is_switch)

    tops = list(uplinks)
    for tier in range(tiers.top + 1):
        cabled = {
            top: tiers.uplinks([switch.nodes[0] for switch in top.members], tier)
            if top.tier >= 0
            else Counter({switch: count for switch, count in uplinks[top].items() if tiers.tier[switch] == tier})
            for top in tops
        }
        row = {switch: devices.by_node[switch] for switch in tiers.tier if tiers.tier[switch] == tier}
        tops = [top for top in tops if not cabled[top]] + _row(tier, row, cabled)
    per_box = math.ceil(sum(top.width for top in tops) / _MOST_LEAF_BOXES)
    for top in tops if per_box > 1 else ():
        _join_leaves(top, per_box)

    parts = sorted(connected_parts(tiers.cables), key=lambda part: -len(part))
    return [_in_order(top for top in tops if top.members[0].nodes[0] in part) for part in parts]


def _row(tier: int, switches: Mapping[int, Device], cabled: Mapping[Block, Counter[int]]) -> list[Block]:
    """A tier's blocks. Its switches that are home to nothing, such as storage leaves, have nothing below them."""
    alike = alike_switches(cabled)
    below = homes(cabled, alike, lambda _block, switch: in_natural_order(switches[switch].name))
    sets: set[Switches] = {alike.get(switch, frozenset({switch})) for switch in switches}
    blocks = []
    for each in sorted(sets, key=min):
        hosts = by_name(block.members[0] for block in below.get(each, ()) if block.tier < 0)
        lower = _in_order(block for block in below.get(each, ()) if block.tier >= 0)
        blocks.append(Block(tier, by_name(map(switches.__getitem__, each)), lower + [Block(-1, hosts)] * bool(hosts)))
    return blocks


def _join_leaves(block: Block, per_box: int) -> None:
    leaves = [lower for lower in block.below if lower.tier == 0]
    others = [lower for lower in block.below if lower.tier != 0]
    for lower in others:
        _join_leaves(lower, per_box)
    for start in range(0, len(leaves), per_box):
        joined = leaves[start : start + per_box]
        hosts = by_name(host for leaf in joined for lower in leaf.below for host in lower.members)
        switches = by_name(switch for leaf in joined for switch in leaf.members)
        others.append(Block(0, switches, [Block(-1, hosts)] if hosts else []))
    block.below = _in_order(others)


def by_name(devices: Iterable[Device]) -> list[Device]:
    return sorted(devices, key=lambda device: in_natural_order(device.name))


def _in_order(blocks: Iterable[Block]) -> list[Block]:
    return sorted(blocks, key=lambda block: (-block.tier, in_natural_order(block.members[0].name)))
