"""The node name map of infiniband-diags and OpenSM: a GUID and a quoted name on each line."""

from __future__ import annotations

import re

from .._model import limits
from .._model.errors import FabricError, located
from .._model.values import parse_guid

_OTHER_QUOTES = ("'", "\u2018", "\u201c", "\u201d", "\u201e")  # They would become part of the name.


def parse_node_name_map(text: str) -> dict[int, str]:
    limits.LINES.check(text.count("\n"))
    names = {}
    for number, line in enumerate(text.splitlines(), 1):
        if line.partition("#")[0].strip():
            with located(f"line {number}"):
                match = re.fullmatch(r'\s*([^\s"]+)\s+(?:"([^"]*)"|([^"#]+?))\s*(#.*)?', line)
                if not match or (match[3] or "").startswith(_OTHER_QUOTES):
                    raise FabricError(
                        f'{line[:60]!r} is not a GUID and a name, as in 0x0002c90300a00010 "gpu001 mlx5_0".'
                    )
                names[parse_guid(match[1])] = match[2] or match[3] or ""
    return names
