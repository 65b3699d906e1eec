"""The ports that `export` places hosts by."""

from __future__ import annotations

from fnmatch import fnmatchcase
from typing import NamedTuple

from ....module_utils._model.errors import FabricError, count_of, first_few, located
from ....module_utils._model.tiers import in_natural_order
from ....module_utils._model.topology import Topology
from ....module_utils._model.values import as_list, format_guid
from .inventory import Inventory
from .selectors import Selectors, expand_range, fold_hosts, selectors_in


class Choice(NamedTuple):
    ports: set[int]  # Each has a name, and a cable to a switch.
    warnings: list[str]  # What is left out, and why.


def chosen_ports(inventory: Inventory, topology: Topology) -> Choice:
    variables, names = inventory.variables, topology.names
    selectors = Selectors(topology, inventory.groups, variables.get("fabric_missing_hosts") == "warn")
    with located("fabric_export_hosts"):
        selected = selectors.ports(variables.get("fabric_export_hosts", "ALL_CAS"))
        if unknown := selected - topology.sockets().keys():
            raise FabricError(f"the topology has no port {first_few(map(format_guid, sorted(unknown)))}.")
    selected &= {port.guid for port in topology.host_ports()}
    named = selected & names.keys()
    if not named:
        raise FabricError(
            "fabric_export_hosts chooses no port that has a host's name. Mend it, or name the ports with discover."
        )
    devices = _devices(variables.get("fabric_export_devices", "*"), {names[port].device for port in named})
    on_devices = {port for port in named if names[port].device in devices}
    cables = topology.all_port_cables()
    ports = {port for port in on_devices if any(topology.nodes[link.b.node].is_switch for link in cables.get(port, ()))}
    if not ports:
        raise FabricError("none of the chosen ports has a cable to a switch. Run discover while the hosts are on.")

    def hosts(these: set[int]) -> set[str]:
        return {names[port].host for port in these}

    left_out = {
        "Not in the topology": sorted(selectors.missing_hosts),
        "With none of fabric_export_devices": fold_hosts(hosts(named) - hosts(on_devices)),
        "With no cable to a switch": fold_hosts(hosts(on_devices) - hosts(ports)),
    }
    warnings = [f"{why}, and so left out: {first_few(ranges)}." for why, ranges in left_out.items() if ranges]
    warnings += [
        f"{name} is no host.{hint}" for name in sorted(selectors.missing_hosts) if (hint := selectors.group_hint(name))
    ]
    if nameless := selected - named:
        warnings.append(f"With no name in the topology, and so left out: {count_of(len(nameless), 'port')}.")
    return Choice(ports, warnings)


def _devices(patterns: object, known: set[str]) -> set[str]:
    devices: set[str] = set()
    for pattern in [str(word) for item in as_list(patterns) for word in selectors_in(item)]:
        with located("fabric_export_devices"):  # Brackets are ranges, as for hosts: mlx5_[0-3,10].
            wanted = expand_range(pattern) if "[" in pattern else [pattern]
        found = {device for device in known if any(fnmatchcase(device, each) for each in wanted)}
        if not found:
            listed = first_few(sorted(known, key=in_natural_order), 16)
            raise FabricError(f"fabric_export_devices: no chosen host has {pattern!r}. They have {listed}.")
        devices |= found
    if not devices:
        raise FabricError("fabric_export_devices is empty. Name a device, or leave it out to get all.")
    return devices
