"""Links whose error counters are over their thresholds. Both ends of a link are one problem."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from ....module_utils._model.counters import COUNTERS, ELSEWHERE, PARTITIONS, SIGNAL, Counts, Excess, excesses
from ....module_utils._model.errors import FabricError, did_you_mean, located
from ....module_utils._model.topology import Socket
from ....module_utils._model.values import parse_number
from .baseline import Baseline, port_key
from .layout import Layout
from .problems import LINK_ERRORS, Problem, problem_name

_STUCK = "stuck-counter"
_MENDS = {  # The first that applies is the cause.
    SIGNAL: "Clean and reseat the cable at both ends, or replace it.",
    PARTITIONS: "Leave the cable. Look for a host that sends with a P_Key that it does not have.",
    ELSEWHERE: "The cable may be sound. Look for congestion, or for a bad link further on.",
    _STUCK: "Clear the counter with perfquery -R, so that its growth shows again.",
}


class ErrorLimits(NamedTuple):
    thresholds: Mapping[str, int | None]
    baseline: Baseline


def parse_thresholds(given: Mapping[str, object]) -> dict[str, int | None]:
    names = {counter.name.lower(): counter.name for counter in COUNTERS}
    thresholds: dict[str, int | None] = {}
    for name, value in given.items():
        if name.lower() not in names:
            hint = did_you_mean(name, names.values()) or f" There are {' '.join(names.values())}."
            raise FabricError(f"fabric_health_thresholds: there is no counter {name!r}.{hint}")
        with located(f"fabric_health_thresholds.{name}, unless it is null"):
            thresholds[names[name.lower()]] = None if value is None else parse_number(value, 0, 0xFFFF_FFFF)
    return thresholds


def link_errors(layout: Layout, limits: ErrorLimits) -> Iterator[tuple[Socket | None, Problem]]:
    """Each with the end that names it, if draining the link would help."""
    links: dict[Socket, dict[Socket, list[Excess]]] = defaultdict(dict)
    for socket, counts in layout.reading.counters.items():
        if any(counts) and (over := excesses(counts, _earlier(layout, limits, socket), limits.thresholds)):
            links[min(socket, layout.found.get(socket, socket), key=layout.order)][socket] = over
    since = f"since {limits.baseline.time}" if limits.baseline.time else "since they were last cleared"
    for near, ends in links.items():
        sockets = sorted(ends, key=layout.order)
        cables = [
            replace(layout.cable(socket), errors={each.counter.name: each.growth for each in ends[socket]})
            for socket in sockets
        ]
        over = [each for socket in sockets for each in ends[socket]]
        causes = {each.counter.points_to for each in over if each.growth} | {_STUCK for each in over if each.is_stuck}
        cause = min(causes, key=list(_MENDS).index)
        counts_in_words = [f"{layout.end(end).subject} has {', '.join(map(_words, ends[end]))}" for end in sockets]
        link = layout.cable(near)
        where = f"between {link.end} and {link.found}" if link.found else f"at {link.end}"
        problem = Problem(
            problem_name(LINK_ERRORS, link.end.subject),
            LINK_ERRORS,
            cause,
            f"The link {where} has errors {since}: {'; '.join(counts_in_words)}.",
            " ".join(_MENDS[each] for each in _MENDS if each == cause or (each == _STUCK and each in causes)),
            cables,
        )
        yield near if cause == SIGNAL and link.found else None, problem


def _earlier(layout: Layout, limits: ErrorLimits, socket: Socket) -> Counts | None:
    return limits.baseline.counters.get(port_key(layout.seen, socket))


def _words(excess: Excess) -> str:
    if excess.is_stuck:
        return f"{excess.counter.name} stuck at its maximum of {excess.counter.most:,}"
    return f"{excess.counter.name} +{excess.growth:,}"
