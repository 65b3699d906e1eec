"""opensm-virtualization.dump, in which NVIDIA's OpenSM lists each virtual port with its physical port."""

from __future__ import annotations

import re

from .._model import limits
from .._model.errors import FabricError, located
from .._model.values import parse_guid

_START, _END = "START_VPORTS", "END_VPORTS"
_COLUMNS = ("PortGUID", "VPortGUID")


def read_virtual_ports(content: bytes) -> list[tuple[int, int]]:
    """Pairs of a virtual port and its physical port. OpenSM may be halfway through the file, which is refused."""
    limits.LINES.check(content.count(b"\n"))
    lines = [line.strip() for line in content.decode("utf-8-sig", "replace").split("\n")]
    if lines.count(_START) != 1 or _END not in lines[lines.index(_START) :]:
        raise FabricError(f"it does not have one whole table from {_START} to {_END}.")
    start = lines.index(_START) + 1
    numbered = enumerate(lines[start : lines.index(_END, start)], start + 1)
    rows = [(number, re.split(r"\s*,\s*", line)) for number, line in numbered if line]
    if not rows or not set(_COLUMNS) <= set(header := rows[0][1]):
        raise FabricError(f"its virtual ports lack the columns {' and '.join(_COLUMNS)}.")

    pairs = set()
    for number, cells in rows[1:]:
        with located(f"line {number}"):
            if len(cells) != len(header):
                raise FabricError(f"it has {len(cells)} fields, and the header has {len(header)}.")
            physical, virtual = (cells[header.index(name)] for name in _COLUMNS)
            if not re.fullmatch("0x0+", virtual):  # A function that has yet to be given a GUID.
                pairs.add((parse_guid(virtual), parse_guid(physical)))
    return sorted(pair for pair in pairs if pair[0] != pair[1])  # A physical port is its own first virtual port.
