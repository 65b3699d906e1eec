"""From UFM's JSON to the model. What is not understood is an error, never an empty partition."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from .._model.errors import FabricError
from .._model.members import ALL, FULL, LIMITED, SELF, Grant, Member
from .._model.multicast import GroupSettings
from .._model.partition import Partition
from .._model.values import DEFAULT_PKEY, format_pkey, parse_mtu, parse_number, parse_pkey, parse_rate
from .default_partition import as_ufm_keeps

_FIRST_TO_CREATE_EMPTY = (6, 15)
_Value = TypeVar("_Value")


@dataclass(frozen=True)
class Inventory:
    partitions: dict[int, Partition]  # The default one first, then by key.
    knows_default: bool  # Before 6.19, UFM does not tell the default partition's membership.


def decode(reply: bytes, request: str) -> Any:
    try:
        return json.loads(reply)
    except (ValueError, RecursionError):
        raise FabricError(f"the reply to {request} is not JSON. Is url the address of UFM?") from None


def can_create_empty(version_reply: Any) -> bool:
    with _understood("its version"):
        major, minor = re.findall(r"\d+", version_reply["ufm_release_version"])[:2]
        return (int(major), int(minor)) >= _FIRST_TO_CREATE_EMPTY


def entries_by_key(listing: Any) -> dict[int, dict[str, Any]]:
    with _understood("the list of partitions"):
        return _unambiguous((parse_pkey(key), {**entry}) for key, entry in listing.items())


def read_inventory(entries: dict[int, dict[str, Any]]) -> Inventory:
    partitions = {DEFAULT_PKEY: Partition(DEFAULT_PKEY, "management", {ALL: FULL, SELF: FULL}, ipoib=True)}
    partitions.update({pkey: read_partition(pkey, entries[pkey]) for pkey in sorted(entries)})
    return Inventory(partitions, "membership" in entries.get(DEFAULT_PKEY, {}))


def read_partition(pkey: int, entry: Any) -> Partition:
    with _understood(f"the partition {format_pkey(pkey)}"):
        if not isinstance(entry["guids"], list):
            raise ValueError("guids is not a list")
        grants: dict[Member, Grant] = {}
        grants.update(_unambiguous((_guid(each["guid"]), _grant(each)) for each in entry["guids"]).items())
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
    partition = partition.with_index0(frozenset(member for member, grant in grants.items() if grant.index0))
    return as_ufm_keeps(partition) if pkey == DEFAULT_PKEY else partition


def _unambiguous(pairs: Iterable[tuple[int, _Value]]) -> dict[int, _Value]:
    """The pairs as a dict. Two that disagree are refused: the one that is dropped could be the one that grants more."""
    found: dict[int, _Value] = {}
    for number, value in pairs:
        if found.setdefault(number, value) != value:
            raise ValueError(f"it lists {number:#x} twice, in different ways")
    return found


def _guid(text: str) -> int:
    if (guid := int(text, 16)) >> 64:
        raise ValueError(f"{text[:40]!r} is not a GUID")
    return guid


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
