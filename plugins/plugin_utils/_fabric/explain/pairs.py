"""Whether each pair of ports can talk, and from that, whether the hosts can."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from ....module_utils._contract.paths import PortReading, usable_partitions
from ....module_utils._model.shared_keys import joining_partitions
from ....module_utils._model.values import DEFAULT_PKEY, format_pkey
from .git import Git
from .view import CAUSES, LINK, PARTITION, QUARANTINE, ROUTE, Obstacle, View

Pair = tuple[int, int]


class Outcome(NamedTuple):
    can_talk: bool | None  # None: it cannot be told.
    cause: str | None = None
    reason: str | None = None

    @classmethod
    def of(cls, obstacles: Iterable[Obstacle | None]) -> Outcome:
        """One obstacle that is certain settles it, whatever else is in doubt."""
        doubt = None
        for obstacle in filter(None, obstacles):
            if obstacle.cause:
                return cls(False, *obstacle)
            doubt = doubt or obstacle
        return cls(None, *doubt) if doubt else cls(True)


def shows_quarantine(port: PortReading) -> bool:
    """Whether the port has nothing but the limited default key."""
    return port.slots is not None and set(port.slots) - {0} == {DEFAULT_PKEY}


def judge_pairs(view: View) -> dict[Pair, Outcome]:
    """Pairs within one host count only where nothing else was asked."""
    question = view.question
    hosts = {port: question.host_of(port) for port in question.ports}
    pairs = [(a, b) for a in question.sources for b in question.targets if a != b]
    pairs = [(a, b) for a, b in pairs if hosts[a] != hosts[b]] or pairs
    return {(a, b): Outcome.of(_obstacles(view, a, b)) for a, b in pairs}


def _obstacles(view: View, a: int, b: int) -> Iterable[Obstacle | None]:
    """In the order of the causes. It ends where the next step would have nothing to go by."""
    if doubt := view.doubt_about_the_other_side(a, b):
        yield doubt
        return
    yield view.master_obstacle
    links = view.link_obstacles[a], view.link_obstacles[b]
    yield from links
    if any(links):
        return
    yield _key_obstacle(view, a, b)
    yield view.route(a, b).obstacle
    yield view.route(b, a).obstacle
    if (a, b) in view.reading.paths:
        yield None if view.reading.paths[a, b] else Obstacle(ROUTE, "the master has no path record for them")
    elif view.reading.sa_answers is False:
        yield Obstacle(None, "the master does not answer queries for paths")


def _key_obstacle(view: View, a: int, b: int) -> Obstacle | None:
    question, ports = view.question, {port: view.reading.ports[port] for port in (a, b)}
    for port, read in ports.items():
        if read.slots is None:
            return Obstacle(None, f"the P_Key table of {question.name_of(port)} could not be read")
    if usable_partitions(ports[a], ports[b]):
        unread = [port for port, read in ports.items() if read.is_filtered and read.passed is None]
        places = [view.end_name(view.cables[port][0].b) for port in unread]
        return Obstacle(None, f"the P_Key table of {places[0]} could not be read") if places else None
    for port, read in ports.items():
        if port in question.quarantine and shows_quarantine(read):
            return Obstacle(QUARANTINE, f"{question.name_of(port)} is in quarantine: {question.quarantine[port]}")
    for pkey in joining_partitions(ports[a].slots or (), ports[b].slots or ()):
        place = view.end_name(view.cables[b if ports[a].lets_through(pkey) else a][0].b)
        return Obstacle(PARTITION, f"both have {format_pkey(pkey)}, but {place} drops that key")
    return Obstacle(PARTITION, "they share no key of which one is a full member")


def judge_hosts(view: View, git: Git, outcomes: Mapping[Pair, Outcome]) -> dict[tuple[str, str], list[Pair]]:
    """For each two hosts, the pairs of ports that decide: all of them have the hosts' `can_talk` and `cause`.

    Hosts can talk if any of their ports can. Otherwise those pairs decide that are meant to, since a rail that is down
    explains nothing where it has no key in common with the other host.
    """
    by_hosts: dict[tuple[str, str], list[Pair]] = {}
    for a, b in outcomes:
        by_hosts.setdefault((view.question.host_of(a), view.question.host_of(b)), []).append((a, b))

    def is_meant_to(pair: Pair) -> bool:
        if outcomes[pair].cause == LINK:
            return not git.tables or bool(git.joining(*pair))
        return outcomes[pair].cause != PARTITION

    deciding = {}
    for hosts, pairs in by_hosts.items():
        chosen = [pair for pair in pairs if outcomes[pair].can_talk]
        chosen = chosen or [pair for pair in pairs if outcomes[pair].can_talk is None]
        chosen = chosen or list(filter(is_meant_to, pairs))
        chosen = chosen or [pair for pair in pairs if outcomes[pair].cause != LINK] or pairs
        first = min((outcomes[pair] for pair in chosen), key=rank)
        deciding[hosts] = [pair for pair in chosen if outcomes[pair].cause == first.cause]
    return deciding


def rank(outcome: Outcome) -> int:
    """The causes in their order, then doubts, then success."""
    if outcome.cause:
        return CAUSES.index(outcome.cause)
    return len(CAUSES) + bool(outcome.can_talk)
