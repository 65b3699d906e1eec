"""Links that are narrower or slower than planned."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from ....module_utils._model.topology import Link, Socket
from .layout import Layout
from .next_steps import Accepting
from .problems import DEGRADED_LINK, Problem, problem_name

_PLANE = "1xXDR"  # Each of an XDR cable's planes is a link of one lane.


class _Rate(NamedTuple):
    gbps: float
    words: str
    source: str


def degraded_links(layout: Layout, accepting: Accepting) -> Iterator[tuple[Socket, Problem]]:
    """Each with the end that names it."""
    usual = Counter(link.speed for link in layout.links).most_common(1)[0][0]
    for link in layout.links:
        if link.speed == _PLANE or (not layout.has_rows and layout.known_speeds.get(link.a) == link.speed):
            continue
        # The ends of a moved cable can have two plans.
        planned = [rate for end in link[:2] if (rate := _planned_rate(layout, link, end))]
        rate = min(planned, default=None) or _possible_rate(layout, link, usual)
        if not rate or not link.gbps or link.gbps >= rate.gbps:
            continue
        near = min(link.a, link.b, key=layout.order)
        cable = replace(layout.cable(near), planned_speed=rate.words)
        is_narrow = "x" in rate.words and int(link.speed.partition("x")[0]) < int(rate.words.partition("x")[0])
        problem = Problem(
            problem_name(DEGRADED_LINK, cable.end.subject),
            DEGRADED_LINK,
            "narrow" if is_narrow else "slow",
            f"The link between {cable.end} and {cable.found} runs at {link.speed}, and {rate.source} {rate.words}.",
            f"Reseat the cable at both ends, or replace it.{accepting.by_hand([near]) if near in layout.rows else ''}",
            [cable],
            command=accepting.command(),
        )
        yield near, problem


def _rate(link: Link, speed: str, source: str) -> _Rate | None:
    gbps = link._replace(speed=speed).gbps
    return _Rate(gbps, speed, source) if gbps else None


def _planned_rate(layout: Layout, link: Link, end: Socket) -> _Rate | None:
    """A cabling plan's, with what it leaves open from the topology file or the ports. Or else the topology file's."""
    row, known = layout.rows.get(end), layout.known_speeds.get(end, "")
    if row and row.gbps:
        return _Rate(row.gbps, f"{row.gbps:g} Gb/s", "the plan has")
    if row and (row.width or row.speed):
        lanes, _x, generation = (known or layout.reading.possible_speeds.get(end) or link.speed).partition("x")
        return _rate(link, f"{row.width or lanes}x{row.speed or generation}", "the plan has")
    return _rate(link, known, "the topology has")


def _possible_rate(layout: Layout, link: Link, usual: str) -> _Rate | None:
    """Where nothing is planned. A dump does not say what ports support, but one lane or SDR is seldom meant."""
    if layout.reading.possible_speeds.get(link.a):
        return _rate(link, layout.reading.possible_speeds[link.a], "both ends support")
    if link.speed.startswith("1x") or link.speed.endswith("SDR"):
        return _rate(link, usual, "most links run at")
    return None
