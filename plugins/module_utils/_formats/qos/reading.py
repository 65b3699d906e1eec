"""What a qos-policy.conf means, or why OpenSM drops it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from ..._model.errors import FabricError
from ..._model.members import ALL_CAS, ALL_ROUTERS, ALL_SWITCHES, SELF
from ..._model.qos import policy as model
from ..._model.qos.policy import DEFAULT_LEVEL, Level, Policy, PortGroup, ProtocolRule, Ranges, Rule, Span
from ..._model.values import DEFAULT_PKEY, RATE_GBPS
from ..c_numbers import leading_number
from .syntax import Block, Entry, parse, reject

LARGEST_POLICY = 4 << 20
HEADER = "# Written by ibfabric.core, which replaces the whole file.\n"
NODE_TYPES = {"CA": ALL_CAS, "SWITCH": ALL_SWITCHES, "ROUTER": ALL_ROUTERS, "SELF": SELF}
CRITERION_WORDS = {
    model.PKEYS: "pkey",
    model.SERVICE_IDS: "service-id",
    model.SERVICE_PORTS: "port-num",
    model.SOURCE_PORTS: "source-port-guid",
    model.TARGET_PORTS: "target-port-guid",
    model.BOTH_ENDS: "source-target-port-guid",
}
_ONCE = ("name:", "use:", "sl:", "mtu-limit:", "rate-limit:", "packet-life:", "qos-level-name:", "sl2vl-table:")
_REQUIRED: dict[str, list[tuple[str, ...]]] = {  # One word of each tuple.
    "port-group": [("name:",)],
    "qos-level": [("name:",), ("sl:",)],
    "qos-match-rule": [("qos-level-name:",)],
    "vlarb-scope": [("group:", "across:")],
    "sl2vl-scope": [("sl2vl-table:",), ("group:", "across:", "across-from:", "across-to:")],
}
_Named = TypeVar("_Named", Level, PortGroup)


@dataclass(frozen=True)
class PolicyConf:
    policy: Policy | None = None  # None for a missing file, and for one that OpenSM drops.
    error: str | None = None
    is_ours: bool = False


def read_policy(content: bytes | None, highest_rate: int = max(RATE_GBPS)) -> PolicyConf:
    if content is None:
        return PolicyConf()
    if len(content) > LARGEST_POLICY:
        raise FabricError(f"the QoS policy is larger than {LARGEST_POLICY >> 20} MiB, the limit.")
    text = content.decode("latin-1")
    try:
        return PolicyConf(_interpret(parse(text), highest_rate), None, text.startswith(HEADER))
    except FabricError as error:
        return PolicyConf(None, str(error), text.startswith(HEADER))


def _interpret(document: Block, highest_rate: int) -> Policy:
    blocks: dict[str, list[Block]] = {}
    for block in document.walk():
        _check(block, highest_rate)
        blocks.setdefault(block.name, []).append(block)
    levels = _by_name(map(_level, blocks.get("qos-level", ())))
    groups = _by_name(map(_port_group, blocks.get("port-group", ())))
    rules = [_rule(block, levels, groups) for block in blocks.get("qos-match-rule", ())]

    protocols = [_protocol_rule(entry) for block in blocks.get("qos-ulps", ()) for entry in block.entries]
    for rule in reversed(protocols):
        if rule.protocol == DEFAULT_LEVEL:
            levels.setdefault(DEFAULT_LEVEL, Level(DEFAULT_LEVEL, rule.sl))
    if DEFAULT_LEVEL not in levels:
        raise FabricError("it has no level named default, and no default in qos-ulps.")
    protocols = [rule for rule in protocols if rule.protocol != DEFAULT_LEVEL]
    return Policy(levels, groups, rules, protocols, any(rule.protocol == "ipoib" for rule in protocols))


def _check(block: Block, highest_rate: int) -> None:
    for words in _REQUIRED.get(block.name, ()):
        if not any(map(block.values, words)):
            reject(block.line, f"this {block.name} has no {' or '.join(words)} entry.")
    limits = {"mtu-limit:": range(1, 6), "rate-limit:": range(2, highest_rate + 1)}
    seen = set()
    for word, value, line in block.entries:
        if word in _ONCE and word in seen:
            reject(line, f"this {block.name} has a second {word} entry.")
        seen.add(word)
        if word in limits and value not in limits[word]:
            reject(line, f"{word} takes a code from {limits[word][0]} to {limits[word][-1]}.")
        if word == "sl2vl-table:" and (len(value) != 16 or max(value) > 15):
            reject(line, "the table must have 16 lanes from 0 to 15.")
        if word in ("from:", "to:") and any(last > 127 for _first, last in value):
            reject(line, "port numbers end at 127.")


def _by_name(entries: Iterable[_Named]) -> dict[str, _Named]:
    named: dict[str, _Named] = {}
    for entry in entries:
        named.setdefault(entry.name.lower(), entry)
    return named


def _one(block: Block, word: str) -> Any:
    return next(iter(block.values(word)), None)


def _pkeys(spans: Iterable[Span]) -> Ranges:
    bases = ((first & DEFAULT_PKEY, last & DEFAULT_PKEY) for first, last in spans)
    return Ranges.of((min(ends), max(ends)) for ends in bases)


def _level(block: Block) -> Level:
    life = _one(block, "packet-life:")
    return Level(
        _one(block, "name:"),
        _one(block, "sl:") & 15,  # OpenSM checks neither this nor the lifetime, and path records hold the low bits.
        _one(block, "mtu-limit:"),
        _one(block, "rate-limit:"),
        None if life is None else life & 63,
        _pkeys(block.items("pkey:")),
    )


def _port_group(block: Block) -> PortGroup:
    types = set(block.items("node-type:"))
    if "ALL" in types:
        types = types - {"ALL"} | {"CA", "SWITCH", "ROUTER"}
    port_names = set()
    for name in block.items("port-name:"):
        node, slash, port = name.rpartition("/")
        number = leading_number(port[1:])[0]
        if not (slash and port[:1] in ("p", "P") and number):
            reject(block.line, f"the port name {name!a} in this group does not end like /P1.")
        port_names.add((node, number))
    return PortGroup(
        _one(block, "name:"),
        Ranges.of(block.items("port-guid:")),
        frozenset(NODE_TYPES[word] for word in types),
        _pkeys(block.items("pkey:")),
        frozenset(block.items("partition:")),
        frozenset(port_names),
    )


def _rule(block: Block, levels: Mapping[str, Level], groups: Mapping[str, PortGroup]) -> Rule:
    def find(name: str, named: Mapping[str, _Named], kind: str) -> _Named:
        if name.lower() not in named:
            reject(block.line, f"this rule names the {kind} {name!a}, which is not defined.")
        return named[name.lower()]

    return Rule(
        f"the rule at line {block.line}",
        find(_one(block, "qos-level-name:"), levels, "level"),
        frozenset(find(name, groups, "port group") for name in block.items("source:")),
        frozenset(find(name, groups, "port group") for name in block.items("destination:")),
        _pkeys(block.items("pkey:")),
        Ranges.of(block.items("service-id:")),
        Ranges.of(block.items("qos-class:")),
    )


def _protocol_rule(entry: Entry) -> ProtocolRule:
    protocol, _comma, word = entry.word.rstrip(":").partition(",")
    criterion = next((name for name, known in CRITERION_WORDS.items() if known == word), None)
    spans, sl = entry.value if criterion else ([], entry.value)
    if sl > 15:
        reject(entry.line, "an SL is a number from 0 to 15.")
    if criterion == model.SERVICE_PORTS and any(last > 0xFFFF for _first, last in spans):
        reject(entry.line, "port numbers end at 65535.")
    values = _pkeys(spans) if criterion == model.PKEYS else Ranges.of(spans)
    return ProtocolRule(f"the rule at line {entry.line}", protocol, criterion, values, sl)
