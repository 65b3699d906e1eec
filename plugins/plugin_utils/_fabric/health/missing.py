"""Planned cables without a link. Those that one switch or one host explains are one problem."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property

from ....module_utils._model.errors import count_of, first_few
from ....module_utils._model.topology import Socket
from ....module_utils._model.values import printable
from ..intent.selectors import fold_hosts
from .layout import Absent, Layout, Place
from .next_steps import Accepting
from .problems import MISSING_LINK, Problem, problem_name

CUT_OFF = "cut-off"


def missing_links(layout: Layout, accepting: Accepting, tangled: Collection[Place]) -> list[Problem]:
    """A cable at a port that has not answered is not among them: the reading is then said to be partial."""
    unanswered = layout.reading.unanswered
    ends = layout.first_ends(
        (near, far)
        for near, far in layout.planned.items()
        if near not in layout.found and near not in tangled and near not in unanswered and far not in unanswered
    )
    return list(_Missing(layout, accepting, ends).problems())


class _Missing:
    def __init__(self, layout: Layout, accepting: Accepting, ends: Sequence[Place]) -> None:
        self._layout, self._accepting, self._ends = layout, accepting, ends

    def problems(self) -> Iterator[Problem]:
        layout, culprits = self._layout, self._culprits()
        unplaced, switches, hosts, cables = (defaultdict[str, list[Place]](list) for _group in range(4))
        for near in self._ends:
            absent = [end for end in (near, layout.planned[near]) if isinstance(end, Absent)]
            if unfit := [end for end in absent if layout.is_unplaced(end)]:
                unplaced[unfit[0].device].append(unfit[0])
            elif lost := [end for end in absent if end.is_switch and not end.why]:
                end = min(lost, key=lambda end: layout.end(end).device != culprits[end.device])
                switches[culprits[end.device]].append(end)
            elif absent and absent[0].device not in layout.hosts_seen:
                hosts[absent[0].device].append(absent[0])
            else:
                cables[layout.end(near).subject].append(near)  # An XDR cable is here once for each plane.
        yield from (self._switch(name, places, culprits) for name, places in switches.items())
        yield from map(self._host, hosts.values())
        yield from map(self._cable, cables.values())
        yield from map(self._unplaced, unplaced.values())

    def _culprits(self) -> dict[str, str]:
        """For each absent switch, the name of the one to look at: itself, or the one in front of it."""
        layout = self._layout
        names: dict[str, str] = {}
        neighbours: dict[str, list[str]] = defaultdict(list)
        in_front = set()
        for first in self._ends:
            for near, far in ((first, layout.planned[first]), (layout.planned[first], first)):
                if isinstance(near, Absent) and near.is_switch and not near.why:
                    if near.device not in names:
                        names[near.device] = layout.end(near).device
                    if isinstance(far, Absent) and far.is_switch and not far.why:
                        neighbours[near.device].append(far.device)
                    elif isinstance(far, Socket) and layout.is_switch(far):
                        in_front.add(near.device)
        culprits: dict[str, str] = {}
        switches_seen = sum(node.is_switch for node in layout.seen.nodes.values())
        for start in sorted(names, key=names.__getitem__):
            if start not in culprits:
                part = _nearest([start], neighbours)
                fronts = sorted(in_front.intersection(part), key=names.__getitem__) or [start]
                if len(part) > switches_seen and len({names[front] for front in fronts}) > 1:
                    culprits.update(dict.fromkeys(part, ""))  # Most of the fabric: it is the reader that is cut off.
                else:
                    culprits.update({each: names[front] for each, front in _nearest(fronts, neighbours).items()})
        return culprits

    def _is_silent(self, places: Sequence[Place]) -> bool:
        return any(self._layout.planned[place] in self._layout.reading.silent for place in places)

    def _problem(
        self, subject: str, cause: str, message: str, mend: str, places: Sequence[Place], whole: Sequence[Place] = ()
    ) -> Problem:
        """`whole` has the ends whose devices are meant."""
        layout, accepting = self._layout, self._accepting
        is_final = not cause.startswith("silent") and cause != CUT_OFF
        # `discover` drops the dead cables of a switch that it prunes, by their lower ends.
        gone = whole or [self._end_to_prune(place) for place in places]
        return Problem(
            problem_name(MISSING_LINK, subject),
            MISSING_LINK,
            cause,
            message,
            mend + (accepting.by_hand(places) if is_final else ""),
            [layout.cable(place) for place in places],
            sorted({guid for place in whole if (guid := layout.end(place).node_guid)}),
            command=accepting.command(prune=map(layout.port_guid, gone)) if is_final else None,
        )

    def _end_to_prune(self, near: Place) -> Place:
        ends = near, self._layout.planned[near]
        sockets = [end for end in ends if isinstance(end, Socket)]
        return min(sockets) if len(sockets) == len(ends) else next(end for end in ends if isinstance(end, Absent))

    def _switch(self, name: str, places: Sequence[Place], culprits: Mapping[str, str]) -> Problem:
        layout = self._layout
        ends = [end for place in places for end in (place, layout.planned[place]) if isinstance(end, Absent)]
        hosts, still_seen = (
            fold_hosts(
                {
                    layout.end(end).device
                    for end in ends
                    if not end.is_switch and (end.device in layout.hosts_seen) == seen
                }
            )
            for seen in (False, True)
        )
        hidden = [end for end in ends if end.is_switch and culprits.get(end.device, name) == name]
        others = fold_hosts({layout.end(end).device for end in hidden} - {name})
        cables = count_of(len(places), "planned cable")
        if not name:
            message = f"Most of the fabric is out of sight, with {cables}: {first_few(others)}."
            mend = "Check the uplinks of the switches that the reading host still reaches."
            return self._problem("most-switches", CUT_OFF, message, mend, places)
        own = [end for end in ends if end.is_switch and layout.end(end).device == name]
        switch = layout.end(own[0]).whole
        behind = f" Out of sight with it: {first_few([*others, *hosts])}." if others or hosts else ""
        behind += f" Still linked by other ports: {first_few(still_seen)}." if still_seen else ""
        if self._is_silent(own):
            message = f"The switch {switch} has links, and does not answer.{behind}"
            return self._problem(name, "silent-switch", message, "Check its M_Key, or restart it.", places, own)
        is_part = any(layout.end(Socket(guid, 1)).device == name for guid in self._switches_seen)
        what = "A part of the switch" if is_part else "The switch"
        message = f"{what} {switch} is not on the fabric, with {cables}.{behind}"
        return self._problem(name, "dead-switch", message, "Check its power, then its uplinks.", places, own)

    @cached_property
    def _switches_seen(self) -> list[int]:
        return [guid for guid, node in self._layout.seen.nodes.items() if node.is_switch]

    def _host(self, places: Sequence[Place]) -> Problem:
        layout = self._layout
        host = layout.end(places[0])
        ports = dict.fromkeys(str(layout.end(layout.planned[place])) for place in places)
        if self._is_silent(places):
            message = f"{host.whole} does not answer, although there is a link at {first_few(ports)}."
            mend = "Leave its cables. Check whether it hangs, or has another M_Key."
            return self._problem(host.device, "silent-host", message, mend, places, places)
        if all(layout.planned[place] in layout.reading.disabled for place in places):
            return self._disabled(host.device, places)
        message = f"{host.whole} is off or unplugged: there is no link at {first_few(ports)}."
        mend = f"Check its power, then its {'cable' if len(ports) == 1 else 'cables'}."
        return self._problem(host.device, "host-off", message, mend, places, places)

    def _cable(self, places: Sequence[Place]) -> Problem:
        layout, near = self._layout, places[0]
        end, far = layout.end(near), layout.end(layout.planned[near])
        ends = [each for place in places for each in (place, layout.planned[place])]
        if any(each in layout.reading.disabled for each in ends):
            return self._disabled(end.subject, places)
        if silent := [each for each in ends if each in layout.reading.silent]:
            port, behind = layout.end(silent[0]), layout.end(layout.planned[silent[0]])
            message = f"{port} has a link, and {behind} does not answer."
            mend = "Leave the cable. Check whether the device hangs, or has another M_Key."
            return self._problem(end.subject, "silent-port", message, mend, places)
        message = f"There is no link between {end} and {far}."
        if isinstance(near, Absent) and near.why:
            message += f" {printable(near.why)}."
        return self._problem(end.subject, "no-link", message, "Reseat the cable at both ends, or replace it.", places)

    def _disabled(self, subject: str, places: Sequence[Place]) -> Problem:
        layout = self._layout
        pairs = [pair for place in places for pair in ((place, layout.planned[place]), (layout.planned[place], place))]
        ports = [f"{layout.end(near)}, for {layout.end(far)}" for near, far in pairs if near in layout.reading.disabled]
        mend = "Leave the cable. Enable the port, unless a drain or a quarantine has taken it down."
        return self._problem(subject, "disabled-port", f"Disabled: {first_few(ports, 4)}.", mend, places)

    def _unplaced(self, places: Sequence[Place]) -> Problem:
        reasons = dict.fromkeys(printable(place.why) for place in places if isinstance(place, Absent))
        end = self._layout.end(places[0])
        message = f"{count_of(len(places), 'planned cable')} of {end.whole} cannot be found: {first_few(reasons, 3)}."
        return self._problem(end.device, "no-such-port", message, "Check the device against the plan.", places)


def _nearest(starts: Sequence[str], neighbours: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """For each switch that these lead to, the nearest of them."""
    nearest, queue = {start: start for start in starts}, deque(starts)
    while queue:
        here = queue.popleft()
        for neighbour in neighbours.get(here, ()):
            if neighbour not in nearest:
                nearest[neighbour] = nearest[here]
                queue.append(neighbour)
    return nearest
