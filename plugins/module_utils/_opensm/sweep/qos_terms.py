"""What a check of QoS expects, and what it finds."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple


class QosExpectation(NamedTuple):
    is_asked_for: bool = False  # Otherwise, settings that were made by other means get a warning, not a failure.
    new_files: Collection[Path] = ()
    with_lanes: bool = True


@dataclass
class QosResult:
    paths_verified: int = 0
    lanes_verified: int = 0
    qos_mismatches: list[dict[str, str]] = field(default_factory=list)

    def add(self, kind: str, where: str, expected: str, actual: str) -> None:
        self.qos_mismatches.append({"kind": kind, "where": where, "expected": expected, "actual": actual})

    def explain(self) -> str:
        first = ["{where}: expected {expected}, found {actual}.".format_map(each) for each in self.qos_mismatches[:3]]
        if len(self.qos_mismatches) > 3:
            first.append("There are more.")
        if any(set(each["expected"].split(",")) == {"0:0"} for each in self.qos_mismatches):
            # It skips a table that equals its own copy, which is all zeros until it has written one.
            first.append(
                "When QoS is turned on, a running OpenSM does not send a table of only 0:0. For a table without "
                "weights, give [{vl: 1, weight: 0}]."
            )
        return " ".join(first)
