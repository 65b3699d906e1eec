"""A plan for the terminal, for a pull request and as a page. Names stay text in each."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader

from ...module_utils._model.errors import first_few
from .outline import Data, Item, headline, outline
from .plan import Plan

_MARKS = {"gain": "+", "loss": "-", "change": "~", "good": " ", "warning": "!", "error": "!"}
_MOST_LABELLED_ROWS = 30
_LINES_IN_TERMINAL, _LINES_IN_MARKDOWN = 12, 40  # For each section. A comment on GitHub holds 65,536 characters.


def report_files(plan: Plan) -> dict[str, bytes]:
    texts = {
        "plan.json": json.dumps(plan.data, indent=1) + "\n",
        "plan.md": as_markdown(plan.data),
        "plan.html": as_html(plan.data),
    }
    return {
        **{name: text.encode() for name, text in texts.items()},
        "partitions.conf": plan.situation.lead.after or b"",
    }


def as_text(plan: Data) -> str:
    lines = [f"Plan {plan['digest']}: {headline(plan)}"]
    for title, items in outline(plan, width=80).items():
        lines += [f"{title}:", *(f"  {line}" for line in _lines(items, _LINES_IN_TERMINAL))]
    return "\n".join(lines)


def as_markdown(plan: Data) -> str:
    """Each section is a diff block, which colours gains and losses, and in which nothing is markup."""
    parts = [f"## Fabric plan `{plan['digest']}`", headline(plan)]
    for title, items in outline(plan, width=120).items():
        body = "\n".join(_lines(items, _LINES_IN_MARKDOWN))
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", body))])
        parts += [f"### {title}", f"{fence}diff\n{body}\n{fence}"]
    return "\n\n".join(parts) + "\n"


def as_html(plan: Data) -> str:
    environment = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True, trim_blocks=True)
    classes = plan["reach"]["classes"]
    everyone = range(len(classes))
    changing = [index for index in everyone if classes[index]["reaches_before"] != classes[index]["reaches_after"]]
    needs_close_up = len(changing) <= _MOST_LABELLED_ROWS < len(classes)
    return environment.get_template("plan.html.j2").render(
        plan=plan,
        headline=headline(plan),
        sections=outline(plan, width=2000),
        marks=_MARKS,
        most_labelled=_MOST_LABELLED_ROWS,
        rows=[_row(index, classes, everyone) for index in everyone],
        close_up=[_row(index, classes, changing) for index in changing if needs_close_up],
    )


def _lines(items: Sequence[Item], limit: int) -> Iterator[str]:
    for item in items[:limit]:
        yield f"{_MARKS[item.tone]} " + "".join(char if char.isprintable() else "?" for char in item.text)
    if len(items) > limit:
        yield f"  and {len(items) - limit} more, in plan.html and plan.json"


def _row(index: int, classes: Sequence[Data], columns: Sequence[int]) -> dict[str, Any]:
    """One class's line of the picture, as runs of equal cells."""
    own = classes[index]
    before, after = set(own["reaches_before"]), set(own["reaches_after"])

    def kind(other: int) -> str:
        if other == index and len(own["port_guids"]) == 1:
            return ""
        return {(True, True): "kept", (False, True): "gain", (True, False): "loss"}.get(
            (other in before, other in after), ""
        )

    runs = [(name, list(cells)) for name, cells in groupby(range(len(columns)), lambda place: kind(columns[place]))]
    return {
        "number": index + 1,
        "ports": first_few(own["ports"], 30),
        "count": len(own["port_guids"]),
        "partitions": first_few(own["partitions"], 6) or "default only",
        "reaches": first_few((str(other + 1) for other in sorted(after) if kind(other)), 12) or "nobody",
        "runs": [{"kind": name, "start": cells[0], "length": len(cells)} for name, cells in runs if name],
    }
