"""Reads `show ib partition`, in the layouts from before and after release 3.6.8010."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from .._model.errors import FabricError
from .._model.members import ALL, Member, parse_member
from .._model.values import parse_mtu, parse_pkey
from .output import COLON_GUID, not_understood

_COMMAND = "show ib partition"
_FIELD = re.compile(r"(pkey|ipoib|mtu|defmember|rate|sl|scope) *[:=] *(\S.*)", re.IGNORECASE)
_MEMBER = re.compile(rf"GUID='(?:00:)?({COLON_GUID}|{ALL})' +member='(full|limited|both)'", re.IGNORECASE)
_MTU_BYTES = {"1k": "1024", "2k": "2048", "4k": "4096"}


@dataclass
class Entry:
    """A partition as the switch lists it."""

    name: str
    pkey: int
    ipoib: bool = False
    mtu: int | None = None  # OpenSM's code, if the switch shows one.
    members: dict[Member, str] = field(default_factory=dict)  # In the switch's order.


def read_partitions(text: str) -> dict[int, Entry]:
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    # Indents do not tell a name from the heading `members`. A name is what stands before a key.
    starts = [number - 1 for number, line in enumerate(lines) if re.match(r"(?i)pkey *[:=] *\S", line)]
    if lines and starts[:1] != [0]:
        raise not_understood(_COMMAND, text)
    entries: dict[int, Entry] = {}
    for start, end in zip(starts, [*starts[1:], len(lines)]):
        entry = Entry(lines[start].removesuffix(":"), 0)
        for line in lines[start + 1 : end]:
            try:
                _read_line(line, entry)
            except (FabricError, KeyError):
                raise not_understood(_COMMAND, line) from None
        if entry.pkey in entries:
            raise FabricError(
                f"the switch's partitions {entries[entry.pkey].name} and {entry.name} have the same key, so its subnet "
                "manager merges them. Remove one with `no ib partition NAME`."
            )
        entries[entry.pkey] = entry
    return entries


def _read_line(line: str, entry: Entry) -> None:
    if member := _MEMBER.fullmatch(line):
        entry.members[parse_member(member[1])] = member[2].lower()
    elif setting := _FIELD.fullmatch(line):
        label, value = setting[1].lower(), setting[2].lower()
        if label == "pkey":
            entry.pkey = parse_pkey(value)
        elif label == "ipoib":
            entry.ipoib = {"yes": True, "no": False}[value]
        elif label == "mtu":
            entry.mtu = parse_mtu(_MTU_BYTES.get(value, value))
    elif line.removesuffix(":") != "members":
        raise KeyError(line)
