"""A plan for the terminal. Names from the fabric stay text."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ....module_utils._model.values import printable
from .outline import MARKS, headline, outline
from .plan_json import Data
from .wording import Item

_LINES_IN_SECTION = 12


def as_text(plan: Data) -> str:
    lines = [f"Plan {name_of(plan)}: {headline(plan)}"]
    for title, items in outline(plan, width=80).items():
        lines += [f"{title}:", *(f"  {line}" for line in marked_lines(items, _LINES_IN_SECTION))]
    return "\n".join(lines)


def name_of(plan: Data) -> str:
    return str(plan["digest"] or f"against {plan['review']['base'][:10]}")


def marked_lines(items: Sequence[Item], limit: int) -> Iterator[str]:
    for item in items[:limit]:
        yield f"{MARKS[item.tone]} {printable(item.text)}"
    if len(items) > limit:
        yield f"  and {len(items) - limit} more, in plan.html and plan.json"
