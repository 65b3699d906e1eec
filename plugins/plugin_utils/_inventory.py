"""What a topology says about each host, as inventory variables and groups."""

from __future__ import annotations

import re
from collections import Counter
from typing import Any, NamedTuple

from ..module_utils._model.naming import switch_name_in
from ..module_utils._model.topology import SWITCH, Topology
from ..module_utils._model.values import format_guid


class InventoryHost(NamedTuple):
    variables: dict[str, Any]
    leaves: list[str]


def hosts_of(topology: Topology) -> dict[str, InventoryHost]:
    sockets, cables, labels = topology.sockets(), topology.cables(), switch_labels(topology)
    ports: dict[str, list[dict[str, Any]]] = {}
    for guid, name in sorted(topology.names.items(), key=lambda item: (item[1], sockets[item[0]].number)):
        cable = cables.get(sockets[guid])
        far = cable.b if cable and cable.b.node in labels else None
        ports.setdefault(name.host, []).append(
            {
                "device": name.device,
                "port": sockets[guid].number,
                "guid": format_guid(guid),
                "node_guid": format_guid(sockets[guid].node),
                "speed": cable.speed if cable and cable.speed else None,
                "leaf": labels[far.node] if far else None,
                "switch_guid": format_guid(far.node) if far else None,
                "switch_description": topology.nodes[far.node].description if far else None,
                "switch_port": far.number if far else None,
            }
        )
    return {host: _host(own) for host, own in ports.items()}


def switch_labels(topology: Topology) -> dict[int, str]:
    """A word for each switch that can be part of a group's name: its own name if no other has it, else its GUID."""
    names = {guid: _name_in(node.description) for guid, node in topology.nodes.items() if node.kind == SWITCH}
    claims = Counter([*names.values(), *map(format_guid, names)])
    return {guid: name if name and claims[name] == 1 else format_guid(guid) for guid, name in names.items()}


def _name_in(description: str) -> str | None:
    host, model, blade = switch_name_in(description)
    if not model and not re.fullmatch(r"[\w.-]+", description.strip(), re.ASCII):
        return None
    return re.sub(r"\W", "_", f"{host}_{blade}" if blade else host)


def _host(ports: list[dict[str, Any]]) -> InventoryHost:
    leaves = sorted({port["leaf"] for port in ports if port["leaf"]})
    return InventoryHost({"ib_port_guids": [port["guid"] for port in ports], "ib_ports": ports}, leaves)
