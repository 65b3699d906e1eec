"""What both ways into UFM take and give."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from .._model.partition import Partition

Partitions = Mapping[int, Partition]


@dataclass
class Outcome:
    before: Partitions
    after: Partitions
    commands: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)  # Further keys of the result.
    keeps_managers_full: bool = False  # The API does not tell which ports UFM counts as managers.

    @property
    def stale_groups(self) -> list[int]:
        """The keys with a multicast group that should change, which a sweep does not do."""
        return [
            pkey
            for pkey, old in self.before.items()
            if (new := self.after.get(pkey)) and old.members and new.members and _loses_a_group(old, new)
        ]


def _loses_a_group(old: Partition, new: Partition) -> bool:
    keeps_broadcast = not old.ipoib or (new.ipoib and new.settings == old.settings)
    return not keeps_broadcast or not old.groups.items() <= new.groups.items()


Precondition = Callable[[Outcome], None]  # It gets what is about to be done, and raises to prevent that.
