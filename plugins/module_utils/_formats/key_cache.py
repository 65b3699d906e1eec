"""OpenSM's cache of M_Keys: `guid2mkey` has each port's key, and `neighbors` tells which port is behind a cable."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import NamedTuple

from .._model.values import format_guid

KEYS_FILE, NEIGHBORS_FILE = "guid2mkey", "neighbors"

_HEX = rb"0x([0-9a-fA-F]{1,16})"
_KEY_LINE = re.compile(rb"(?m)^%s[ \t]+%s[ \t\r]*$" % (_HEX, _HEX))
_NEIGHBOR_LINE = re.compile(rb"(?m)^%s:(\d{1,3})[ \t]+%s:(\d{1,3})[ \t\r]*$" % (_HEX, _HEX))


class End(NamedTuple):
    """An end of a cable. All ports of a switch have the GUID of its port 0."""

    port_guid: int
    number: int


def read_keys(content: bytes | None) -> dict[int, int]:
    """The keys by port GUID. Other lines are left out, as by OpenSM."""
    return {int(guid, 16): int(key, 16) for guid, key in _KEY_LINE.findall(content or b"")}


def read_neighbors(content: bytes | None) -> dict[End, End]:
    return {
        End(int(near, 16), int(near_number)): End(int(far, 16), int(far_number))
        for near, near_number, far, far_number in _NEIGHBOR_LINE.findall(content or b"")
    }


def render_keys(keys: Mapping[int, int]) -> bytes:
    return "".join(f"{format_guid(guid)} 0x{key:016x}\n\n" for guid, key in sorted(keys.items())).encode()


def render_neighbors(neighbors: Mapping[End, End]) -> bytes:
    return "".join(f"{_spelled(near)} {_spelled(far)}\n\n" for near, far in sorted(neighbors.items())).encode()


def _spelled(end: End) -> str:
    return f"{format_guid(end.port_guid)}:{end.number}"
