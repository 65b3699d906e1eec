"""The default partition, which UFM defines itself."""

from __future__ import annotations

from dataclasses import replace

from .._model.errors import FabricError
from .._model.members import ALL, ALL_ROUTERS, ALL_SWITCHES, FULL, LIMITED, Member, wider_keywords
from .._model.partition import Partition
from .._model.requests import Intent, PartitionRequest
from .._model.values import DEFAULT_PKEY


def default_request(intent: Intent) -> PartitionRequest | None:
    return next((request for request in intent.requests if request.pkey == DEFAULT_PKEY), None)


def as_ufm_keeps(default: Partition) -> Partition:
    """The partition with switches and routers as full members, unless it names them. `SELF` always is one."""
    if default.members.get(ALL) != LIMITED:
        return default
    added = [keyword for keyword in (ALL_SWITCHES, ALL_ROUTERS) if keyword not in default.members]
    first = default.index0_members
    kept = replace(default, members={**default.members, **dict.fromkeys(added, FULL)})
    return kept.with_index0(first.union(added) if ALL in first else first)


def memberships(default: Partition) -> dict[Member, str]:
    """The members less those that only repeat a wider keyword, so that two spellings compare equal."""
    members = default.members
    return {
        member: held
        for member, held in members.items()
        if held != next((members[keyword] for keyword in wider_keywords(member) if keyword in members), None)
    }


def require_settings_as_asked(present: Partition, planned: Partition, intent: Intent) -> None:
    """Refuse stated settings that differ. Under `exclusive` the others would be OpenSM's defaults, not UFM's."""
    request = default_request(intent)
    if request is None:
        return
    stated = replace(
        present,
        ipoib=present.ipoib if request.ipoib is None else planned.ipoib,
        index0=present.index0 if request.index0 is None else planned.index0,
        settings=replace(present.settings, **request.settings),
        groups=present.groups if request.groups is None else planned.groups,
    ).describe()
    if differing := [f"{name}: {value}" for name, value in present.describe().items() if value != stated[name]]:
        raise FabricError(
            f"UFM's default partition has {', '.join(differing)}, and only UFM's own configuration can change that. "
            "Change it there, or leave the field out of 0x7fff."
        )
