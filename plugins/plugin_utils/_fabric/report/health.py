"""health.json's data, and its text for the terminal."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from ....module_utils._model.errors import count_of
from ..health.judging import Health
from ..health.problems import Problem

_MOST_PRINTED = 100


def health_data(health: Health, plan: Sequence[str], source: str | None, since: str | None) -> dict[str, Any]:
    """`source` is the host or dump that was read, and `since` the time of the counters' last reading."""
    checked = {
        "planned_links": health.planned_links,
        "links": health.links,
        "ports_with_counters": health.ports_with_counters,
        "counters_since": since if health.ports_with_counters else None,
    }
    headline = _headline(health)
    lines = [line for problem in health.open_problems[:_MOST_PRINTED] for line in _lines(problem)]
    if rest := health.open_problems[_MOST_PRINTED:]:
        lines.append(f"health.csv also has the other {len(rest):,}.")
    lines += [f"Not read: {sentence}" for sentence in health.unread]
    lines += [*health.notes, *([_scope(checked, plan, source)] if health.links else []), headline]
    return {
        "passed": health.passed,
        "headline": headline,
        "summary": "\n".join(lines),
        "plan": list(plan),
        "source": source,
        "checked": checked,
        "unread": list(health.unread),
        "notes": list(health.notes),
        "problems": [asdict(problem, dict_factory=_with_lists) for problem in health.problems],
    }


def _with_lists(fields: Sequence[tuple[str, object]]) -> dict[str, object]:
    return {name: list(value) if isinstance(value, tuple) else value for name, value in fields}


def _headline(health: Health) -> str:
    if not health.links:
        return "Nothing was checked."
    counts = Counter(problem.kind for problem in health.open_problems)
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in counts.items())
    line = f"{count_of(counts.total(), 'problem')}: {kinds}." if counts else "No problems."
    if health.unread:
        line = f"The reading is partial. {line if counts else 'What was read has no problems.'}"
    waived = len(health.problems) - counts.total()
    return f"{line} Waived: {waived:,}." if waived else line


def _lines(problem: Problem) -> Iterator[str]:
    yield problem.name
    yield f"  {problem.message}"
    yield f"  Mend: {problem.mend}"
    if problem.route_around:
        yield f"  To drain it first, add to fabric_route_around: {', '.join(problem.route_around)}"
    if problem.command:
        yield f"  If it is deliberate: {problem.command}"


def _scope(checked: Mapping[str, Any], plan: Sequence[str], source: str | None) -> str:
    planned = f"{count_of(checked['planned_links'], 'link')} of {', '.join(plan)}"
    counters = "No counters were read."
    if ports := checked["ports_with_counters"]:
        since = checked["counters_since"]
        how = f"their growth since {since}" if since else "their totals, as there is no earlier reading"
        counters = f"The counters of {count_of(ports, 'port')} are judged by {how}."
    return f"Compared the {planned} with the fabric, where {source} has {checked['links']:,}. {counters}"
