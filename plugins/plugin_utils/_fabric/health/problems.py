"""One thing to mend, as health.json has it. Every report is made from that data."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

MISSING_LINK, MISCABLED, UNPLANNED_LINK = "missing-link", "miscabled", "unplanned-link"
DEGRADED_LINK, LINK_ERRORS, WRONG_RAIL = "degraded-link", "link-errors", "wrong-rail"
KINDS = (MISSING_LINK, MISCABLED, WRONG_RAIL, UNPLANNED_LINK, DEGRADED_LINK, LINK_ERRORS)  # In the report's order.
UNREAD_COUNTERS = "unread-counters"  # No problem, but fabric_waive can name it.


@dataclass(frozen=True)
class End:
    """Where a cable plugs in."""

    device: str  # The host's or the switch's name.
    label: str  # As on the front panel, such as `port 21/2`, or the host's RDMA device.
    is_switch: bool
    node_guid: str | None = None  # None for a device that only a cabling plan knows.
    port: int | None = None  # As the fabric numbers it.
    rack: str | None = None
    unit: str | None = None

    def __str__(self) -> str:
        return f"{self.device} {self.label}".strip() + self._place

    @property
    def whole(self) -> str:
        """Its host or switch, in words."""
        return self.device + self._place

    @property
    def _place(self) -> str:
        place = ", ".join(f"{word} {value}" for word, value in (("rack", self.rack), ("unit", self.unit)) if value)
        return f" ({place})" if place else ""

    @property
    def subject(self) -> str:
        """Its part of a problem's name: leaf1/21, or gpu1:mlx5_0. Unlike a label, no other link changes it."""
        if not self.is_switch:
            device = re.sub(r" plane \d+$|(^| )port 1$", "", self.label).replace("port ", "")
            return f"{self.device}:{device}".rstrip(":")
        if self.port and self.label.startswith("port "):
            return f"{self.device}/{self.port}"
        return f"{self.device}/{re.sub(r'(?i) ?port ?', '/', self.label).strip('/')}"


@dataclass(frozen=True)
class Cable:
    """What is planned at one end, and what was found there."""

    end: End
    planned: End | None = None
    found: End | None = None
    planned_speed: str | None = None
    speed: str | None = None
    errors: Mapping[str, int] = field(default_factory=dict)  # The counters of `end` that are over their thresholds.


@dataclass(frozen=True)
class Problem:
    name: str  # The same in every run, so that fabric_waive can have it.
    kind: str
    cause: str  # Finer than the kind: swap, dead-switch, host-off and so on.
    message: str
    mend: str
    cables: Sequence[Cable]
    devices: Sequence[str] = ()  # The node GUIDs, where whole switches or adapters are meant.
    route_around: Sequence[str] = ()  # The entries for fabric_route_around that drain it.
    command: str | None = None  # Accepts a deliberate change.
    waived: bool = False


def problem_name(kind: str, subject: str) -> str:
    return f"{kind}:{'-'.join(subject.split())}"
