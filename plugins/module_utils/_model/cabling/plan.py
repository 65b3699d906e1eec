"""The cables that a site's plan lists, and where their ends are on the fabric."""

from __future__ import annotations

from typing import NamedTuple

from ..topology import Socket

# Why an end has no socket.
NO_DEVICE = "no-device"  # No switch or host has its name: it is off, or called something else.
NO_PORT = "no-port"  # The switch or host is there, but not this adapter, blade or port.
AMBIGUOUS = "ambiguous"  # Several fit.


class PlannedEnd(NamedTuple):
    """One end, in the file's own words."""

    name: str
    label: str
    rack: str = ""
    unit: str = ""

    def __str__(self) -> str:
        return self.label if self.label.lower().startswith(f"{self.name.lower()} ") else f"{self.name} {self.label}"


class PlannedCable(NamedTuple):
    a: PlannedEnd
    b: PlannedEnd
    file: str
    row: int
    sheet: str = ""
    width: int | None = None  # In lanes.
    speed: str = ""  # Of a lane: HDR.
    gbps: float | None = None  # Of the whole link, where the plan gives a rate.

    @property
    def where(self) -> str:
        return f"{self.file}{f', sheet {self.sheet}' if self.sheet else ''}, row {self.row}"


class PlacedEnd(NamedTuple):
    planned: PlannedEnd
    socket: Socket | None
    is_switch: bool  # Where no device has the name, as far as the label tells.
    fault: str = ""  # Without a socket, one of the three above.
    why: str = ""  # The same in words, without a full stop.
    is_presumed: bool = False  # The socket is that of a nameless adapter, which is where this end should be.


class PlacedCable(NamedTuple):
    planned: PlannedCable
    a: PlacedEnd
    b: PlacedEnd
