"""Proves the fabric's rules for all pairs of ports, with each manager in turn as the master."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from ....module_utils._contract.port_tables import PortTables
from ....module_utils._model.errors import FabricError
from ....module_utils._model.members import ALL
from ....module_utils._model.reach import Tables, pair_that_cannot_talk, pair_that_meets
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
    for place, rule in enumerate(intent.rules):  # Only now, when the ports on the wire have joined the topology's.
        if unknown := set().union(*rule.sets) - intent.selectors.keyword_ports[ALL]:
            names = intent.selectors.name(unknown)
            raise FabricError(f"fabric_rules[{place}]: the topology has no port {names}, so the rule cannot be proved.")
    virtual = [Virtual(intent, manager, state.master, state.managers) for manager in state.managers]
    return [Proof(rule.name, _first_violation(intent, rule, virtual)) for rule in intent.rules]


def _first_violation(intent: FabricIntent, rule: FabricRule, by_manager: Sequence[Virtual]) -> str | None:
    for virtual in by_manager:
        manager = virtual.manager
        for port in manager.ports or [0]:
            if violation := _violation(intent, rule, virtual, port, manager.tables(intent.topology, master=port)):
                return f"{violation}, with {manager.name} as master." if len(by_manager) > 1 else f"{violation}."
    return None


def prove_rules_on_ports(
    intent: FabricIntent, master: ManagerState, managers: Sequence[ManagerState], read: PortTables
) -> list[Proof]:
    """The rules by the ports' own tables, and by the predicted ones for ports that gave none."""
    tables = {**master.tables(intent.topology), **{port: table for port, table in read.tables.items() if table}}
    virtual = Virtual(intent, master, master, managers)
    return [Proof(rule.name, _violation(intent, rule, virtual, master.ports[0], tables)) for rule in intent.rules]


def breaches_seen(
    intent: FabricIntent, master: ManagerState, managers: Sequence[ManagerState], read: PortTables
) -> list[str]:
    """The `isolate` rules that the ports' own tables break.

    A key that has left another owner's rules stays on the ports until a sweep, and UFM's API hides some keys.
    """
    found = zip(intent.rules, prove_rules_on_ports(intent, master, managers, read))
    return [f"{name}: by the ports' tables, {why}." for rule, (name, why) in found if why and rule.isolates]


def _violation(intent: FabricIntent, rule: FabricRule, virtual: Virtual, master: int, tables: Tables) -> str | None:
    name = partial(port_label, intent)
    sets = [
        ports | ({master} & tables.keys() if has_self else set()) for ports, has_self in zip(rule.sets, rule.has_self)
    ]
    if not rule.isolates:
        sources, targets = (ports.difference(intent.request.quarantine) for ports in sets)
        if no_path := why_no_path(intent, sources, targets):
            return no_path
        pair = pair_that_cannot_talk(sources, targets, tables)
        if not pair:
            return None
        return f"{name(pair.a)} cannot reach {name(pair.b)}: they share no key of which one is a full member"

    seen: set[int] = set()
    for ports in sets:
        if twice := ports & seen:
            return f"{name(min(twice))} is on both sides"
        seen |= ports
    pair = pair_that_meets(sets, tables)
    if not pair:
        return virtual.violation(sets, tables)
    return f"{name(pair.a)} can reach {name(pair.b)} through {partition_label(virtual.manager, pair.pkey or 0)}"
