"""Tells the relay what hardware to stand for."""

from __future__ import annotations

from typing import Any

from ..._formats.ibsim import NetFile, node_id
from ..._model.topology import UNKNOWN_CAPACITY, Node

# As on ConnectX adapters and Quantum switches.
_ADAPTER_SLOTS, _SWITCH_SLOTS, _OUTER_PORT_SLOTS = 128, 8, 32
_SWITCH_MTU = 4096


def describe_devices(net: NetFile) -> dict[str, Any]:
    """The arguments of `Wiring`, fit for JSON."""
    return {
        "nodes": [
            [node.guid, _ports(node), node_id(node), node.is_switch, node.port_count, *_slots(node)]
            for node in net.nodes
        ],
        "cables": [[*a, *b] for a, b in net.cables],
    }


def _ports(node: Node) -> list[tuple[int, int, int | None]]:
    """Each end port's number, GUID and MTU in bytes. None leaves ibsim's, which is 2048."""
    unstated = _SWITCH_MTU if node.is_switch else None
    return [(number, guid, node.port_mtus.get(guid, unstated)) for number, guid in node.port_guids.items()]


def _slots(node: Node) -> tuple[int, int]:
    """The sizes of the node's own P_Key tables, and of those of its outer ports."""
    own, outer = node.pkey_capacity, node.enforced_pkey_capacity
    if own == UNKNOWN_CAPACITY:
        own = _SWITCH_SLOTS if node.is_switch else _ADAPTER_SLOTS
    return own, _OUTER_PORT_SLOTS if outer == UNKNOWN_CAPACITY else outer
