"""health.prom, in Prometheus' text format, for the textfile folder of node_exporter."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any

from ..health.problems import KINDS

_ESCAPES = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n"})

Metric = tuple[str, str, list[tuple[dict[str, str], int]]]  # Its name, its help, and its values by their labels.


def health_metrics(data: Mapping[str, Any], report: str) -> bytes:
    """`report` labels each value, since two files in one folder must not have the same series."""
    lines = []
    for short, description, samples in _metrics(data):
        name = f"ibfabric_health_{short}"
        lines += [f"# HELP {name} {description}", f"# TYPE {name} gauge"]
        for labels, value in samples:
            pairs = (f'{label}="{text.translate(_ESCAPES)}"' for label, text in {"report": report, **labels}.items())
            lines.append(f"{name}{{{','.join(pairs)}}} {value}")
    return ("\n".join(lines) + "\n").encode()


def _metrics(data: Mapping[str, Any]) -> Iterator[Metric]:
    checked, time = data["checked"], int(datetime.fromisoformat(data["time"]).timestamp())
    yield "passed", "Whether all was read, and every problem is waived.", [({}, int(data["passed"]))]
    yield "complete", "Whether the reading was whole.", [({}, int(not data["unread"]))]
    yield "last_run_timestamp_seconds", "When the run ended.", [({}, time)]
    if not checked["links"]:  # Zero problems would be a claim.
        return
    yield "links", "Links that were seen.", [({}, checked["links"])]
    yield "planned_links", "Links in the plan.", [({}, checked["planned_links"])]
    yield "ports_read", "Ports whose error counters were read.", [({}, checked["ports_with_counters"])]
    for name, waived, words in (("problems", False, "are not waived"), ("waived_problems", True, "are waived")):
        counts = Counter(problem["kind"] for problem in data["problems"] if problem["waived"] == waived)
        yield name, f"Problems that {words}.", [({"kind": kind}, counts[kind]) for kind in KINDS]
    labels = [{key: each[key] for key in ("name", "kind", "cause")} for each in data["problems"] if not each["waived"]]
    yield "problem", "1 for each problem that is not waived.", [(each, 1) for each in labels]
