"""Repairs to partitions.conf that leave no doubt about what was meant."""

from __future__ import annotations

import re
import textwrap

from .reading import BYTE_ORDER_MARK
from .syntax import LONGEST_LINE, overlong_lines, parse, split_comment
from .tree import NEW_LINE


def without_editor_marks(text: str) -> tuple[str, list[str]]:
    """The text less what Windows editors add, and the names of what was found."""
    marks = {BYTE_ORDER_MARK: "a byte-order mark", "\r": "CRLF line ends"}
    found = [name for mark, name in marks.items() if mark in text]
    return re.sub(r"\r+\n|\r", "\n", text.replace(BYTE_ORDER_MARK, "")), found


def without_hazards(text: str) -> str:
    """The text laid out so that OpenSM reads it as it is plainly meant. It must parse."""
    document = parse(text).document  # Parsing drops semicolons that end no rule.
    overlong = set(overlong_lines(text))
    for previous, rule in zip([None, *document.rules], document.rules):
        if rule.line in overlong and previous and not previous.remark:
            previous.remark = "\n"
        for token in rule.body:
            if token.line in overlong and "\n" not in token.lead:
                token.lead = f",{NEW_LINE}" if "," in token.lead else NEW_LINE
        if rule.closed:
            rule.close()
    return "\n".join(map(_shortened, document.render().split("\n")))


def _shortened(line: str) -> str:
    if len(line) <= LONGEST_LINE:
        return line
    code, comment = split_comment(line)
    code = re.sub(r"[ \t]+", " ", code).rstrip(" ")
    comment_lines = textwrap.wrap(comment[1:].lstrip(" "), 100, initial_indent="# ", subsequent_indent="# ")
    return "\n".join(filter(None, [code, *comment_lines]))
