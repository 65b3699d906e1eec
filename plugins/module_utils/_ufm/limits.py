"""What UFM's REST API can make of an intent. What it cannot honour is refused by name, before any write."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace

from .._model.edits import plan_partitions
from .._model.errors import FabricError, first_few, located
from .._model.members import ALL, BOTH, Member, format_member, widest_first
from .._model.multicast import GroupSettings
from .._model.partition import Partition
from .._model.requests import Intent
from .._model.values import DEFAULT_PKEY, MTU_BYTES, RATE_GBPS, format_pkey
from .default_partition import as_ufm_keeps, default_request, memberships, require_settings_as_asked
from .replies import Inventory

_MTUS = (2048, 4096)
_RATES = (2.5, 5, 10, 14, 20, 25, 30, 40, 56, 60, 80, 100, 112, 120, 168, 200, 300)
_FILE_ROUTE = "the role ibfabric.core.ufm with ufm_method: file"


def plan_for_api(inventory: Inventory, intent: Intent, creates_empty: bool) -> tuple[dict[int, Partition], list[str]]:
    """The partitions as UFM will report them afterwards, and warnings."""
    present = inventory.partitions
    planned = plan_partitions(present, intent)
    _require_default_as_asked(inventory, planned.pop(DEFAULT_PKEY), intent)
    target, warnings = {DEFAULT_PKEY: present[DEFAULT_PKEY]}, []
    for pkey, partition in sorted(planned.items()):
        old = present.get(pkey)
        with located(f"partition {partition.label}"):
            if beyond := list(_beyond_the_api(partition, old.settings if old else GroupSettings())):
                raise FabricError(f"UFM's API cannot set {'; '.join(beyond)}. Leave that out, or use {_FILE_ROUTE}.")
        # UFM chooses the name, and keeps index0 for each member rather than for the partition.
        stored = replace(partition, name=old.name if old else f"api_pkey_{pkey:#x}")
        stays_empty = old is not None and not old.members and old.ipoib == partition.ipoib
        if partition.members or creates_empty or stays_empty:
            target[pkey] = stored.with_index0(stored.index0_members)
        else:
            warnings.append(f"{partition.label} is left out: before 6.15, UFM has no partitions without members.")
    _require_one_first_key(present, target)
    return target, warnings


def _beyond_the_api(partition: Partition, old: GroupSettings) -> Iterator[str]:
    settings = partition.settings
    if keywords := [member for member in partition.members if isinstance(member, str)]:
        yield f"the keyword {', '.join(keywords)} as a member (it takes port GUIDs only)"
    if BOTH in partition.members.values():
        yield "members.both (it takes full and limited)"
    if settings.mtu != old.mtu and MTU_BYTES[settings.mtu] not in _MTUS:
        yield f"mtu {MTU_BYTES[settings.mtu]} (it takes 2048 and 4096)"
    if settings.rate != old.rate and RATE_GBPS[settings.rate] not in _RATES:
        yield f"rate_gbps {RATE_GBPS[settings.rate]} (it takes {', '.join(map(str, _RATES))})"
    yield from (name for name in ("scope", "q_key", "tclass", "flow_label") if vars(settings)[name] != vars(old)[name])
    if partition.groups:
        yield "multicast_groups"


def _require_default_as_asked(inventory: Inventory, planned: Partition, intent: Intent) -> None:
    present, request = inventory.partitions[DEFAULT_PKEY], default_request(intent)
    require_settings_as_asked(present, planned, intent)
    states_members = (
        request is not None and request.members_managed and (intent.exclusive or request.members is not None)
    )
    if not inventory.knows_default and (states_members or intent.quarantine):
        raise FabricError(
            "this UFM does not tell who is a full member of the default partition, as 6.19 and later do, so "
            f"neither the members of 0x7fff nor a quarantine can be confirmed. Use {_FILE_ROUTE}, or leave 0x7fff "
            "out of the partitions and of managed_pkeys."
        )
    held, asked = memberships(present), memberships(planned)
    if held != memberships(as_ufm_keeps(planned)):
        by_setting = f"Set default_membership = {asked[ALL]} in UFM's gv.cfg and restart UFM, or use"
        raise FabricError(
            f"UFM's API cannot change the default partition, which has {_spelled(held)} and should have "
            f"{_spelled(asked)}. {by_setting if held[ALL] != asked[ALL] else 'Use'} {_FILE_ROUTE}."
        )


def _spelled(members: Mapping[Member, str]) -> str:
    return first_few(f"{format_member(member)}={members[member]}" for member in widest_first(members))


def _require_one_first_key(present: Mapping[int, Partition], target: Mapping[int, Partition]) -> None:
    """Refuse a second key for a port's index 0. The later in the file wins, and UFM chooses the file's order."""
    before, after = _first_keys(present), _first_keys(target)
    for member, keys in after.items():
        if len(keys) > 1 and not keys <= before.get(member, set()):
            raise FabricError(
                f"{format_member(member)} would have index0 in {' and '.join(map(format_pkey, sorted(keys)))}, and "
                "UFM's API cannot say which wins. Give it index0 in one of them. Programs at both ends must ask "
                "for the other's key."
            )


def _first_keys(partitions: Mapping[int, Partition]) -> dict[Member, set[int]]:
    keys: dict[Member, set[int]] = {}
    for pkey, partition in partitions.items():
        for member in partition.index0_members:
            keys.setdefault(member, set()).add(pkey)
    return keys
