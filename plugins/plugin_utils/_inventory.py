"""What a topology says about each host, as inventory variables and groups."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from ..module_utils._model.errors import FabricError
from ..module_utils._model.host_names import HostNames
from ..module_utils._model.naming import switch_name_in
from ..module_utils._model.topology import SWITCH, Link, Topology, total_gbps
from ..module_utils._model.values import format_guid


class InventoryHost(NamedTuple):
    variables: dict[str, Any]
    leaves: list[str]


def hosts_of(topology: Topology) -> dict[str, InventoryHost]:
    sockets, cables, labels = topology.sockets(), topology.all_port_cables(), switch_labels(topology)

    def far_end(cable: Link | None) -> dict[str, Any]:
        far = cable.b if cable and cable.b.node in labels else None
        return {
            "speed": cable.speed if cable and cable.speed else None,
            "leaf": labels[far.node] if far else None,
            "switch_guid": format_guid(far.node) if far else None,
            "switch_description": topology.nodes[far.node].description if far else None,
            "switch_port": far.number if far else None,
        }

    ports: dict[str, list[dict[str, Any]]] = {}
    for guid, name in sorted(topology.names.items(), key=lambda item: (item[1], sockets[item[0]].number)):
        own, has_planes = cables.get(guid, []), guid in topology.nodes[sockets[guid].node].planes.values()
        planes = [{"port": cable.a.number, **far_end(cable)} for cable in own if has_planes]
        ports.setdefault(name.host, []).append(
            {
                "device": name.device,
                "port": sockets[guid].number,
                "guid": format_guid(guid),
                "node_guid": format_guid(sockets[guid].node),
                **far_end(own[0] if own else None),
                **({"rate_gbps": total_gbps(own), "planes": planes} if planes else {}),
            }
        )
    return {host: _host(own) for host, own in ports.items()}


def inventory_names(hosts: Iterable[str], domain: str, known: Collection[str]) -> dict[str, str]:
    """Each host's name in the inventory: that of the one `known` host that fits, or its own with the domain."""
    known_names = HostNames(known)
    by_name: dict[str, str] = {}
    for host in hosts:
        name = f"{host}.{domain}" if domain and "." not in host else host
        name = known_names.find(name) or name
        if by_name.setdefault(name, host) != host:
            raise FabricError(f"the topology's {by_name[name]} and {host} would both be {name}. Rename one of them.")
    return {host: name for name, host in by_name.items()}


def switch_labels(topology: Topology) -> dict[int, str]:
    """A word for each switch that can be part of a group's name: its own name if no other has it, else its GUID.

    The planes of an XDR switch are nodes of one name that one port is cabled to, and share that name.
    """
    names = {guid: _name_in(node.description) for guid, node in topology.nodes.items() if node.kind == SWITCH}
    claimants: dict[str | None, set[int]] = {format_guid(guid): {guid} for guid in names}
    for guid, name in names.items():
        claimants.setdefault(name, set()).add(guid)
    planes = {frozenset(cable.b.node for cable in own) for own in topology.all_port_cables().values() if len(own) > 1}
    usable = {name for name, own in claimants.items() if len(own) == 1 or any(own <= nodes for nodes in planes)}
    return {guid: name if name and name in usable else format_guid(guid) for guid, name in names.items()}


def _name_in(description: str) -> str | None:
    host, model, blade = switch_name_in(description)
    if not model and not re.fullmatch(r"[\w.-]+", description.strip(), re.ASCII):
        return None
    return re.sub(r"\W", "_", f"{host}_{blade}" if blade else host)


def _host(ports: list[dict[str, Any]]) -> InventoryHost:
    leaves = sorted({end["leaf"] for port in ports for end in (port, *port.get("planes", ())) if end["leaf"]})
    return InventoryHost({"ib_port_guids": [port["guid"] for port in ports], "ib_ports": ports}, leaves)
