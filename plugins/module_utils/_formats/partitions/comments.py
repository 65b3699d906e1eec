"""Keeps comments with their members: they are lifted off the rules that an edit changes, and put back after it.

A line of members owns the comment at its end and the comment lines right above it. They stay as long as one of its
members does, follow a member that moves, and are marked when it is gone.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import NamedTuple

from ..._model.members import Member
from ..._model.partition import Partition
from .rules import RuleMeaning
from .tree import NEW_LINE, RuleText, Token, indent_of

REMOVED = " (removed)"
_COMMENT = re.compile(r"[#\0]")
_AT_END = re.compile(r"([^\n#\0]*?)([ \t]*[#\0].*)")

RulesByKey = Mapping[int, Sequence[RuleMeaning]]


class _Name(NamedTuple):
    """What a token stands for, whatever its spelling and flags."""

    member: Member | None = None
    mgid: int | None = None


@dataclass
class _Line:
    tokens: dict[Token, _Name] = field(default_factory=dict)
    above: list[str] = field(default_factory=list)
    beside: str = ""  # With the blanks before it.
    is_headers: bool = False  # The comment is about the whole rule.


class LiftedComments:
    """The comments of these rules, which are left without them until `put_back`."""

    def __init__(self, rules_by_key: RulesByKey) -> None:
        self._rules_by_key = {pkey: [rule.text for rule in rules] for pkey, rules in rules_by_key.items()}
        self._lines = {
            rule.text: _lift(rule, is_only_rule=len(rules) == 1)
            for rules in rules_by_key.values()
            for rule in rules
            if _COMMENT.search(rule.text.render(), len(rule.text.header[0].lead))
        }

    def put_back(self, edited: RulesByKey, present: Mapping[int, Partition]) -> None:
        """`edited` lacks the partitions that go. Their rules must still be in the document, to take what is left."""
        if not self._lines:
            return
        layouts = {rule.text: _Layout(rule.text, len(rules) == 1) for rules in edited.values() for rule in rules}
        commented = [line for lines in self._lines.values() for line in lines if line.above or line.beside]
        homes = _Homes(edited, layouts, present, {token for line in commented for token in line.tokens})
        for pkey, rules in self._rules_by_key.items():
            layout = None
            for rule in rules:
                if pkey not in edited:
                    layout = _Layout(rule)
                layout = layouts.get(rule) or layout  # An emptied rule is gone, but never the first.
                if layout and rule in self._lines:
                    _put_back(self._lines[rule], layout, rule in layouts, partial(homes.take, pkey))


def _put_back(lines: Sequence[_Line], layout: _Layout, stays: bool, home_of: Callable[[_Line], _Home | None]) -> None:
    left: list[str] = []  # Of the lines that are gone since the last one that stays.
    heading: list[str] = []  # What stood above one of them may be about the next lines too, as a rack's name is.
    for line in lines:
        if line.above:
            left, heading = [*left, *map(_marked, heading)], []
        if tokens := [token for token in line.tokens if stays and token in layout.places]:
            if line.beside and not line.is_headers:
                layout.set_apart(tokens[0])
            layout.put(tokens[0], tokens[-1], [*layout.indented(left), *heading, *line.above], line.beside)
            left, heading = [], []
        elif line.is_headers and stays:
            layout.put_after_header(line.beside)
        elif line.is_headers:
            left += [line.beside] if line.beside else []
        elif home := home_of(line):
            home.layout.put_alone(home.token, line.above, line.beside)
        else:
            heading += line.above
            left += [_marked(line.beside)] if line.beside else []
    layout.put_below([*left, *map(_marked, heading)])


def _lift(rule: RuleMeaning, is_only_rule: bool) -> list[_Line]:
    names, text = dict(_names_in(rule)), rule.text
    lines = [_Line()]  # The header's.
    for token in text.body:
        if "\n" in token.lead:
            token.lead, lines[-1].beside = _without_end_comment(token.lead)
            token.lead, above = _without_comments_above(token.lead)
            lines.append(_Line(above=above))
        lines[-1].tokens[token] = names.get(token, _Name())
    if text.closed and "\n" not in text.tail:
        text.remark, lines[-1].beside = _without_end_comment(text.remark)
    else:
        text.tail, lines[-1].beside = _without_end_comment(text.tail)
    lines[0].is_headers = len(lines[0].tokens) != 1 or (len(lines) == 1 and is_only_rule)
    return lines


def _names_in(rule: RuleMeaning) -> Iterator[tuple[Token, _Name]]:
    yield from ((mention.token, _Name(mention.member)) for mention in rule.mentions)
    yield from ((token, _Name(mgid=token.group_parts()[0])) for token in rule.text.body if token.is_group)


def _without_end_comment(gap: str) -> tuple[str, str]:
    """The gap, and the comment that was on its first line."""
    match = _AT_END.match(gap)
    return (match[1] + gap[match.end() :], match[2]) if match else (gap, "")


def _without_comments_above(gap: str) -> tuple[str, list[str]]:
    """The gap, and the comment lines that were right above its last line."""
    first, *between, last = gap.split("\n")
    above = []
    while between and _COMMENT.match(between[-1].lstrip(" \t")) and not between[-1].rstrip().endswith(REMOVED):
        above.append(between.pop())
    return "\n".join([first, *between, last]), above[::-1]


def _marked(comment: str) -> str:
    """The comment of a member that is gone, which nobody should take for a neighbour's."""
    return comment.strip(" \t\r").removesuffix(REMOVED) + REMOVED


class _Home(NamedTuple):
    layout: _Layout
    token: Token


class _Homes:
    """The tokens that can take the comments of a member that has moved."""

    def __init__(
        self,
        edited: RulesByKey,
        layouts: Mapping[RuleText, _Layout],
        present: Mapping[int, Partition],
        taken: Collection[Token],
    ) -> None:
        self._edited, self._layouts, self._present, self._taken = edited, layouts, present, taken
        self._free: dict[_Name, dict[int, _Home]] | None = None

    def take(self, pkey: int, line: _Line) -> _Home | None:
        """A member's token in the same partition or, for a port, in one that it has just joined."""
        if not (line.above or line.beside):
            return None
        for name in reversed(line.tokens.values()):
            free = self._tokens().get(name, {}) if name != _Name() else {}
            joined = [key for key in free if isinstance(name.member, int) and self._is_new(name.member, key)]
            for key in (pkey, *joined):
                if key in free:
                    return free.pop(key)
        return None

    def _is_new(self, member: Member, pkey: int) -> bool:
        return pkey not in self._present or member not in self._present[pkey].members

    def _tokens(self) -> dict[_Name, dict[int, _Home]]:
        if self._free is None:  # Only now, since it cuts large rules into tokens.
            self._free = {}
            for pkey, rules in self._edited.items():
                for rule in rules:
                    for token, name in _names_in(rule):
                        if token not in self._taken:
                            self._free.setdefault(name, {})[pkey] = _Home(self._layouts[rule.text], token)
        return self._free


class _Layout:
    """Writes comments into a rule whose tokens no longer change."""

    def __init__(self, rule: RuleText, is_only_rule: bool = False) -> None:
        self._rule, self._is_only_rule = rule, is_only_rule

    @cached_property
    def places(self) -> dict[Token, int]:
        return {token: place for place, token in enumerate(self._rule.body)}

    @cached_property
    def _new_line(self) -> str:
        return indent_of(next((token.lead for token in self._rule.body if "\n" in token.lead), NEW_LINE))

    def indented(self, comments: Sequence[str]) -> list[str]:
        return [self._new_line[1:] + text.lstrip(" \t") for text in comments]

    def put(self, first: Token, last: Token, above: Sequence[str], beside: str) -> None:
        """Put comments around the line that runs from the first token to the last."""
        if above:
            self._start_line(first)
            before, newline, indent = first.lead.rpartition("\n")
            first.lead = newline.join([before, *above, indent])
        self._end_line(self.places[last] + 1, beside)

    def put_alone(self, token: Token, above: Sequence[str], beside: str) -> None:
        place = self.places[token]
        for each in self._rule.body[place : place + 2]:
            self._start_line(each)
        self.put(token, token, self.indented(above), beside)

    def set_apart(self, token: Token) -> None:
        """Start a line with the token, if its comment would seem to be a new member's too, or the whole rule's."""
        if self.places[token] or (self._is_only_rule and len(self.places) == 1):
            self._start_line(token)

    def put_after_header(self, comment: str) -> None:
        self._end_line(0, comment)

    def put_below(self, comments: Sequence[str]) -> None:
        if comments:
            rule = self._rule
            rule.close()
            rule.remark = rule.remark.removesuffix("\n") + "\n".join(["", *self.indented(comments), ""])

    def _start_line(self, token: Token) -> None:
        if "\n" not in token.lead:
            token.lead = token.lead.rstrip(" \t") + self._new_line

    def _end_line(self, place: int, comment: str) -> None:
        """Put the comment after all that stands before this place in the body."""
        rule = self._rule
        if not comment:
            return
        if place < len(rule.body):
            self._start_line(rule.body[place])
            rule.body[place].lead = _with_end_comment(rule.body[place].lead, comment)
        elif rule.closed and "\n" not in rule.tail:
            rule.remark = _with_end_comment(rule.remark, comment)
        else:
            rule.tail = _with_end_comment(rule.tail, comment)


def _with_end_comment(gap: str, comment: str) -> str:
    first, _newline, rest = gap.partition("\n")
    if _COMMENT.search(first):
        return f"{comment}\n{gap}"
    return first.rstrip(" \t") + f"{comment}\n{rest}"
