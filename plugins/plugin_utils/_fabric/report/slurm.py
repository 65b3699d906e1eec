"""Slurm's topology.conf and topology.yaml, and the text that sums them up."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

from ....module_utils._model.errors import FabricError, count_of
from ....module_utils._model.slurm_tree import Branch
from ....module_utils._model.tiers import in_natural_order
from ....module_utils._model.values import format_guid
from ..intent.selectors import fold_hosts
from .plan_json import Data

_HEADER = "# Written by ibfabric.core.export, from the fabric's topology file."


def hostlist(names: Iterable[str]) -> str:
    """The names as ranges that every release of Slurm reads: with one bracket, at the end."""
    plain: list[str] = []
    numbers: dict[str, list[str]] = {}
    for name in names:
        if not re.fullmatch(r"[A-Za-z0-9_.-]+", name):
            raise FabricError(f"Slurm cannot have a node called {name!r}. Rename it in the topology file.")
        if match := re.fullmatch(r"(.*[^0-9])([0-9]{1,9})", name):
            numbers.setdefault(match[1], []).append(match[2])
        else:
            plain.append(name)
    ranges = [prefix + fold_hosts(endings)[0] for prefix, endings in numbers.items()]
    return ",".join(sorted([*plain, *ranges], key=in_natural_order))


def switch_entries(roots: Sequence[Branch]) -> list[dict[str, Any]]:
    """Slurm's switches as export.json lists them, from the leaves up."""
    branches = [branch for root in roots for branch in root.walk()]
    return [
        {
            "name": branch.name,
            "level": branch.level,
            "nodes": hostlist(branch.hosts) or None,
            "children": hostlist(child.name for child in branch.children) or None,
            "guids": [format_guid(guid) for guid in sorted(branch.switches)],
        }
        for branch in sorted(branches, key=lambda branch: (branch.level, in_natural_order(branch.name)))
    ]


def topology_conf(switches: Sequence[Data]) -> str:
    lines = [_HEADER]
    for switch in switches:
        below = f"Nodes={switch['nodes']}" if switch["nodes"] else f"Switches={switch['children']}"
        lines.append(f"SwitchName={switch['name']} {below}")
    return "\n".join(lines) + "\n"


def topology_yaml(switches: Sequence[Data]) -> str:
    """Slurm wants `topology` as the first key. Quotes keep names such as 007 or `no` text."""
    lines = [_HEADER, "---", "- topology: fabric", "  cluster_default: true", "  tree:", "    switches:"]
    for switch in switches:
        key = "nodes" if switch["nodes"] else "children"
        lines += [f"      - switch: {json.dumps(switch['name'])}", f"        {key}: {json.dumps(switch[key])}"]
    return "\n".join(lines) + "\n"


def export_text(hosts: int, switches: Sequence[Data]) -> str:
    leaves = sum(1 for switch in switches if switch["nodes"])
    levels = count_of(max(switch["level"] for switch in switches) + 1, "level")
    return (
        f"Slurm's tree has {count_of(hosts, 'host')} on {leaves:,} {'leaf' if leaves == 1 else 'leaves'}, in {levels}."
    )
