"""Numbers as OpenSM reads them: C's strtoul with base 0, where 010 is eight."""

from __future__ import annotations

import re

_NUMBER = re.compile(r"[ \t-\r]*([+-]?)(?:0[xX]([0-9a-fA-F]+)|(0[0-7]*)|([1-9][0-9]*))")
_LARGEST = (1 << 64) - 1


def leading_number(text: str) -> tuple[int, str]:
    """The number at the start of the text, or 0, and the text after it."""
    match = _NUMBER.match(text)
    if not match:
        return 0, text
    sign, hexadecimal, octal, decimal = match.groups()
    if hexadecimal:
        number = int(hexadecimal, 16)
    elif octal:
        number = int(octal, 8)
    else:
        number = int(decimal[:21])
    if number > _LARGEST:
        number = _LARGEST
    elif sign == "-":
        number = -number & _LARGEST
    return number, text[match.end() :]


def whole_number(text: str) -> int | None:
    """The number, if the text is nothing else."""
    number, rest = leading_number(text)
    return number if text and not rest else None
