"""From the present partitions and a task's intent to the partitions that should exist."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import asdict, replace
from typing import Any

from .errors import FabricError, located
from .members import SELF, Member, format_member, manager_is_full_member, wider_keywords, with_default_members
from .multicast import GroupSettings, why_group_is_skipped
from .partition import Partition
from .quarantine import with_quarantine
from .requests import Intent, PartitionRequest
from .values import DEFAULT_PKEY, format_mgid


def plan_partitions(
    present: Mapping[int, Partition],
    intent: Intent,
    manager_ports: Collection[int] = (),
    fragment: bool = False,
) -> dict[int, Partition]:
    """The partitions once the intent is carried out. In a `fragment`, the default partition is defined elsewhere."""
    listed = {request.pkey for request in intent.requests}
    unwanted = (present.keys() & (intent.managed_pkeys or ())) - listed - {DEFAULT_PKEY} if intent.exclusive else set()
    planned = {pkey: partition for pkey, partition in present.items() if pkey not in unwanted}

    for request in intent.requests:
        old = present.get(request.pkey)
        start = old or Partition(request.pkey, request.name or f"pkey_{request.pkey:04x}")
        is_whole_default = request.pkey == DEFAULT_PKEY and not fragment
        with located(f"partition {replace(start, name=request.name or start.name).label}"):
            if not request.present:
                if is_whole_default:
                    raise FabricError("no port can leave the default partition. Make ALL limited and SELF full.")
                planned.pop(request.pkey, None)
            elif old or request.members_mode != "remove":
                base = _reset(start, request) if intent.exclusive else start
                new = _with_settings(_with_members(base, request, is_whole_default, manager_ports), request, start)
                if is_whole_default and new.members != start.members:
                    require_manager_membership(new, manager_ports)
                planned[request.pkey] = new
    if intent.quarantine:
        planned = {pkey: with_quarantine(partition, intent) for pkey, partition in planned.items()}
    return planned


def owned_state(partitions: Mapping[int, Partition], intent: Intent) -> list[dict[str, Any]]:
    """What of these partitions the intent owns. Other owners may change the rest at any time."""
    unowned_members = {request.pkey for request in intent.requests if not request.members_managed}
    return [
        (replace(partition, members={}, index0=False) if pkey in unowned_members else partition).describe()
        for pkey, partition in sorted(partitions.items())
        if pkey in (intent.managed_pkeys or ())
    ]


def require_manager_membership(default: Partition, manager_ports: Collection[int]) -> None:
    if not manager_is_full_member(default.members, manager_ports):
        raise FabricError(
            "this would cost the subnet manager its full membership of the default partition, and limited members "
            "could no longer reach it for paths or multicast. List SELF under members.full of 0x7fff."
        )


def _reset(partition: Partition, request: PartitionRequest) -> Partition:
    return Partition(partition.pkey, partition.name, {} if request.members_managed else partition.members)


def _with_members(
    partition: Partition, request: PartitionRequest, is_default: bool, manager_ports: Collection[int]
) -> Partition:
    members = dict(partition.members)
    if request.members_mode == "remove":
        members = {member: held for member, held in members.items() if member not in (request.members or ())}
    elif request.members is not None:
        members = {**members, **request.members} if request.members_mode == "add" else dict(request.members)
    if is_default:
        members = with_default_members(members)
    if request.members_mode == "remove":
        for member in request.members or ():
            _require_gone(member, members, manager_ports)

    index0 = partition.index0 if request.index0 is None else request.index0
    if isinstance(request.index0, frozenset) and request.members_mode == "remove":
        index0 = partition.index0_members - request.index0
    elif isinstance(request.index0, frozenset):
        if outsiders := sorted(map(format_member, request.index0.difference(members))):
            raise FabricError(f"index0 lists {outsiders[0]}, which is not among the members. Add it there.")
        if request.members_mode == "add":
            index0 = request.index0 | partition.index0_members
    return replace(partition, members=members).with_index0(index0)


def _require_gone(member: Member, remaining: Mapping[Member, str], manager_ports: Collection[int]) -> None:
    own_keyword = (SELF,) if member in manager_ports else ()
    for keyword in (member, *own_keyword, *wider_keywords(member)):
        if keyword in remaining:
            raise FabricError(
                f"{format_member(member)} would still be a {remaining[keyword]} member through {keyword}. "
                "Replace that keyword with a list of ports, or add this member as limited."
            )


def _with_settings(partition: Partition, request: PartitionRequest, old: Partition) -> Partition:
    settings = replace(partition.settings, **request.settings)
    overrides = request.groups
    if overrides is None:
        overrides = {mgid: _own_settings(group, partition.settings) for mgid, group in partition.groups.items()}
    groups = {mgid: replace(settings.inherited(), **own) for mgid, own in overrides.items()}
    for mgid, group in groups.items():
        if (group, settings) != (old.groups.get(mgid), old.settings):
            _require_creatable(mgid, group, partition.pkey, settings)
    return replace(
        partition,
        name=request.name or partition.name,
        ipoib=partition.ipoib if request.ipoib is None else request.ipoib,
        settings=settings,
        groups=groups,
    )


def _own_settings(group: GroupSettings, partition: GroupSettings) -> dict[str, object]:
    inherited = asdict(partition.inherited())
    return {name: value for name, value in asdict(group).items() if value != inherited[name]}


def _require_creatable(mgid: int, group: GroupSettings, pkey: int, partition: GroupSettings) -> None:
    reason = why_group_is_skipped(mgid, group, pkey, partition)
    if partition.scope != GroupSettings().scope and not group.scope >= partition.scope:
        reason = "a group has its partition's scopes as well as its own, so list them all"
    if group.sl is None:
        reason = "the partition's rules disagree on sl, so give the partition an sl"
    if reason:
        raise FabricError(f"OpenSM would not create the group {format_mgid(mgid)} as asked: {reason}.")
