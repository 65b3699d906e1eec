"""Finds a port whose table an edit would change although the task does not name it.

A `Partition` says that the narrower member wins. It does not hold the order of mentions, which decides between SELF and
the manager's own GUID, and between two claims on index 0.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from ..._model.members import ALL, ALL_CAS, ALL_ROUTERS, ALL_SWITCHES, FULL, LIMITED, SELF, Grant, Member
from ..._model.partition import Partition
from ..._model.tables import Rule
from ..._model.values import DEFAULT_PKEY, format_guid

_KINDS = {ALL_CAS: "adapter", ALL_SWITCHES: "switch", ALL_ROUTERS: "router"}
_BEFORE_ANY_RULE = Rule(DEFAULT_PKEY, [(ALL, Grant(LIMITED)), (SELF, Grant(FULL))])
_UNLISTED = -1  # Stands for every port whose GUID the rules do not mention.


class _Mention(NamedTuple):
    place: tuple[int, int]  # Ports that stand between the same two keywords share a place, and are judged once.
    pkey: int
    grant: Grant


class _Mentions:
    """One side of an edit, by member."""

    def __init__(self, rules: Sequence[Rule], keys: Collection[int]) -> None:
        self.last: dict[Member, dict[int, _Mention]] = {}
        self.last_claim: dict[Member, _Mention] = {}
        keywords = 0
        for number, rule in enumerate([_BEFORE_ANY_RULE, *rules]):
            for member, grant in rule.mentions if rule.pkey in keys else ():
                is_keyword = isinstance(member, str)
                mention = _Mention((number, 2 * keywords + is_keyword), rule.pkey, grant)
                keywords += is_keyword
                self.last.setdefault(member, {})[rule.pkey] = mention
                if grant.index0:
                    self.last_claim[member] = mention

    def of(self, guid: int) -> tuple[_Mention | None, ...]:
        return (self.last_claim.get(guid), *self.last.get(guid, {}).values())

    def grant(self, names: Sequence[Member], pkey: int) -> Grant | None:
        """What OpenSM gives the port that goes by these names."""
        mentions = [self.last[name][pkey] for name in names if pkey in self.last.get(name, ())]
        return max(mentions).grant if mentions else None

    def index0(self, names: Sequence[Member]) -> int | None:
        """The key that has claimed the port's first slot, unless a later mention has cancelled that."""
        claims = [self.last_claim[name] for name in names if name in self.last_claim]
        grant = self.grant(names, max(claims).pkey) if claims else None
        return max(claims).pkey if grant and grant.index0 else None


class _Request(NamedTuple):
    """What a task changes in one partition."""

    old: Mapping[Member, Grant]
    new: Mapping[Member, Grant]

    def concerns(self, names: Sequence[Member]) -> bool:
        """Whether it is meant to change the port that goes by these names, narrowest first."""
        *own, kind, _all = names
        if any(self.old.get(name) != self.new.get(name) and not self._stands_in(name) for name in own):
            return True
        if _UNLISTED not in own and kind != ALL_CAS:  # The plan took this port for an adapter's.
            keywords = (ALL, *_KINDS)
            return self.concerns([*own, ALL_CAS, ALL]) or any(self.old.get(k) != self.new.get(k) for k in keywords)
        return _narrowest(self.old, names) != _narrowest(self.new, names)

    def _stands_in(self, member: Member) -> bool:
        """Whether it is new, and only gets what a keyword that is gone gave it, as in a quarantine."""
        keyword = ALL_CAS if ALL_CAS in self.old else ALL
        return member not in self.old and keyword not in self.new and self.old.get(keyword) == self.new.get(member)


def changed_bystander(
    before: Sequence[Rule], after: Sequence[Rule], present: Mapping[int, Partition], planned: Mapping[int, Partition]
) -> str | None:
    """Such a port, in words, or None. Each port is tried as every kind of node, and as the subnet manager's own."""
    changed = {
        pkey
        for pkey in {*present, *planned}
        if pkey not in present
        or pkey not in planned
        or (present[pkey].members, present[pkey].index0) != (planned[pkey].members, planned[pkey].index0)
    }
    ordered = _keys_where_order_counts(before, after, changed & present.keys() & planned.keys())
    if not ordered:
        return None
    claiming = {rule.pkey for rule in (*before, *after) if rule.mentions and rule.mentions[0][1].index0}
    keys = ordered | claiming if ordered & claiming else ordered
    old, new = _Mentions(before, keys), _Mentions(after, keys)
    requests = {pkey: _Request(_grants(present.get(pkey)), _grants(planned.get(pkey))) for pkey in changed & keys}

    guids = sorted(member for member in {*old.last, *new.last} if isinstance(member, int))
    samples = {(old.of(guid), new.of(guid)): guid for guid in (*reversed(guids), _UNLISTED)}
    for names in _ways_to_be(samples.values()):
        named_in = {pkey for pkey, request in requests.items() if request.concerns(names)}
        keeps_keys = all(_held(old, names, pkey) == _held(new, names, pkey) for pkey in ordered - named_in)
        if not keeps_keys or (not named_in & claiming and old.index0(names) != new.index0(names)):
            return _described(names)
    return None


def _keys_where_order_counts(before: Sequence[Rule], after: Sequence[Rule], keys: Collection[int]) -> set[int]:
    """Those with a keyword or several rules. One rule that lists ports means just what its `Partition` says."""
    found = {DEFAULT_PKEY}.intersection(keys)
    for rules in (before, after):
        seen = set()
        for pkey, mentions in rules:
            if pkey in keys and (pkey in seen or any(isinstance(member, str) for member, _grant in mentions)):
                found.add(pkey)
            seen.add(pkey)
    return found


def _ways_to_be(guids: Collection[int]) -> Iterator[list[Member]]:
    for guid in guids:
        for kind in _KINDS:
            yield [guid, kind, ALL]
        yield [SELF, guid, ALL_CAS, ALL]


def _grants(partition: Partition | None) -> Mapping[Member, Grant]:
    return partition.grants() if partition else {}


def _narrowest(grants: Mapping[Member, Grant], names: Sequence[Member]) -> Grant | None:
    return next((grants[name] for name in names if name in grants), None)


def _held(side: _Mentions, names: Sequence[Member], pkey: int) -> str | None:
    grant = side.grant(names, pkey)
    return grant.membership if grant else None


def _described(names: Sequence[Member]) -> str:
    *_self, guid, kind, _all = names
    port = format_guid(guid) if isinstance(guid, int) and guid != _UNLISTED else f"any unlisted {_KINDS[str(kind)]}"
    return f"{port}, while it is the subnet manager's port" if SELF in names else port
