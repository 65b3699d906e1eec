"""Changes a partition's mentions of members, as few as possible, until they mean what is wanted."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from itertools import groupby

from ..._model.members import (
    ALL,
    ALL_CAS,
    SELF,
    Grant,
    Member,
    format_member,
    narrowness,
    settle_mentions,
    widest_first,
)
from .draft import Draft, flag_of
from .rules import DEFMEMBER, INDEX0, Mention, RuleMeaning
from .tree import Token, split_pair


def set_members(draft: Draft, move_flags: bool) -> None:
    wanted = draft.wanted.grants()
    had_members = [rule for rule in draft.rules[1:] if rule.grants]
    flags_moved = _move_index0_flags(draft, wanted) if move_flags or not wanted else False
    mentioned = [mention for rule in draft.rules for mention in rule.grants]
    present = settle_mentions(mentioned)
    touched = {member for member, grant in wanted.items() if present.get(member) != grant}
    touched |= present.keys() - wanted.keys()
    if flags_moved or touched & {ALL, ALL_CAS}:  # What they overrode would come back to life.
        touched |= {member for member, _grant in mentioned if member not in wanted}

    rewritten = {}
    if any(member in touched for member, _grant in mentioned):
        rewritten = _rewrite_in_place(draft, touched.intersection(present), wanted)
        _remove_mentions(draft, touched, keep=set(rewritten.values()))
    _place(draft, [member for member in touched if member in wanted and member not in rewritten], wanted)
    _let_narrower_members_win(draft, set(wanted) if flags_moved else touched, wanted)

    for rule in had_members:
        says_nothing = {*map(flag_of, rule.text.header[1:])} <= {INDEX0, DEFMEMBER}
        if says_nothing and not rule.text.body and draft.wanted.settings.sl is not None:
            draft.document.delete(rule.text)
            draft.rules.remove(rule)


def _move_index0_flags(draft: Draft, wanted: Mapping[Member, Grant]) -> bool:
    """Whether a rule's flag was changed. That is done, rather than move its members, when all of them need it."""
    moved = False
    for rule in draft.rules:
        needs = {wanted[member].index0 for member, _grant in rule.grants if member in wanted}
        if needs == {not rule.index0} or (not needs and draft.wanted.index0 is (not rule.index0)):
            draft.set_flag(rule, INDEX0, [] if rule.index0 else [INDEX0])
            moved = True
    return moved


def _rewrite_in_place(draft: Draft, touched: Collection[Member], wanted: Mapping[Member, Grant]) -> dict[Member, Token]:
    last = {
        mention.member: (rule, place)
        for rule in draft.rules
        for place, mention in enumerate(rule.mentions)
        if mention.member in touched and mention.member in wanted
    }
    rewritten = {}
    for member, (rule, place) in last.items():
        if rule.index0 == wanted[member].index0:
            token = rewritten[member] = rule.mentions[place].token
            token.text = f"{split_pair(token.text)[0]}={wanted[member].membership}"
            rule.mentions[place] = Mention(member, wanted[member], token)
    return rewritten


def _remove_mentions(draft: Draft, members: Collection[Member], keep: Collection[Token] = ()) -> None:
    for rule in draft.rules:
        doomed = {token for member, _grant, token in rule.mentions if member in members and token not in keep}
        if doomed:
            rule.text.remove(doomed)
            rule.mentions = [mention for mention in rule.mentions if mention.token not in doomed]


def _place(draft: Draft, members: Iterable[Member], wanted: Mapping[Member, Grant]) -> None:
    """Write new mentions: keywords ahead of the ports, and ports in the last rule that suits them."""
    ports = []
    for member in widest_first(members):
        if isinstance(member, int) or member == SELF or not _insert_keyword(draft, member, wanted[member]):
            ports.append(member)
    for index0 in (draft.rules[-1].index0, not draft.rules[-1].index0):
        batch = [member for member in ports if wanted[member].index0 == index0]
        if batch:
            suited = [rule for rule in draft.rules if rule.index0 == index0]
            _append(draft, suited[-1] if suited else draft.add_rule(index0), batch, wanted)


def _insert_keyword(draft: Draft, keyword: Member, grant: Grant) -> bool:
    rule, position = draft.rules[0], 0
    if keyword != ALL:
        for candidate in draft.rules:
            for mention in candidate.mentions:
                if mention.member == ALL:
                    rule, position = candidate, candidate.text.body.index(mention.token) + 1
    if rule.index0 != grant.index0:
        return False
    rule.text.insert(position, mention_text(keyword, grant))
    draft.reread(rule)
    return True


def _append(draft: Draft, rule: RuleMeaning, members: list[Member], wanted: Mapping[Member, Grant]) -> None:
    grants = [(member, wanted[member]) for member in members]
    rule.extend(grants, [mention_text(member, grant) for member, grant in grants])


def _let_narrower_members_win(draft: Draft, touched: set[Member], wanted: Mapping[Member, Grant]) -> None:
    """Move to the end each member that the edit left ahead of a wider one with another grant."""
    while overridden := _widest_overridden(draft, touched, wanted):
        touched.update(overridden)
        _remove_mentions(draft, set(overridden))
        overridden.sort(key=lambda member: wanted[member].index0 != draft.rules[-1].index0)
        for index0, batch in groupby(overridden, lambda member: wanted[member].index0):
            last = draft.rules[-1]
            _append(draft, last if last.index0 == index0 else draft.add_rule(index0), list(batch), wanted)


def _widest_overridden(draft: Draft, touched: Collection[Member], wanted: Mapping[Member, Grant]) -> list[Member]:
    if not any(isinstance(member, str) for member in wanted):  # Only a keyword is wider than a port.
        return []
    later: dict[tuple[int, Grant], bool] = {}  # By narrowness and grant: whether one of them was touched.
    seen: set[Member] = set()
    overridden: dict[int, list[Member]] = {}
    for member, grant in reversed([mention for rule in draft.rules for mention in rule.grants]):
        if member in seen or member not in wanted:
            continue
        seen.add(member)
        rank, is_touched = narrowness(member), member in touched
        if any(
            wider < rank and other != grant and (is_touched or was_touched)
            for (wider, other), was_touched in later.items()
        ):
            overridden.setdefault(rank, []).append(member)
        later[rank, grant] = is_touched or later.get((rank, grant), False)
    return overridden[min(overridden)][::-1] if overridden else []


def mention_text(member: Member, grant: Grant) -> str:
    return f"{format_member(member)}={grant.membership}"
