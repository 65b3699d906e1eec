"""What a task asks for, checked and turned into numbers."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from .errors import FabricError, located
from .members import MEMBERSHIPS, Member, format_member, parse_member
from .values import (
    DEFAULT_PKEY,
    FULL_MEMBER_BIT,
    as_list,
    format_pkey,
    parse_mgid,
    parse_mtu,
    parse_number,
    parse_pkey,
    parse_pkey_set,
    parse_rate,
    truth_of,
)

_LONGEST_NAME = 200

# Option name: (field of GroupSettings, reader)
_SETTINGS: dict[str, tuple[str, Callable[[object], object]]] = {
    "mtu": ("mtu", parse_mtu),
    "rate_gbps": ("rate", parse_rate),
    "sl": ("sl", lambda value: parse_number(value, 0, 15)),
    "scope": ("scope", lambda value: frozenset(parse_number(scope, 1, 15) for scope in as_list(value) or [2])),
    "q_key": ("q_key", lambda value: parse_number(value, 0, 0xFFFFFFFF)),
    "tclass": ("tclass", lambda value: parse_number(value, 0, 255)),
    "flow_label": ("flow_label", lambda value: parse_number(value, 0, 0xFFFFF)),
}


@dataclass(frozen=True)
class PartitionRequest:
    """What a task asks of one partition. None, or a missing setting, means that the task left the field out."""

    pkey: int
    present: bool = True
    name: str | None = None
    members: Mapping[Member, str] | None = None
    members_mode: str = "exact"
    members_managed: bool = True
    index0: bool | frozenset[Member] | None = None
    ipoib: bool | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    groups: Mapping[int, Mapping[str, Any]] | None = None


@dataclass(frozen=True)
class Intent:
    requests: Sequence[PartitionRequest]
    exclusive: bool = False
    managed_pkeys: frozenset[int] | None = None
    quarantine: frozenset[int] = frozenset()  # Adapter ports that leave every partition, whoever owns it.
    adapters: frozenset[int] = frozenset()  # All adapter ports, to stand in for keywords that admit the quarantined.

    @property
    def is_whole_truth(self) -> bool:
        """Whether nothing in the present configuration is needed to carry it out."""
        return (
            self.exclusive
            and len(self.managed_pkeys or ()) == DEFAULT_PKEY
            and all(request.members_managed for request in self.requests)
        )


def parse_intent(
    partitions: Sequence[Mapping[str, Any]],
    members_mode: str = "exact",
    exclusive: bool = False,
    managed_pkeys: object = None,
) -> Intent:
    with located("managed_pkeys"):
        managed = None if managed_pkeys is None else parse_pkey_set(managed_pkeys)
    if exclusive and managed is None:
        raise FabricError("exclusive removes partitions, so it needs managed_pkeys: all, or the keys that you own.")

    requests: dict[int, PartitionRequest] = {}
    for position, fields in enumerate(partitions, 1):
        with located(f"partition {fields.get('name') or _spelled_key(fields.get('pkey')) or f'number {position}'}"):
            request = _parse_request(fields, members_mode)
            key = format_pkey(request.pkey)
            if request.pkey in requests:
                raise FabricError(
                    f"{requests[request.pkey].name or 'an earlier entry'} has the same key. {key} and "
                    f"{format_pkey(request.pkey | FULL_MEMBER_BIT)} are one partition, and OpenSM would merge "
                    "the two. Give one of them another key."
                )
            if managed is not None and request.pkey not in managed:
                raise FabricError(f"{key} is outside managed_pkeys. Add it there, or leave it to its owner.")
            if exclusive and request.members_mode != "exact":
                raise FabricError("exclusive lists every member, so members_mode must be exact.")
            requests[request.pkey] = request
    return Intent(list(requests.values()), exclusive, managed)


def intent_of_task(params: Mapping[str, Any]) -> Intent:
    """The intent in a module's options, which give one partition or a list."""
    listed = [params] if params["partitions"] is None else params["partitions"]
    return parse_intent(listed, params["members_mode"], params["exclusive"], params["managed_pkeys"])


def _spelled_key(key: object) -> object:
    return format_pkey(key) if isinstance(key, int) else key


def _parse_request(fields: Mapping[str, Any], members_mode: str) -> PartitionRequest:
    def read(option: str, parse: Callable[[Any], Any]) -> Any:
        with located(option):
            return None if fields.get(option) is None else parse(fields[option])

    with located("pkey"):
        pkey = parse_pkey(fields.get("pkey"))
    request = PartitionRequest(
        pkey=pkey,
        present=fields.get("state") != "absent",
        name=read("name", _parse_name),
        members=read("members", _parse_members),
        members_mode=fields.get("members_mode") or members_mode,
        members_managed=fields.get("members_managed") is not False,
        index0=read("index0", _parse_index0),
        ipoib=fields.get("ipoib"),
        settings=_parse_settings(fields),
        groups=read("multicast_groups", _parse_groups),
    )
    if request.members is not None and not request.members_managed:
        raise FabricError("members_managed: false leaves the members to another owner. Drop it, or drop members.")
    return request


def _parse_name(name: str) -> str:
    name = name.strip()
    if not name or not name.isprintable() or re.search(r"[,:;=#]", name) or len(name) > _LONGEST_NAME:
        raise FabricError(f"{name!r} cannot be a name. Use 1 to {_LONGEST_NAME} printable characters without , : ; = #")
    return name


def _parse_members(lists: Mapping[str, object]) -> dict[Member, str]:
    members: dict[Member, str] = {}
    for membership in MEMBERSHIPS:
        with located(membership):
            for member in map(parse_member, as_list(lists.get(membership))):
                if members.setdefault(member, membership) != membership:
                    raise FabricError(f"{format_member(member)} is also listed as {members[member]}. Keep one of them.")
    return members


def _parse_index0(value: object) -> bool | frozenset[Member]:
    truth = None if str(value).strip().isdigit() else truth_of(value)  # YAML makes 1 of the GUID 0x1.
    return frozenset(map(parse_member, as_list(value))) if truth is None else truth


def _parse_settings(fields: Mapping[str, Any]) -> dict[str, Any]:
    settings = {}
    for option, (name, parse) in _SETTINGS.items():
        if fields.get(option) is not None:
            with located(option):
                settings[name] = parse(fields[option])
    return settings


def _parse_groups(entries: Sequence[Mapping[str, Any]]) -> dict[int, dict[str, Any]]:
    groups = {}
    for entry in entries:
        mgid = parse_mgid(entry.get("mgid"))
        if mgid in groups:
            raise FabricError(f"{entry['mgid']} is listed twice. For several scopes, give scope a list.")
        with located(entry["mgid"]):
            groups[mgid] = _parse_settings(entry)
    return groups
