"""Judges one reading of the links against the plan. `health` and `verify` both end here."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from ....module_utils._model.errors import count_of, first_few
from ....module_utils._model.topology import Socket
from ....module_utils._model.values import printable
from ..intent.selectors import fold_hosts
from .errors import ErrorLimits, link_errors
from .layout import Layout
from .missing import CUT_OFF, missing_links
from .moved import moved_cables, tangles
from .next_steps import Accepting, drain_entries
from .problems import KINDS, UNREAD_COUNTERS, Problem, problem_name
from .rails import strays_of, wrong_rails
from .replaced import take_replacements
from .speeds import degraded_links
from .unplanned import unplanned_links


@dataclass(frozen=True)
class Health:
    problems: Sequence[Problem] = ()
    unread: Sequence[str] = ()  # Why the reading is empty or partial.
    notes: Sequence[str] = ()
    planned_links: int = 0
    links: int = 0
    ports_with_counters: int = 0

    @property
    def open_problems(self) -> list[Problem]:
        return [problem for problem in self.problems if not problem.waived]

    @property
    def passed(self) -> bool:
        return bool(self.links and self.planned_links) and not self.unread and not self.open_problems


def judge(
    layout: Layout,
    limits: ErrorLimits,
    waivers: Collection[str] = (),
    discover: Sequence[str] = (),
    drained: Collection[Socket] = (),
) -> Health:
    """`discover` is the command that runs that playbook for this site, and `drained` is what git routes around."""
    planned_links = layout.planned_links
    if not layout.links or not planned_links:
        return Health(unread=[f"The {'plan' if layout.links else 'reading'} has no cable."])
    problems = _merged(_problems(layout, limits, Accepting(layout, discover), drained))
    waived = {waiver.lower() for waiver in waivers}
    problems = [replace(each, waived=_is_waived(each, waived)) for each in problems]
    unread, excused = _unread(layout, waived)
    names = {problem.name.lower() for problem in problems}
    idle = [each for each in waivers if each.partition(":")[0] in KINDS and ":" in each and each.lower() not in names]
    notes = [*excused, *_notes(layout), *([f"These waivers match no problem: {first_few(idle)}."] if idle else [])]
    return Health(problems, unread, notes, planned_links, len(layout.links), len(layout.reading.counters))


def _is_waived(problem: Problem, waived: Collection[str]) -> bool:
    """A waiver of a whole kind must not pass a reading that lacks most of the fabric."""
    names = {problem.name.lower()}
    if problem.cause != CUT_OFF:
        names.add(problem.kind)
    return not names.isdisjoint(waived)


def _problems(layout: Layout, limits: ErrorLimits, accepting: Accepting, drained: Collection[Socket]) -> list[Problem]:
    replaced = take_replacements(layout, accepting)
    all_tangles, strays = tangles(layout), strays_of(layout)
    tangled = {place for tangle in all_tangles for side in tangle for place in side}
    unsound = [*degraded_links(layout, accepting), *link_errors(layout, limits)]
    entries = drain_entries(layout, list(dict.fromkeys(end for end, _problem in unsound if end)), drained)
    return [
        *replaced,
        *moved_cables(layout, accepting, all_tangles, strays),
        *missing_links(layout, accepting, tangled),
        *unplanned_links(layout, accepting),
        *wrong_rails(layout, strays, tangled),
        *(replace(problem, route_around=[entries[end]]) if end in entries else problem for end, problem in unsound),
    ]


def _merged(problems: Iterable[Problem]) -> list[Problem]:
    """One for each name, in the report's order. The planes of an XDR cable have the same."""
    by_name: dict[str, Problem] = {}
    for problem in problems:
        if first := by_name.get(problem.name):
            problem = replace(
                first,
                message=first.message if problem.message in first.message else f"{first.message} {problem.message}",
                mend=first.mend if problem.mend in first.mend else f"{first.mend} {problem.mend}",
                cables=[*first.cables, *problem.cables],
                devices=[*first.devices, *problem.devices],
                route_around=[*first.route_around, *problem.route_around],
            )
        by_name[problem.name] = problem
    places = {kind: place for place, kind in enumerate(KINDS)}
    return sorted(by_name.values(), key=lambda problem: (places[problem.kind], problem.name))


def _unread(layout: Layout, waived: Collection[str]) -> tuple[list[str], list[str]]:
    """What makes the reading partial, and the same for what is waived."""
    unread, excused = list[str](), list[str]()
    if ports := layout.reading.unanswered:
        switches = fold_hosts({layout.end(socket).device for socket in ports})
        unread.append(f"{count_of(len(ports), 'port')} of {first_few(switches)} did not answer.")
    for why, sockets in layout.reading.uncounted.items():
        devices = [layout.end(socket).device for socket in sockets]
        chosen = {name for name in devices if UNREAD_COUNTERS in waived or _waiver(name) in waived}
        for sentences, names in ((excused, chosen), (unread, set(devices) - chosen)):
            if count := sum(name in names for name in devices):
                ports_of = f"{count_of(count, 'port')} of {first_few(fold_hosts(names))}"
                sentences.append(f"The counters of {ports_of} are unread: {why}.")
    return unread, excused


def _waiver(device: str) -> str:
    return problem_name(UNREAD_COUNTERS, device).lower()


def _notes(layout: Layout) -> Iterator[str]:
    for sort in {True, False} - layout.sorts:
        yield f"The plan lists no {'cable between switches' if sort else 'cable of a host'}, so those are not compared."
    if not any(layout.planned.get(near) == far for near, far in layout.found.items()):
        yield "Not one cable is as planned. Is the plan that of this fabric?"
    if presumed := set(map(printable, layout.presumed)):
        yield f"Known only by their places, as the fabric lacks the plan's names: {first_few(fold_hosts(presumed))}."
    if unknown := sum(not link.gbps for link in layout.links):
        yield f"The speed of {count_of(unknown, 'link')} is not known, and so not judged."
