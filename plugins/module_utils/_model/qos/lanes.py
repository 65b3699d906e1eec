"""The SL-to-VL and VL arbitration tables that OpenSM's options give a port."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

TABLES = ("sl2vl", "vlarb_high", "vlarb_low", "high_limit")
ADAPTERS, SWITCH_PORTS, SWITCH_PORT0, ROUTERS = "adapters", "switch_ports", "switch_port0", "routers"
PORT_TYPES = {ADAPTERS: "qos_ca_", SWITCH_PORTS: "qos_swe_", SWITCH_PORT0: "qos_sw0_", ROUTERS: "qos_rtr_"}
DROPPING_LANE = 15


class Lanes(NamedTuple):
    """Each table as a flat list. Those for arbitration alternate VL and weight."""

    sl2vl: Sequence[int]
    vlarb_high: Sequence[int]
    vlarb_low: Sequence[int]

    def on_port(self, lane_count: int) -> Lanes:
        """The tables on a port with this many lanes. One with fewer gets each VL's low bits."""

        def folded(table: Sequence[int]) -> list[int]:
            return [item & 0xFF if place % 2 else item % 15 & mask for place, item in enumerate(table)]

        mask = (1 << (lane_count - 1).bit_length()) - 1
        sl2vl = [lane if lane == DROPPING_LANE else lane & mask for lane in self.sl2vl]
        return Lanes(sl2vl, folded(self.vlarb_high), folded(self.vlarb_low))


DEFAULT_LANES = Lanes(
    [*range(15), 7],
    [item for lane in range(15) for item in (lane, 0 if lane else 4)],
    [item for lane in range(15) for item in (lane, 4 if lane else 0)],
)
