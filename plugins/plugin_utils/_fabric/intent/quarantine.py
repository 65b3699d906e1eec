"""The ports to quarantine, and those among them whose links may go down."""

from __future__ import annotations

from collections.abc import Sequence

from ....module_utils._contract.change import LINK_DOWN, SWITCH_RESET
from ....module_utils._model.errors import FabricError, did_you_mean, located
from ....module_utils._model.members import ALL, ALL_CAS
from ....module_utils._model.route_targets import mentions_in
from ....module_utils._model.topology import Topology
from ....module_utils._model.values import as_list, format_guid
from .consent import targets_of
from .inventory import Inventory
from .selectors import Selectors


def quarantined_ports(inventory: Inventory, topology: Topology) -> set[int]:
    """The ports. No unknown name is tolerated: a quarantine that misses must not look like one that worked."""
    return ports_in_lists(inventory, topology, ["fabric_quarantine", "fabric_also_quarantine"])


def ports_in_lists(inventory: Inventory, topology: Topology, variables: Sequence[str]) -> set[int]:
    """The ports that any of these variables names. A ! leaves ports out of its own list alone."""
    lists = {name: listed for name in variables if (listed := as_list(inventory.variables.get(name)))}
    if not lists:
        return set()
    strict = Selectors(topology, inventory.groups)
    ports: set[int] = set()
    for name, listed in lists.items():
        with located(name):
            ports |= _adapter_ports(strict, listed)
    return ports


def _adapter_ports(selectors: Selectors, listed: Sequence[object]) -> set[int]:
    ports, known, nodes = selectors.ports(listed), selectors.keyword_ports[ALL], selectors.topology.nodes
    if others := ports & (known - selectors.keyword_ports[ALL_CAS]):
        raise FabricError(f"{selectors.name(others)} is not an adapter. Only hosts' ports can be quarantined.")
    if node_guids := (ports - known) & nodes.keys():
        meant = selectors.name(nodes[min(node_guids)].port_guids.values())
        raise FabricError(
            f"{format_guid(min(node_guids))} is a node GUID, which would cut nothing off. Name its port: {meant}."
        )
    return ports


def link_down_ports(consent: Sequence[str], inventory: Inventory, selectors: Selectors) -> set[int]:
    """The ports that link_down names. It may also name switches and their links, and nothing else."""
    switches = [*inventory.switches, *inventory.left_out_switches]
    for name in targets_of(consent, SWITCH_RESET):
        if name not in switches:
            raise FabricError(
                f"fabric_allow: {name} is not among the inventory's switches.{did_you_mean(name, switches)}"
            )
    targets = [target for target in targets_of(consent, LINK_DOWN) if target not in switches]
    if "fabric_route_around" in inventory.variables:
        targets = [
            each for each in targets if not any(selectors.switches.ports_called(m.switch) for m in mentions_in(each))
        ]
    with located(f"fabric_allow: {LINK_DOWN}"):
        return selectors.ports(targets)
