"""A plan as one self-contained page, with a picture of who can reach whom."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader

from ....module_utils._model.errors import first_few
from .outline import MARKS, headline, outline
from .plan_json import Data
from .wording import shortened

_MOST_LABELLED_ROWS = 30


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
        marks=MARKS,
        most_labelled=_MOST_LABELLED_ROWS,
        rows=[_row(index, classes, everyone) for index in everyone],
        close_up=[_row(index, classes, changing) for index in changing if needs_close_up],
    )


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
        "label": shortened(own["ports"], 18),
        "count": len(own["port_guids"]),
        "partitions": first_few(own["partitions"], 6) or "default only",
        "reaches": first_few((str(other + 1) for other in sorted(after) if kind(other)), 12) or "nobody",
        "runs": [{"kind": name, "start": cells[0], "length": len(cells)} for name, cells in runs if name],
    }
