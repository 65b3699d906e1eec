"""The fabric as git describes it, with every name resolved."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ...module_utils._formats.fabric_request import FabricRequest
from ...module_utils._mlnx_os.partition_plan import require_supported
from ...module_utils._model.errors import FabricError, did_you_mean, located
from ...module_utils._model.members import ALL, ALL_CAS, MEMBERSHIPS, SELF, Member, format_member, widest_first
from ...module_utils._model.qos.request import parse_qos
from ...module_utils._model.requests import Intent
from ...module_utils._model.route_targets import Switches, mentions_in
from ...module_utils._model.topology import Topology
from ...module_utils._model.values import DEFAULT_PKEY, as_list, parse_guid
from ...module_utils._system.topology_files import load_topology
from .consent import LINK_DOWN, SWITCH_RESET, Consent
from .inventory import SWITCH, Inventory
from .route_around import resolve_route_around
from .selectors import Selectors


@dataclass(frozen=True)
class Rule:
    name: str
    isolates: bool  # Otherwise the first set must reach the second.
    sets: Sequence[set[int]]
    has_self: Sequence[bool]


@dataclass(frozen=True)
class Spec:
    inventory: Inventory
    selectors: Selectors
    request: FabricRequest
    intent: Intent | None
    rules: Sequence[Rule]
    consent: Consent
    links_down: frozenset[int]

    @property
    def topology(self) -> Topology:
        return self.selectors.topology

    @property
    def qos_options(self) -> Mapping[str, object]:
        return {} if self.request.qos is None else parse_qos(self.request.qos).options

    def possible_ports(self, manager: str) -> list[int]:
        return _possible_ports(self.inventory, self.selectors, manager)


def resolve(inventory: Inventory) -> Spec:
    variables = inventory.variables
    path = inventory.path("fabric_topology")
    if not path.exists():
        raise FabricError(f"fabric_topology: {path} does not exist. The playbook ibfabric.core.discover writes it.")
    selectors = Selectors(load_topology(path), inventory.groups, variables.get("fabric_missing_hosts") == "warn")

    with located("fabric_quarantine"):
        listed_now = [*as_list(variables.get("fabric_quarantine")), *as_list(variables.get("fabric_also_quarantine"))]
        quarantine = (
            _quarantined_ports(Selectors(selectors.topology, inventory.groups), listed_now) if listed_now else set()
        )
    consent = Consent.parse(variables.get("fabric_allow"))
    routes = variables.get("fabric_route_around")
    if routes is not None:
        managers = [port for name in inventory.managers for port in _possible_ports(inventory, selectors, name)]
        routes = resolve_route_around(routes, selectors, managers)
    links_down = _hosts_to_take_down(consent, inventory, selectors, quarantine)

    listed = variables.get("fabric_partitions")
    request = FabricRequest(
        None if listed is None else [_partition(entry, place, selectors) for place, entry in enumerate(listed)],
        variables.get("fabric_managed_pkeys"),
        sorted(quarantine),
        sorted(selectors.keyword_ports[ALL_CAS]) if quarantine else [],
        qos=_qos(variables["fabric_qos"], selectors) if "fabric_qos" in variables else None,
        route_around=routes,
    )
    with located("fabric_partitions"):
        intent = request.intent()
        if intent and set(inventory.managers).intersection(inventory.of_kind(SWITCH)):
            require_supported(intent)
        owns_default = intent is not None and DEFAULT_PKEY in (intent.managed_pkeys or ())
        if intent and owns_default and all(asked.pkey != DEFAULT_PKEY for asked in intent.requests):
            raise FabricError(
                "0x7fff is among fabric_managed_pkeys, so it must be listed. To isolate tenants, add "
                "{pkey: 0x7fff, members: {limited: [ALL], full: [SELF]}}."
            )
    rules = [_rule(entry, place, selectors) for place, entry in enumerate(variables.get("fabric_rules", ()))]
    return Spec(inventory, selectors, request, intent, rules, consent, frozenset(links_down))


def _possible_ports(inventory: Inventory, selectors: Selectors, manager: str) -> list[int]:
    """Without asking the host: the port that the inventory gives, or those of the node of that name."""
    member, short_name = inventory.members[manager], manager.split(".")[0]
    with located(f"opensm_port_guid of {manager}"):
        if member.opensm["port_guid"]:
            return [parse_guid(member.opensm["port_guid"])]
    if member.kind == SWITCH:
        return Switches(selectors.topology).ports_called(short_name)
    devices = selectors.hosts.get(manager) or selectors.hosts.get(short_name, {})
    return sorted(guid for guids in devices.values() for guid in guids)


def _hosts_to_take_down(consent: Consent, inventory: Inventory, selectors: Selectors, quarantine: set[int]) -> set[int]:
    """Consent may also name switches and their links. A name that fits nothing is a mistake."""
    switches = [*inventory.of_kind(SWITCH), *inventory.left_out_switches]
    for name in set(consent.targets(SWITCH_RESET)).difference(switches):
        raise FabricError(f"fabric_allow: {name} is not among the inventory's switches.{did_you_mean(name, switches)}")
    targets = [target for target in consent.targets(LINK_DOWN) if target not in switches]
    if targets and "fabric_route_around" in inventory.variables:
        cabled = Switches(selectors.topology)
        targets = [each for each in targets if not any(cabled.ports_called(m.switch) for m in mentions_in(each))]
    with located(f"fabric_allow: {LINK_DOWN}"):
        ports = selectors.ports(targets)
        if ports - quarantine:
            raise FabricError(f"{selectors.name(ports - quarantine)} is not in fabric_quarantine.")
    return ports


def _qos(value: Mapping[str, Any], selectors: Selectors) -> dict[str, Any]:
    resolved = copy.deepcopy(dict(value))
    for section, field in (("port_groups", "members"), ("protocols", "source_ports"), ("protocols", "target_ports")):
        for place, entry in enumerate(resolved.get(section) or ()):
            if entry.get(field) is not None:
                with located(f"fabric_qos.{section}[{place}].{field}"):
                    members = selectors.members(entry[field])
                    if section == "protocols" and SELF in members:
                        raise FabricError("SELF has no fixed port. Name the hosts, or use a rule with a port group.")
                    entry[field] = _spelled(selectors.ports(entry[field]) if section == "protocols" else members)
    with located("fabric_qos"):
        parse_qos(resolved)
    return resolved


def _spelled(members: Iterable[Member]) -> list[str]:
    return [format_member(member) for member in widest_first(members)]


def _quarantined_ports(strict: Selectors, listed: list[object]) -> set[int]:
    """A quarantine that misses must not look like one that worked, so no unknown name is tolerated."""
    ports, known = strict.ports(listed), strict.keyword_ports[ALL]
    if others := ports & (known - strict.keyword_ports[ALL_CAS]):
        raise FabricError(f"{strict.name(others)} is not an adapter. Only hosts' ports can be quarantined.")
    for guid in (ports - known) & strict.topology.nodes.keys():
        meant = strict.name(strict.topology.nodes[guid].port_guids.values())
        raise FabricError(f"{format_member(guid)} is a node GUID, which would cut nothing off. Name its port: {meant}.")
    return ports


def _partition(entry: Mapping[str, Any], place: int, selectors: Selectors) -> dict[str, Any]:
    resolved, seen = dict(entry), set[Member]()
    if "members" in entry:
        resolved["members"] = {}
    for membership in MEMBERSHIPS if "members" in entry else ():
        with located(f"fabric_partitions[{place}].members.{membership}"):
            members = selectors.members(entry["members"].get(membership))
            if twice := [member for member in members & seen if isinstance(member, int)]:
                raise FabricError(f"{selectors.name(twice)} has another membership too. Leave it out of one, with !.")
        resolved["members"][membership] = _spelled(members)
        seen |= members
    if not isinstance(entry.get("index0", False), bool):
        with located(f"fabric_partitions[{place}].index0"):
            resolved["index0"] = _spelled(selectors.members(entry["index0"]))
    return resolved


def _rule(entry: Mapping[str, Any], place: int, selectors: Selectors) -> Rule:
    sides = entry["isolate"] if "isolate" in entry else [entry["connect"]["from"], entry["connect"]["to"]]
    with located(f"fabric_rules[{place}]"):
        sets = [selectors.ports(side) for side in sides]
        if unknown := set().union(*sets) - selectors.keyword_ports[ALL]:
            raise FabricError(f"the topology has no port {selectors.name(unknown)}, so the rule cannot be proved.")
        has_self = [SELF in selectors.members(side) for side in sides]
    return Rule(entry.get("name", f"rule {place + 1}"), "isolate" in entry, sets, has_self)
