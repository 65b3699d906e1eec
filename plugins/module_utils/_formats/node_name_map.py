"""The node name map of infiniband-diags and OpenSM: a GUID and a name, usually quoted, on each line."""

from __future__ import annotations

import re

from .._model import limits
from .._model.errors import FabricError, located
from .._model.mapped_names import MapLine
from .._model.values import parse_guid
from .c_numbers import whole_number

_OTHER_QUOTES = ("'", "\u2018", "\u201c", "\u201d", "\u201e")  # They would become part of the name.
# As in rdma-core, the closing quote may be missing, and what follows the name does not count.
_LINE = re.compile(r'\s*([^\s"#]+)\s*(?:"+([^"]*)|([^"#]*))')


def parse_node_name_map(text: str) -> list[MapLine]:
    limits.LINES.check(limits.lines_in(text))
    lines = []
    for number, line in enumerate(re.split(r"(?<!\r)\r*\n|\r", text), 1):
        if line.partition("#")[0].strip():
            with located(f"line {number}"):
                match = _LINE.match(line)
                if not match or (match[3] or "").startswith(_OTHER_QUOTES):
                    raise FabricError(
                        f'{line[:60]!r} is not a GUID and a name, as in 0x0002c90300a00010 "gpu001 mlx5_0".'
                    )
                lines.append(MapLine(number, _guids(match[1]), (match[2] or match[3] or "").strip()))
    return lines


def _guids(word: str) -> tuple[int, ...]:
    """What the word may stand for. To rdma-core, digits without 0x are decimal or octal, and people mean hex."""
    number = whole_number(word)
    if number is None:
        return (parse_guid(word),)
    return (number, int(word, 16)) if word.isdigit() and 13 <= len(word) <= 16 else (number,)
