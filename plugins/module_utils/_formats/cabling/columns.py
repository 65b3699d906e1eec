"""Tells from a cabling plan's header which column holds what."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

_SIDES = (
    "(?:side|end)?a(?:side|end)?|start|source|src|from|local|near|1",
    "(?:side|end)?[bz](?:side|end)?|end|destination|dest|dst|target|to|remote|peer|far|2",
)
_DEVICE = "(?:device|node|host|server|switch|leaf|spine|system)"
_FIELDS = {
    "name": f"{_DEVICE}(?:name)?|name|(?:termination)?parent|",
    "port": f"{_DEVICE}?(?:hca|ib)?(?:port|interface)(?:name|number|no|label)?|termination",
    "adapter": f"{_DEVICE}?(?:hca|adapter|nic)",
    "rack": f"{_DEVICE}?(?:rack|cabinet)(?:name|number|no|id)?",
    "location": f"{_DEVICE}?location",
    "unit": f"{_DEVICE}?(?:r?u|(?:rack)?unit|uheight|u?position|racku)",
    "speed": "(?:link|planned|port)?(?:speed|rate)(?:[gmk]bp?s|[gmk]bits)?",
    "width": "(?:link|planned)?width|lanes",
    "type": "(?:link|cable|termination)?type|protocol|status",
}
_TITLE = re.compile("|".join(f"(?P<{field}>{pattern})" for field, pattern in _FIELDS.items()))
_SIDED = [
    (side, re.compile(form))
    for side, words in enumerate(_SIDES)
    for form in (f"(?:{words})()({{}})", f"({{}})(?:{words})()", f"(termination)(?:{words})(parent|type)")
    for form in [form.format("|".join(_FIELDS.values()))]
]


class EndColumns(NamedTuple):
    name: int
    port: int
    adapter: int | None  # Where the host's device and its port's number have a column each.
    rack: int | None
    unit: int | None


class Columns(NamedTuple):
    ends: tuple[EndColumns, EndColumns]
    rates: list[int]
    widths: list[int]
    types: list[int]
    titles: Sequence[str]


class _Column(NamedTuple):
    at: int
    field: str
    side: int | None
    word: str


def columns_in(row: Sequence[str]) -> Columns | None:
    """The columns, if the row is a header with a device and a port for each end."""
    found = _known_columns(row)
    ports = _two([each for each in found if each.field == "port"])
    ports = ports or _two([each for each in found if each.field in ("port", "adapter")])
    names = [each for each in found if each.field == "name"]
    if not ports or not (pair := _two(names) or _before_each(ports, names)):
        return None

    def of_end(side: int, *fields: str) -> int | None:
        own = [each for field in fields for each in found if each.field == field and each not in (*ports, *pair)]
        sided = [each for each in own if each.side == side]
        plain = [each for each in own if each.side is None and each.field == fields[0]]
        first_end = 0 if ports[0].at < ports[1].at else 1
        if len(plain) == 2:
            plain = [plain[side != first_end]]
        else:
            plain = [each for each in plain if (each.at < ports[first_end].at) == (side == first_end)]
        return next((each.at for each in (*sided, *plain)), None)

    a, b = (
        EndColumns(
            pair[side].at,
            ports[side].at,
            of_end(side, "adapter"),
            of_end(side, "rack", "location"),
            of_end(side, "unit"),
        )
        for side in (0, 1)
    )
    rates, widths, types = ([each.at for each in found if each.field == field] for field in ("speed", "width", "type"))
    return Columns((a, b), rates, widths, types, row)


def is_almost_a_header(row: Sequence[str]) -> bool:
    fields = [each.field for each in _known_columns(row)]
    return min(2, fields.count("name")) + min(2, fields.count("port")) >= 3


def _known_columns(row: Sequence[str]) -> list[_Column]:
    found = [_Column(at, *meaning) for at, title in enumerate(row) if (meaning := _meaning(title))]
    devices = {each.side for each in found if each.word == "device"} - {None}
    has_spare_name = sum(each.field == "name" for each in found) > 2  # NVIDIA's sample has Name above a unit.
    for index, each in enumerate(found):
        before = found[index - 1] if index else None
        follows = before is not None and before.at == each.at - 1 and each.side is None
        if each.word == "name" and each.side in devices:  # NetBox's side_a_device and side_a_name.
            found[index] = each._replace(field="port")
        elif before and follows and each.word == "device" and before.word in ("host", "hostname", "node", "server"):
            found[index] = each._replace(field="adapter")
        elif before and follows and each.word == before.word == "name" and has_spare_name:
            found[index - 1] = before._replace(field="unit")
    return found


@lru_cache(maxsize=1024)
def _meaning(title: str) -> tuple[str, int | None, str] | None:
    """The field, the end if the title tells it, and the title's own word for the field."""
    word = re.sub(r"^#? ?fields:|\(.*\)|[^a-z0-9]", "", title[:60].lower())
    if not word or word.isdigit():
        return None
    if match := _TITLE.fullmatch(word):
        return str(match.lastgroup), None, word
    for side, pattern in _SIDED:
        if (sided := pattern.fullmatch(word)) and (match := _TITLE.fullmatch(sided[1] + sided[2])):
            return str(match.lastgroup), side, match[0]
    return None


def _two(columns: Sequence[_Column]) -> tuple[_Column, _Column] | None:
    """The column of each end, if there is no doubt. Titles that tell their end go before those that do not."""
    a, b, plain = ([each for each in columns if each.side == side] for side in (0, 1, None))
    a, b = ([each for each in own if each.word] or own for own in (a, b))
    if not a and not b:
        a, b = plain[:1], plain[1:]
    else:
        a, b = a or plain, b or plain
    return (a[0], b[0]) if len(a) == len(b) == 1 else None


def _before_each(ports: Sequence[_Column], names: Sequence[_Column]) -> tuple[_Column, _Column] | None:
    a, b = (next((name for name in reversed(names) if name.at < port.at), None) for port in ports)
    return (a, b) if a and b and a != b else None
