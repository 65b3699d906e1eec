"""How two commits' variables differ, apart from the partitions, as sentences."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from ....module_utils._formats.c_numbers import whole_number
from ....module_utils._model.option_facts import is_reloaded, is_secret
from ....module_utils._model.selection import Changes
from ..._typos.option_names import KNOWN_OPTIONS
from ..intent.resolving import FabricIntent
from ..intent.rules import FabricRule
from ..intent.selectors import fold_hosts
from .topology_differences import topology_differences
from .wording import Item, shortened

_WIDTH = 120
_MANAGERS_OWN = r".*_(file|dir|path)|node_name_map_name|torus_config|guid|.*sm_priority"
# These have a section of their own, or say only where files are.
_SHOWN_ELSEWHERE = (
    *("fabric_partitions", "fabric_rules", "fabric_opensm", "opensm_options", "opensm_priority"),
    *("fabric_dir", "fabric_topology", "fabric_output_dir", "fabric_base", "fabric_inventory", "fabric_commit"),
)


class Side(NamedTuple):
    intent: FabricIntent
    settings: Mapping[str, Mapping[str, Any]]  # By host, the variables of its role.


def differences(before: Side | None, after: Side) -> dict[str, list[Item]]:
    """The items under each heading."""
    if not before:
        return {}
    old, new = before.intent.inventory, after.intent.inventory
    staying = [name for name in new.hosts if name in old.hosts]
    managers = [name for name in staying if name in old.managers and name in new.managers]
    variables = list(_values(old.variables, new.variables))
    if old.variables.get("fabric_qos") == new.variables.get("fabric_qos") and (
        before.intent.request.qos != after.intent.request.qos
    ):
        variables.append(Item("change", "The selectors in fabric_qos stand for other ports"))
    return {
        "Changed rules": list(_rules(before.intent, after.intent)),
        "Options": _by_hosts({name: _options(before, after, name) for name in managers}),
        "Hosts": [
            *_hosts(before.intent, after.intent),
            *_by_hosts({name: _values(before.settings[name], after.settings[name]) for name in staying}),
            *_by_hosts({name: _values({}, after.settings[name]) for name in new.hosts if name not in staying}),
        ],
        "Variables": variables,
        "Topology": topology_differences(before.intent.selectors, after.intent.selectors),
    }


def _by_hosts(items: Mapping[str, Iterable[Item]]) -> list[Item]:
    """Each item once, after the hosts that have it."""
    hosts: dict[Item, list[str]] = {}
    for name, own in items.items():
        for item in own:
            hosts.setdefault(item, []).append(name)
    return [Item(item.tone, f"{shortened(fold_hosts(names), _WIDTH)}: {item.text}") for item, names in hosts.items()]


def _hosts(before: FabricIntent, after: FabricIntent) -> Iterator[Item]:
    old, new = before.inventory, after.inventory
    for what, had, has in (
        ("subnet managers", old.managers, new.managers),
        ("switches", old.switches, new.switches),
        ("observers", old.observers, new.observers),
    ):
        if added := set(has) - set(had):
            yield Item("gain", f"New among the {what}: {shortened(fold_hosts(added), _WIDTH)}")
        if gone := set(had) - set(has):
            yield Item("loss", f"No longer among the {what}: {shortened(fold_hosts(gone), _WIDTH)}")


def _rules(before: FabricIntent, after: FabricIntent) -> Iterator[Item]:
    old, new, changes = _by_name(before.rules), _by_name(after.rules), Changes()
    for key, rule in old.items():
        if key not in new:
            yield Item("warning", f"{rule.name}: is removed, and no longer proved")
    for key, rule in new.items():
        if key not in old:
            yield Item("gain", f"{rule.name}: is new")
            continue
        changed = changes.ports(old[key].sides, rule.sides)
        had, has = (set[int]().union(*(side.among(changed) for side in each.sides)) for each in (old[key], rule))
        if lost := before.selectors.fold(had - has):
            yield Item("warning", f"{rule.name}: no longer covers {shortened(lost, _WIDTH)}")
        if gained := after.selectors.fold(has - had):
            yield Item("gain", f"{rule.name}: now covers {shortened(gained, _WIDTH)}")
        if had.isdisjoint(has):  # Each port that stays in the rule is in the same place.
            continue
        kept = [[side.ports() - (had ^ has) for side in each.sides] for each in (old[key], rule)]
        if rule.isolates:  # The order of its sets means nothing.
            kept = [sorted(filter(None, sets), key=sorted) for sets in kept]
        if kept[0] != kept[1]:
            yield Item("change", f"{rule.name}: its ports are grouped differently")


def _by_name(rules: Iterable[FabricRule]) -> dict[tuple[str, bool, int], FabricRule]:
    """The rules by name, kind, and place among those that share both."""
    alike: dict[tuple[str, bool], list[FabricRule]] = {}
    for rule in rules:
        alike.setdefault((rule.name, rule.isolates), []).append(rule)
    return {(*key, place): rule for key, same in alike.items() for place, rule in enumerate(same)}


def _options(before: Side, after: Side, manager: str) -> Iterator[Item]:
    old, new = _options_of(before, manager), _options_of(after, manager)
    for name in sorted({*old, *new}):
        if name in old and name in new and _meaning(old[name]) == _meaning(new[name]):
            continue
        restart = "" if is_reloaded(name) else ", which may need a restart"
        if name not in new and not (after.intent.request.options_exclusive and _returns_to_default(name, old[name])):
            yield Item("warning", f"{name} leaves git, and keeps its value on the manager")
        elif name not in new:
            yield Item("change", f"{name} returns from {old[name]} to its default{restart}")
        elif _may_be_key(name):
            yield Item("change", f"{name} gets a new value, which is not shown")
        elif name in old:
            yield Item("change", f"{name} changes from {old[name]} to {new[name]}{restart}")
        else:
            yield Item("change", f"{name} becomes {new[name]}{restart}")


def _may_be_key(name: str) -> bool:
    """An option that no build has may be a key's name, misspelt."""
    return is_secret(name) or name not in KNOWN_OPTIONS


def _returns_to_default(name: str, value: str) -> bool:
    """Whether fabric_opensm_exclusive takes the option back. Keys stay, and so do paths, the port and the priority."""
    return not _may_be_key(name) and not (re.fullmatch(_MANAGERS_OWN, name) and value not in ("TRUE", "FALSE"))


def _options_of(side: Side, manager: str) -> dict[str, str]:
    options = side.intent.inventory.options_of(manager)
    if "opensm_priority" in side.settings[manager]:
        options["sm_priority"] = side.settings[manager]["opensm_priority"]
    # A name that is no word, as in `m_key 0x1234` without its colon, can hold a key.
    return {name: _spelled(value) for name, value in options.items() if name.isidentifier()}


def _spelled(value: object) -> str:
    if isinstance(value, list):
        return ",".join(map(str, value))
    if isinstance(value, bool):
        return str(value).upper()
    return "its default" if value is None else str(value)


def _meaning(text: str) -> object:
    number = whole_number(text)
    return text if number is None else number


def _values(old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[Item]:
    for name in sorted({*old, *new}.difference(_SHOWN_ELSEWHERE)):
        yield from _value(name, old.get(name), new.get(name))


def _value(path: str, old: Any, new: Any) -> Iterator[Item]:
    if old == new:
        return
    if isinstance(old or new, dict) and isinstance(new or old, dict) and (old or new):
        for name in {**(old or {}), **(new or {})}:
            yield from _value(f"{path}.{name}", (old or {}).get(name), (new or {}).get(name))
    elif isinstance(old or new, list) and isinstance(new or old, list) and (old or new):
        had, has = (dict.fromkeys(json.dumps(item, sort_keys=True) for item in side or ()) for side in (old, new))
        yield from (Item("loss", f"{path} loses {_cut(item)}") for item in had if item not in has)
        yield from (Item("gain", f"{path} gains {_cut(item)}") for item in has if item not in had)
        if had.keys() == has.keys():
            yield Item("change", f"{path} is in another order")
    elif new is None:
        yield Item("loss", f"{path} is no longer set")
    elif old is None:
        yield Item("gain", f"{path} becomes {_cut(json.dumps(new))}")
    else:
        yield Item("change", f"{path} changes from {_cut(json.dumps(old))} to {_cut(json.dumps(new))}")


def _cut(text: str) -> str:
    return text if len(text) <= _WIDTH else f"{text[:_WIDTH]}..."
