"""Proves the fabric's rules for all pairs of ports, with each manager in turn as the master."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ...module_utils._model.reach import Tables, pair_that_cannot_talk, pair_that_meets
from ...module_utils._model.values import format_guid, format_pkey
from .sight import Sight
from .spec import Rule, Spec
from .views import View


def prove_rules(spec: Spec, views: Sequence[View]) -> list[dict[str, Any]]:
    violations: dict[int, str] = {}
    for view in views if spec.rules else ():
        for port in view.ports or [0]:
            tables = view.tables(spec, port=port)
            for place, rule in enumerate(spec.rules):
                if place not in violations and (violation := _violation(spec, rule, view, port, tables)):
                    violations[place] = violation + f", with {view.name} as master" * (len(views) > 1) + "."
    return [
        {"name": rule.name, "holds": place not in violations, "violation": violations.get(place)}
        for place, rule in enumerate(spec.rules)
    ]


def breaches_seen(spec: Spec, master: View, sight: Sight) -> list[str]:
    """A key that has left another owner's rules stays on the ports until a sweep, and UFM's API hides some keys."""
    tables = {**master.tables(spec), **{port: table for port, table in sight.tables.items() if table}}
    found = [(rule, _violation(spec, rule, master, master.ports[0], tables)) for rule in spec.rules if rule.isolates]
    return [f"{rule.name}: by the ports' tables, {violation}." for rule, violation in found if violation]


def _violation(spec: Spec, rule: Rule, view: View, master: int, tables: Tables) -> str | None:
    def name(port: int) -> str:
        return (
            f"{spec.topology.names[port]} ({format_guid(port)})" if port in spec.topology.names else format_guid(port)
        )

    sets = [
        ports | ({master} & tables.keys() if has_self else set()) for ports, has_self in zip(rule.sets, rule.has_self)
    ]
    if not rule.isolates:
        sources, targets = (ports.difference(spec.request.quarantine) for ports in sets)
        pair = pair_that_cannot_talk(sources, targets, tables)
        return pair and f"{name(pair.a)} cannot reach {name(pair.b)}: they share no key of which one is a full member"

    seen: set[int] = set()
    for ports in sets:
        if twice := ports & seen:
            return f"{name(min(twice))} is on both sides"
        seen |= ports
    pair = pair_that_meets(sets, tables)
    if not pair:
        return None
    partition = view.reading_after.partitions.get(pair.pkey or 0)
    key = partition.label if partition else format_pkey(pair.pkey or 0)
    return f"{name(pair.a)} can reach {name(pair.b)} through {key}"
