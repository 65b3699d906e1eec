"""One thing that `apply` would do on one host."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Any, NamedTuple

RESTART, MASS_CHANGE, UNREACHABLE_MANAGER = "restart", "mass_change", "unreachable_manager"
SWITCH_RESET, LINK_DOWN = "switch_reset", "link_down"  # These two name their target, after a colon.
# The causes of a failed stage after which the other managers go back to their previous files.
CHANGED_SINCE_PLAN, UNROUTED = "changed_since_plan", "unrouted"


class Area(str, Enum):
    PACKAGES = "packages"
    SERVICE = "service"
    RESTART = "restart"
    PARTITIONS = "partitions"
    OPTIONS = "options"
    KEY_FILES = "key_files"
    KEYS = "keys"  # The steps by which new keys get to the ports and the standbys.
    QOS = "qos"
    NODE_NAMES = "node_names"
    ROUTING_FILES = "routing_files"
    SWEEP = "sweep"
    DRAIN = "drain"
    PUT_BACK = "put_back"
    QUARANTINED_LINKS = "quarantined_links"
    HOLD = "hold"  # These three are a manager's record of held quarantines.
    HELD_LINKS = "held_links"
    LIFT = "lift"
    LINKS_UP = "links_up"
    COMMANDS = "commands"
    RESET = "reset"
    LIVE_LINKS = "live_links"
    REQUESTS = "requests"
    CONSEQUENCE = "consequence"  # What follows from the other changes, and needs consent of its own.


class Stage(str, Enum):
    """When a change is made. The controller's rollout orders the stages, and the hosts within each."""

    INSTALL = "install"
    HOLD = "hold"
    STOP = "stop"
    KEYS = "keys"
    WRITE = "write"
    START = "start"
    RESTART = "restart"
    COPY_KEYS = "copy_keys"
    REJOIN = "rejoin"  # The start or restart of a standby that needs the master's keys for it.
    SWITCHES = "switches"
    LINKS_DOWN = "links_down"
    NOTE_LINKS = "note_links"
    LINKS_UP = "links_up"
    LIFT = "lift"
    DRAIN = "drain"


LAUNCHING_STAGES = (Stage.START, Stage.RESTART, Stage.REJOIN)


class Consent(NamedTuple):
    word: str  # For fabric_allow.
    reason: str
    is_optional: bool = False  # Without it the change is left out, and the run goes on.


class Drift(NamedTuple):
    """What `verify` fails with."""

    kind: str
    message: str
    subject: str = ""  # Where a finding of the same id can be waived: that one's subject.


@dataclass(frozen=True)
class Change:
    area: Area
    target: str  # A path, an option, a unit, a link or the like.
    summary: str  # A sentence.
    stage: Stage | None  # None for a consequence.
    before: str = ""  # A digest of what git owns in the target, or its value where that is short and no secret.
    after: str = ""
    consent: Consent | None = None
    drift: Drift | None = None
    items: Sequence[str] = ()  # The commands, ports or names that it consists of.
    files: Sequence[str] = ()  # The paths that it writes.
    serves: Area | None = None  # The area of the change that it merely carries out.
    hints: Any = None  # From its back end's planning to its applying. Nobody else reads them.

    @property
    def identity(self) -> list[str] | None:
        """What the plan's digest covers of it, or None.

        A sweep changes nothing that git owns, and other owners call for one at any time. Links go down only where
        the consent of the run names them.
        """
        if self.area in (Area.SWEEP, Area.QUARANTINED_LINKS, Area.HELD_LINKS, Area.CONSEQUENCE):
            return None
        return [self.area.value, self.target, self.before, self.after]

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> Change:
        typed = {
            "area": Area(data["area"]),
            "serves": Area(data["serves"]) if data["serves"] else None,
            "stage": Stage(data["stage"]) if data["stage"] else None,
            "consent": Consent(*data["consent"]) if data["consent"] else None,
            "drift": Drift(*data["drift"]) if data["drift"] else None,
        }
        return cls(**{**data, **typed})


def digest(value: object) -> str:
    """A checksum of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def items_in(changes: Iterable[Change], area: Area) -> list[str]:
    return [item for change in changes if change.area == area for item in change.items]


def sweep(summary: str, drift: Drift | None = None) -> Change:
    return Change(Area.SWEEP, "opensm", summary, Stage.WRITE, drift=drift)


def start(summary: str, stage: Stage) -> Change:
    return Change(Area.SERVICE, "opensm", summary, stage, "stopped", "started")
