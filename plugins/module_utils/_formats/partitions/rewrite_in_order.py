"""Changes a partition's members and keeps all other mentions in their order, at the cost of splitting rules."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import groupby, takewhile
from typing import NamedTuple

from ..._model.members import ALL, ALL_CAS, SELF, Grant, Member, narrowness, wider_keywords, widest_first
from .draft import Draft
from .rewrite_members import mention_text
from .rules import RuleMeaning
from .tree import Token


class _Entry(NamedTuple):
    rule: int  # Its place among the partition's rules.
    member: Member
    grant: Grant
    token: Token | None = None  # None until it is written.


def set_members_in_order(draft: Draft, present: Mapping[Member, Grant]) -> None:
    wanted = draft.wanted.grants()
    entries = [_Entry(number, *mention) for number, rule in enumerate(draft.rules) for mention in rule.mentions]
    mentioned = {entry.member for entry in entries}
    implied = [member for member in (ALL, SELF) if member in present and member not in mentioned]
    entries[:0] = [_Entry(0, member, present[member]) for member in implied]

    touched = {member for member in {*present, *wanted} if present.get(member) != wanted.get(member)}
    if touched & {ALL, ALL_CAS}:  # What they overrode would come back to life.
        touched |= mentioned - wanted.keys()
    for _rank, batch in groupby(widest_first(touched & wanted.keys()), narrowness):
        entries = _with_mentions(entries, list(batch), wanted)
    entries = [entry for entry in entries if entry.member in wanted or entry.member not in touched]

    for number, rule in enumerate(list(draft.rules)):
        _write(draft, rule, [entry for entry in entries if entry.rule == number])


def _with_mentions(entries: list[_Entry], batch: Sequence[Member], wanted: Mapping[Member, Grant]) -> list[_Entry]:
    """The entries, with these members of one rank mentioned anew, right after the last mention that is wider."""
    rank, members = narrowness(batch[0]), set(batch)
    wider = wider_keywords(batch[0])
    places = [
        place
        for place, entry in enumerate(entries)
        if entry.member in wider or (SELF in members and entry.member != SELF)
    ]
    own = [place for place, entry in enumerate(entries) if entry.member in members and isinstance(entry.member, str)]
    anchor = max([*places, *own], default=None)
    if anchor is None:
        # Ports go just ahead of SELF, and keywords ahead of everything.
        last_self = [place for place, entry in enumerate(entries) if entry.member == SELF][-1:]
        cut = 0 if isinstance(batch[0], str) else min([*last_self, len(entries)])
        rule = entries[min(cut, len(entries) - 1)].rule if entries else 0
    else:
        cut, rule = anchor + 1, entries[anchor].rule
    ahead, behind = ([each for each in part if each.member not in members] for part in (entries[:cut], entries[cut:]))

    # A narrower member that stood ahead only because it had the same grant must now follow.
    grants = {wanted[member] for member in batch}
    outdone = {
        entry.member
        for entry in ahead
        if narrowness(entry.member) > rank
        and entry.member in wanted
        and grants != {wanted[entry.member]}
        and (entry.member == SELF or members.intersection(wider_keywords(entry.member)))
    }.difference(entry.member for entry in behind)
    added = [_Entry(rule, member, wanted[member]) for member in (*batch, *widest_first(outdone))]
    return [*(entry for entry in ahead if entry.member not in outdone), *added, *behind]


def _write(draft: Draft, rule: RuleMeaning, entries: Sequence[_Entry]) -> None:
    """Make these the rule's mentions. From the first that needs another `indx0`, they go in new rules after it."""
    staying = list(takewhile(lambda entry: entry.grant.index0 == rule.index0, entries))
    if doomed := {mention.token for mention in rule.mentions}.difference(entry.token for entry in staying):
        rule.text.remove(doomed)
    unwritten: list[str] = []
    for entry in staying:
        if entry.token is None:
            unwritten.append(mention_text(entry.member, entry.grant))
        elif unwritten:
            for position, text in enumerate(unwritten, rule.text.body.index(entry.token)):
                rule.text.insert(position, text)
            unwritten = []
    if unwritten:
        rule.text.append(unwritten)
    draft.reread(rule)

    for index0, run in groupby(entries[len(staying) :], lambda entry: entry.grant.index0):
        rule = draft.add_rule(index0, after=rule)
        grants = [(entry.member, entry.grant) for entry in run]
        rule.extend(grants, [mention_text(*pair) for pair in grants])
