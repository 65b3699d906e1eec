"""Proves the fabric's rules for all pairs of ports, with each manager in turn as the master."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ....module_utils._contract.port_tables import PortTables
from ....module_utils._model.errors import FabricError
from ....module_utils._model.members import ALL
from ....module_utils._model.reach import Tables, pair_that_cannot_talk, pair_that_meets
from ....module_utils._model.values import format_guid, format_pkey
from ..intent.resolving import FabricIntent
from ..intent.rules import FabricRule
from ..state.managers import ManagerState


class Proof(NamedTuple):
    name: str
    violation: str | None


def prove_rules(intent: FabricIntent, managers: Sequence[ManagerState]) -> list[Proof]:
    for place, rule in enumerate(intent.rules):  # Only now, when the ports on the wire have joined the topology's.
        if unknown := set().union(*rule.sets) - intent.selectors.keyword_ports[ALL]:
            names = intent.selectors.name(unknown)
            raise FabricError(f"fabric_rules[{place}]: the topology has no port {names}, so the rule cannot be proved.")
    return [Proof(rule.name, _first_violation(intent, rule, managers)) for rule in intent.rules]


def _first_violation(intent: FabricIntent, rule: FabricRule, managers: Sequence[ManagerState]) -> str | None:
    for manager in managers:
        for port in manager.ports or [0]:
            if violation := _violation(intent, rule, manager, port, manager.tables(intent.topology, master=port)):
                return f"{violation}, with {manager.name} as master." if len(managers) > 1 else f"{violation}."
    return None


def prove_rules_on_ports(intent: FabricIntent, master: ManagerState, read: PortTables) -> list[Proof]:
    """The rules by the ports' own tables, and by the predicted ones for ports that gave none."""
    tables = {**master.tables(intent.topology), **{port: table for port, table in read.tables.items() if table}}
    return [Proof(rule.name, _violation(intent, rule, master, master.ports[0], tables)) for rule in intent.rules]


def breaches_seen(intent: FabricIntent, master: ManagerState, read: PortTables) -> list[str]:
    """The `isolate` rules that the ports' own tables break.

    A key that has left another owner's rules stays on the ports until a sweep, and UFM's API hides some keys.
    """
    found = zip(intent.rules, prove_rules_on_ports(intent, master, read))
    return [f"{name}: by the ports' tables, {why}." for rule, (name, why) in found if why and rule.isolates]


def _violation(
    intent: FabricIntent, rule: FabricRule, manager: ManagerState, master: int, tables: Tables
) -> str | None:
    def name(port: int) -> str:
        return (
            f"{intent.topology.names[port]} ({format_guid(port)})"
            if port in intent.topology.names
            else format_guid(port)
        )

    sets = [
        ports | ({master} & tables.keys() if has_self else set()) for ports, has_self in zip(rule.sets, rule.has_self)
    ]
    if not rule.isolates:
        sources, targets = (ports.difference(intent.request.quarantine) for ports in sets)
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
        return None
    partition = manager.after.partitions.get(pair.pkey or 0)
    key = partition.label if partition else format_pkey(pair.pkey or 0)
    return f"{name(pair.a)} can reach {name(pair.b)} through {key}"
