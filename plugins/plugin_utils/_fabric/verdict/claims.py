"""A verdict and its claims. A claim is proved by evidence for each thing that it is about, never by silence."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass
from enum import Enum

from ....module_utils._contract.change import Drift

PROVED, BROKEN, NOT_PROVED = "proved", "broken", "not_proved"


class Topic(str, Enum):
    MANAGERS = "managers"
    OPTIONS = "options"
    TABLES = "tables"
    RULES = "rules"
    ROUTES = "routes"
    QOS = "qos"
    SWITCHES = "switches"
    KEYS = "keys"
    CABLING = "cabling"


class Excuse(Enum):
    """When a claim may stay unproved."""

    NEVER = "never"
    CHOSEN = "chosen"  # By a waiver, by consent, or by what the inventory leaves out.
    SKIPPED = "skipped"  # The run does not ask the ports about it.
    IN_APPLY = "in apply"  # `apply` cannot mend it, so only `verify` fails on it.
    IF_PLANNED = "if planned"  # The same, provided that the plan showed it. What arises during a run fails it.


@dataclass(frozen=True)
class Objection:
    topic: Topic
    drift: Drift
    subjects: Collection[Hashable] | None = None  # The hosts, ports or rules that it concerns. None is all.
    status: str = BROKEN
    excuse: Excuse = Excuse.NEVER


@dataclass(frozen=True)
class Evidence:
    wanted: Collection[Hashable]  # What the claim is about,
    seen: Collection[Hashable]  # and what of that was read.


@dataclass(frozen=True)
class Claim:
    topic: Topic
    status: str
    count: int
    total: int
    failing: Sequence[Objection]
    accepted: Sequence[Objection]

    @classmethod
    def of(cls, topic: Topic, evidence: Evidence, failing: Sequence[Objection], accepted: Sequence[Objection]) -> Claim:
        wanted, failing = set(evidence.wanted), list(failing)
        doubted: set[Hashable] = set()
        for objection in (*failing, *accepted):
            doubted.update(wanted if objection.subjects is None else objection.subjects)
        unexplained = wanted - doubted - set(evidence.seen)
        if unexplained or not (wanted or failing or accepted):
            drift = Drift("no-evidence", f"the reading has too little to prove the {topic.value}.")
            failing.append(Objection(topic, drift, unexplained, NOT_PROVED))
        if any(objection.status == BROKEN for objection in failing):
            status = BROKEN
        else:
            status = NOT_PROVED if failing or accepted else PROVED
        return cls(topic, status, len(wanted - doubted - unexplained), len(wanted), failing, accepted)


@dataclass(frozen=True)
class Verdict:
    claims: Sequence[Claim]
    master: str | None = None
    ports_off: int = 0
    ports_verified: int = 0  # Those that were read and are right, be that by git or by the master's file.
    emulated: Sequence[str] = ()  # The hosts of a rehearsal for which an emulator stood in.

    @property
    def passed(self) -> bool:
        return bool(self.claims) and not self.drift

    @property
    def drift(self) -> list[Drift]:
        """Why it has not passed."""
        return list(dict.fromkeys(objection.drift for claim in self.claims for objection in claim.failing))
