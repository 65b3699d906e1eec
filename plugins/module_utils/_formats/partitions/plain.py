"""Plain rules: well-spelled members, no groups and no hazards. Large files are made of them.

Such a rule is read in one piece, and is cut into tokens only if an edit or a finding needs them.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from ..._model.members import MEMBERSHIPS, Grant, Member

_MEMBER = r"(?:0x(?!0+\b)[0-9a-fA-F]{1,16}|ALL(?:_CAS|_SWITCHES|_ROUTERS)?|SELF)(?:=(?:full|limited|both))?"
_BREAK = r"(?:(?:[,\n]|#.*\n)[ \t]*)"
PLAIN_RULE = re.compile(
    r"(?P<header>[ \t]*[^\s#\0;:][^\n#\0;:]*):"
    rf"(?P<body>[ \t]*{_BREAK}*{_MEMBER}(?:[ \t]*{_BREAK}+{_MEMBER})*)"
    r"(?P<tail>[ \t]*);(?P<remark>[ \t]*(?:#.*)?(?:\n|\Z))"
)
_LEAD_AND_MEMBER = re.compile(r"([ \t\n,]*(?:#.*\n[ \t\n,]*)*)([\w=]+)")


def cut(body: str, line: int) -> Iterator[tuple[str, str, int]]:
    """Each member's lead, text and line."""
    for lead, text in _LEAD_AND_MEMBER.findall(body):
        line += lead.count("\n")
        yield lead, text, line


def grants_in(body: str, usual: str, index0: bool) -> tuple[tuple[Member, Grant], ...]:
    grants = {spelling: Grant(spelling or usual, index0) for spelling in ("", *MEMBERSHIPS)}
    pairs = [text.partition("=") for text in re.sub("#.*", "", body).replace(",", " ").split()]
    return tuple([(int(word, 16) if word[0] == "0" else word, grants[value]) for word, _equals, value in pairs])
