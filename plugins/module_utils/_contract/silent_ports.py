"""What a run knows of ports that have a link and do not answer, and whether a sweep may leave them unread."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import NamedTuple

from .._model.tables import Rule
from .._model.topology import Socket
from .change import Area, Change

SILENT_PORT = "silent_port"  # The word of consent. It names its targets after a colon.
UNNAMED = (1 << 64) - 1  # Among port GUIDs, it stands for any adapter that only keywords put in partitions.


class SilentPorts(NamedTuple):
    owed: Collection[int] = ()  # Their tables change, and they may be among the silent ones.
    off: Collection[int] = ()  # These are not among them: they have no link, or this run takes it down.
    is_cut_off: bool = False  # This manager's own port is silent or down, so it loads its files and is not waited for.
    changed_must_answer: bool = False  # Set where no verdict follows that would judge them.

    def as_change(self) -> Change:
        """How a fabric's plan tells a manager."""
        hints = [sorted(self.owed), sorted(self.off), self.is_cut_off]
        return Change(Area.CONSEQUENCE, SILENT_PORT, "Some ports cannot be read.", None, hints=hints)

    @classmethod
    def among(cls, changes: Iterable[Change]) -> SilentPorts:
        told = (each.hints for each in changes if (each.area, each.target) == (Area.CONSEQUENCE, SILENT_PORT))
        return cls(*next(told, ()))


WITHOUT_VERDICT = SilentPorts(changed_must_answer=True)
BEFORE_VERDICT = SilentPorts()


class LastingSilence:
    """The switch ports that were silent in the last two readings. Each costs seconds, so polling leaves them out."""

    def __init__(self) -> None:
        self.sockets: set[Socket] = set()
        self._last: set[Socket] = set()

    def note(self, silent: Iterable[Socket]) -> None:
        now = set(silent)
        self.sockets, self._last = self._last & now, now


def named_ports(rules: Iterable[Rule]) -> set[int]:
    return {member for rule in rules for member, _grant in rule.mentions if isinstance(member, int)}


def touched_among(ports: Iterable[int], touched: Collection[int], rules: Iterable[Rule]) -> set[int]:
    """Those of the ports that are in `touched`, by their GUID or as UNNAMED."""
    named = named_ports(rules) if UNNAMED in touched else set()
    return {port for port in ports if port in touched or (UNNAMED in touched and port not in named)}
