"""Brings the topology file up to date with what was seen."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ...module_utils._formats.node_name_map import parse_node_name_map
from ...module_utils._formats.topology_file import is_topology_file, render_topology_file
from ...module_utils._model.errors import FabricError, first_few, located
from ...module_utils._model.naming import name_in
from ...module_utils._model.topology import PortName, Topology
from ...module_utils._model.topology_update import update_topology
from ...module_utils._model.values import LOOKS_LIKE_GUID, as_list, parse_guid
from ...module_utils._system.topology_files import load_topology, read_text
from .inventory import Inventory
from .outputs import write_files
from .selectors import Selectors, expand_range, split_outside_brackets


def discover(
    inventory: Inventory, seen: Topology, hosts_ports: Mapping[str, Sequence[Mapping[str, Any]]], check_mode: bool
) -> dict[str, Any]:
    path = inventory.path("fabric_topology")
    if path.exists() and not is_topology_file(read_text(path)):
        raise FabricError(f"{path} is not a file that discover wrote. Name a dump in fabric_discover_from instead.")
    known = load_topology(path) if path.exists() else Topology()
    old_names = Selectors(known, inventory.groups)

    prune = inventory.variables.get("fabric_discover_prune", False)
    prunes_all = str(prune).lower() in ("true", "yes")
    with located("fabric_discover_prune"):
        doomed = set() if prunes_all or str(prune).lower() in ("false", "no") else old_names.ports(prune)
    from_hosts = {
        parse_guid(port["guid"]): name
        for host, ports in hosts_ports.items()
        for port in ports
        if (name := name_in(f"{host.split('.')[0]} {port['device']}"))
    }
    update = update_topology(
        known,
        seen,
        _mapped_names(inventory, seen),
        from_hosts,
        _accepted(inventory),
        lambda guid: prunes_all or guid in doomed,
    )

    names = Selectors(update.topology, inventory.groups)
    unnamed = [port.guid for port in update.topology.host_ports() if port.guid not in update.topology.names]
    lists = {
        "added": names.fold(update.added),
        "absent": names.fold(update.absent, ()),
        "pruned": old_names.fold(update.pruned, ()),
        "unnamed": names.fold(unnamed),
    }
    titles = {"added": "New", "absent": "Off, and kept", "pruned": "Pruned", "unnamed": "Without a name"}
    lines = [f"{path}: {len(names.hosts)} hosts."]
    lines += [f"{titles[kind]}: {first_few(ports)}" for kind, ports in lists.items() if ports]
    lines += [f"Taken: {text}" for text in update.accepted[:50]]
    return {
        **write_files({path: render_topology_file(update.topology).encode()}, check_mode),
        **lists,
        "accepted": update.accepted,
        "pending": update.pending,
        "summary": "\n".join(lines),
        "notices": update.pending,
    }


def _accepted(inventory: Inventory) -> set[str | int]:
    accepted: set[str | int] = set()
    with located("fabric_discover_accept"):
        for item in as_list(inventory.variables.get("fabric_discover_accept")):
            for word in split_outside_brackets(item) if isinstance(item, str) else [item]:
                if not isinstance(word, str) or LOOKS_LIKE_GUID.fullmatch(word):
                    accepted.add(parse_guid(word))
                else:
                    hosts, colon, device = word.partition(":")
                    accepted.update(host + colon + device for host in expand_range(hosts))
    return accepted


def _mapped_names(inventory: Inventory, seen: Topology) -> dict[int, PortName]:
    """A map names nodes, or else ports. Entries that are no host's name, such as those of switches, are passed over."""
    if "fabric_node_name_map" not in inventory.variables:
        return {}
    path = inventory.path("fabric_node_name_map")
    text = read_text(path)
    with located(str(path)):
        labels = parse_node_name_map(text)
    return {
        guid: name
        for guid, socket in seen.sockets().items()
        if (name := name_in(labels.get(socket.node) or labels.get(guid, "")))
    }
