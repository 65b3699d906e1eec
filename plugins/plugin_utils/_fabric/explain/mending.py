"""The smallest change in git that would join ports which no partition joins, and the rules that it would break."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from ....module_utils._model.holders import Holders
from ....module_utils._model.members import FULL, LIMITED
from ....module_utils._model.shared_keys import membership_in, partitions_of
from ....module_utils._model.tables import Table
from ....module_utils._model.values import DEFAULT_PKEY, FULL_MEMBER_BIT, format_pkey
from .git import Git
from .question import Question

_MOST_TRIED = 16  # Each try proves all rules anew.


class Change(NamedTuple):
    pkey: int
    full: set[int]  # The ports that become full members,
    limited: set[int]  # and those that join as limited ones.


def smallest_change(question: Question, git: Git, sources: set[int], targets: set[int]) -> dict[str, Any] | None:
    """Of the changes that break the fewest rules, the one to the fewest hosts, and then that which opens the least.

    The default partition is never widened, since a full member of it reaches every port.
    """
    if not sources | targets <= git.tables.keys():
        return None

    def size(change: Change) -> tuple[int, int, int]:
        return len(set(map(question.host_of, change.full | change.limited))), _reach(git, change), change.pkey

    changes = sorted(_additions(git, sources, targets), key=size)[:_MOST_TRIED]
    in_use = {*git.partitions, DEFAULT_PKEY}
    if free := min((pkey for pkey in git.owned if pkey not in in_use), default=None):
        changes.append(Change(free, targets, sources - targets))
    if not changes:
        return None
    isolating = [place for place, rule in enumerate(git.rules) if rule.isolates]
    holding = sorted(set(isolating).difference(_broken(git, isolating, git.tables)))
    broken = [_broken(git, holding, _tables_after(git, each)) for each in changes]
    change, places = min(zip(changes, broken), key=lambda tried: (len(tried[1]), size(tried[0])))
    return {
        "pkey": format_pkey(change.pkey),
        "name": git.name(change.pkey),
        "is_new": change.pkey not in git.partitions,
        FULL: question.selectors.fold(change.full),
        LIMITED: question.selectors.fold(change.limited),
        "were_limited": question.selectors.fold(port for port in change.full if change.pkey in git.keys_of(port)),
        "have_other_index0": question.selectors.fold(_with_other_index0(git, change)),
        "breaks": [git.rules[place].name for place in places],
    }


def _with_other_index0(git: Git, change: Change) -> list[int]:
    """The ports that would get index 0 from two partitions, which `plan` refuses."""
    if change.pkey not in git.first_for_all:
        return []
    harmless = (0, DEFAULT_PKEY, change.pkey)
    return [port for port in change.full | change.limited if git.tables[port].index0 & DEFAULT_PKEY not in harmless]


def _additions(git: Git, sources: set[int], targets: set[int]) -> Iterator[Change]:
    """For each partition that one of them is in: either side as its full members, and the other at least limited."""
    held = partitions_of({key for port in sources | targets for key in git.keys_of(port)})
    for pkey in sorted(held):
        if pkey == DEFAULT_PKEY or pkey not in git.owned:
            continue
        for these, those in ((targets, sources), (sources, targets)):
            full = {port for port in these if pkey | FULL_MEMBER_BIT not in git.keys_of(port)}
            yield Change(pkey, full, {port for port in those - these if not membership_in(git.keys_of(port), pkey)})


def _reach(git: Git, change: Change) -> int:
    """How many pairs of ports the partition joins after the change, and did not before."""

    def pairs(full: int, limited: int) -> int:
        return full * (full - 1) // 2 + full * limited

    full = {port for port, table in git.tables.items() if change.pkey | FULL_MEMBER_BIT in table.keys}
    limited = {port for port, table in git.tables.items() if change.pkey in table.keys} - full
    after = pairs(len(full | change.full), len((limited | change.limited) - change.full))
    return after - pairs(len(full), len(limited))


def _tables_after(git: Git, change: Change) -> dict[int, Table]:
    tables = dict(git.tables)
    for ports, key in ((change.full, change.pkey | FULL_MEMBER_BIT), (change.limited, change.pkey)):
        tables.update({port: Table(tables[port].index0, tables[port].keys | {key}) for port in ports})
    return tables


def _broken(git: Git, places: list[int], tables: Mapping[int, Table]) -> list[int]:
    holders = Holders(tables)
    return [place for place in places if holders.pair_that_meets(git.sides[place])]
