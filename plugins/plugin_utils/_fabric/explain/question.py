"""The ports that `explain` is asked about, and what git has to say of them."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ....module_utils._contract.holds import ManagerHolds, merged
from ....module_utils._model import limits
from ....module_utils._model.errors import FabricError, located
from ....module_utils._model.members import ALL, ALL_VCAS, SELF
from ....module_utils._model.topology import Topology
from ....module_utils._model.values import as_list, format_guid, readable_time
from ....module_utils._system.topology_files import load_topology
from ..intent.inventory import Inventory
from ..intent.quarantine import quarantined_ports
from ..intent.resolving import FabricIntent, possible_ports, resolve
from ..intent.selectors import Selectors

GIT_IS_LEFT_OUT = "Git's partitions and rules are left out of this answer."
# What else is in git has no bearing on the answer, and a mistake in it must not stand in the way.
READ_FROM_GIT = (
    *("fabric_dir", "fabric_topology", "fabric_missing_hosts"),
    *("fabric_partitions", "fabric_managed_pkeys", "fabric_rules", "fabric_opensm"),
)


@dataclass(frozen=True)
class Question:
    sources: Sequence[int]
    targets: Sequence[int]  # Empty where the sources are only to be shown.
    selectors: Selectors
    manager_ports: Mapping[str, Sequence[int]]  # Those that each manager may have.
    intent: FabricIntent | None = None  # As if nothing were in quarantine. None if git is faulty.
    quarantine: Mapping[int, str] = field(default_factory=dict)  # By port, in words: who has ordered it.
    warnings: Sequence[str] = ()

    @property
    def ports(self) -> list[int]:
        return list(dict.fromkeys([*self.sources, *self.targets]))

    def host_of(self, port: int) -> str:
        """A port without a name counts as a host of its own."""
        name = self.selectors.topology.names.get(port)
        return name.host if name else format_guid(port)

    def name_of(self, port: int) -> str:
        return str(self.selectors.topology.names.get(port) or format_guid(port))


def pose(inventory: Inventory) -> Question:
    variables, path = inventory.variables, inventory.path("fabric_topology")
    if not as_list(variables.get("fabric_from")):
        raise FabricError("fabric_from is not set. Name a host, as in -e fabric_from=gpu017 -e fabric_to=stor1.")
    intent, warnings = None, []
    try:
        intent = partitions_in_git(inventory)
        topology = intent.topology
    except FabricError as error:
        warnings.append(f"{GIT_IS_LEFT_OUT} {error}")
        topology = load_topology(path) if path.exists() else Topology()
    selectors = Selectors(topology, inventory.groups)
    sources = ports_named(selectors, "fabric_from", variables["fabric_from"])
    targets = ports_named(selectors, "fabric_to", variables["fabric_to"]) if "fabric_to" in variables else []
    if len(sources) == 1 and sources == targets:
        raise FabricError("fabric_from and fabric_to are the same port. Leave out fabric_to to see what it has.")
    with located("fabric_from and fabric_to"):
        limits.PAIRS_TO_EXPLAIN.check(len(sources) * len(targets))

    managers = {name: possible_ports(inventory, selectors, name) for name in inventory.managers}
    try:
        quarantine = dict.fromkeys(quarantined_ports(inventory, topology), "git lists it")
    except FabricError as error:
        quarantine = {}
        warnings.append(f"The quarantine is left out of this answer: {error}")
    return Question(sources, targets, selectors, managers, intent, quarantine, warnings)


def with_holds(question: Question, records: Collection[ManagerHolds]) -> Question:
    """The question, with the quarantines that the managers hold beside those of git."""
    held = {
        hold.port: f"held since {readable_time(hold.since)}, by {hold.by}"
        for hold in merged([record.known for record in records]).held
    }
    unread = [f"Held quarantines may be left out of this answer: {each.problem}" for each in records if each.problem]
    return replace(question, quarantine={**question.quarantine, **held}, warnings=[*question.warnings, *unread])


def partitions_in_git(inventory: Inventory) -> FabricIntent:
    """The intent, as if nothing were in quarantine."""
    variables = {name: value for name, value in inventory.variables.items() if name in READ_FROM_GIT}
    return resolve(replace(inventory, variables=variables))


def ports_named(selectors: Selectors, variable: str, given: object) -> list[int]:
    topology = selectors.topology
    with located(variable):
        if vague := selectors.members(given) & {SELF, ALL_VCAS}:
            raise FabricError(f"{vague.pop()} has no fixed ports. Name the hosts.")
        ports = selectors.ports(given)
        if not ports:
            raise FabricError(f"{given!r} names no port. Name a host of the topology, or a port's GUID.")
        if nodes := (ports - selectors.keyword_ports[ALL]) & topology.nodes.keys():
            meant = selectors.name(topology.nodes[min(nodes)].port_guids.values())
            raise FabricError(f"{format_guid(min(nodes))} is a node GUID. Name its port: {meant}.")
    return sorted(ports, key=lambda port: (topology.names.get(port, ("", "")), port))
