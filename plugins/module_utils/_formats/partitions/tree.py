"""partitions.conf as a tree that keeps every byte, and the small changes that edits are made of.

Text is decoded as Latin-1 throughout this package, so that one character is one of OpenSM's bytes.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import starmap

from ..._model.errors import FabricError
from ..._model.values import parse_mgid
from .plain import cut

BLANKS = " \t\n"
NEW_LINE = "\n    "
_WIDTH = 100


@dataclass(eq=False)
class Token:
    """A name, flag or member as `word=value`, or a multicast group with all its flags."""

    lead: str  # The commas, blanks and comments before it.
    text: str
    line: int = 0

    @property
    def is_group(self) -> bool:
        return self.text.startswith("mgid") and split_pair(self.text.split(",")[0])[0] == "mgid"

    @property
    def is_bare_group(self) -> bool:
        """Whether it is a group without a comma. OpenSM looks for its flags beyond the end of the token."""
        return self.is_group and "," not in self.text and self.group_parts()[0] is not None

    def group_parts(self) -> tuple[int | None, list[tuple[str, str | None]]]:
        """A group's GID, if it is a valid one, and its flags."""
        (_word, gid), *flags = map(split_pair, self.text.split(","))
        try:
            return parse_mgid(gid) if gid and gid.isprintable() else None, flags
        except FabricError:
            return None, flags


@dataclass(eq=False)
class RuleText:
    """`name=key, flags : members ;`"""

    header: list[Token]
    colon: str = " :"
    uncut: str = ""  # The members of a plain rule, until `body` is asked for.
    tail: str = ""  # Between the last token and the semicolon.
    closed: bool = True
    remark: str = "\n"  # The rest of the line after the semicolon, unless another rule follows there.

    @cached_property
    def body(self) -> list[Token]:
        text, self.uncut = self.uncut, ""
        return list(starmap(Token, cut(text, self.line)))

    @property
    def line(self) -> int:
        return self.header[0].line

    def render(self) -> str:
        body = self.uncut or _joined(self.body)
        return "".join((_joined(self.header), self.colon, body, self.tail, ";" if self.closed else "", self.remark))

    def close(self) -> None:
        """Put the semicolon where OpenSM reads it reliably: right after the last token."""
        if "\n" in self.tail or not self.closed:
            between = _without_commas(self.tail)
            ends_line = self.remark.endswith("\n") and not self.remark.strip(BLANKS)
            self.remark = between[: between.rfind("\n") + 1] if ends_line else between + self.remark
            self.tail, self.closed = "", True
        if not self.uncut and self.body and self.body[-1].is_bare_group:
            self.body[-1].text += ","

    def remove(self, doomed: Collection[Token]) -> None:
        """Take tokens out of the body. Comments on lines of their own stay."""
        kept, carried = [], None
        for token in self.body:
            lead = token.lead if carried is None else _merge_leads(carried, token.lead)
            if token in doomed:
                carried = lead
            else:
                token.lead, carried = lead, None
                kept.append(token)
        self.body = kept
        if carried is not None:
            self.tail = _without_commas(_merge_leads(carried, self.tail))
            if "\n" not in self.tail and "#" not in self.tail:
                self.tail = "" if kept else " "
            self.close()

    def append(self, texts: Sequence[str]) -> None:
        """Add tokens at the end: on the same line while the whole rule fits on one, otherwise one a line."""
        self.close()
        if self.uncut.count("\n") > 1 and not any(text.startswith("mgid") for text in texts):
            self._append_uncut(texts)
            return
        rule = self.render()[len(self.header[0].lead) :].removesuffix(self.remark)
        fits = "\n" not in rule and len(rule) + len(", ".join(["", *texts])) <= _WIDTH
        indent = indent_of(next((token.lead for token in reversed(self.body) if "\n" in token.lead), NEW_LINE))
        self.tail = self.tail if self.body else ""
        needs_comma = bool(self.body) and not self.body[-1].is_group
        after_group = bool(self.body) and not needs_comma
        for text in texts:
            token = Token("," if needs_comma else "", text)
            is_group = token.is_group
            if fits and not after_group and not is_group:
                token.lead += " "
            else:
                token.lead += indent
            self.body.append(token)
            needs_comma, after_group = not is_group, is_group

    def _append_uncut(self, members: Sequence[str]) -> None:
        """Add members to a plain rule of many lines, which may be too large to cut."""
        gap = "," + indent_of(self.uncut)
        self.uncut += gap + gap.join(members)

    def insert(self, position: int, text: str) -> None:
        """Add a member before the token at this position."""
        if position == len(self.body):
            self.append([text])
            return
        follower = self.body[position]
        self.body.insert(position, Token(follower.lead, text))
        follower.lead = "," + (indent_of(follower.lead) if "\n" in follower.lead else " ")

    def comments(self) -> str:
        """What is left when the rule is deleted."""
        between = [*(token.lead for token in self.body), self.tail + self.remark]
        return self.header[0].lead + "".join(
            comment + "\n" for text in between for comment in re.findall(r"[#\0].*", text)
        )


@dataclass
class Document:
    rules: list[RuleText] = field(default_factory=list)
    tail: str = ""

    def render(self) -> str:
        return "".join(rule.render() for rule in self.rules) + self.tail

    def add(self, rule: RuleText, after: RuleText | None = None) -> None:
        """Add a rule on a line of its own, by default at the end of the file."""
        position = self.rules.index(after) + 1 if after else len(self.rules)
        before = ""
        if position:
            previous = self.rules[position - 1]
            if not previous.closed:
                previous.close()
            before = ";" + previous.remark
        if not after:
            rule.header[0].lead, before, self.tail = self.tail, before + self.tail, ""
        if before and not before.endswith("\n"):
            rule.header[0].lead += "\n"
        self.rules.insert(position, rule)

    def delete(self, rule: RuleText) -> None:
        position = self.rules.index(rule)
        del self.rules[position]
        left = rule.comments()
        if position and not self.rules[position - 1].remark and rule.remark and not left.endswith("\n"):
            left = left.rstrip(BLANKS) + "\n"  # It ended a line that it shared with the rule before.
        if position < len(self.rules):
            follower = self.rules[position].header[0]
            follower.lead = left + follower.lead
        else:
            self.tail = left + self.tail


def split_pair(text: str) -> tuple[str, str | None]:
    word, equals, value = text.partition("=")
    return word.strip(BLANKS), value.strip(BLANKS) if equals else None


def _joined(tokens: Sequence[Token]) -> str:
    return "".join([token.lead + token.text for token in tokens])


def indent_of(text: str) -> str:
    """A line break, and as much space as the text's last line starts with."""
    line = text[text.rfind("\n") :].replace(",", " ")
    return line[: len(line) - len(line.lstrip(BLANKS))]


def _without_commas(between: str) -> str:
    return re.sub(r"([#\0].*)|,", lambda match: match[1] or "", between)


def _merge_leads(before: str, after: str) -> str:
    """What stood before and after a removed token, as one gap. The comment beside it must have been lifted."""
    _rest_of_line, newline, later_lines = after.partition("\n")
    if not newline:
        return before
    return before.rstrip(" \t").removesuffix("\n") + "\n" + later_lines
