"""The names that ports claim. A host chooses its own description, so these are only claims."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from .members import KEYWORDS
from .topology import ADAPTER, PortName, Topology

AGGREGATION_NODES = "AGGREGATION_NODES"
WORD = r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,62}"
_NAME = re.compile(rf"\s*({WORD})(?:\s+({WORD}))?\s*")
_NOT_A_HOST = re.compile(rf"localhost(\..*)?|mt\d+|0x.*|[0-9a-f]{{13,}}|{AGGREGATION_NODES}|{'|'.join(KEYWORDS)}", re.I)

_MANAGED_SWITCH = re.compile(r"MF\d+;([\w.-]+):(?:([\w-]+)(?:/(\w+))?/U\d+|.*)", re.ASCII)


class SwitchName(NamedTuple):
    host: str
    model: str | None = None
    blade: str | None = None


def switch_name_in(description: str) -> SwitchName:
    """The parts of MLNX-OS's `MF0;leaf1:MQM8700/U1` or `MF0;core:MCS8500/L01/U1`. Any other text is all host."""
    match = _MANAGED_SWITCH.fullmatch(description.strip())
    return SwitchName(*match.groups()) if match else SwitchName(description.strip())


def name_in(description: str) -> PortName | None:
    """The name in `host device` or `host`. Factory descriptions and anything odd give no name."""
    match = _NAME.fullmatch(description)
    if not match or _NOT_A_HOST.fullmatch(match[1]):
        return None
    return PortName(match[1], match[2] or "hca")


def claimed_names(topology: Topology) -> dict[int, PortName]:
    adapters = [node for node in topology.nodes.values() if node.kind == ADAPTER]
    return {guid: name for node in adapters if (name := name_in(node.description)) for guid in node.port_guids.values()}


def contested(claims: Mapping[int, PortName], topology: Topology) -> set[int]:
    """The ports whose name another adapter claims too. The ports of one adapter share its name."""
    sockets = topology.sockets()
    nodes: dict[PortName, set[int]] = {}
    for guid, name in claims.items():
        nodes.setdefault(name, set()).add(sockets[guid].node)
    return {guid for guid, name in claims.items() if len(nodes[name]) > 1}


def named_by_descriptions(topology: Topology) -> Topology:
    claims = claimed_names(topology)
    doubtful = contested(claims, topology)
    return replace(topology, names={guid: name for guid, name in claims.items() if guid not in doubtful})
