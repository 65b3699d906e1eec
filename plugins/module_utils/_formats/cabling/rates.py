"""Reads the width and speed that a cabling plan gives a link."""

from __future__ import annotations

import re
from typing import NamedTuple

from ..._model.errors import FabricError
from ..._model.topology import Link, Socket

_WIDTHS = (1, 2, 4, 8, 12)
_NOTHING = re.compile(r"-*|n/?a|auto|0")
_PART = re.compile(
    r"(?P<speed>fdr10(?!\d)|[sdqfehnx]dr)|(?P<width>\d{1,2}) ?x(?!dr)|x(?P<lanes>\d{1,2})"
    r"|(?P<rate>\d{1,3}(?:[,. ]\d{3})+(?!\d)|\d{1,10}(?:[.,]\d)?) ?(?:[gmk](?:bit|b)?(?:ps|/s(?:ec)?)?)?"
    r"|infiniband|ib|[ ()/,_-]"
)


class Rate(NamedTuple):
    width: int | None = None
    speed: str = ""
    gbps: float | None = None


def rate_in(text: str) -> Rate:
    """What `HDR`, `4xHDR`, `HDR100`, `200G` or `200000` says. No link's rate in Gb/s is another's in Mb/s or kb/s."""
    rate, folded = Rate(), text.lower()
    if _NOTHING.fullmatch(folded):
        return rate
    parts = [] if len(folded) > 40 or _PART.sub("", folded) else list(_PART.finditer(folded))
    for part in parts:
        if part["speed"]:
            rate = rate._replace(speed=part["speed"].upper())
        elif part["rate"]:
            gbps = float(re.sub(r"[,. ](?=\d{3})", "", part["rate"]).replace(",", "."))
            while gbps >= 2500:
                gbps /= 1000
            rate = rate._replace(gbps=gbps)
        elif part["width"] or part["lanes"]:
            rate = rate._replace(width=width_in(part[0]))
    if not any(rate):
        raise FabricError(f"{text[:40]!r} is no speed. Write it as in HDR, 4xHDR or 200G, or leave it empty.")
    lane = Link(Socket(0, 0), Socket(0, 0), f"1x{rate.speed}").gbps
    if lane and rate.gbps and not rate.width and rate.gbps / lane in _WIDTHS:
        return rate._replace(width=round(rate.gbps / lane))
    return rate


def width_in(text: str) -> int | None:
    if _NOTHING.fullmatch(text.lower()):
        return None
    match = re.fullmatch(r"x?([0-9]{1,2}) ?x?", text.lower())
    if not match or int(match[1]) not in _WIDTHS:
        raise FabricError(f"{text[:40]!r} is no width. Write 1x, 2x, 4x, 8x or 12x, or leave it empty.")
    return int(match[1])
