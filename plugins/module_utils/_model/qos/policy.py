"""A QoS policy, and the level that it gives to a request for a path."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ..values import DEFAULT_PKEY

DEFAULT_LEVEL = "default"
Span = tuple[int, int]

# The criteria of per-protocol rules. BOTH_ENDS is only ever read from files.
PKEYS, SERVICE_IDS, SERVICE_PORTS = "pkeys", "service_ids", "service_ports"
SOURCE_PORTS, TARGET_PORTS, BOTH_ENDS = "source_ports", "target_ports", "both_ends"
CRITERIA: dict[str, tuple[str | None, ...]] = {
    "ipoib": (None, PKEYS),
    "sdp": (None, SERVICE_PORTS),
    "rds": (None, SERVICE_PORTS),
    "iser": (None, SERVICE_PORTS),
    "srp": (TARGET_PORTS,),
    "any": (PKEYS, SERVICE_IDS, SOURCE_PORTS, TARGET_PORTS),
}
# The service ID of port 0, and the ports of a rule that names none.
_SERVICES = {"sdp": (0x10000, (0, 0xFFFF)), "rds": (0x1060000, (18634, 18634)), "iser": (0x1060000, (3260, 3260))}


@dataclass(frozen=True)
class Ranges:
    """A set of numbers. Two are equal when they hold the same, however those were listed."""

    spans: tuple[Span, ...] = ()
    listed: tuple[Span, ...] = field(default=(), compare=False)

    @classmethod
    def of(cls, spans: Iterable[Span]) -> Ranges:
        listed = tuple(sorted(set(spans)))
        merged: list[Span] = []
        for first, last in listed:
            if merged and first <= merged[-1][1] + 1:
                merged[-1] = (merged[-1][0], max(last, merged[-1][1]))
            else:
                merged.append((first, last))
        return cls(tuple(merged), listed)

    def __bool__(self) -> bool:
        return bool(self.spans)

    def __contains__(self, number: int | None) -> bool:
        return number is not None and any(first <= number <= last for first, last in self.spans)

    @property
    def singles(self) -> list[int]:
        """The numbers that are named, and not merely covered by a range."""
        return [first for first, last in self.listed if first == last]


NOTHING = Ranges()


@dataclass(frozen=True)
class Level:
    name: str = field(compare=False)
    sl: int
    mtu: int | None = None  # Limits, as OpenSM's codes.
    rate: int | None = None
    packet_life: int | None = None
    pkeys: Ranges = NOTHING


@dataclass(frozen=True)
class PortGroup:
    name: str = field(compare=False)
    guids: Ranges = NOTHING
    keywords: frozenset[str] = frozenset()  # ALL is spelled out as the three kinds of node.
    pkeys: Ranges = NOTHING
    partition_names: frozenset[str] = frozenset()
    port_names: frozenset[tuple[str, int]] = frozenset()  # A node's description and a port's number.


@dataclass(frozen=True)
class Rule:
    """Matches a request that meets every criterion that it has."""

    label: str = field(compare=False)
    level: Level
    sources: frozenset[PortGroup] = frozenset()
    destinations: frozenset[PortGroup] = frozenset()
    pkeys: Ranges = NOTHING
    service_ids: Ranges = NOTHING
    qos_classes: Ranges = NOTHING


@dataclass(frozen=True)
class ProtocolRule:
    label: str
    protocol: str
    criterion: str | None
    values: Ranges
    sl: int

    def as_rule(self) -> Rule:
        level = Level(f"SL {self.sl}", self.sl)
        if self.protocol in _SERVICES:
            base, usual_ports = _SERVICES[self.protocol]
            ids = Ranges.of((base + first, base + last) for first, last in self.values.spans or [usual_ports])
            return Rule(self.label, level, service_ids=ids)
        if self.criterion == SERVICE_IDS:
            return Rule(self.label, level, service_ids=self.values)
        if self.criterion in (None, PKEYS):
            return Rule(self.label, level, pkeys=self.values or Ranges.of([(DEFAULT_PKEY, DEFAULT_PKEY)]))
        ports = frozenset({PortGroup(self.label, self.values)})
        return Rule(
            self.label,
            level,
            sources=frozenset() if self.criterion == TARGET_PORTS else ports,
            destinations=frozenset() if self.criterion == SOURCE_PORTS else ports,
        )


@dataclass(frozen=True, eq=False)
class Policy:
    levels: Mapping[str, Level]  # By name in lower case, with the default level.
    port_groups: Mapping[str, PortGroup]
    rules: Sequence[Rule]
    protocols: Sequence[ProtocolRule]
    needs_ipoib_partitions: bool = False  # Its file uses the word ipoib, for which OpenSM checks the partition.

    @cached_property
    def all_rules(self) -> list[Rule]:
        """The rules in the order in which OpenSM tries them. The last matches everything."""
        default = Rule("the default level", self.levels[DEFAULT_LEVEL])
        return [*self.rules, *(rule.as_rule() for rule in self.protocols), default]


def means_the_same(one: Policy | None, other: Policy | None) -> bool:
    """Whether both give paths the same levels. Names, and levels and groups that no rule uses, have no effect."""
    return (one.all_rules if one else None) == (other.all_rules if other else None)


def describe_changes(before: Policy | None, after: Policy | None) -> list[str]:
    old, new = (policy.all_rules if policy else [] for policy in (before, after))
    changes = [f"removes {_summary(rule)}" for rule in old if rule not in new]
    changes += [f"adds {_summary(rule)}" for rule in new if rule not in old]
    return ["reorders the rules"] if old != new and not changes else changes


def _summary(rule: Rule) -> str:
    def numbers(ranges: Ranges) -> str:
        first = ", ".join(f"{a:#06x}" if a == b else f"{a:#06x}-{b:#06x}" for a, b in ranges.listed[:4])
        return f"{first} and more" if len(ranges.listed) > 4 else first

    criteria = {
        "from": ", ".join(sorted(group.name for group in rule.sources)),
        "to": ", ".join(sorted(group.name for group in rule.destinations)),
        "on key": numbers(rule.pkeys),
        "for service": numbers(rule.service_ids),
        "of class": numbers(rule.qos_classes),
    }
    which = " ".join(f"{word} {text}" for word, text in criteria.items() if text) or "that no rule matches"
    limits = "" if rule.level == Level("", rule.level.sl) else f" with the limits of {rule.level.name}"
    return f"SL {rule.level.sl}{limits} for paths {which}"
