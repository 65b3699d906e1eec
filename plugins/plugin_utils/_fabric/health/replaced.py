"""Switches and adapters that have taken the place of planned ones. Their cables are then judged as the old ones'."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from ....module_utils._model.errors import count_of, first_few
from ....module_utils._model.naming import name_in
from ....module_utils._model.topology import Socket
from ....module_utils._model.values import format_guid
from .layout import Absent, Layout
from .next_steps import Accepting
from .problems import MISCABLED, Cable, Problem, problem_name


def take_replacements(layout: Layout, accepting: Accepting) -> list[Problem]:
    """A problem for each replaced switch, and for each host with replaced adapters. The layout's plan gets them."""
    problems: list[Problem] = []
    while problem := _replaced_switch(layout, accepting):  # Each can be the witness for its neighbour.
        problems.append(problem)
    return [*problems, *_replaced_adapters(layout, accepting)]


def _absent(layout: Layout, is_switch: bool) -> dict[str, list[Absent]]:
    by_device = defaultdict(list)
    for place in layout.planned:
        if isinstance(place, Absent) and place.is_switch == is_switch and not place.why:
            by_device[place.device].append(place)
    return by_device


def _found_for(layout: Layout, place: Absent) -> Socket | None:
    """What is at the end of the cable that should lead to this place."""
    far = layout.planned[place]
    return layout.found.get(far) if isinstance(far, Socket) else None


def _replaced_switch(layout: Layout, accepting: Accepting) -> Problem | None:
    """For the first absent switch, most of whose neighbours now lead to one that the plan lacks."""
    absent = _absent(layout, True)
    planned_nodes = {place.node for place in layout.planned if isinstance(place, Socket)} if absent else set()
    for places in absent.values():
        instead = {place: socket for place in places if (socket := _found_for(layout, place))}
        votes = Counter(end.node for end in instead.values() if layout.is_switch(end) and end.node not in planned_nodes)
        witnesses = sum(isinstance(layout.planned[place], Socket) for place in places)
        for node, count in votes.most_common(1):
            if 2 * count > witnesses:
                return _take_switch(layout, accepting, places, {a: b for a, b in instead.items() if b.node == node})
    return None


def _take_switch(layout: Layout, accepting: Accepting, places: list[Absent], instead: dict[Absent, Socket]) -> Problem:
    first, new = next(iter(instead.items()))
    old, old_guid, by_hand = layout.end(first), layout.port_guid(first), accepting.by_hand(places)
    cables = [layout.cable(layout.planned[place]) for place in sorted(instead, key=layout.order)]
    for place in places:
        digits = re.fullmatch(r"(?:port\s*)?([0-9]+)", place.label, re.I)
        number = place.socket.number if place.socket else digits and int(digits[1])
        socket = Socket(new.node, number) if number else instead.get(place)
        if socket and socket not in layout.planned:
            layout.substitute(place, socket)
    return Problem(
        problem_name(MISCABLED, old.device),
        MISCABLED,
        "replaced-switch",
        f"{old.whole} is gone, and the switch {format_guid(new.node)}, described as {layout.description(new)!r}, has "
        f"{count_of(len(cables), 'cable')} of it.",
        "Check that the switch was replaced." if old_guid else f"Give it the planned name.{by_hand}",
        cables,
        [format_guid(new.node)],
        command=accepting.command_for_topology(prune=[old_guid]) if old_guid else None,
    )


def _replaced_adapters(layout: Layout, accepting: Accepting) -> Iterator[Problem]:
    """Only the topology file knows adapters by their GUIDs."""
    absent = {host: [place for place in places if place.socket] for host, places in _absent(layout, False).items()}
    if not any(absent.values()):
        return
    known = layout.known.sockets()
    new = {
        socket: name_in(layout.seen.nodes[socket.node].description)
        for socket in layout.found
        if socket not in layout.planned and not layout.is_switch(socket) and layout.port_guid(socket) not in known
    }
    by_name = {(name, socket.number): socket for socket, name in new.items() if name}
    taken: dict[str, dict[Absent, Socket]] = defaultdict(dict)
    # First those that have the old names, wherever their cables lead; then any in the old ones' places.
    for device, places in absent.items():
        for place in places:
            name = layout.known.names.get(layout.port_guid(place) or 0)
            if name and place.socket and (socket := by_name.pop((name, place.socket.number), None)):
                taken[device][place] = socket
    named = {socket for pairs in taken.values() for socket in pairs.values()}
    for device, places in absent.items():
        for place in places:
            socket = _found_for(layout, place)
            if place not in taken.get(device, ()) and socket and socket in new and socket not in named:
                taken[device][place] = socket

    for pairs in taken.values():
        places = sorted(pairs, key=layout.order)
        cables = [Cable(layout.end(layout.planned[old]), layout.end(old), layout.end(pairs[old])) for old in places]
        olds = dict.fromkeys(f"{cable.planned} at {cable.end}" for cable in cables)
        news = dict.fromkeys(
            f"{format_guid(layout.port_guid(pairs[old]) or 0)} ({layout.description(pairs[old])!r})" for old in places
        )
        # A host chooses its description, so only the planned name is ever accepted from it.
        keeps_name = [
            socket for old, socket in pairs.items() if new[socket] == layout.known.names.get(layout.port_guid(old) or 0)
        ]
        command = accepting.command_for_topology(accept=map(layout.port_guid, keeps_name))
        for old, socket in pairs.items():
            layout.substitute(old, socket)
        yield Problem(
            problem_name(MISCABLED, layout.end(places[0]).device),
            MISCABLED,
            "replaced-adapter",
            f"In place of {first_few(olds)}, there is {first_few(news)}, which the topology lacks.",
            "Check that the adapter was replaced. Partitions know it only once the topology has it.",
            cables,
            sorted({format_guid(socket.node) for socket in pairs.values()}),
            command=command,
        )
