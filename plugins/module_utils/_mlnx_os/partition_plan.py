"""Between the model's partitions and what a switch can hold."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, replace

from .._model.edits import plan_partitions
from .._model.errors import FabricError, located
from .._model.members import ALL, FULL, LIMITED, SELF, Member, with_default_members
from .._model.multicast import GroupSettings
from .._model.partition import Partition
from .._model.requests import Intent, PartitionRequest
from .._model.values import DEFAULT_PKEY, format_pkey
from .partition_steps import MTU_WORDS, overridden, partition_commands
from .partition_text import Entry

Partitions = dict[int, Partition]
FACTORY_ENTRIES = {DEFAULT_PKEY: Entry("Default", DEFAULT_PKEY, ipoib=True, members={ALL: FULL})}


def require_supported(intent: Intent) -> None:
    for request in intent.requests:
        with located(f"partition {request.name or format_pkey(request.pkey)}"):
            if request.present and (fields := _unsupported(request)):
                raise FabricError(
                    f"a switch's subnet manager cannot be given {', '.join(fields)}. It takes name, ipoib, an mtu of "
                    "2048 or 4096, and members that are GUIDs, ALL or SELF. Leave the rest out, or use a host's OpenSM."
                )


def _unsupported(request: PartitionRequest) -> list[str]:
    defaults = asdict(GroupSettings())
    fields = ["index0"] if request.index0 else []
    for name, value in request.settings.items():
        if value == defaults[name]:
            continue
        if name == "rate":
            fields.append("rate_gbps")
        elif name != "mtu":
            fields.append(name)
        elif value not in MTU_WORDS:
            fields.append("this mtu")
    if request.groups:
        fields.append("multicast_groups")
    return fields + [f"the member {member}" for member in request.members or () if not _can_hold(member)]


def meaning_of(entries: Mapping[int, Entry], own_ports: frozenset[int]) -> Partitions:
    """What the manager makes of the list, with all that OpenSM implies for the default partition."""
    partitions = {}
    for pkey, entry in {DEFAULT_PKEY: Entry("Default", DEFAULT_PKEY), **entries}.items():
        void = {port for port in overridden(entry.members) if entry.members[port] != entry.members[ALL]}
        members = {member: held for member, held in entry.members.items() if member not in void}
        if pkey == DEFAULT_PKEY and ALL not in members:
            members = {**_on_switch(with_default_members({}), own_ports), **members}
        settings = GroupSettings(mtu=entry.mtu) if entry.mtu else GroupSettings()
        partitions[pkey] = Partition(pkey, entry.name, members, ipoib=entry.ipoib, settings=settings)
    return partitions


def plan_for_switch(present: Partitions, intent: Intent, own_ports: frozenset[int]) -> tuple[Partitions, list[str]]:
    """The partitions that should exist, and warnings."""
    requests = [
        request if request.members is None else replace(request, members=_on_switch(request.members, own_ports))
        for request in intent.requests
    ]
    planned, warnings = {}, []
    for pkey, partition in plan_partitions(present, replace(intent, requests=requests), own_ports).items():
        members = _on_switch(partition.members, own_ports)
        if not all(map(_can_hold, members)):  # Quarantine puts a list and two keywords in the place of ALL.
            warnings.append(f"While ports are in quarantine, switches and routers are left out of {partition.label}.")
            members = {member: held for member, held in members.items() if _can_hold(member)}
        name = present.get(pkey, partition).name
        if name != partition.name:
            warnings.append(f"{present[pkey].label} keeps its name: a switch renames only by deleting the partition.")
        planned[pkey] = replace(partition, name=name, members=members)

    by_name: dict[str, Partition] = {}
    for partition in planned.values():
        if by_name.setdefault(partition.name, partition) is not partition:
            raise FabricError(
                f"name: a switch tells partitions apart by name, so {by_name[partition.name].label} and "
                f"{partition.label} cannot both exist. Give one of them another name."
            )
    return planned, warnings


def commands_towards(entries: Mapping[int, Entry], planned: Partitions, own_ports: frozenset[int]) -> list[str]:
    present = meaning_of(entries, own_ports)
    changed = {pkey: planned.get(pkey) for pkey in {*present, *planned} if present.get(pkey) != planned.get(pkey)}
    return partition_commands(entries, changed, own_ports)


def with_self(partitions: Partitions, own_ports: frozenset[int]) -> Partitions:
    """The partitions, with SELF added where the default one names the manager's port, which readers may not know."""
    default = partitions[DEFAULT_PKEY]
    held = {default.members.get(port, LIMITED) for port in own_ports}
    if len(held) > 1 or LIMITED in held:
        return partitions
    return {**partitions, DEFAULT_PKEY: replace(default, members={**default.members, SELF: held.pop()})}


def _on_switch(members: Mapping[Member, str], own_ports: frozenset[int]) -> dict[Member, str]:
    """The members, with GUIDs for SELF. No switch is known to take that word, or to keep its own port a full member."""
    spelled = {member: held for member, held in members.items() if member != SELF}
    if SELF in members:
        spelled.update(dict.fromkeys(own_ports, members[SELF]))
    return spelled


def _can_hold(member: Member) -> bool:
    return isinstance(member, int) or member in (ALL, SELF)
