"""What a device's subnet management agent holds and does, where ibsim's does not."""

from __future__ import annotations

import math
import struct

from .packets import DATA, INVALID_FIELD, NODE_INFO, PKEY_TABLE, PORT_INFO, STATUS, SWITCH_INFO

QUEUE_LENGTH = 8
_ROUNDING = 1e-6  # Seconds. Without it, the sum of seven latencies could leave no room for an eighth packet.
_KEYS_PER_BLOCK = 32
_FIRST_BLOCK, _EMPTY_BLOCK = b"\xff\xff" + bytes(62), bytes(64)
_WORD, _KEY = struct.Struct(">H"), struct.Struct(">Q")
_PARTITION_CAP = DATA + 28  # In NodeInfo.
_ENFORCEMENT_CAP, _CAN_ENFORCE, _BOTH_WAYS = DATA + 14, DATA + 16, 0xC0  # In SwitchInfo.
_LEASE, _PROTECTION, _ENFORCEMENT, _VIOLATIONS = DATA + 26, DATA + 34, DATA + 43, DATA + 44  # In PortInfo.
_NEIGHBOR_MTU, _MTU_CAP = DATA + 36, DATA + 41
_ENFORCEMENT_BITS = 0x0C


class Device:
    """A node. Its ports share one agent, which takes one packet at a time."""

    def __init__(self, name: str, is_switch: bool, port_count: int, slots: int, outer_slots: int) -> None:
        self.name, self.is_switch, self.port_count = name, is_switch, port_count
        self.slots, self.outer_slots = slots, outer_slots
        self.ports: dict[int, EndPort] = {}
        self.cables: dict[int, tuple[Device, int]] = {}
        self.is_hung = False
        self._busy_until = 0.0
        self._blocks: dict[tuple[int, int], bytes] = {}  # Of P_Key tables, by port and block.
        self._enforcement: dict[int, int] = {}
        self._neighbor_mtus: dict[int, int] = {}

    def end_port(self, number: int) -> EndPort | None:
        """The port that answers a packet which comes in at this one."""
        return self.ports.get(0 if self.is_switch else number)

    def enqueue(self, now: float, latency: float) -> float | None:
        """When the agent will have answered one more packet, or None if its queue is full."""
        start = max(now, self._busy_until)
        if start - now > (QUEUE_LENGTH - 1) * latency + _ROUNDING:
            return None
        self._busy_until = start + latency
        return self._busy_until

    def lose_power(self) -> None:
        self.is_hung = False
        self._blocks.clear()
        self._enforcement.clear()
        self._neighbor_mtus.clear()
        for port in self.ports.values():
            port.lose_power()

    def answer(
        self, port: EndPort, attribute: int, modifier: int, key: int, written: bytes | None, reply: bytearray
    ) -> None:
        """Turns ibsim's reply into this device's. `written` is the request, if it is a Set."""
        if attribute == PKEY_TABLE:
            self._pkey_table(modifier >> 16 if self.is_switch else port.number, modifier & 0xFFFF, written, reply)
        elif reply[STATUS + 1]:
            return
        elif attribute == PORT_INFO:
            self._port_info(modifier & 0xFF or port.number, key, written, reply)
        elif attribute == NODE_INFO:
            _WORD.pack_into(reply, _PARTITION_CAP, self.slots)
        elif attribute == SWITCH_INFO:
            _WORD.pack_into(reply, _ENFORCEMENT_CAP, self.outer_slots)
            reply[_CAN_ENFORCE] = reply[_CAN_ENFORCE] & ~_BOTH_WAYS | (_BOTH_WAYS if self.outer_slots else 0)

    def _pkey_table(self, number: int, block: int, written: bytes | None, reply: bytearray) -> None:
        room = (self.outer_slots if self.is_switch and number else self.slots) - block * _KEYS_PER_BLOCK
        if room <= 0 or number > self.port_count:
            reply[STATUS + 1] = INVALID_FIELD
            return
        if written:
            self._blocks[number, block] = written[DATA : DATA + 2 * min(room, _KEYS_PER_BLOCK)].ljust(64, b"\0")
        reply[STATUS + 1] = 0
        reply[DATA : DATA + 64] = self._blocks.get((number, block), _EMPTY_BLOCK if block else _FIRST_BLOCK)

    def _port_info(self, number: int, key: int, written: bytes | None, reply: bytearray) -> None:
        if number in self.ports:
            self.ports[number].port_info(key, written, reply)
        elif self.is_switch and self.outer_slots:
            if written:
                self._enforcement[number] = written[_ENFORCEMENT] & _ENFORCEMENT_BITS
            reply[_ENFORCEMENT] = reply[_ENFORCEMENT] & ~_ENFORCEMENT_BITS | self._enforcement.get(number, 0)

        port = self.end_port(number)
        if port and port.mtu_cap:
            reply[_MTU_CAP] = reply[_MTU_CAP] & 0xF0 | port.mtu_cap
        if written and written[_NEIGHBOR_MTU] >> 4:
            self._neighbor_mtus[number] = written[_NEIGHBOR_MTU] & 0xF0
        if number in self._neighbor_mtus:
            reply[_NEIGHBOR_MTU] = reply[_NEIGHBOR_MTU] & 0x0F | self._neighbor_mtus[number]


class EndPort:
    """A port that has an M_Key: an adapter's, a router's, or port 0 of a switch."""

    def __init__(self, device: Device, number: int, guid: int, mtu: int | None) -> None:
        self.device, self.number, self.guid = device, number, guid
        self.mtu_cap = mtu and mtu.bit_length() - 8  # 1 stands for 256 bytes, and 5 for 4096.
        self.lose_power()

    def lose_power(self) -> None:
        self._key = self._level = self._lease = self._violations = 0
        self._lease_ends = math.inf

    def takes(self, key: int) -> bool:
        return not self._key or key == self._key

    def admits(self, key: int, is_set: bool, now: float) -> bool:
        """Whether the agent answers a packet with this key. A refusal starts the lease, and the right key stops it."""
        if now >= self._lease_ends:
            self._level, self._lease_ends = 0, math.inf
        if not self._key or key == self._key:
            self._lease_ends = math.inf
            return True
        if not is_set and self._level < 2:
            return True
        self._violations = min(self._violations + 1, 0xFFFF)
        if self._lease:
            self._lease_ends = min(self._lease_ends, now + self._lease)
        return False

    def port_info(self, key: int, written: bytes | None, reply: bytearray) -> None:
        is_shown = self.takes(key) or self._level == 0
        if written:
            (self._key,) = _KEY.unpack_from(written, DATA)
            (self._lease,) = _WORD.unpack_from(written, _LEASE)
            self._level = written[_PROTECTION] >> 6
            if _WORD.unpack_from(written, _VIOLATIONS) == (0,):
                self._violations = 0
        _KEY.pack_into(reply, DATA, self._key if is_shown else 0)
        _WORD.pack_into(reply, _LEASE, self._lease)
        _WORD.pack_into(reply, _VIOLATIONS, self._violations)
        reply[_PROTECTION] = reply[_PROTECTION] & 0x3F | self._level << 6
