"""The SL-to-VL and arbitration tables of a QoS variable, as OpenSM's options."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..errors import FabricError, located
from ..values import as_list, items_of, parse_number
from .fields import fields_of, number_field, optional_field
from .lanes import DROPPING_LANE, PORT_TYPES, TABLES
from .policy import DEFAULT_LEVEL, Policy


def lane_options(given: Mapping[str, Any]) -> dict[str, object]:
    options = _table_options("qos_", given)
    with located("port_types"):
        for port_type, tables in fields_of(given.get("port_types", {}), PORT_TYPES).items():
            with located(port_type):
                options.update(_table_options(PORT_TYPES[port_type], fields_of(tables, TABLES)))
    return options


def refuse_dead_lanes(options: Mapping[str, Any], policy: Policy | None) -> None:
    """Refuse given tables that stop an SL in use. A rule may send its paths to the dropping lane on purpose."""
    usual = policy.levels[DEFAULT_LEVEL].sl if policy else 0
    in_use = sorted({rule.level.sl for rule in policy.all_rules}) if policy else [usual]
    for port_type, prefix in PORT_TYPES.items():
        sl2vl, high, low = (
            options.get(prefix + name) or options.get(f"qos_{name}") for name in ("sl2vl", "vlarb_high", "vlarb_low")
        )
        if sl2vl and sl2vl[usual] == DROPPING_LANE:
            raise FabricError(
                f"sl2vl gives SL {usual} VL {DROPPING_LANE} on {port_type}, which drops the packets of every path "
                "that no rule matches. Give it another VL."
            )
        if sl2vl and high and low:
            served = {int(entry.partition(":")[0]) for entry in (*high, *low) if not entry.endswith(":0")}
            for sl in in_use:
                if sl2vl[sl] not in (*served, DROPPING_LANE):
                    raise FabricError(
                        f"SL {sl} is in use and has VL {sl2vl[sl]} on {port_type}, where it may never get to send. "
                        "Give that VL a weight in vlarb_high or vlarb_low."
                    )


def _table_options(prefix: str, given: Mapping[str, Any]) -> dict[str, object]:
    """The options for the given tables. An empty list restores OpenSM's default."""
    parsers = {"sl2vl": _sl2vl, "vlarb_high": _arbitration, "vlarb_low": _arbitration, "high_limit": _high_limit}
    return {prefix + name: optional_field(given, name, parsers[name]) for name in TABLES if name in given}


def _sl2vl(value: object) -> object:
    lanes = [parse_number(item, 0, 15) for item in items_of(value)]
    if len(lanes) not in (0, 16):
        raise FabricError(f"must list a VL for each of the 16 SLs, not for {len(lanes)}.")
    return lanes or None


def _arbitration(value: object) -> object:
    entries = [fields_of(entry, ("vl", "weight"), ("vl", "weight")) for entry in as_list(value)]
    if len(entries) > 64:
        raise FabricError("an arbitration table has at most 64 entries.")
    return [f"{number_field(entry, 'vl', 14)}:{number_field(entry, 'weight', 255)}" for entry in entries] or None


def _high_limit(value: object) -> object:
    return parse_number(value, -1, 255)
