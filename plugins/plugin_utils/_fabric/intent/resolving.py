"""The fabric as git describes it, with every name resolved."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from ....module_utils._contract.change import LINK_DOWN, SWITCH_RESET
from ....module_utils._contract.holds import Holds
from ....module_utils._contract.request import FabricRequest
from ....module_utils._model.errors import FabricError, located
from ....module_utils._model.host_names import HostNames
from ....module_utils._model.members import ALL_CAS, MEMBERSHIPS, SELF, Member, format_member, widest_first
from ....module_utils._model.qos.request import parse_qos
from ....module_utils._model.subnets import Subnets
from ....module_utils._model.topology import Topology
from ....module_utils._model.values import DEFAULT_PKEY, parse_guid
from ....module_utils._model.wire_ports import NewPort, with_new_ports
from ....module_utils._system.topology_files import load_topology
from .consent import parse_consent
from .holds import NO_HOLDS, HoldIntent, resolve_holds
from .inventory import Inventory
from .quarantine import link_down_ports, quarantined_ports
from .route_around import resolve_route_around
from .rules import FabricRule, resolve_rule
from .security import with_security_profile
from .selectors import Selectors


@dataclass(frozen=True)
class FabricIntent:
    inventory: Inventory
    selectors: Selectors
    request: FabricRequest  # What all hosts are asked alike.
    rules: Sequence[FabricRule]
    links_down: frozenset[int]
    new_ports: frozenset[int] = frozenset()  # Those of `topology` that only the wire has.
    holds: HoldIntent = NO_HOLDS

    @property
    def topology(self) -> Topology:
        return self.selectors.topology

    @cached_property
    def subnets(self) -> Subnets:
        return Subnets(self.topology)

    def possible_ports(self, manager: str) -> list[int]:
        return possible_ports(self.inventory, self.selectors, manager)


def request_for(name: str, inventory: Inventory, request: FabricRequest) -> FabricRequest:
    """One host's share of the request. Only managers have partitions and routes."""
    if inventory.hosts[name].is_manager:
        return replace(request, host=name)
    return FabricRequest(
        allows_route_gaps=request.allows_route_gaps,
        consent=request.consent,
        action=request.action,
        host=name,
        is_manager=False,
    )


def resolve(inventory: Inventory) -> FabricIntent:
    return _resolve_on(inventory, committed_topology(inventory), Holds())


def committed_topology(inventory: Inventory) -> Topology:
    path = inventory.path("fabric_topology")
    if not path.exists():
        raise FabricError(f"fabric_topology: {path} does not exist. The playbook ibfabric.core.discover writes it.")
    return load_topology(path)


def widened(intent: FabricIntent, new_ports: Sequence[NewPort], record: Holds | None = None) -> FabricIntent:
    """The intent with these holds, and with these ports too, so that keywords, rules and counts cover them."""
    topology = with_new_ports(intent.topology, new_ports) if new_ports else intent.topology
    wider = _resolve_on(intent.inventory, topology, record or Holds())
    return replace(wider, new_ports=frozenset(new.port.guid for new in new_ports))


def _resolve_on(inventory: Inventory, topology: Topology, record: Holds) -> FabricIntent:
    variables = inventory.variables
    selectors = Selectors(topology, inventory.groups, variables.get("fabric_missing_hosts") == "warn")

    quarantine = quarantined_ports(inventory, selectors.topology)
    holds = resolve_holds(inventory, topology, quarantine, record)
    quarantine |= holds.staying
    consent = sorted(
        {_for_its_switch(word, inventory, selectors) for word in parse_consent(variables.get("fabric_allow"))}
    )
    routes = variables.get("fabric_route_around")
    if routes is not None:
        managers = [port for name in inventory.managers for port in possible_ports(inventory, selectors, name)]
        routes = resolve_route_around(routes, selectors, managers)
    links_down = link_down_ports(consent, inventory, selectors)

    listed = variables.get("fabric_partitions")
    request = FabricRequest(
        None if listed is None else [_partition(entry, place, selectors) for place, entry in enumerate(listed)],
        variables.get("fabric_managed_pkeys"),
        sorted(quarantine),
        sorted(selectors.keyword_ports[ALL_CAS]) if quarantine else [],
        qos=_qos(variables["fabric_qos"], selectors) if "fabric_qos" in variables else None,
        route_around=routes,
        options_exclusive=inventory.is_on("fabric_opensm_exclusive"),
        allows_route_gaps="route-gaps" in variables.get("fabric_waive", ()),
        consent=consent,
        action=inventory.action,
    )
    request = with_security_profile(request, inventory, lambda name: possible_ports(inventory, selectors, name))
    with located("fabric_partitions"):
        _check_partitions(inventory, request)
    rules = [resolve_rule(entry, place, selectors) for place, entry in enumerate(variables.get("fabric_rules", ()))]
    return FabricIntent(inventory, selectors, request, rules, frozenset(links_down), holds=holds)


def _for_its_switch(word: str, inventory: Inventory, selectors: Selectors) -> str:
    """The word of consent, with a switch spelled as in the inventory. A host or a drained switch of that name wins."""
    kind, _colon, name = word.partition(":")
    if kind == LINK_DOWN:
        may_be_drained = "fabric_route_around" in inventory.variables and selectors.switches.ports_called(name)
        if may_be_drained or selectors.host_names.candidates(name):
            return word
    elif kind != SWITCH_RESET:
        return word
    with located(f"fabric_allow: {kind}"):
        return f"{kind}:{HostNames([*inventory.switches, *inventory.left_out_switches]).find(name) or name}"


def _check_partitions(inventory: Inventory, request: FabricRequest) -> None:
    if not request.intent:
        return
    for name in inventory.managers:
        inventory.hosts[name].backend.require_supported(request)
    is_listed = any(asked.pkey == DEFAULT_PKEY for asked in request.intent.requests)
    if DEFAULT_PKEY in (request.intent.managed_pkeys or ()) and not is_listed:
        raise FabricError(
            "0x7fff is among fabric_managed_pkeys, so it must be listed. To isolate tenants, add "
            "{pkey: 0x7fff, members: {limited: [ALL], full: [SELF]}}."
        )


def possible_ports(inventory: Inventory, selectors: Selectors, manager: str) -> list[int]:
    """The port that the inventory gives, or those of the host or switch of that name. No host is asked."""
    short_name = manager.split(".")[0]
    with located(f"opensm_port_guid of {manager}"):
        if given := inventory.hosts[manager].port_guid:
            return [parse_guid(given)]
    if hosts := selectors.host_names.candidates(manager):
        return sorted(guid for host in hosts for guids in selectors.hosts[host].values() for guid in guids)
    return selectors.switches.ports_called(short_name)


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


def _partition(entry: Mapping[str, Any], place: int, selectors: Selectors) -> dict[str, Any]:
    resolved, seen = dict(entry), set[Member]()
    if "members" in entry:
        resolved["members"] = {}
        for membership in MEMBERSHIPS:
            with located(f"fabric_partitions[{place}].members.{membership}"):
                members = selectors.members(entry["members"].get(membership))
                if twice := [member for member in members & seen if isinstance(member, int)]:
                    raise FabricError(
                        f"{selectors.name(twice)} has another membership too. Leave it out of one, with !."
                    )
            resolved["members"][membership] = _spelled(members)
            seen |= members
    if not isinstance(entry.get("index0", False), bool):
        with located(f"fabric_partitions[{place}].index0"):
            resolved["index0"] = _spelled(selectors.members(entry["index0"]))
    return resolved
