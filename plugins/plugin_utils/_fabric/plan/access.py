"""What a change does to ports, in the operator's names."""

from __future__ import annotations

from dataclasses import replace
from functools import cache
from typing import Any

from ....module_utils._model.members import ALL, ALL_SWITCHES, BOTH, FULL, LIMITED
from ....module_utils._model.partition import Partition
from ....module_utils._model.reach import Tables, as_statements, classes_of, indexes_in, reach_masks
from ....module_utils._model.topology import EndPort
from ....module_utils._model.values import DEFAULT_PKEY, FULL_MEMBER_BIT, format_guid, format_pkey
from ..intent.resolving import FabricIntent
from ..state.managers import ManagerState


def talking_ports(intent: FabricIntent) -> set[int]:
    """The ports of adapters and routers. A switch's own port carries no one's traffic."""
    return intent.selectors.keyword_ports[ALL] - intent.selectors.keyword_ports[ALL_SWITCHES]


def partition_changes(intent: FabricIntent, manager: ManagerState, master: int | None = None) -> list[dict[str, Any]]:
    """The changes of a manager's partitions, as plan.json lists them. `master` is the port to take as SELF."""
    before, after = (manager.tables(intent.topology, side, master) for side in (False, True))
    moves, first_keys = _moves(before, after), _first_keys(before, after)
    changes, fold = [], intent.selectors.fold
    earlier, later = manager.before.partitions, manager.after.partitions
    for pkey in sorted({*earlier, *later}):
        was, now = earlier.get(pkey), later.get(pkey)
        if was == now and pkey not in moves:
            continue
        sides = [partition for partition in (was, now) if partition]
        old_settings, new_settings = _settings(sides[0]), _settings(sides[-1])
        change = {
            "pkey": format_pkey(pkey),
            "name": sides[-1].name,
            "action": "change",
            "members": [
                {"before": old_kind, "after": new_kind, "ports": fold(ports)}
                for (old_kind, new_kind), ports in sorted(moves.get(pkey, {}).items(), key=lambda item: str(item[0]))
            ],
            "settings": [
                {"name": name, "before": value, "after": new_settings[name]}
                for name, value in old_settings.items()
                if value != new_settings[name]
            ],
            "index0": {"gained": [], "lost": []},  # Among the ports that are members before and after.
        }
        if not (was and now):
            change["action"] = "add" if now else "remove"
        elif was.index0 != now.index0:
            change["index0"] = {way: fold(first_keys.get((pkey, way), ())) for way in ("gained", "lost")}
        changes.append(change)
    return changes


def _moves(before: Tables, after: Tables) -> dict[int, dict[tuple[str | None, str | None], list[int]]]:
    """The ports whose membership changes, by partition, and by their membership before and after."""
    moves: dict[int, dict[tuple[str | None, str | None], list[int]]] = {}
    for ports in classes_of(before, before, after):
        old, new = (_memberships(side[ports[0]].keys) for side in (before, after))
        for pkey in {*old, *new}:
            if old.get(pkey) != new.get(pkey):
                moves.setdefault(pkey, {}).setdefault((old.get(pkey), new.get(pkey)), []).extend(ports)
    return moves


def _first_keys(before: Tables, after: Tables) -> dict[tuple[int, str], list[int]]:
    """The ports on which a key that they keep has "gained" or "lost" index 0, by that key and that word."""
    ports: dict[tuple[int, str], list[int]] = {}
    for port, old in before.items():
        lost, gained = old.index0 & DEFAULT_PKEY, after[port].index0 & DEFAULT_PKEY
        if lost != gained and lost in _memberships(after[port].keys):
            ports.setdefault((lost, "lost"), []).append(port)
        if lost != gained and gained in _memberships(old.keys):
            ports.setdefault((gained, "gained"), []).append(port)
    return ports


def _settings(partition: Partition) -> dict[str, Any]:
    index0 = partition.index0 if isinstance(partition.index0, bool) else f"{len(partition.index0)} members"
    return {**replace(partition, members={}, index0=False).describe(), "index0": index0}


def reach_changes(intent: FabricIntent, manager: ManagerState, before: Tables, after: Tables) -> dict[str, Any]:
    classes = classes_of(talking_ports(intent), before, after)
    old, new = reach_masks(classes, before), reach_masks(classes, after)
    fold, partitions = intent.selectors.fold, manager.after.partitions
    indexes = cache(indexes_in)  # On an open fabric every class reaches all, and they share that list.

    def statements(masks: list[int]) -> list[dict[str, list[str]]]:
        return [{"ports": fold(these), "with": fold(those)} for these, those in as_statements(classes, masks)]

    return {
        "gained": statements([now & ~was for was, now in zip(old, new)]),
        "lost": statements([was & ~now for was, now in zip(old, new)]),
        "classes": [
            {
                "ports": fold(ports),
                "port_guids": [format_guid(port) for port in ports],
                "partitions": [
                    partitions[key].name for key in sorted(_memberships(after[ports[0]].keys)) if key != DEFAULT_PKEY
                ],
                "reaches_before": indexes(was),
                "reaches_after": indexes(now),
            }
            for ports, was, now in zip(classes, old, new)
        ],
    }


def quarantine_outcome(intent: FabricIntent, manager: ManagerState) -> dict[str, list[str]] | None:
    isolated = set(intent.request.quarantine)
    if not isolated:
        return None
    left = still_reached(intent, manager, isolated)
    return {"ports": intent.selectors.fold(isolated), "still_reach": intent.selectors.fold(left)}


def still_reached(intent: FabricIntent, manager: ManagerState, isolated: set[int]) -> set[int]:
    """The ports outside the quarantine that any of these quarantined ones can talk to, by the planned tables."""
    unknown = isolated - intent.selectors.keyword_ports[ALL]
    after = {**manager.tables(intent.topology), **manager.tables_of(map(EndPort, unknown))}
    outside = classes_of(talking_ports(intent).difference(intent.request.quarantine), after)
    masks = reach_masks([*outside, *classes_of(isolated, after)], after)
    return {port for ports, mask in zip(outside, masks) if mask >> len(outside) for port in ports}


def _memberships(keys: frozenset[int]) -> dict[int, str]:
    memberships = {}
    for key in keys:
        if key ^ FULL_MEMBER_BIT in keys:
            memberships[key & DEFAULT_PKEY] = BOTH
        else:
            memberships[key & DEFAULT_PKEY] = FULL if key & FULL_MEMBER_BIT else LIMITED
    return memberships
