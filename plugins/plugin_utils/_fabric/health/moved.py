"""Cables in the wrong sockets. Those that hold each other's places are one problem."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from ....module_utils._model.errors import first_few
from ....module_utils._model.topology import Socket
from ....module_utils._model.values import printable
from .layout import Absent, Layout, Place
from .next_steps import Accepting
from .problems import MISCABLED, WRONG_RAIL, Cable, Problem, problem_name

_MOST_IN_NAME, _MOST_IN_WORDS = 3, 6

Tangle = tuple[list[Place], list[Place]]  # Each planned or found cable in it has an end on either side.


def tangles(layout: Layout) -> list[Tangle]:
    """The ends that are joined by missing and by unplanned cables in turn, where there are some of both."""
    planned: Mapping[Place, Place] = layout.planned
    found: dict[Place, Place] = {near: far for near, far in layout.found.items() if planned.get(near) != far}
    result: list[Tangle] = []
    done: set[Place] = set()
    for start in found:
        if start in done or start not in planned or layout.is_unplaced(planned[start]):
            continue
        sides: Tangle = [], []
        waiting = [(start, 0)]
        while waiting:
            place, side = waiting.pop()
            if place not in done:
                done.add(place)
                sides[side].append(place)
                waiting += [(cables[place], 1 - side) for cables in (planned, found) if place in cables]
        result.append(sides)
    return result


def moved_cables(
    layout: Layout, accepting: Accepting, all_tangles: Sequence[Tangle], strays: Mapping[Socket, str]
) -> Iterator[Problem]:
    """`strays` has the rail of the leaf that each adapter on a wrong one has landed on."""
    for tangle in all_tangles:
        staying, moving = sorted(
            (sorted(side, key=layout.order) for side in tangle), key=lambda side: _rank(layout, side)
        )
        cables = [layout.cable(place) for place in staying]
        cause = _cause(layout, [*staying, *moving])
        rails = {place: strays[place] for place in (*staying, *moving) if isinstance(place, Socket) and place in strays}
        hosts = {layout.device(place) for place in (*staying, *moving) if not layout.is_switch(place)}
        kind = WRONG_RAIL if rails and len(hosts) == 1 else MISCABLED
        lead = {"swap": "Two cables are swapped. ", "rotation": f"{len(cables)} cables are in each other's places. "}
        silent = [layout.end(place) for place in (*staying, *moving) if place in layout.reading.silent]
        sentences = [_finding(cable, bool(silent)) for cable in cables[:_MOST_IN_WORDS]]
        sentences += [f"{end} has a link to something that does not answer." for end in silent]
        sentences += [f"{printable(end.why)}." for end in (*staying, *moving) if isinstance(end, Absent) and end.why]
        if rails:
            on_rails = (f"{layout.end(place).subject} on the rail of {rail}" for place, rail in rails.items())
            sentences.append(f"That puts {first_few(on_rails, 4)}.")
        steps = [_step(cable) for cable in cables[:_MOST_IN_WORDS]]
        if cause == "swap":
            steps = [f"Swap the cables at {cables[0].found} and {cables[1].found}."]
        elif len(cables) > _MOST_IN_WORDS:
            steps.append(f"health.csv lists all {len(cables)}.")
        if silent:
            steps.insert(0, f"First follow the cable at {first_few(map(str, silent))}: its device may hang.")
        yield Problem(
            problem_name(kind, "+".join(cable.end.subject for cable in cables[:_MOST_IN_NAME])),
            kind,
            cause,
            lead.get(cause, "") + " ".join(sentences),
            " ".join(steps) + accepting.by_hand([*staying, *moving]),
            cables,
            command=accepting.command(),
        )


def _rank(layout: Layout, side: Sequence[Place]) -> tuple[object, ...]:
    """Lowest for the ends that can stay: those with a cable that they should have, hosts, and those far apart."""
    return (
        -sum(place in layout.planned and place in layout.found for place in side),
        sum(map(layout.is_switch, side)),
        -len(set(map(layout.device, side))),
        layout.order(side[0]),
    )


def _cause(layout: Layout, places: Sequence[Place]) -> str:
    if all(place in layout.planned and place in layout.found for place in places):
        return "swap" if len(places) == 4 else "rotation"
    return "moved" if len(places) == 3 else "chain"


def _finding(cable: Cable, may_be_silent: bool) -> str:
    if not cable.found:
        lack = "no far end in sight" if may_be_silent else "no link"
        return f"{cable.end} has {lack}, and should lead to {cable.planned}."
    if not cable.planned:
        return f"{cable.end} leads to {cable.found}, and the plan has no cable there."
    return f"{cable.end} leads to {cable.found}, and should lead to {cable.planned}."


def _step(cable: Cable) -> str:
    if not cable.found:
        return f"Connect {cable.end} to {cable.planned}."
    if not cable.planned:
        return f"Take the cable of {cable.end} out of {cable.found}."
    return f"Move the cable at {cable.found} to {cable.planned}."
