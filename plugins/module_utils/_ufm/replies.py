"""From UFM's JSON to the model. What is not understood is an error, never an empty partition."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from .._model.errors import FabricError
from .._model.members import ALL, FULL, LIMITED, SELF, Grant, Member
from .._model.multicast import GroupSettings
from .._model.partition import Partition
from .._model.values import DEFAULT_PKEY, format_pkey, parse_mtu, parse_number, parse_pkey, parse_rate

_FIRST_TO_CREATE_EMPTY = (6, 15)


@dataclass(frozen=True)
class Inventory:
    partitions: dict[int, Partition]  # The default one first, then by key.
    knows_default: bool  # Before 6.19, UFM does not tell the default partition's membership.


def can_create_empty(version_reply: Any) -> bool:
    with _understood("its version"):
        major, minor = re.findall(r"\d+", version_reply["ufm_release_version"])[:2]
    return (int(major), int(minor)) >= _FIRST_TO_CREATE_EMPTY


def entries_by_key(listing: Any) -> dict[int, dict[str, Any]]:
    with _understood("the list of partitions"):
        return {parse_pkey(key): {**entry} for key, entry in listing.items()}


def read_inventory(entries: dict[int, dict[str, Any]]) -> Inventory:
    partitions = {DEFAULT_PKEY: Partition(DEFAULT_PKEY, "management", {ALL: FULL, SELF: FULL}, ipoib=True)}
    partitions.update({pkey: read_partition(pkey, entries[pkey]) for pkey in sorted(entries)})
    return Inventory(partitions, "membership" in entries.get(DEFAULT_PKEY, {}))


def read_partition(pkey: int, entry: Any) -> Partition:
    with _understood(f"the partition {format_pkey(pkey)}"):
        grants: dict[Member, Grant] = {int(member["guid"], 16): _grant(member) for member in entry["guids"]}
        if pkey == DEFAULT_PKEY:
            everyone = _grant({"membership": FULL, "index0": False, **entry})
            grants = {ALL: everyone, **grants, SELF: Grant(FULL, everyone.index0)}
        qos = entry["qos_conf"]
        settings = GroupSettings(
            mtu=parse_mtu(int(float(qos["mtu_limit"]) * 1024)),
            rate=parse_rate(qos["rate_limit"]),
            sl=parse_number(qos["service_level"], 0, 15),
        )
        members = {member: grant.membership for member, grant in grants.items()}
        partition = Partition(pkey, str(entry["partition"]), members, False, _flag(entry, "ip_over_ib"), settings)
    return partition.with_index0(frozenset(member for member, grant in grants.items() if grant.index0))


def _grant(fields: Any) -> Grant:
    if fields["membership"] not in (FULL, LIMITED):
        raise ValueError(f"the membership {fields['membership']!r} is neither full nor limited")
    return Grant(fields["membership"], _flag(fields, "index0"))


def _flag(fields: Any, name: str) -> bool:
    if not isinstance(fields[name], bool):
        raise ValueError(f"{name} is neither true nor false")
    return bool(fields[name])


@contextmanager
def _understood(subject: str) -> Iterator[None]:
    try:
        yield
    except (FabricError, AttributeError, KeyError, OverflowError, TypeError, ValueError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise FabricError(
            f"UFM's reply about {subject} is not understood: {cause}. Please report this, with UFM's version."
        ) from None
