"""A plan for a pull request."""

from __future__ import annotations

import re

from .outline import headline, outline
from .plan_json import Data
from .text import marked_lines, name_of

_LINES_IN_SECTION = 40  # A comment on GitHub holds 65,536 characters.


def as_markdown(plan: Data) -> str:
    """The text. Each section is a diff block, which colours gains and losses, and in which nothing is markup."""
    parts = [f"## Fabric plan `{name_of(plan)}`", headline(plan)]
    for title, items in outline(plan, width=120).items():
        body = "\n".join(marked_lines(items, _LINES_IN_SECTION))
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", body))])
        parts += [f"### {title}", f"{fence}diff\n{body}\n{fence}"]
    return "\n\n".join(parts) + "\n"
