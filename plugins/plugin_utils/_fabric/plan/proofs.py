"""Proves the fabric's rules for all pairs of ports, with each manager in turn as the master."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, partial
from typing import NamedTuple

from ....module_utils._contract.port_tables import PortTables
from ....module_utils._model.errors import FabricError
from ....module_utils._model.holders import Holders, Sampler, all_but_largest
from ....module_utils._model.members import ALL
from ....module_utils._model.reach import Tables, pair_that_cannot_talk
from ....module_utils._model.selection import Selection
from ..intent.resolving import FabricIntent
from ..intent.rules import FabricRule
from ..state.fabric import FabricState
from ..state.managers import ManagerState
from .cabling_findings import why_no_path
from .naming import partition_label, port_label
from .virtual_ports import Virtual


class Proof(NamedTuple):
    name: str
    violation: str | None


def prove_rules(intent: FabricIntent, state: FabricState) -> list[Proof]:
    if not intent.rules:
        return []
    _require_known_ports(intent)  # Only now, when the ports on the wire have joined the topology's.
    provers = []
    for manager in state.managers:
        virtual = Virtual(intent, manager, state.master, state.managers)
        provers += [
            _Prover(virtual, port, manager.tables(intent.topology, master=port)) for port in manager.ports or [0]
        ]

    def first_violation(rule: FabricRule) -> str | None:
        for prover in provers:
            if violation := prover.violation(rule):
                name = prover.virtual.manager.name
                return f"{violation}, with {name} as master." if len(state.managers) > 1 else f"{violation}."
        return None

    return [Proof(rule.name, first_violation(rule)) for rule in intent.rules]


def _require_known_ports(intent: FabricIntent) -> None:
    @cache
    def strangers(ports: frozenset[int]) -> frozenset[int]:
        return ports - intent.selectors.keyword_ports[ALL]

    for place, rule in enumerate(intent.rules):
        parts = [(side, strangers(ports)) for side in rule.sides for ports in side.chosen.sets]
        if unknown := [port for side, ports in parts for port in ports if side.has(port)]:
            names = intent.selectors.name(unknown)
            raise FabricError(f"fabric_rules[{place}]: the topology has no port {names}, so the rule cannot be proved.")


def prove_rules_on_ports(
    intent: FabricIntent, master: ManagerState, managers: Sequence[ManagerState], read: PortTables
) -> list[Proof]:
    """The rules by the ports' own tables, and by the predicted ones for ports that gave none."""
    if not intent.rules:
        return []
    tables = {**master.tables(intent.topology), **{port: table for port, table in read.tables.items() if table}}
    prover = _Prover(Virtual(intent, master, master, managers), master.ports[0], tables)
    return [Proof(rule.name, prover.violation(rule)) for rule in intent.rules]


def breaches_seen(
    intent: FabricIntent, master: ManagerState, managers: Sequence[ManagerState], read: PortTables
) -> list[str]:
    """The `isolate` rules that the ports' own tables break.

    A key that has left another owner's rules stays on the ports until a sweep, and UFM's API hides some keys.
    """
    found = zip(intent.rules, prove_rules_on_ports(intent, master, managers, read))
    return [f"{name}: by the ports' tables, {why}." for rule, (name, why) in found if why and rule.isolates]


class _Prover:
    """Proves rules on one set of tables. A rule costs by its smaller sides, however large the fabric is."""

    def __init__(self, virtual: Virtual, master: int, tables: Tables) -> None:
        intent = virtual.intent
        self.virtual, self._master, self._holders = virtual, {master} & tables.keys(), Holders(tables)
        self._name = partial(port_label, intent)
        self._sampler = Sampler(
            lambda port: (tables[port].keys, intent.subnets.parts_of(port)), intent.request.quarantine
        )

    def violation(self, rule: FabricRule) -> str | None:
        sides = rule.sides_with(self._master)
        return self._meeting(sides) if rule.isolates else self._gap(sides)

    def _gap(self, sides: Sequence[Selection]) -> str | None:
        sources, targets = map(self._sampler.samples, sides)
        if no_path := why_no_path(self.virtual.intent, sources, targets):
            return no_path
        pair = pair_that_cannot_talk(sources, targets, self._holders.tables)
        if not pair:
            return None
        a, b = self._name(pair.a), self._name(pair.b)
        return f"{a} cannot reach {b}: they share no key of which one is a full member"

    def _meeting(self, sides: Sequence[Selection]) -> str | None:
        sets, largest = all_but_largest(sides)
        seen: set[int] = set()
        for ports in sets:
            if twice := (ports & seen).union(filter(sides[largest].has, ports)):
                return f"{self._name(min(twice))} is on both sides"
            seen |= ports
        pair = self._holders.pair_that_meets(sides)
        if not pair:
            return self.virtual.violation(sides, self._holders)
        partition = partition_label(self.virtual.manager, pair.pkey or 0)
        return f"{self._name(pair.a)} can reach {self._name(pair.b)} through {partition}"
