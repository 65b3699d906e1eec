"""From what a switch prints on a terminal to plain lines, prompts and questions."""

from __future__ import annotations

import re
from typing import NamedTuple

_ESCAPE = re.compile(r"\x1b(?:\[[0-9;?]*[A-Za-z]|[=>])|[\x00\x07]")
_ERASED = re.compile(r"[^\x08]\x08")
_PAGER = re.compile(r"lines \d+-\d+(?:/\d+)? (\(END\) )?")
_PROMPT = re.compile(
    r"(?:\* ?)?(?P<hostname>[\w.-]*)(?: \[(?P<group>[^\]:]+): ?(?P<role>[^\]]+)\])?"
    r"(?: \((?P<mode>config[^)]*)\))? (?P<sign>[>#]) "
)
CONFIRMATION = re.compile(r"Type '(\w+)' to [\w ]+: ?$")


class Prompt(NamedTuple):
    hostname: str
    group: str | None
    role: str | None
    mode: str | None
    sign: str


def visible(line: str) -> str:
    """What stays on the screen of one line. A carriage return starts it again."""
    return _ERASED.sub("", _ESCAPE.sub("", line)).rstrip("\r").rpartition("\r")[2]


class Screen:
    """Collects output, which may arrive cut at any byte."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self._unfinished = ""

    def feed(self, text: str) -> None:
        *finished, self._unfinished = (self._unfinished + text).split("\n")
        self.lines += map(visible, finished)

    @property
    def last(self) -> str:
        return visible(self._unfinished)

    def take_pager_key(self) -> str | None:
        """The key that moves a waiting pager on. It is given once for each stop."""
        pager = _PAGER.fullmatch(self.last)
        if not pager:
            return None
        self._unfinished = ""
        return "q" if pager[1] else " "

    def prompt(self, previous: Prompt | None = None) -> Prompt | None:
        """The prompt on the last line, if any. After one with the bracket, half a line like `a # ` is none."""
        match = _PROMPT.fullmatch(self.last)
        if not match:
            return None
        needs_bracket = not match["hostname"] or (previous is not None and previous.group is not None)
        if needs_bracket and not match["group"]:
            return None
        return Prompt(**match.groupdict())
