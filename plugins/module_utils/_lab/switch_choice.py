"""Reads `lab_switches`."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import replace

from .._model.errors import FabricError, did_you_mean, first_few, located
from .._model.naming import WORD
from .._model.topology import Topology
from .._model.values import as_list, format_guid, parse_guid, truth_of
from .switch_hardware import EDR, MODELS, Hardware, TopologySwitches

MOST_SWITCHES = 400  # One process listens for them all, and may have as few as 1,024 files open.
_FIELDS = ("name", "guid", "model", "split_ready")


def asks_for_switches(value: object) -> bool:
    return bool(value) and truth_of(value) is not False


def chosen_switches(topology: Topology, value: object, other_hosts: Collection[str]) -> list[Hardware]:
    """The switches to emulate. None may be named like one of the lab's `other_hosts`."""
    if not asks_for_switches(value):
        return []
    known = TopologySwitches(topology)
    with located("lab_switches"):
        if value == "all" or truth_of(value):
            found = [known.find(name) for name in known.names if re.fullmatch(WORD, name)]
            switches = [switch for switch in found if switch and switch.model]
            if not switches:
                raise FabricError(
                    "no switch of the topology has a host name of its own and a model that can be emulated. "
                    "List some, as in [{name: leaf1, guid: GUID, model: QM8700}]."
                )
            _require_few(len(switches))
        else:
            entries = as_list(value.split(",") if isinstance(value, str) else value)
            _require_few(len(entries))
            switches = [_switch(known, entry if isinstance(entry, Mapping) else {"name": entry}) for entry in entries]
        names = Counter([*other_hosts, *(switch.name for switch in switches)])
        guids = Counter(switch.guid for switch in switches)
        if twice := [switch.name for switch in switches if names[switch.name] > 1 or guids[switch.guid] > 1]:
            raise FabricError(f"{first_few(twice)}: each switch must be listed once, under a name of its own.")
    return switches


def _require_few(count: int) -> None:
    if count > MOST_SWITCHES:
        raise FabricError(f"a lab has at most {MOST_SWITCHES} emulated switches, not {count}. List those you need.")


def _switch(known: TopologySwitches, entry: Mapping[str, object]) -> Hardware:
    name = str(entry.get("name") or "").strip()
    if unknown := [str(field) for field in entry if field not in _FIELDS]:
        raise FabricError(f"{unknown[0]!r} is not one of {', '.join(_FIELDS)}.{did_you_mean(unknown[0], _FIELDS)}")
    if not re.fullmatch(WORD, name):
        raise FabricError(f"{name[:80]!r} is not a host name. Give each switch a name of letters, digits and . _ -")
    with located(name):
        guid = None if entry.get("guid") is None else parse_guid(entry["guid"])
        if not (switch := known.find(name, guid)):
            if guid:
                raise FabricError(f"the topology has no switch with the GUID {format_guid(guid)}.")
            raise FabricError(
                f"the topology has no switch of this name.{did_you_mean(name, known.names)} "
                f"To call a switch so, give {{name: {name}, guid: GUID}}."
            )
        return _as_asked(switch, entry.get("model"), entry.get("split_ready"))


def _as_asked(switch: Hardware, model: object, split_ready: object) -> Hardware:
    if model is not None:
        if not (part_number := MODELS.get(str(model).strip().upper().removeprefix("M"))):
            raise FabricError(f"the model {model!r} is not one of {', '.join(MODELS)}.")
        switch = switch.as_model(part_number)
    if not switch.model:
        raise FabricError(f"the topology shows no model that can be emulated. Give a model: {', '.join(MODELS)}.")
    if split_ready is None:
        return switch
    if (is_split_ready := truth_of(split_ready)) is None:
        raise FabricError(f"split_ready: {split_ready!r} does not fit. Give true or false.")
    if is_split_ready and switch.model == EDR:
        raise FabricError("an SB7800 cannot be split-ready. Give another model.")
    return replace(switch, is_split_ready=is_split_ready, split=switch.split if is_split_ready else ())
