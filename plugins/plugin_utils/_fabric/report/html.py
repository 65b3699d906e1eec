"""A plan as one self-contained page, with a picture of who can reach whom."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader

from ....module_utils._model.errors import count_of, first_few
from ..intent.selectors import fold_hosts
from .outline import MARKS, headline, outline
from .plan_json import Data
from .tenants import CHANGES, NONE, Row, Tenant, reach_rows, tenants_of
from .text import name_of
from .wording import shortened

_MOST_LABELLED_ROWS = 30
_LONGEST_NAME = 24
_MOST_SINGLE_TENANTS = 12  # Of more, those that are alike share a row.


def as_html(plan: Data) -> str:
    environment = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True, trim_blocks=True)
    classes = plan["reach"]["classes"]
    tenants = tenants_of(classes)
    rows = reach_rows(classes, tenants, joins_alike=len(tenants) > _MOST_SINGLE_TENANTS)
    return environment.get_template("plan.html.j2").render(
        plan=plan,
        plan_name=name_of(plan),
        headline=headline(plan),
        sections=outline(plan, width=2000),
        marks=MARKS,
        most_labelled=_MOST_LABELLED_ROWS,
        rows=[_drawn(row, classes) for row in rows],
        close_up=[_drawn(row, classes) for row in _close_up(classes, tenants, len(rows))],
        tenants=[
            {"name": _name(tenant), "row": number, "classes": [classes[index] for index in tenant.classes]}
            for number, row in enumerate(rows, 1)
            for tenant in row.tenants
        ],
        first_few=first_few,
    )


def _close_up(classes: Sequence[Data], tenants: Sequence[Tenant], rows: int) -> list[Row]:
    """A row for each class whose reach changes, if they are few and the tenants' picture does not show them singly."""
    changing = [
        Tenant(tenant.partitions, [index])
        for tenant in tenants
        for index in tenant.classes
        if classes[index]["reaches_before"] != classes[index]["reaches_after"]
    ]
    if len(changing) > _MOST_LABELLED_ROWS or rows == len(classes) <= _MOST_LABELLED_ROWS:
        return []
    close_up = reach_rows(classes, changing, joins_alike=False)
    return close_up if any(CHANGES.intersection(row.cells) for row in close_up) else []


def _name(tenant: Tenant) -> str:
    return first_few(tenant.partitions, 3) or "default only"


def _drawn(row: Row, classes: Sequence[Data]) -> dict[str, Any]:
    """One line of the picture, as runs of equal cells."""
    own = [classes[index] for tenant in row.tenants for index in tenant.classes]
    names = ", ".join(fold_hosts(map(_name, row.tenants)))
    ports = [selector for each in own for selector in each["ports"]]
    if len(row.tenants) > 1:
        about = count_of(len(row.tenants), "tenant")
    else:
        about = (
            shortened(ports, 24) if len(own) == 1 else count_of(sum(len(each["port_guids"]) for each in own), "port")
        )
    short_name = names if len(names) <= _LONGEST_NAME else f"{names[: _LONGEST_NAME - 1]}…"
    runs = [(cell, list(places)) for cell, places in groupby(range(len(row.cells)), row.cells.__getitem__)]
    return {
        "name": names,
        "short_name": short_name,
        "about": about,
        "label_length": len(short_name + about),
        "ports": first_few(ports, 30),
        "is_drawn": bool(row.cells),
        "within": row.within if len(row.tenants) > 1 else None,
        "runs": [{"kind": cell, "start": places[0], "length": len(places)} for cell, places in runs if cell != NONE],
    }
