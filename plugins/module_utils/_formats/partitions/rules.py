"""What each rule of partitions.conf means to OpenSM."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from ..._model.members import (
    ALL,
    ALL_CAS,
    ALL_ROUTERS,
    ALL_SWITCHES,
    ALL_VCAS,
    BOTH,
    FULL,
    LIMITED,
    SELF,
    Grant,
    Member,
)
from ..._model.multicast import GroupSettings
from ..._model.values import DEFAULT_PKEY
from ..c_numbers import leading_number, whole_number
from .plain import grants_in
from .syntax import Problem, quoted
from .tree import BLANKS, RuleText, Token, split_pair

# OpenSM takes any beginning of a word, and tries the words in these orders.
SETTING_FLAGS = {
    "mtu": "mtu",
    "rate": "rate",
    "scope": "scope",
    "Q_Key": "q_key",
    "TClass": "tclass",
    "sl": "sl",
    "FlowLabel": "flow_label",
}
IPOIB, DEFMEMBER, INDEX0 = "ipoib", "defmember", "indx0"
NOBODY = "NONE"
NO_GID = "has no multicast GID. Write mgid=ff12:401b::16."
_MEMBER_WORDS = (NOBODY, ALL, ALL_CAS, ALL_SWITCHES, ALL_ROUTERS, SELF)
_MEMBERSHIPS = (FULL, BOTH, LIMITED)

NAME_BYTES_KEPT = 31
_UNSET_SCOPE: frozenset[int] = frozenset()


class Mention(NamedTuple):
    member: Member
    grant: Grant
    token: Token


class Group(NamedTuple):
    mgid: int
    settings: GroupSettings
    token: Token


@dataclass
class RuleMeaning:
    text: RuleText
    pkey: int
    ipoib: bool = False
    index0: bool = False
    settings: GroupSettings = field(default_factory=GroupSettings)
    uncut: Sequence[tuple[Member, Grant]] = ()  # What a plain rule grants, until `mentions` is asked for.
    groups: list[Group] = field(default_factory=list)
    error: Problem | None = None  # The mentions stop there.

    @cached_property
    def mentions(self) -> list[Mention]:
        grants, self.uncut = self.uncut, ()
        return [Mention(member, grant, token) for (member, grant), token in zip(grants, self.text.body)]

    @property
    def grants(self) -> Sequence[tuple[Member, Grant]]:
        """The mentions without their tokens, which are costly."""
        return self.uncut or [(member, grant) for member, grant, _token in self.mentions]

    def extend(self, grants: Sequence[tuple[Member, Grant]], texts: Sequence[str]) -> None:
        """Write more mentions at the end of the rule."""
        if self.uncut:
            self.text.append(texts)
            self.uncut = (*self.uncut, *grants)
        else:
            mentions = self.mentions
            self.text.append(texts)
            mentions += [Mention(*pair, token) for pair, token in zip(grants, self.text.body[-len(texts) :])]


def name_and_key(rule: RuleText) -> tuple[str, str | None]:
    return _read_start(rule.header[0].text)[:2]


def has_generated_key(rule: RuleText) -> bool:
    return not _read_start(rule.header[0].text)[2] & DEFAULT_PKEY


def _read_start(text: str) -> tuple[str, str | None, int, str]:
    """The name, the key as written, its number, and what follows that."""
    name, key = split_pair(text)
    if key is None and re.match("[0-9]", name):
        name, key = "", name
    return (name, key, *leading_number(key or ""))


def assign_keys(rules: Iterable[RuleText]) -> Iterator[int | None]:
    """Each rule's key at a fresh start of OpenSM, or None where it cannot have one."""
    taken = {DEFAULT_PKEY}
    by_name = {"Default": [DEFAULT_PKEY]}
    generated = 0
    for rule in rules:
        name, key, number, rest = _read_start(rule.header[0].text)
        pkey = None if rest or key == "" else number & DEFAULT_PKEY
        if pkey == 0 and name in by_name:
            pkey = min(by_name[name], key=lambda known: (known & 0xFF, known))
        elif pkey == 0:
            pkey = generated = next((free for free in range(generated + 1, DEFAULT_PKEY) if free not in taken), 0)
        if pkey and pkey not in taken:
            taken.add(pkey)
            by_name.setdefault(name[:NAME_BYTES_KEPT] or f"{pkey:04x}", []).append(pkey)
        yield pkey or None


def flag_name(word: str) -> str | None:
    return INDEX0 if word == INDEX0 else _completed(word, (*SETTING_FLAGS, IPOIB, DEFMEMBER))


def membership_named(word: str) -> str | None:
    return _completed(word, _MEMBERSHIPS)


def read_rule(rule: RuleText, pkey: int, extra_keywords: Collection[str] = ()) -> RuleMeaning:
    ipoib, index0, usual, given = _read_flags(rule.header[1:])
    settings = _with_default_scope(given)
    if rule.uncut:
        return RuleMeaning(rule, pkey, ipoib, index0, settings, grants_in(rule.uncut, usual, index0))

    meaning = RuleMeaning(rule, pkey, ipoib, index0, settings)
    meaning.mentions = []
    grants = {membership: Grant(membership, index0) for membership in _MEMBERSHIPS}
    for token in rule.body:
        if token.is_group:
            _read_group(meaning, token, given)
        else:
            word, value = split_pair(token.text)
            member = _member_named(word, extra_keywords)
            if member is None:
                meaning.error = Problem(token.line, _why_no_member(token.text))
            elif member != NOBODY:
                membership = usual if value is None else membership_named(value) or LIMITED
                meaning.mentions.append(Mention(member, grants[membership], token))
        if meaning.error:
            break
    return meaning


def _read_flags(tokens: Sequence[Token]) -> tuple[bool, bool, str, GroupSettings]:
    """ipoib, indx0, the usual membership, and the settings without the default scope."""
    flags = [split_pair(token.text) for token in tokens]
    names = [flag_name(word) for word, _value in flags]
    usual = LIMITED
    for name, (_word, value) in zip(names, flags):
        if name == DEFMEMBER and value is not None:
            usual = membership_named(value) or usual
    given = _with_flags(GroupSettings(scope=_UNSET_SCOPE), flags)
    return IPOIB in names, INDEX0 in names, usual, given


def _read_group(meaning: RuleMeaning, token: Token, given: GroupSettings) -> None:
    mgid, flags = token.group_parts()
    rule = meaning.text
    ends_rule = token is rule.body[-1] and rule.closed and "\n" not in rule.tail
    if mgid is not None:
        meaning.groups.append(Group(mgid, _with_default_scope(_with_flags(given.inherited(), flags)), token))
    elif "=" not in token.text.split(",")[0] or (ends_rule and flags and (flags[0] != ("", None) or not rule.remark)):
        meaning.error = Problem(token.line, f"{quoted(token.text)} {NO_GID}")


def _completed(word: str, words: Sequence[str]) -> str | None:
    return next((whole for whole in words if whole.startswith(word)), None)


def _member_named(word: str, extra_keywords: Collection[str]) -> Member | None:
    return whole_number(word) or (word if word in extra_keywords else _completed(word, _MEMBER_WORDS))


def _with_flags(settings: GroupSettings, flags: Iterable[tuple[str, str | None]]) -> GroupSettings:
    for word, value in flags:
        name = SETTING_FLAGS.get(flag_name(word) or "")
        number = None if name is None or value is None else setting_value(name, value)
        if name == "scope" and number is not None:
            settings = replace(settings, scope=settings.scope | {number})
        elif name and number is not None:
            settings = replace(settings, **{name: number})  # type: ignore[arg-type]
    return settings


def setting_value(name: str, value: str) -> int | None:
    """What OpenSM makes of a setting's value, or None where it skips the flag."""
    number, rest = leading_number(value)
    if name == "scope":
        return number if 1 <= number <= 15 else None
    if name in ("sl", "flow_label"):
        highest = 15 if name == "sl" else 0xFFFFF
        return number if value and (not rest or rest[0] in " \t\r\v\f") and number <= highest else None
    return number & {"mtu": 0x3F, "rate": 0x3F, "tclass": 0xFF, "q_key": 0xFFFFFFFF}[name]


def _with_default_scope(settings: GroupSettings) -> GroupSettings:
    return replace(settings, scope=settings.scope or GroupSettings().scope)


def _why_no_member(text: str) -> str:
    word = split_pair(text)[0]
    digits = word.replace(":", "")
    if word == ALL_VCAS:
        hint = "Only NVIDIA's OpenSM knows that keyword, and the installed one is not NVIDIA's."
    elif word.upper() in _MEMBER_WORDS:
        hint = f"Keywords are in capitals: {word.upper()}."
    elif re.fullmatch("[0-9a-fA-F]{12,16}", digits):
        hint = f"Write it as 0x{digits}."
    elif word in _MEMBERSHIPS:
        hint = f"A membership follows its member after an equals sign: GUID={word}."
    elif ":" in text or whole_number(split_pair(text)[1] or ""):
        hint = "If a new rule starts here, the one before it lacks its semicolon."
    elif re.search(f"[{BLANKS}]", word):
        hint = "Members on one line need commas between them."
    else:
        hint = "OpenSM knows no host names: write the port's GUID, as 0x0002c90300a00011."
    return f"the member {quoted(text)} is neither a port GUID nor a keyword. {hint}"
