"""A policy as qos-policy.conf, proved to mean what was asked."""

from __future__ import annotations

from collections.abc import Iterable

from ..._model.errors import FabricError
from ..._model.qos.policy import (
    PKEYS,
    SERVICE_PORTS,
    Level,
    Policy,
    PortGroup,
    ProtocolRule,
    Ranges,
    Rule,
    means_the_same,
)
from ..._model.values import RATE_GBPS
from .reading import CRITERION_WORDS, HEADER, NODE_TYPES, read_policy


def render_policy(policy: Policy, highest_rate: int) -> bytes:
    for level in policy.levels.values():
        if level.rate and level.rate > highest_rate:
            raise FabricError(
                f"the installed OpenSM knows no rate of {RATE_GBPS[level.rate]} Gb/s, and would drop the whole "
                f"policy. Lower rate_gbps in the level {level.name}."
            )
    lines = [
        *_block("port-groups", (line for group in policy.port_groups.values() for line in _port_group(group))),
        *_block("qos-levels", (line for level in policy.levels.values() for line in _level(level))),
        *_block("qos-match-rules", (line for rule in policy.rules for line in _rule(rule))),
        *_block("qos-ulps", map(_protocol_rule, policy.protocols)),
    ]
    content = (HEADER + "".join(f"{line}\n" for line in lines)).encode()
    result = read_policy(content, highest_rate)
    if not means_the_same(result.policy, policy):
        raise FabricError(f"OpenSM would misread the policy, so it was not written. Report this. {result.error or ''}")
    return content


def _block(name: str, content: Iterable[str]) -> list[str]:
    lines = [f"    {line}" for line in content]
    return [name, *lines, f"end-{name}"] if lines else []


def _entries(entries: dict[str, object]) -> list[str]:
    return [f"{word}: {value}" for word, value in entries.items() if value not in (None, "")]


def _numbers(ranges: Ranges, style: str = "#06x") -> str:
    return ", ".join(f"{a:{style}}" if a == b else f"{a:{style}}-{b:{style}}" for a, b in ranges.listed)


def _names(entries: Iterable[Level | PortGroup]) -> str:
    """The names, each in quotes. Without them, OpenSM finds its own words inside names."""
    return ", ".join(sorted(f'"{entry.name}"' for entry in entries))


def _port_group(group: PortGroup) -> list[str]:
    types = ", ".join(word for word, keyword in NODE_TYPES.items() if keyword in group.keywords)
    entries = _entries({"name": _names([group]), "node-type": types, "pkey": _numbers(group.pkeys)})
    return _block("port-group", [*entries, *(f"port-guid: {guid:#018x}" for guid in group.guids.singles)])


def _level(level: Level) -> list[str]:
    limits = {"mtu-limit": level.mtu, "rate-limit": level.rate, "packet-life": level.packet_life}
    return _block(
        "qos-level", _entries({"name": _names([level]), "sl": level.sl, **limits, "pkey": _numbers(level.pkeys)})
    )


def _rule(rule: Rule) -> list[str]:
    entries: dict[str, object] = {
        "qos-level-name": _names([rule.level]),
        "source": _names(rule.sources),
        "destination": _names(rule.destinations),
        "pkey": _numbers(rule.pkeys),
        "service-id": _numbers(rule.service_ids, "#018x"),
        "qos-class": _numbers(rule.qos_classes, "d"),
    }
    return _block("qos-match-rule", _entries(entries))


def _protocol_rule(rule: ProtocolRule) -> str:
    if rule.protocol == "ipoib":
        # It matches the same requests. With the word ipoib, OpenSM would drop the whole policy whenever
        # fewer than two full members of the partition are up.
        return f"any, pkey {_numbers(rule.as_rule().pkeys)} : {rule.sl} # IPoIB"
    if not rule.criterion:
        return f"{rule.protocol} : {rule.sl}"
    style = {PKEYS: "#06x", SERVICE_PORTS: "d"}.get(rule.criterion, "#018x")
    return f"{rule.protocol}, {CRITERION_WORDS[rule.criterion]} {_numbers(rule.values, style)} : {rule.sl}"
