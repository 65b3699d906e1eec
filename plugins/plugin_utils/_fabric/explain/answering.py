"""The answer of `explain`, as explain.json has it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from ....module_utils._contract.paths import PathReading, usable_partitions
from ....module_utils._model.errors import FabricError
from ....module_utils._model.shared_keys import meet_on_index0, membership_in
from ....module_utils._model.topology import Link
from ....module_utils._model.values import format_guid, format_pkey
from .git import Git
from .hosts import Data, describe_port, describe_settings, ipoib_problem, ipoib_works
from .mending import smallest_change
from .pairs import Outcome, Pair, judge_hosts, judge_pairs, rank
from .question import GIT_IS_LEFT_OUT, Question, with_holds
from .view import PARTITION, View


class Traits(NamedTuple):
    """All that the pairs of one group have in common."""

    outcome: Outcome
    decides: bool  # Whether their hosts' answer rests on them.
    common: tuple[tuple[int, str | None, str | None], ...] = ()  # Each partition of both, with their memberships.
    usable: tuple[int, ...] = ()
    on_index0: bool = False
    ipoib_problems: tuple[str | None, ...] = ()  # For each of the usable.
    in_git: tuple[int, ...] = ()
    rules: tuple[int, ...] = ()


def answer(question: Question, readings: Mapping[str, PathReading]) -> Data:
    """`doubt` says why it cannot tell, and is None otherwise."""
    question = with_holds(question, [reading.holds for reading in readings.values() if reading.holds])
    view, warnings = View(question, readings), list(question.warnings)
    master_port = view.masters[0] if view.masters else 0
    try:
        git = Git(question.intent, master_port)
    except FabricError as error:
        git = Git(None)
        warnings.append(f"{GIT_IS_LEFT_OUT} {error}")
    ports = [describe_port(view, git, port) for port in question.ports]
    report = {
        **unanswered(question),
        "reader": view.reader,
        "masters": [
            {"name": view.manager_name(port), "port": format_guid(port) if port else None} for port in view.masters
        ],
        "master_problem": view.master_obstacle.reason if view.master_obstacle else None,
        "ports": ports,
        "warnings": warnings,
    }
    if question.targets:
        return {**report, **_about_pairs(view, git)}
    unread = [port for port in ports if port["link"] != "down" and port["keys"] is None]
    doubts = [port["problem"] or f"the P_Key table of {port['name']} could not be read" for port in unread]
    return {**report, "settings": describe_settings(view, git, question.sources), "doubt": next(iter(doubts), None)}


def unanswered(question: Question | None, doubt: str | None = None) -> Data:
    """The report with all of its keys, and nothing known."""
    sides = [question.selectors.fold(ports) for ports in (question.sources, question.targets)] if question else [[], []]
    return {
        **dict(zip(("from", "to"), sides)),
        **dict.fromkeys(("can_talk", "cause", "reason", "reader", "master_problem", "host_pairs", "change")),
        "doubt": doubt,
        **{name: [] for name in ("masters", "ports", "groups", "settings", "warnings")},
    }


def _about_pairs(view: View, git: Git) -> Data:
    outcomes = judge_pairs(view)
    by_hosts = judge_hosts(view, git, outcomes)
    deciding = {pair for pairs in by_hosts.values() for pair in pairs}
    of_hosts = [outcomes[pairs[0]] for pairs in by_hosts.values()]
    worst, counts = min(of_hosts, key=rank), Counter(outcome.can_talk for outcome in of_hosts)

    alike: dict[Traits, list[Pair]] = {}
    for pair, outcome in outcomes.items():
        alike.setdefault(_traits(view, git, pair, outcome, pair in deciding), []).append(pair)
    groups = [
        _group(view, git, traits, pairs)
        for traits in sorted(alike, key=lambda traits: (not traits.decides, rank(traits.outcome)))
        for pairs in _blocks(view.question, alike[traits])
    ]
    apart = [pair for pair in deciding if outcomes[pair].cause == PARTITION and not git.joining(*pair)]
    return {
        "can_talk": worst.can_talk,
        "cause": worst.cause,
        "reason": worst.reason,
        "doubt": worst.reason if worst.can_talk is None else None,
        "host_pairs": {"can_talk": counts[True], "cannot_talk": counts[False], "unknown": counts[None]},
        "groups": groups,
        "change": smallest_change(view.question, git, *map(set, zip(*apart))) if apart else None,
    }


def _traits(view: View, git: Git, pair: Pair, outcome: Outcome, decides: bool) -> Traits:
    traits = Traits(outcome, decides, in_git=git.joining(*pair), rules=git.rules_about(*pair))
    a, b = map(view.reading.ports.get, pair)
    if not a or not b or a.slots is None or b.slots is None:
        return traits
    own, other, usable = a.slots, b.slots, usable_partitions(a, b)
    common = sorted(set(a.partitions).intersection(b.partitions))
    problems = [ipoib_problem(view, git, pair[0], key) or ipoib_problem(view, git, pair[1], key) for key in usable]
    return traits._replace(
        common=tuple((pkey, membership_in(own, pkey), membership_in(other, pkey)) for pkey in common),
        usable=tuple(usable),
        on_index0=meet_on_index0(own, other) and a.partitions[0] in usable,
        ipoib_problems=tuple(problems),
    )


def _blocks(question: Question, pairs: Iterable[Pair]) -> Iterator[list[Pair]]:
    """The pairs as few "each of these with each of those". That a host is not paired with itself parts no block."""
    partners: dict[int, list[int]] = {}
    for a, b in pairs:
        partners.setdefault(a, []).append(b)
    targets_by_host: dict[str, set[int]] = {}
    for port in set().union(*partners.values()):
        targets_by_host.setdefault(question.host_of(port), set()).add(port)
    hosts_by_partners: dict[frozenset[int], set[str]] = {}
    for a, theirs in partners.items():
        hosts_by_partners.setdefault(frozenset(theirs), set()).add(question.host_of(a))
    blocks: dict[frozenset[int], list[Pair]] = {}
    for a, theirs in partners.items():
        block = frozenset(theirs)
        if len(hosts_by_partners[block]) == 1:
            block = block.union(targets_by_host.get(question.host_of(a), ()))
        blocks.setdefault(block, []).extend((a, b) for b in theirs)
    yield from blocks.values()


def _group(view: View, git: Git, traits: Traits, pairs: Sequence[Pair]) -> Data:
    sources, targets = (list(dict.fromkeys(side)) for side in zip(*pairs))
    can_talk, fold = traits.outcome.can_talk, view.question.selectors.fold
    rules = [git.rules[place] for place in traits.rules]
    group = {
        "from": fold(sources),
        "to": fold(targets),
        "pairs": len(pairs),
        **traits.outcome._asdict(),
        "decides": traits.decides,
        "keys": [
            {
                "pkey": format_pkey(pkey),
                "name": git.name(pkey),
                "from": own,
                "to": other,
                "joins": pkey in traits.usable,
            }
            for pkey, own, other in traits.common
        ],
        "in_git": [{"pkey": format_pkey(pkey), "name": git.name(pkey)} for pkey in traits.in_git],
        "isolated_by": [rule.name for rule in rules if rule.isolates],
        "connected_by": [rule.name for rule in rules if not rule.isolates],
        "route": _route(view, next((pair for pair in pairs if view.reading.paths.get(pair)), pairs[0]), can_talk),
        **dict.fromkeys(("index0", "ipoib", "ipoib_problem")),
        "settings": [],
    }
    if can_talk:
        works = [ipoib_works(view, *each) for each in zip(traits.usable, traits.ipoib_problems)]
        group.update(index0=traits.on_index0, ipoib=any(works) or (None if None in works else False))
        group["ipoib_problem"] = traits.ipoib_problems[0]
        if not traits.on_index0:
            group["settings"] = describe_settings(view, git, dict.fromkeys([*sources, *targets]), traits.usable[0])
    return group


def _route(view: View, pair: Pair, can_talk: bool | None) -> Data | None:
    """Of one pair, as far as it goes."""
    if any(view.link_obstacles[port] for port in pair):
        return None
    out, back = view.route(*pair), view.route(*reversed(pair))
    record = view.reading.paths.get(pair)
    path = record or view.path_over(out.hops)
    return {
        **dict(zip(("from", "to"), map(view.question.name_of, pair))),
        "hops": [_hop(view, hop) for hop in out.hops],
        "hops_back": [_hop(view, hop) for hop in back.hops],
        "arrives": not out.obstacle,
        "arrives_back": not back.obstacle,
        **(path._asdict() if can_talk else dict.fromkeys(path._fields)),
        "has_path_record": bool(record) if pair in view.reading.paths else None,
    }


def _hop(view: View, hop: Link) -> Data:
    return {"from": view.end_name(hop.a), "to": view.end_name(hop.b), "speed": hop.speed}
