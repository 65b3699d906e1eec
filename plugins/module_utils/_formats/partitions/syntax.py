"""Cuts partitions.conf into rules and tokens, as it is plainly meant or as OpenSM does it.

The two differ at three hazards. OpenSM cuts lines after 4,094 bytes. And at a semicolon that starts
a line or follows a group without flags, it runs past the end of the line into what earlier lines left
in its buffer, or into uninitialised memory. Such a file can load at one sweep and fail at the next.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from ..._model import limits
from .plain import PLAIN_RULE
from .tree import BLANKS, Document, RuleText, Token

LONGEST_LINE = 4094
OVERLONG_LINE = f"a line of more than {LONGEST_LINE:,} bytes"
LONE_SEMICOLON = "a semicolon with nothing before it on its line"
BARE_GROUP = "a semicolon right after an mgid that has no flags"
HAZARD_MENDS = {
    OVERLONG_LINE: "Break the line after a comma.",
    LONE_SEMICOLON: "Move it to the end of the last member.",
    BARE_GROUP: "Put a comma before the semicolon.",
}

_COMMENT_START = re.compile(r"[#\0]")
_LINE = re.compile(r".*\n|.+")
_CUT_LINE = re.compile(rf".{{0,{LONGEST_LINE - 1}}}\n|.{{1,{LONGEST_LINE}}}")


class Problem(NamedTuple):
    line: int
    cause: str


@dataclass
class Parsed:
    document: Document = field(default_factory=Document)
    error: Problem | None = None  # The document stops there.
    hazards: list[Problem] = field(default_factory=list)


def parse(text: str, like_opensm: bool = False, skims: bool = True) -> Parsed:
    """The text's rules and hazards. `skims` reads plain rules in one piece, which changes nothing but the speed."""
    limits.LINES.check(text.count("\n"))
    limits.PARTITION_COMMAS.check(text.count(","))
    limits.PARTITION_SEMICOLONS.check(text.count(";"))
    overlong = overlong_lines(text)
    parsed = _Parser(text, like_opensm).read(skims and not overlong)
    parsed.hazards += [Problem(number, OVERLONG_LINE) for number in overlong]
    return parsed


def overlong_lines(text: str) -> list[int]:
    return [number for number, line in enumerate(text.split("\n"), 1) if len(line) > LONGEST_LINE]


def split_comment(line: str) -> tuple[str, str]:
    start = _COMMENT_START.search(line)
    return (line[: start.start()], line[start.start() :]) if start else (line, "")


class _Parser:
    def __init__(self, text: str, like_opensm: bool) -> None:
        self.parsed = Parsed()
        self._text, self._like_opensm = text, like_opensm
        self._rule: RuleText | None = None
        self._between: list[str] = []  # Text since the last token.
        self._number, self._start, self._end = 1, 0, 0  # The line that is being read, and its place in the text.
        self._colons: set[int] = set()  # Where headers end.
        self._buffer: list[re.Match[str]] = []  # Lines not yet overwritten in full.

    def read(self, skims: bool) -> Parsed:
        lines = _CUT_LINE if self._like_opensm else _LINE
        while not self.parsed.error and (match := lines.match(self._text, self._end)):
            plain = PLAIN_RULE.match(self._text, self._end) if skims and not self._rule else None
            self._start, self._end = (plain or match).span()
            if plain:
                rule = self._add_rule(plain["header"], 0)
                rule.uncut, rule.tail, rule.remark = plain.group("body", "tail", "remark")
                rule.closed = True
            else:
                self._read_line(match[0])
            self._number += self._text.count("\n", self._start, self._end)
        if self._rule:
            self._rule.tail = self._take_between()
        self.parsed.document.tail = self._take_between()
        return self.parsed

    def _read_line(self, line: str) -> None:
        code, comment = split_comment(line)
        rest = code
        while rest.strip(BLANKS) and not self.parsed.error:
            start = len(code) - len(rest)
            segment, semicolon, rest = rest.partition(";")
            rule = self._rule or self._open_rule(segment, start)
            if not rule:
                self._between.append(segment)
                continue
            self._read_members(rule, segment if self._rule else segment.partition(":")[2])
            self._rule = None if semicolon else rule
            if semicolon:
                rest = self._close_rule(rule, segment, rest, len(code))
                if not rest.strip(BLANKS):
                    rule.remark = rest + comment
                    return
        self._between += (rest, comment)

    def _open_rule(self, segment: str, start: int) -> RuleText | None:
        header, colon, _members = segment.partition(":")
        if not segment.strip(BLANKS):
            self._hazard(LONE_SEMICOLON, is_fatal=True)
            return None
        if not colon:
            self.parsed.error = Problem(self._number, _why_no_header(segment))
            return None
        return self._add_rule(header, start)

    def _add_rule(self, header: str, start: int) -> RuleText:
        self._colons.add(self._start + start + len(header))
        tokens = [self._token(piece, "," if place else "") for place, piece in enumerate(header.split(","))]
        rule = RuleText(tokens, self._take_between() + ":", closed=False, remark="")
        self.parsed.document.rules.append(rule)
        return rule

    def _read_members(self, rule: RuleText, text: str) -> None:
        pieces = text.split(",")
        for position, piece in enumerate(pieces):
            if position:
                self._between.append(",")
            if not piece.strip(BLANKS):
                self._between.append(piece)
            elif "mgid" in piece and Token("", piece.strip(BLANKS)).is_group:
                rule.body.append(self._token(",".join(pieces[position:])))
                return
            else:
                rule.body.append(self._token(piece))

    def _close_rule(self, rule: RuleText, segment: str, rest: str, code_length: int) -> str:
        """Returns the part of the line that is read next."""
        rule.tail, rule.closed = self._take_between(), True
        last = rule.body[-1] if rule.body else None
        if not segment.strip(BLANKS):
            self._hazard(LONE_SEMICOLON, bool(rest.strip(BLANKS)) or self._has_leftovers(code_length + 1))
        elif last and last.is_bare_group and segment.rstrip(BLANKS).endswith(last.text):
            self._hazard(BARE_GROUP, self._has_leftovers(code_length + 1))
            if self._like_opensm and rest.strip(BLANKS):
                return ""  # Taken for the group's flags.
        return rest

    def _hazard(self, cause: str, is_fatal: bool) -> None:
        self.parsed.hazards.append(Problem(self._number, cause))
        if self._like_opensm and is_fatal:
            self.parsed.error = Problem(self._number, f"OpenSM cannot read {cause}.")

    def _has_leftovers(self, offset: int) -> bool:
        """Whether OpenSM finds text at this place in its buffer. It has zeroed every separator that it passed."""
        if not self._like_opensm:
            return False
        for match in _CUT_LINE.finditer(self._text, self._buffer[-1].end() if self._buffer else 0, self._end):
            while self._buffer and len(self._buffer[-1][0]) <= len(match[0]):
                self._buffer.pop()
            self._buffer.append(match)
        for match in reversed(self._buffer):
            if offset <= len(line := match[0]):
                start = len(line) - len(line[offset:].lstrip(BLANKS))
                code_length = len(split_comment(line)[0])
                is_separator = start < code_length and (line[start] in ",;=" or match.start() + start in self._colons)
                return start not in (len(line), code_length) and not is_separator
        return False

    def _token(self, piece: str, comma: str = "") -> Token:
        text = piece.strip(BLANKS)
        before, _text, after = piece.partition(text) if text else (piece, "", "")
        lead, self._between = "".join(self._between) + comma + before, [after]
        return Token(lead, text, self._number)

    def _take_between(self) -> str:
        between = "".join(self._between)
        self._between.clear()
        return between


def _why_no_header(segment: str) -> str:
    if segment.startswith(("\xff\xfe", "\xfe\xff")):
        return "the file is saved as UTF-16. Save it as UTF-8."
    return (
        f"{quoted(segment.strip(BLANKS))} stands where a rule should start, but has no colon. A rule is "
        "`name=key, flags : members ;`, with all up to the colon on one line and one semicolon at its end."
    )


def quoted(text: str) -> str:
    """Text from the file, short, and with invisible characters shown."""
    return ascii(readable(f"{text[:60]}..." if len(text) > 60 else text))


def readable(text: str) -> str:
    return text.encode("latin-1").decode("utf-8", "replace")
