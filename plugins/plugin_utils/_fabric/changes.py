"""What a change does to ports, in the operator's names."""

from __future__ import annotations

from typing import Any

from ...module_utils._model.members import ALL, ALL_SWITCHES, BOTH, FULL, LIMITED
from ...module_utils._model.reach import Tables, as_statements, classes_of, indexes_in, reach_masks
from ...module_utils._model.values import DEFAULT_PKEY, FULL_MEMBER_BIT, format_guid, format_pkey
from .spec import Spec
from .views import View


def talking_ports(spec: Spec) -> set[int]:
    """A switch's own port carries no one's traffic."""
    return spec.selectors.keyword_ports[ALL] - spec.selectors.keyword_ports[ALL_SWITCHES]


def partition_changes(spec: Spec, view: View, before: Tables, after: Tables) -> list[dict[str, Any]]:
    moves: dict[int, dict[tuple[str | None, str | None], list[int]]] = {}
    for ports in classes_of(before, before, after):
        old, new = (_memberships(side[ports[0]].keys) for side in (before, after))
        for pkey in {*old, *new}:
            if old.get(pkey) != new.get(pkey):
                moves.setdefault(pkey, {}).setdefault((old.get(pkey), new.get(pkey)), []).extend(ports)

    changes = []
    earlier, later = view.reading_before.partitions, view.reading_after.partitions
    for pkey in sorted({*earlier, *later}):
        was, now = earlier.get(pkey), later.get(pkey)
        if was == now and pkey not in moves:
            continue
        fields: list[dict[str, Any]] = [
            {**partition.describe(), "members": None} for partition in (was, now) if partition
        ]
        for side in fields:
            side["index0"] = side["index0"] if isinstance(side["index0"], bool) else f"{len(side['index0'])} members"
        changes.append(
            {
                "pkey": format_pkey(pkey),
                "name": fields[-1]["name"],
                "action": "add" if was is None else "remove" if now is None else "change",
                "members": [
                    {"before": old_kind, "after": new_kind, "ports": spec.selectors.fold(ports)}
                    for (old_kind, new_kind), ports in sorted(
                        moves.get(pkey, {}).items(), key=lambda item: str(item[0])
                    )
                ],
                "settings": [
                    {"name": name, "before": value, "after": fields[-1][name]}
                    for name, value in fields[0].items()
                    if value != fields[-1][name]
                ],
            }
        )
    return changes


def reach_changes(spec: Spec, view: View, before: Tables, after: Tables) -> dict[str, Any]:
    classes = classes_of(talking_ports(spec), before, after)
    old, new = reach_masks(classes, before), reach_masks(classes, after)
    fold, partitions = spec.selectors.fold, view.reading_after.partitions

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
                "reaches_before": indexes_in(was),
                "reaches_after": indexes_in(now),
            }
            for ports, was, now in zip(classes, old, new)
        ],
    }


def quarantine_outcome(spec: Spec, view: View) -> dict[str, list[str]] | None:
    isolated = set(spec.request.quarantine)
    if not isolated:
        return None
    after = view.tables(spec, more_ports=isolated - spec.selectors.keyword_ports[ALL])
    outside = classes_of(talking_ports(spec) - isolated, after)
    masks = reach_masks([*outside, *classes_of(isolated, after)], after)
    left = [port for ports, mask in zip(outside, masks) if mask >> len(outside) for port in ports]
    return {"ports": spec.selectors.fold(isolated), "still_reach": spec.selectors.fold(left)}


def _memberships(keys: frozenset[int]) -> dict[int, str]:
    return {
        key & DEFAULT_PKEY: BOTH if key ^ FULL_MEMBER_BIT in keys else FULL if key & FULL_MEMBER_BIT else LIMITED
        for key in keys
    }
