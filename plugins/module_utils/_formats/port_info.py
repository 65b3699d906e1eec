"""Reads and changes the PortInfo attribute of the InfiniBand specification. Its M_Key is never described."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from .._model.values import MTU_BYTES, format_guid

STATES = {1: "down", 2: "init", 3: "armed", 4: "active"}
PHYSICAL_STATES = {1: "sleep", 2: "polling", 3: "disabled", 4: "training", 5: "link_up", 6: "recovery", 7: "test"}
NO_CHANGE, DOWN, ACTIVE = 0, 1, 4
POLLING, DISABLED, LINK_UP = 2, 3, 5
FIRST_MULTICAST_LID = 0xC000
_KNOWS_EXTENDED_SPEEDS = 1 << 31  # In the attribute modifier.

# By their bits, from the worst to the best.
_WIDTHS = {1: "1x", 16: "2x", 2: "4x", 4: "8x", 8: "12x"}
_SPEEDS = {1: "SDR", 2: "DDR", 4: "QDR"}
_EXTENDED_SPEEDS = {1: "FDR", 2: "EDR", 4: "HDR", 8: "NDR"}
_SECOND_EXTENDED_SPEEDS = {1: "XDR"}
_LANE_COUNTS = {1: 1, 2: 2, 3: 4, 4: 8, 5: 15}
_IS_MANAGER, _MAPS_LEVELS, _HAS_EXTENDED_SPEEDS, _HAS_SECOND_MASK = 1 << 1, 1 << 6, 1 << 14, 1 << 15
_HAS_SECOND_EXTENDED_SPEEDS = 1 << 11  # In CapabilityMask2.
_ENFORCES = {"in": 0x08, "out": 0x04}
_USUAL_WIDTHS = 1 | 16 | 2  # Ports may offer 8x and 12x, but cables have four lanes.


class PortInfo(NamedTuple):
    raw: bytes
    addressed: bytes  # The PortInfo that has the addresses and capabilities: on a switch, that of port 0.

    def __repr__(self) -> str:
        return f"PortInfo(lid={self.lid})"

    @property
    def lid(self) -> int:
        return _number(self.addressed, 16, 2)

    @property
    def lmc(self) -> int:
        return self.addressed[34] & 7

    @property
    def lids(self) -> range:
        """The port's LIDs, if it has any yet."""
        return range(self.lid, self.lid + (1 << self.lmc)) if 0 < self.lid < FIRST_MULTICAST_LID else range(0)

    @property
    def manager_lid(self) -> int:
        return _number(self.addressed, 18, 2)

    @property
    def manager_sl(self) -> int:
        return self.addressed[36] & 0xF

    @property
    def capabilities(self) -> int:
        return _number(self.addressed, 20, 4)

    @property
    def second_capabilities(self) -> int:
        return _number(self.addressed, 60, 2) if self.capabilities & _HAS_SECOND_MASK else 0

    def modifier(self, number: int) -> int:
        """The attribute modifier for a port of this node. Like OpenSM's, it asks for extended speeds where offered."""
        return number | _KNOWS_EXTENDED_SPEEDS if self.capabilities & _HAS_EXTENDED_SPEEDS else number

    @property
    def mtu(self) -> int | None:
        return MTU_BYTES.get(self.raw[36] >> 4)

    @property
    def mtu_cap(self) -> int | None:
        return MTU_BYTES.get(self.raw[41] & 0xF)

    @property
    def is_manager(self) -> bool:
        return bool(self.capabilities & _IS_MANAGER)

    @property
    def maps_levels(self) -> bool:
        return bool(self.capabilities & _MAPS_LEVELS)

    @property
    def lane_count(self) -> int | None:
        return _LANE_COUNTS.get(self.raw[43] >> 4)

    @property
    def most_lanes(self) -> int | None:
        return _LANE_COUNTS.get(self.raw[37] >> 4)

    @property
    def arbitration_sizes(self) -> dict[str, int]:
        return {} if self.most_lanes == 1 else {"vlarb_high": self.raw[39], "vlarb_low": self.raw[40]}

    @property
    def state(self) -> str:
        return STATES.get(logical_state(self.raw), "down")

    @property
    def width(self) -> str | None:
        return _WIDTHS.get(self.raw[31])

    @property
    def speed(self) -> str | None:
        extended = _EXTENDED_SPEEDS.get(self.raw[62] >> 4) if self.capabilities & _HAS_EXTENDED_SPEEDS else None
        return _SECOND_EXTENDED_SPEEDS.get(self._second_speeds >> 5 & 3) or extended or _SPEEDS.get(self.raw[35] >> 4)

    @property
    def link_speed(self) -> str:
        """Width and speed, as ibnetdiscover prints it: 4xHDR."""
        width, speed = self.width, self.speed
        return width + speed if width and speed else ""

    def best_link_speed(self, far: PortInfo) -> str:
        """What a link can train to, from what both ends support."""
        widths = _names(_WIDTHS, self.raw[30] & far.raw[30] & _USUAL_WIDTHS)
        speeds = [speed for speed in self._supported_speeds if speed in far._supported_speeds]
        if "XDR" in speeds and self.width == "1x":  # A plane has one lane.
            return "1xXDR"
        return widths[-1] + speeds[-1] if widths and speeds else ""

    def describe(self) -> dict[str, Any]:
        raw, is_up = self.raw, self.state != "down"  # The active values of a port that is down are undefined.
        return {
            "state": self.state,
            "physical_state": PHYSICAL_STATES.get(physical_state(raw), "unknown"),
            "lid": self.lid,
            "lmc": self.lmc,
            "sm_lid": self.manager_lid,
            "sm_sl": self.manager_sl,
            "gid_prefix": format_guid(_number(self.addressed, 8, 8)),
            "capability_mask": f"0x{self.capabilities:08x}",
            "capability_mask2": f"0x{self.second_capabilities:04x}",
            "width": self.width if is_up else None,
            "widths_enabled": _names(_WIDTHS, raw[29]),
            "widths_supported": _names(_WIDTHS, raw[30]),
            "speed": self.speed if is_up else None,
            "speeds_enabled": self._enabled_speeds,
            "speeds_supported": self._supported_speeds,
            "mtu": self.mtu if is_up else None,
            "mtu_supported": self.mtu_cap,
            "vls": self.lane_count if is_up else None,
            "vls_supported": self.most_lanes,
            "vl_high_limit": raw[38],
            "vl_stall_count": raw[42] >> 5,
            "hoq_lifetime": raw[42] & 0x1F,
            "subnet_timeout": self.addressed[51] & 0x1F,
            "enforces_inbound": "in" in enforced_directions(raw),
            "enforces_outbound": "out" in enforced_directions(raw),
            "m_key_protection_level": self.addressed[34] >> 6,
            "m_key_lease_period": _number(self.addressed, 26, 2),
            "m_key_violations": _number(raw, 44, 2),
            "p_key_violations": _number(raw, 46, 2),
            "q_key_violations": _number(raw, 48, 2),
        }

    @property
    def _second_speeds(self) -> int:
        """The byte with LinkSpeedExtActive2, LinkSpeedExtSupported2 and LinkSpeedExtEnabled2, where it is valid."""
        return self.raw[56] if self.second_capabilities & _HAS_SECOND_EXTENDED_SPEEDS else 0

    @property
    def _supported_speeds(self) -> list[str]:
        return self._speeds(self.raw[32] >> 4, self.raw[62] & 0xF, self._second_speeds >> 3 & 3)

    @property
    def _enabled_speeds(self) -> list[str]:
        extended = self.raw[63] & 0x1F  # 30 stands for none, and 31 for all that are supported.
        extended = {30: 0, 31: self.raw[62] & 0xF}.get(extended, extended)
        return self._speeds(self.raw[35] & 0xF, extended, self._second_speeds & 7)

    def _speeds(self, basic: int, extended: int, second: int) -> list[str]:
        has_extended = self.capabilities & _HAS_EXTENDED_SPEEDS
        names = _names(_SPEEDS, basic) + _names(_EXTENDED_SPEEDS, extended if has_extended else 0)
        return names + _names(_SECOND_EXTENDED_SPEEDS, second)


def key_and_level(raw: bytes) -> tuple[int, int]:
    """The M_Key and its protection level. A port shows the key to a query that has it, and at level 0 to any."""
    return _number(raw, 0, 8), raw[34] >> 6


def logical_state(raw: bytes) -> int:
    return raw[32] & 0xF


def physical_state(raw: bytes) -> int:
    return raw[33] >> 4


def enforced_directions(raw: bytes) -> set[str]:
    return {direction for direction, bit in _ENFORCES.items() if raw[43] & bit}


def with_states(raw: bytes, logical: int, physical: int) -> bytes:
    """A request that changes nothing else: zero means "no change" for the enabled widths and speeds."""
    request = bytearray(raw)
    request[29] = 0
    request[32] = request[32] & 0xF0 | logical
    request[33] = physical << 4
    request[35] &= 0xF0
    request[56] &= 0xF8
    request[63] &= 0xE0
    return bytes(request)


def _number(raw: bytes, start: int, size: int) -> int:
    return int.from_bytes(raw[start : start + size], "big")


def _names(by_bit: Mapping[int, str], mask: int) -> list[str]:
    return [name for bit, name in by_bit.items() if mask & bit]
