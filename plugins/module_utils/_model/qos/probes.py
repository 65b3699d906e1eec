"""Requests for paths that put a policy to the test, each with the level that it must get."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import NamedTuple

from ..members import SELF
from ..partition import Partition
from ..tables import KEYWORD_OF_KIND, Table
from ..topology import SWITCH, Topology
from ..values import DEFAULT_PKEY, FULL_MEMBER_BIT
from .checks import Lack, ipoib_keys
from .policy import Level, Policy, PortGroup, Rule

_MOST_TRIES = 50  # Of each rule. One that earlier rules hide from so many requests is not probed.


class Probe(NamedTuple):
    source: int
    destination: int
    pkey: int
    service_id: int | None = None
    qos_class: int | None = None


class Prober:
    def __init__(
        self, topology: Topology, partitions: Mapping[int, Partition], tables: Mapping[int, Table], manager_port: int
    ) -> None:
        self._topology, self._partitions, self._manager_port = topology, partitions, manager_port
        self._members: dict[int, set[int]] = {pkey: set() for pkey in partitions}
        self._full: dict[int, set[int]] = {pkey: set() for pkey in partitions}
        self._groups: dict[frozenset[PortGroup], set[int]] = {}
        self._switches = {port.guid for port in topology.end_ports() if port.kind == SWITCH}
        for guid, table in tables.items():
            for key in table.keys:
                self._members[key & DEFAULT_PKEY].add(guid)
                if key & FULL_MEMBER_BIT:
                    self._full[key & DEFAULT_PKEY].add(guid)

    def lacks_on_fabric(self, policy: Policy) -> list[Lack]:
        """The IPoIB partitions with too few full members. OpenSM counts only the members that are up."""
        return [
            Lack(user, pkey, pkey not in self._partitions, True)
            for user, pkey in ipoib_keys(policy)
            if len(self._full.get(pkey, ())) < 2
        ]

    def probes(self, policy: Policy | None) -> dict[Probe, Rule]:
        """A probe for each partition and each rule, wherever two ports can talk, with the rule that must match."""
        plain = {probe.pkey: probe for probe in self._requests(Rule("", Level("", 0)))}
        if policy is None:
            levels = {pkey: self._partitions[pkey].settings.sl for pkey in plain}
            return {plain[key]: Rule("its partition", Level("", sl)) for key, sl in levels.items() if sl is not None}
        found = {probe: self._match(policy, probe) for probe in plain.values()}
        for rule in policy.all_rules:
            tries = islice(self._requests(rule), _MOST_TRIES)
            if probe := next((probe for probe in tries if self._match(policy, probe) is rule), None):
                found[probe] = rule
        return {probe: rule for probe, rule in found.items() if not rule.level.pkeys or probe.pkey in rule.level.pkeys}

    def _requests(self, rule: Rule) -> Iterator[Probe]:
        service_id, qos_class = (each.spans[0][0] if each else None for each in (rule.service_ids, rule.qos_classes))
        for pkey, members in self._members.items():
            if all(pkey in keys for keys in (rule.pkeys, rule.level.pkeys) if keys):
                sources, destinations = (
                    members & self._ports(groups) if groups else members for groups in (rule.sources, rule.destinations)
                )
                full = self._full[pkey]
                pairs = [*self._pairs(sources, destinations & full), *self._pairs(sources & full, destinations)]
                yield from (Probe(*pair, pkey, service_id, qos_class) for pair in reversed(pairs))

    def _pairs(self, sources: set[int], destinations: set[int]) -> list[tuple[int, int]]:
        """Pairs of the first and last ports of both sides. Those of switches serve only for want of others."""
        first, second = (
            sorted({min(ports), max(ports)}) if ports else []
            for ports in (side - self._switches or side for side in (sources, destinations))
        )
        return [(source, destination) for source in first for destination in second if source != destination]

    def _match(self, policy: Policy, probe: Probe) -> Rule:
        return next(
            rule
            for rule in policy.all_rules
            if (not rule.pkeys or probe.pkey in rule.pkeys)
            and (not rule.service_ids or probe.service_id in rule.service_ids)
            and (not rule.qos_classes or probe.qos_class in rule.qos_classes)
            and (not rule.sources or probe.source in self._ports(rule.sources))
            and (not rule.destinations or probe.destination in self._ports(rule.destinations))
        )

    def _ports(self, groups: frozenset[PortGroup]) -> set[int]:
        if groups not in self._groups:
            self._groups[groups] = {guid for group in groups for guid in self._ports_of(group)}
        return self._groups[groups]

    def _ports_of(self, group: PortGroup) -> Iterator[int]:
        named = set(group.guids.singles) | ({self._manager_port} if SELF in group.keywords else set())
        spans = [span for span in group.guids.listed if span[0] != span[1]]
        for node in self._topology.nodes.values():
            for number, guid in node.port_guids.items():
                if (
                    guid in named
                    or KEYWORD_OF_KIND[node.kind] in group.keywords
                    or (node.description, number) in group.port_names
                    or any(first <= guid <= last for first, last in spans)
                ):
                    yield guid
        for pkey, partition in self._partitions.items():
            if pkey in group.pkeys or partition.name in group.partition_names:
                yield from self._members[pkey]
