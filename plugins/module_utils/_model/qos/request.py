"""From what a user writes in a task or a variable to a policy and options."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from ..errors import FabricError, did_you_mean, located
from ..members import ALL, ALL_CAS, ALL_ROUTERS, ALL_SWITCHES, ALL_VCAS, parse_member
from ..values import as_list, items_of, parse_guid, parse_mtu, parse_number, parse_pkey, parse_rate, truth_of
from .fields import fields_of, number_field, optional_field
from .lane_request import lane_options, refuse_dead_lanes
from .lanes import TABLES
from .policy import (
    CRITERIA,
    DEFAULT_LEVEL,
    PKEYS,
    SERVICE_IDS,
    SERVICE_PORTS,
    SOURCE_PORTS,
    TARGET_PORTS,
    Level,
    Policy,
    PortGroup,
    ProtocolRule,
    Ranges,
    Rule,
)

QOS_FIELDS = ("enabled", "levels", "port_groups", "rules", "protocols", "port_types", *TABLES)
MOST_ENTRIES = 2000
_Value = TypeVar("_Value")
_Named = TypeVar("_Named", Level, PortGroup)
_PARSERS: dict[str, Callable[[object], int]] = {
    PKEYS: parse_pkey,
    SERVICE_IDS: lambda value: parse_number(value, 0, (1 << 64) - 1),
    SERVICE_PORTS: lambda value: parse_number(value, 0, 0xFFFF),
    "qos_classes": lambda value: parse_number(value, 0, 0xFFF),
    SOURCE_PORTS: parse_guid,
    TARGET_PORTS: parse_guid,
}


@dataclass(frozen=True)
class QosRequest:
    policy: Policy | None  # None: no policy file, so that each partition's own SL holds.
    options: dict[str, object]  # For opensm.conf.

    @property
    def is_enabled(self) -> bool:
        return bool(self.options["qos"])


def parse_qos(value: object) -> QosRequest:
    given = fields_of(value, QOS_FIELDS)
    enabled = truth_of(given.get("enabled", True))
    if enabled is None:
        raise FabricError("enabled: must be true or false.")
    options: dict[str, object] = {"qos": enabled, **lane_options(given)}

    levels = _by_name("levels", _each(given, "levels", _level))
    groups = _by_name("port_groups", _each(given, "port_groups", _port_group))
    is_empty = not (levels or groups or given.get("rules") or given.get("protocols"))
    levels.setdefault(DEFAULT_LEVEL, Level(DEFAULT_LEVEL, 0))  # OpenSM drops a policy without it.
    rules = _each(given, "rules", lambda entry, label: _rule(entry, label, levels, groups))
    protocols = _each(given, "protocols", _protocol_rule)
    policy = Policy(levels, groups, list(filter(None, rules)), list(filter(None, protocols)))
    request = QosRequest(None if is_empty else policy, options)
    if request.is_enabled:
        refuse_dead_lanes(options, request.policy)
    return request


def _each(given: Mapping[str, Any], name: str, parse: Callable[[object, str], _Value]) -> Iterator[_Value]:
    entries = as_list(given.get(name))
    if len(entries) > MOST_ENTRIES:
        raise FabricError(f"{name} has more than {MOST_ENTRIES:,} entries, the limit.")
    for index, entry in enumerate(entries):
        with located(f"{name}[{index}]"):
            parsed = parse(entry, f"{name}[{index}]")
        yield parsed


def _ranges(given: Mapping[str, Any], name: str) -> Ranges:
    parse, spans = _PARSERS[name], []
    with located(name):
        for item in items_of(given.get(name)):
            is_range = isinstance(item, str) and "-" in item[1:] and parse is not parse_guid
            ends = [parse(end) for end in str(item).split("-", 1)] if is_range else [parse(item)]
            if ends[0] > ends[-1]:
                raise FabricError(f"the range {item!r} runs backwards.")
            spans.append((ends[0], ends[-1]))
    return Ranges.of(spans)


def _name(value: object) -> str:
    if isinstance(value, bool) or not re.fullmatch(r"[\w.-]{1,64}", str(value).strip(), re.ASCII):
        raise FabricError(f"name: {value!r} must be 1 to 64 letters, digits, dots, dashes and underscores.")
    return str(value).strip()


def _by_name(kind: str, entries: Iterator[_Named]) -> dict[str, _Named]:
    named: dict[str, _Named] = {}
    for entry in entries:
        if named.setdefault(entry.name.lower(), entry) is not entry:
            raise FabricError(f"{kind}: two are named {entry.name!r}. OpenSM ignores letter case, and takes the first.")
    return named


def _find(name: object, named: Mapping[str, _Named], kind: str) -> _Named:
    found = named.get(str(name).strip().lower())
    if found is None:
        hint = did_you_mean(str(name), named) or f" Add it to {kind}."
        raise FabricError(f"{name!r} is not among the {kind}, so OpenSM would drop the whole policy.{hint}")
    return found


def _level(entry: object, _label: str) -> Level:
    given = fields_of(entry, ("name", "sl", "mtu", "rate_gbps", "packet_life", PKEYS), ("name", "sl"))
    return Level(
        _name(given["name"]),
        number_field(given, "sl", 15),
        optional_field(given, "mtu", parse_mtu),
        optional_field(given, "rate_gbps", parse_rate),
        optional_field(given, "packet_life", lambda value: parse_number(value, 0, 63)),
        _ranges(given, PKEYS),
    )


def _port_group(entry: object, _label: str) -> PortGroup:
    given = fields_of(entry, ("name", "members", PKEYS), ("name",))
    with located("members"):
        members = {parse_member(item) for item in items_of(given.get("members"))}
        if ALL_VCAS in members:
            raise FabricError(f"a QoS policy has no word for {ALL_VCAS}.")
    if ALL in members:
        members = members - {ALL} | {ALL_CAS, ALL_SWITCHES, ALL_ROUTERS}
    guids = Ranges.of((member, member) for member in members if isinstance(member, int))
    keywords = frozenset(member for member in members if isinstance(member, str))
    return PortGroup(_name(given["name"]), guids, keywords, _ranges(given, PKEYS))


def _rule(entry: object, label: str, levels: Mapping[str, Level], groups: Mapping[str, PortGroup]) -> Rule | None:
    """The rule, or None if it has an empty list. That matches nothing, but in the file it would match everything."""
    given = fields_of(entry, ("level", "sources", "destinations", PKEYS, SERVICE_IDS, "qos_classes"), ("level",))
    rule = Rule(
        label,
        _find(given["level"], levels, "levels"),
        frozenset(_find(name, groups, "port_groups") for name in items_of(given.get("sources"))),
        frozenset(_find(name, groups, "port_groups") for name in items_of(given.get("destinations"))),
        _ranges(given, PKEYS),
        _ranges(given, SERVICE_IDS),
        _ranges(given, "qos_classes"),
    )
    if len(given) == 1:
        raise FabricError(f"it has no criterion, and would match every path. Use the level named {DEFAULT_LEVEL}.")
    return None if [] in given.values() else rule


def _protocol_rule(entry: object, label: str) -> ProtocolRule | None:
    criteria = (PKEYS, SERVICE_IDS, SERVICE_PORTS, SOURCE_PORTS, TARGET_PORTS)
    given = fields_of(entry, ("protocol", "sl", *criteria), ("protocol", "sl"))
    protocol, sl = str(given["protocol"]).strip().lower(), number_field(given, "sl", 15)
    if protocol not in CRITERIA:
        raise FabricError(f"protocol: must be one of {', '.join(CRITERIA)}.")
    criterion, *others = [name for name in criteria if name in given] or (None,)
    if others or criterion not in CRITERIA[protocol]:
        choices = " or ".join(name or "nothing" for name in CRITERIA[protocol])
        raise FabricError(f"beside sl, a rule for {protocol} takes {choices}. To combine criteria, use rules.")
    values = _ranges(given, criterion) if criterion else Ranges()
    return ProtocolRule(label, protocol, criterion, values, sl) if values or not criterion else None
