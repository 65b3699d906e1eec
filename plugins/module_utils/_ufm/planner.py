"""From present and planned partitions to requests, in an order that may stop anywhere.

UFM has no transactions. Everything that takes access away, in any partition, comes before anything that gives it.
So the fabric first stays within what it had, and then within what was asked.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from .._model.members import FULL, LIMITED, Grant, Member
from .._model.partition import Partition
from .writes import Write, add_members, create_empty, delete, remove_members, replace_members, set_qos


def plan_writes(present: Mapping[int, Partition], planned: Mapping[int, Partition], creates_empty: bool) -> list[Write]:
    taking: list[Write] = []
    giving: list[Write] = []
    for pkey in sorted({*present, *planned}):
        now, goal = present.get(pkey), planned.get(pkey)
        if now == goal:
            continue
        if now:
            writes, now = _take_away(now, goal)
            taking += writes
        if goal:
            giving += _give(now, goal, creates_empty)
    return taking + giving


def _take_away(now: Partition, goal: Partition | None) -> tuple[list[Write], Partition | None]:
    """The requests, and the partition that they leave."""
    if goal is None:
        return [delete(now.pkey)], None
    if not now.members:  # Only a request with members can change ipoib.
        must_go = not goal.members and now.ipoib != goal.ipoib
        return ([delete(now.pkey, overwrites={})], None) if must_go else ([], now)

    removals = remove_members(now.pkey, now.members.keys() - goal.members.keys())
    staying = {member: held for member, held in now.members.items() if member in goal.members}
    if not staying:
        return removals, None  # UFM deletes a partition with its last member.
    kept = replace(now, members=staying).with_index0(now.index0_members)
    lesser = {member: FULL if held == goal.members[member] == FULL else LIMITED for member, held in staying.items()}
    least = replace(now, members=lesser).with_index0(now.index0_members & goal.index0_members)
    return removals + _regrant(kept, least), least


def _give(now: Partition | None, goal: Partition, creates_empty: bool) -> list[Write]:
    """The requests that give access. QoS comes first, because OpenSM never changes a group that it has made."""
    if now:
        writes = [set_qos(goal)] if now.settings != goal.settings else []
    elif creates_empty:
        now, writes = replace(goal, members={}, index0=False), [create_empty(goal)]
    else:  # Some releases answer 404 to a POST of members for a missing partition.
        grant, members = next(iter(_by_grant(goal.grants()).items()))
        now = replace(goal, members=dict.fromkeys(members, grant.membership), index0=grant.index0, ipoib=False)
        writes = [replace_members(now, {}), set_qos(goal)]
    return writes + _regrant(now, goal)


def _regrant(now: Partition, goal: Partition) -> list[Write]:
    """The requests that add or change members. Newcomers alone are POSTed, which cannot undo another client's work."""
    held, wanted = now.grants(), goal.grants()
    changed = {member: grant for member, grant in wanted.items() if held.get(member) != grant}
    only_adds = now.ipoib == goal.ipoib and held.keys().isdisjoint(changed)
    if not only_adds and isinstance(goal.index0, bool):
        return [replace_members(goal, held)]
    to_send = changed if changed or only_adds else wanted
    return [add_members(goal, members, grant) for grant, members in _by_grant(to_send).items()]


def _by_grant(grants: Mapping[Member, Grant]) -> dict[Grant, list[Member]]:
    return {grant: [member for member in grants if grants[member] == grant] for grant in sorted(set(grants.values()))}
