"""health.csv, the installers' list: a row for each cable of each problem that is not waived."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Mapping
from typing import Any

_ENDS = {"end": "", "planned": "planned_", "found": "found_"}
_FIELDS = {"device": "device", "label": "port", "rack": "rack", "unit": "unit"}
_HEADER = [
    *("problem", "kind", "cause"),
    *(prefix + title for prefix in _ENDS.values() for title in _FIELDS.values()),
    *("planned_speed", "speed", "errors", "what", "mend"),
]
# Where lists are parted by semicolons, a spreadsheet starts a cell after each.
_FORMULA = re.compile(r"""(^|;)(?=[\s"]*[=+\-@\uff1d\uff0b\uff0d\uff20])""")
_NUMBER_OR_DATE = re.compile(r"0[0-9]+|[0-9]{12,}|[0-9]+([-/.:eE][0-9]+)+")


def health_csv(data: Mapping[str, Any]) -> bytes:
    """With a byte order mark, without which Excel does not take it for UTF-8."""
    text = io.StringIO()
    writer = csv.DictWriter(text, _HEADER)
    writer.writeheader()
    rows = [{"problem": "not read", "what": sentence} for sentence in data["unread"]]
    for problem in data["problems"]:
        for place, cable in enumerate([] if problem["waived"] else problem["cables"]):
            row = {"problem": problem["name"], "kind": problem["kind"], "cause": problem["cause"]}
            for end, prefix in _ENDS.items():
                row.update({prefix + title: cable[end][field] for field, title in _FIELDS.items() if cable[end]})
            row.update(planned_speed=cable["planned_speed"], speed=cable["speed"])
            row["errors"] = ", ".join(f"{name} {growth}" for name, growth in cable["errors"].items())
            rows.append(row if place else {**row, "what": problem["message"], "mend": problem["mend"]})
    writer.writerows({name: _as_text(cell or "") for name, cell in row.items()} for row in rows)
    return text.getvalue().encode("utf-8-sig")


def _as_text(cell: str) -> str:
    return f"'{cell}" if _NUMBER_OR_DATE.fullmatch(cell) else _FORMULA.sub(r"\1'", cell)
