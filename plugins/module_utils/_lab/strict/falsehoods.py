"""Replies that the console has asked to be wrong."""

from __future__ import annotations

from .agents import Device, EndPort
from .packets import DATA


class Falsehood:
    def __init__(self, device: Device, attribute: int, offset: int, value: bytes) -> None:
        self.device, self.attribute, self.offset, self.value = device, attribute, offset, value
        self.program = ""  # How the names of the programs begin that get it.
        self.modifier: int | None = None
        self.times = -1  # How many more replies have it. Below zero, all.


def falsify(
    falsehoods: list[Falsehood], program: str, port: EndPort, attribute: int, modifier: int, reply: bytes | bytearray
) -> bytearray:
    """The reply, with the falsehoods that apply to it."""
    reply = bytearray(reply)
    for each in falsehoods:
        is_about_it = each.device is port.device and each.attribute == attribute
        # Bit 31 only asks for extended speeds.
        is_for_query = each.modifier in (None, modifier & 0x7FFFFFFF) and program.startswith(each.program)
        if is_about_it and is_for_query and each.times:
            each.times -= 1
            reply[DATA + each.offset : DATA + each.offset + len(each.value)] = each.value
    return reply
