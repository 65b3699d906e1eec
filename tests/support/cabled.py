"""Topologies of any shape, from the names of what is cabled to what."""

import zlib

from ansible_collections.ibfabric.core.plugins.module_utils._model.topology import (
    ADAPTER,
    SWITCH,
    Link,
    Node,
    PortName,
    Socket,
    Topology,
)


def guid_of(name):
    return 0x0002_C903_0000_0000 + zlib.crc32(name.encode())


def cabled(pairs):
    """A pair is two switches' descriptions, or a (host, device) and a switch's description."""
    topology, used = Topology(), {}

    def socket(end):
        is_host = isinstance(end, tuple)
        description = " ".join(end) if is_host else end
        guid = guid_of(description)
        if is_host:
            topology.nodes[guid] = Node(guid, ADAPTER, description, 1, {1: guid})
            topology.names[guid] = PortName(*end)
        else:
            topology.nodes[guid] = Node(guid, SWITCH, description, 64, {0: guid})
        used[guid] = used.get(guid, 0) + 1
        return Socket(guid, used[guid])

    topology.links = [Link(socket(a), socket(b), "4xHDR") for a, b in pairs]
    return topology


def hosts_on(switch, numbers, device="mlx5_0"):
    return [((f"gpu{number:02d}", device), switch) for number in numbers]


def mesh(lower, upper):
    return [(a, b) for a in lower for b in upper]


def rails(count=4, groups=3, size=6):
    """Device r of each host of group g is on leaf g-r, and each rail has a spine of its own under one core."""
    pairs = mesh([f"spine{rail}" for rail in range(count)], ["core"])
    for group, rail in mesh(range(groups), range(count)):
        pairs += hosts_on(f"leaf{group}-{rail}", range(group * size, (group + 1) * size), f"mlx5_{rail}")
        pairs.append((f"leaf{group}-{rail}", f"spine{rail}"))
    return pairs


def ring(count):
    pairs = [(f"sw{place}", f"sw{(place + 1) % count}") for place in range(count)]
    return pairs + [pair for place in range(count) for pair in hosts_on(f"sw{place}", (2 * place, 2 * place + 1))]
