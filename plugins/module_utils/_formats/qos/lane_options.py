"""The tables of lanes in opensm.conf."""

from __future__ import annotations

from collections.abc import Mapping

from ..._model.options import UNSET
from ..._model.qos.lanes import DEFAULT_LANES, PORT_TYPES, Lanes
from ..c_numbers import leading_number


def configured_lanes(options: Mapping[str, str]) -> dict[str, Lanes]:
    """The tables for each type of port. A type's own option wins over the general one."""

    def table(prefix: str, name: str, length: int) -> list[int]:
        texts = (options.get(option, UNSET) for option in (prefix + name, f"qos_{name}"))
        text = next((text for text in texts if text != UNSET), ",".join(map(str, getattr(DEFAULT_LANES, name))))
        numbers = []
        for _place in range(length):  # Any one character separates numbers, and missing ones are 0.
            number, rest = leading_number(text)
            numbers.append(number)
            text = rest[1:]
        return numbers

    return {
        port_type: Lanes(
            [lane & 15 for lane in table(prefix, "sl2vl", 16)],
            table(prefix, "vlarb_high", 128),
            table(prefix, "vlarb_low", 128),
        )
        for port_type, prefix in PORT_TYPES.items()
    }
