"""The playbook `discover`, which brings the topology file up to date with what was seen."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ....module_utils._formats.node_name_map import parse_node_name_map
from ....module_utils._formats.topology_file import is_topology_file, parse_topology_file, render_topology_file
from ....module_utils._model.acceptance import Acceptance
from ....module_utils._model.cabling.naming import CabledNames, names_by_cables
from ....module_utils._model.errors import FabricError, count_of, first_few, located
from ....module_utils._model.mapped_names import mapped_names
from ....module_utils._model.naming import name_in
from ....module_utils._model.subnets import Subnets
from ....module_utils._model.topology import PortName, Topology
from ....module_utils._model.topology_update import update_topology
from ....module_utils._model.values import LOOKS_LIKE_GUID, as_list, parse_guid, truth_of
from ....module_utils._system.parameters import Result
from ....module_utils._system.topology_files import load_topology, read_text
from ..._task import plain
from ..intent.cabling import load_cabling
from ..intent.inventory import Inventory
from ..intent.selectors import Selectors, expand_range, fold_hosts, selectors_in
from ..report.files import write_outputs
from ..run import Run
from .inputs import refuse_to_replace_inputs

_MOST_MAP_WARNINGS = 20
_ONE_SUBNET_EACH = "Mend the cables, or give each subnet an inventory and a topology file of its own."


def walk(run: Run) -> Result:
    run.workspace.forget("walks", run.host)
    if "fabric_discover_from" in run.inventory.variables or not run.backend.can_read_ports:
        return {}
    result = run.backend.run("discover", run.request)
    if not result.get("failed"):
        run.workspace.save("walks", plain(result.pop("topology")), run.host)
        if result["silent"]:
            run.task.warn([f"No answer from {first_few(result['silent'])}."])
    return result


def discover(run: Run) -> Result:
    inventory, walks = run.inventory, run.saved_by_hosts("walks")
    elsewhere: list[str] = []
    refuse_to_replace_inputs(run, inventory, "fabric_topology", [inventory.path("fabric_topology")])
    if "fabric_discover_from" in inventory.variables:
        seen = load_topology(inventory.path("fabric_discover_from"))
    else:
        seen, elsewhere = _largest_walk(walks)
    group = run.task.variables(["fabric_discover_hosts"]).get("fabric_discover_hosts")
    if group and group not in inventory.groups:
        raise FabricError(f"fabric_discover_hosts: the inventory has no group {group}.")
    hostvars = run.task.task_vars["hostvars"]
    hosts_ports = {
        host: hostvars[host].get("__fabric_local", {}).get("local_ports", ())
        for host in inventory.groups.get(str(group), ())
    }
    result = _update_file(inventory, replace(seen, names={}), hosts_ports, run.task.check_mode)
    result["notices"] = [*elsewhere, *result["notices"]]
    return run.shown(result, [*result["pending"], *result["notices"]])


def _largest_walk(walks: Mapping[str, str]) -> tuple[Topology, list[str]]:
    """The topology of the host that saw most, and a notice if other hosts are in another subnet."""
    topologies = {text: parse_topology_file(text) for text in set(walks.values())}
    first = max(walks, key=lambda host: len(walks[host]), default=None)
    if first is None or not (seen := topologies[walks[first]]).links:
        raise FabricError("no subnet manager or observer could walk the fabric.")
    ports = seen.sockets().keys()
    apart = {text for text, topology in topologies.items() if topology.links and ports.isdisjoint(topology.sockets())}
    if others := fold_hosts(host for host, text in walks.items() if text in apart):
        return seen, [
            f"{first_few(others)} and {first} see two subnets, with no port in common. Only that of {first} is taken. "
            f"{_ONE_SUBNET_EACH}"
        ]
    return seen, []


def _subnet_notices(where: str, subnets: Sequence[set[int]], names: Selectors) -> list[str]:
    if len(subnets) < 2:
        return []
    parts = [f"{count_of(len(ports), 'port')} ({first_few(names.fold(ports, ()), 2)})" for ports in subnets[:4]]
    return [f"{where} has {len(subnets)} subnets that no switch joins: {'; '.join(parts)}. {_ONE_SUBNET_EACH}"]


def _update_file(
    inventory: Inventory, seen: Topology, hosts_ports: Mapping[str, Sequence[Mapping[str, Any]]], check_mode: bool
) -> Result:
    path = inventory.path("fabric_topology")
    if path.exists() and not is_topology_file(read_text(path)):
        raise FabricError(f"{path} is not a file that discover wrote. Name a dump in fabric_discover_from instead.")
    known = load_topology(path) if path.exists() else Topology()
    old_names = Selectors(known, inventory.groups)

    prune = inventory.variables.get("fabric_discover_prune", False)
    prunes_all = truth_of(prune)
    with located("fabric_discover_prune"):
        doomed = old_names.ports(prune) if prunes_all is None else set()
    from_hosts = {
        parse_guid(port["guid"]): name
        for host, ports in hosts_ports.items()
        for port in ports
        if (name := name_in(f"{host.split('.')[0]} {port['device']}"))
    }
    from_map, map_faults, map_notes = _read_map(inventory, seen)
    by_cables = CabledNames()
    if cables := load_cabling(inventory):
        with located("fabric_cabling"):
            by_cables = names_by_cables(cables, known, seen, {*from_map, *from_hosts})
    update = update_topology(
        known,
        seen,
        from_map,
        from_hosts,
        _accepted(inventory),
        lambda guid: bool(prunes_all) or guid in doomed,
        by_cables.names,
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
    lines = [f"{path}: {count_of(len(names.hosts), 'host')}."]
    lines += [f"{titles[kind]}: {first_few(ports)}" for kind, ports in lists.items() if ports]
    if cabled := [guid for guid in by_cables.names if guid in update.topology.names]:
        lines.append(f"Named by their cables: {first_few(names.fold(cabled))}")
    lines += [f"Taken: {text}" for text in update.accepted[:50]]
    lines += map_notes
    subnets = Subnets(update.topology).ports()
    notices = _subnet_notices(str(path), subnets, names) or _subnet_notices(
        "What was seen", Subnets(seen).ports(), names
    )
    return {
        **write_outputs({path: render_topology_file(update.topology).encode()}, check_mode),
        **lists,
        "accepted": update.accepted,
        "pending": update.pending,
        "subnets": len(subnets),
        "notices": [*notices, *map_faults, *by_cables.faults[:_MOST_MAP_WARNINGS]],
        "summary": "\n".join(lines),
    }


def _accepted(inventory: Inventory) -> Acceptance:
    guids, words = set(), {}
    with located("fabric_discover_accept"):
        for item in as_list(inventory.variables.get("fabric_discover_accept")):
            for word in selectors_in(item):
                if not isinstance(word, str) or LOOKS_LIKE_GUID.fullmatch(word):
                    guids.add(parse_guid(word))
                else:
                    hosts, colon, device = word.partition(":")
                    words[word] = [host + colon + device for host in expand_range(hosts)]
    return Acceptance(guids, words)


def _read_map(inventory: Inventory, seen: Topology) -> tuple[dict[int, PortName], list[str], list[str]]:
    """The names from the node name map, warnings about its lines for adapters, and notes about its other lines."""
    if "fabric_node_name_map" not in inventory.variables:
        return {}, [], []
    path = inventory.path("fabric_node_name_map")
    text = read_text(path)
    with located(str(path)):
        mapped = mapped_names(parse_node_name_map(text), seen)
    faults = sorted(mapped.faults.items())
    warnings = [f"{path}: line {number} is not used: {why}." for number, why in faults[:_MOST_MAP_WARNINGS]]
    if rest := [number for number, _why in faults[_MOST_MAP_WARNINGS:]]:
        warnings.append(f"{path}: for such reasons, these are not used either: {_line_numbers(rest)}.")
    others = {"switches and routers keep their descriptions": mapped.not_adapters, "not on the fabric": mapped.not_seen}
    return (
        mapped.names,
        warnings,
        [f"Not used in {path}: {_line_numbers(own)} ({why})" for why, own in others.items() if own],
    )


def _line_numbers(numbers: Sequence[int]) -> str:
    spans = fold_hosts(map(str, numbers))[0].strip("[]").split(",")
    return f"line{'s' if len(numbers) > 1 else ''} {first_few(spans, 20)}"
