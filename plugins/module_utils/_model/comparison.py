"""Compares two readings of one fabric, which may have changed between them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Optional

AGREE, DISAGREE, UNSTEADY = "agree", "disagree", "unsteady"
FAILED = "failed"  # It could not be made.
SKIPPED = "skipped"  # This fabric leaves the tool no way to make it.
MOST_LISTED = 50

Fields = Optional[Mapping[str, object]]  # None: it was not found, or did not answer.


class Readings(NamedTuple):
    """Both are by subject, such as a port or a cable."""

    ours: Mapping[str, Fields]
    theirs: Mapping[str, Fields]

    def differences(self) -> dict[str, tuple[Fields, Fields]]:
        """By subject, both sides' values of the fields in which they differ."""
        found: dict[str, tuple[Fields, Fields]] = {}
        for subject in sorted({*self.ours, *self.theirs}):
            ours, theirs = self.ours.get(subject), self.theirs.get(subject)
            if ours == theirs:
                continue
            if ours is None or theirs is None:
                found[subject] = ours, theirs
            else:
                names = [name for name in {**ours, **theirs} if ours.get(name) != theirs.get(name)]
                found[subject] = {name: ours.get(name) for name in names}, {name: theirs.get(name) for name in names}
        return found


@dataclass(frozen=True)
class Comparison:
    name: str
    tool: str
    status: str
    reason: str | None = None  # Why it has failed or was skipped.
    compared: int = 0  # The subjects that both sides have read.
    differing: int = 0
    differences: Sequence[Mapping[str, Any]] = ()  # The first of them, with the steady ones in front.
    unanswered: Sequence[str] = ()  # The subjects that answered neither side.


def compare(name: str, tool: str, first: Readings, second: Readings | None) -> Comparison:
    """The outcome of the first readings. A difference is a disagreement if the second ones show the very same."""
    if not any(fields is not None for fields in first.theirs.values()):
        return Comparison(name, tool, FAILED, f"{tool} got no answer.")
    again = second.differences() if second else {}
    differences = [
        {"subject": subject, "ours": ours, "theirs": theirs, "steady": again.get(subject) == (ours, theirs)}
        for subject, (ours, theirs) in first.differences().items()
    ]
    differences.sort(key=lambda difference: not difference["steady"])
    status = AGREE
    if differences:
        status = DISAGREE if differences[0]["steady"] else UNSTEADY
    answers = {
        subject: (ours is not None, first.theirs.get(subject) is not None) for subject, ours in first.ours.items()
    }
    return Comparison(
        name,
        tool,
        status,
        compared=sum(map(all, answers.values())),
        differing=len(differences),
        differences=differences[:MOST_LISTED],
        unanswered=[subject for subject, answered in answers.items() if not any(answered)],
    )
