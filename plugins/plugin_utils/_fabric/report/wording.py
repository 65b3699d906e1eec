"""Host ranges that fit a line, and a partition's changes as sentences."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from ....module_utils._model.members import BOTH
from ..intent.selectors import is_one, range_size
from .plan_json import Data


class Item(NamedTuple):
    tone: str  # gain, loss, change, good, warning or error
    text: str


def shortened(selectors: Sequence[str], width: int) -> str:
    """The selectors in about `width` characters, and how many hosts or ports that leaves out. Each stays whole."""
    shown: list[str] = []
    for selector in selectors:
        room = width - len(", ".join([*shown, ""]))
        start = _start_of_range(selector, room)
        if len(start) <= room or not shown:
            shown.append(start)
        if start != selector or len(start) > room:
            break
    left_out = sum(map(range_size, selectors)) - sum(map(range_size, shown))
    return f"{', '.join(shown)} and {left_out:,} more" if left_out else ", ".join(shown)


def _start_of_range(selector: str, room: int) -> str:
    """The range with as many of its first bracket's spans as fit, and at least one."""
    match = re.fullmatch(r"(.*?\[)(.*?)(\].*)", selector)
    if not match or len(selector) <= room:
        return selector
    head, spans, tail = match.groups()
    kept = spans[: max(room - len(head + tail), 0) + 1].rpartition(",")[0]
    return head + (kept or spans.partition(",")[0]) + tail


def partition_sentences(change: Data, width: int) -> list[Item]:
    label, items = f"{change['name']} ({change['pkey']})", []
    if change["action"] == "remove":
        items.append(Item("loss", f"{label} is removed"))
    elif change["action"] == "add":
        items.append(Item("gain", f"{label} is created" if change["members"] else f"{label} is created, with no port"))

    for move in change["members"]:
        ports, one = shortened(move["ports"], width), is_one(move["ports"])
        if not move["after"]:
            items.append(Item("loss", f"{ports} {'leaves' if one else 'leave'} {label}"))
            continue
        kind = "full and limited" if move["after"] == BOTH else move["after"]
        members = f"a {kind} member" if one else f"{kind} members"
        if move["before"]:
            items.append(Item("change", f"{ports} {'becomes' if one else 'become'} {members} of {label}"))
        else:
            items.append(Item("gain", f"{ports} {'joins' if one else 'join'} {label} as {members}"))

    for way, verb in (("gained", "moves into"), ("lost", "leaves")):
        if change["index0"][way]:
            items.append(Item("change", f"{label} {verb} index 0 on {shortened(change['index0'][way], width)}"))
    items += [
        Item("change", _setting(label, **setting)) for setting in change["settings"] if setting["name"] != "index0"
    ]
    return items or [Item("change", f"{label} is rewritten, and no port joins or leaves")]


def _setting(label: str, name: str, before: object, after: object) -> str:
    if name == "name":
        return f"{label} is no longer called {before}"
    if name == "ipoib":
        return f"IPoIB is turned {'on' if after else 'off'} in {label}"
    if name == "multicast_groups":
        return f"The multicast groups of {label} change"
    if before is None:
        return f"The {name} of {label} becomes {after}"
    return f"The {name} of {label} changes from {before} to {after}"
