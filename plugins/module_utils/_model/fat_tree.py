"""A generated fat tree, for labs that have no dump to start from."""

from __future__ import annotations

from itertools import product

from .errors import FabricError
from .topology import ADAPTER, SWITCH, Link, Node, Socket, Topology

MOST_HOSTS = 44_000  # With the switches, nearly all of a subnet's LIDs.
_FIRST_HOST, _FIRST_LEAF, _FIRST_SPINE, _FIRST_CORE = (
    0x0002_C903_00A0_0000,
    0x0002_C902_00B0_0000,
    0x0002_C902_00C0_0000,
    0x0002_C902_00D0_0000,
)


def fat_tree(hosts: int) -> Topology:
    """Hosts node0000, node0001... on 40-port switches: two levels up to 400 hosts, three beyond.

    Three levels of those end at 16,000 hosts, so larger trees have 64-port switches.
    """
    if not 1 <= hosts <= MOST_HOSTS:
        raise FabricError(f"a generated fat tree has 1 to {MOST_HOSTS} hosts, not {hosts}.")
    topology = Topology()
    radix = 40 if hosts <= 16_000 else 64
    half = radix // 2

    def switch(first_guid: int, level: str, index: int) -> int:
        guid = first_guid + index
        topology.nodes.setdefault(guid, Node(guid, SWITCH, f"{level}{index}", radix, {0: guid}))
        return guid

    def cable(a: int, a_port: int, b: int, b_port: int) -> None:
        topology.links.append(Link(Socket(a, a_port), Socket(b, b_port), "4xHDR"))

    per_leaf = min(half, max(2, _rounded_up(hosts, 4)))  # Small labs get several leaves too.
    pods = _rounded_up(hosts, half * half)
    leaves_per_pod = _rounded_up(hosts, per_leaf * pods)  # The ftree engine wants all pods alike.
    leaves = pods * leaves_per_pod
    for leaf in range(leaves):
        leaf_guid, (pod, place) = switch(_FIRST_LEAF, "leaf", leaf), divmod(leaf, leaves_per_pod)
        for port, host in enumerate(range(hosts * leaf // leaves, hosts * (leaf + 1) // leaves), 1):
            guid = _FIRST_HOST + 0x10 * host
            topology.nodes[guid] = Node(guid, ADAPTER, f"node{host:04d} mlx5_0", 1, {1: guid + 1})
            cable(guid, 1, leaf_guid, port)
        for plane in range(per_leaf):
            cable(leaf_guid, half + 1 + plane, switch(_FIRST_SPINE, "spine", pod * half + plane), place + 1)

    if pods > 1:
        cores_per_plane = _rounded_up(half * pods, radix)
        for pod, plane, uplink in product(range(pods), range(half), range(cores_per_plane)):
            core = switch(_FIRST_CORE, "core", plane * cores_per_plane + uplink)
            cable(_FIRST_SPINE + pod * half + plane, half + 1 + uplink, core, pod + 1)
    return topology


def _rounded_up(dividend: int, divisor: int) -> int:
    return -(-dividend // divisor)
