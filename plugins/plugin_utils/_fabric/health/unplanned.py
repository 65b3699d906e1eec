"""Links that the plan does not have. Those of one new switch or host are one problem."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator

from ....module_utils._model.errors import count_of, first_few
from ....module_utils._model.topology import Socket
from .layout import Layout, Place
from .next_steps import Accepting
from .problems import UNPLANNED_LINK, Cable, Problem, problem_name


def unplanned_links(layout: Layout, accepting: Accepting) -> Iterator[Problem]:
    found = layout.found
    ends = layout.first_ends(
        (near, far)
        for near, far in found.items()
        if near not in layout.planned
        and far not in layout.planned
        and layout.sort_of(near, far) in layout.sorts
        and (not layout.has_rows or layout.is_cable(near))
    )
    planned = {layout.end(place).device for place in _one_for_each_device(layout)} if ends else set()
    groups: dict[tuple[str, str], list[Socket]] = defaultdict(list)
    for near in ends:
        new = [end for end in (near, found[near]) if layout.end(end).device not in planned]
        if new:
            end = max(new, key=layout.is_switch)
            if layout.is_switch(end) or layout.port_guid(end) in layout.seen.names:
                groups["new-switch" if layout.is_switch(end) else "new-host", layout.end(end).device].append(end)
            else:  # Nothing tells which of them share a host.
                groups["nameless-adapters", layout.end(found[end]).device].append(found[end])
        else:
            groups["extra-cable", layout.end(near).subject].append(near)

    for (cause, subject), sockets in groups.items():
        sockets.sort(key=layout.order)
        cables = [layout.cable(socket) for socket in sockets]
        first, is_whole = cables[0], cause.startswith("new-")
        message = f"The plan has no cable between {first.end} and {first.found}."
        if cause == "nameless-adapters":
            labels = first_few(cable.end.label for cable in cables)
            message = f"The plan has no cable at {first.end.whole} {labels}, where adapters without a name are linked."
        elif is_whole:
            message = (
                f"The plan does not have {first.end.whole}, described as {layout.description(sockets[0])!r}. It has "
                f"{count_of(len(cables), 'link')}, to {first_few((str(cable.found) for cable in cables), 4)}."
            )
        yield Problem(
            problem_name(UNPLANNED_LINK, subject),
            UNPLANNED_LINK,
            cause,
            message,
            f"Unplug what is not meant to be there.{accepting.by_hand(())}",
            cables,
            sorted({cable.end.node_guid or "" for cable in cables}) if is_whole else (),
            command=accepting.command(),
        )

    for socket in sorted(set(layout.reading.silent).difference(layout.planned), key=layout.order):
        place = layout.end(socket)
        yield Problem(
            problem_name(UNPLANNED_LINK, place.subject),
            UNPLANNED_LINK,
            "silent-port",
            f"{place} has a link to something that does not answer, and the plan has no cable there.",
            "Follow the cable. Check whether that device hangs, or has another M_Key.",
            [Cable(place)],
        )


def _one_for_each_device(layout: Layout) -> Collection[Place]:
    return {layout.device(place): place for place in layout.planned}.values()
