"""Takes a terminal's own doings out of a log of its session."""

from __future__ import annotations

import re
from collections.abc import Callable

from .._model import limits

_ESCAPES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]*[0-~])")
_UNSEEN = "\0\x07\x0e\x0f"
_PROMPT_WITHIN_A_LINE = re.compile(r"(?<= \x08)[^\r\n\x08]*\r")  # less wraps a line with a space and a backspace.
_TIME = r"\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z| ?[-+]\d\d:?\d\d| ?[AP]M| UTC)?"
_BARE_STAMP = rf"(?:\d{{1,4}}[-/.]\d\d?[-/.]\d{{1,4}}[ T]|[a-z]{{3}} [ \d]\d )?{_TIME}:?(?: |$)"
_BEFORE_THE_TEXT = re.compile(
    r"^ *(?:(?:<?-+ ?\(?more\)? ?-+>?(?:\(\d+%\))?|lines \d+-\d+(?:/\d+)?(?: \d+%)?|\(END\)|:(?=\[|Switch|Ca|Rt|SW))"
    rf"|\[[-/. \w]*{_TIME}[. \d]*\] ?|{_BARE_STAMP})",  # A pager's prompt, or the log's time stamp.
    re.IGNORECASE | re.MULTILINE,
)


def screen_lines(text: str, is_data: Callable[[str], object]) -> list[tuple[int, str]]:
    """The lines with their numbers, without escapes, pagers' prompts, time stamps and what was rubbed out.

    What precedes a lone carriage return was overwritten, unless it is data: then that is how its line ends.
    """
    limits.DUMP_ESCAPES.check(text.count("\x1b") + text.count("\b"))
    text = _ESCAPES.sub("", text)
    for char in _UNSEEN:
        text = text.replace(char, "")
    text = re.sub(r"(?<!\r)\r+\n", "\n", text) if "\n" in text else text.replace("\r", "\n")
    limits.DUMP_LINE.check(max(map(len, text.split("\n"))))
    if "\b" in text:
        text = _PROMPT_WITHIN_A_LINE.sub("", text)
        text = "\n".join(_without_backspaces(line) if "\b" in line else line for line in text.split("\n"))
    lines = list(enumerate(_BEFORE_THE_TEXT.sub("", text).split("\n"), 1))
    if "\r" not in text:
        return lines
    shown = []
    for number, line in lines:
        *overwritten, last = line.split("\r")
        shown += [(number, part) for part in overwritten if is_data(part)] + [(number, last)]
    return shown


def _without_backspaces(line: str) -> str:
    kept: list[str] = []
    for char in line:
        if char != "\b":
            kept.append(char)
        elif kept:
            kept.pop()
    return "".join(kept)
