"""The messages between ibsim and its clients: 32 bytes of addressing, then a management packet."""

from __future__ import annotations

import errno
import socket
import struct

SIZE = 288
CLASS, METHOD, STATUS, HOPS, DATA, PATH = 33, 35, 36, 39, 96, 161  # Offsets.
LID_ROUTED, DIRECTED = 0x01, 0x81  # The classes of subnet management.
GET, SET, SEND, TRAP_REPRESS, RESPONSE = 0x01, 0x02, 0x03, 0x07, 0x80
NODE_INFO, SWITCH_INFO, PORT_INFO, PKEY_TABLE, SM_INFO = 0x11, 0x12, 0x15, 0x16, 0x20
TO_PERMISSIVE_LID = struct.pack("=I", 0xFFFF)  # How a message begins that has only a directed route.
INVALID_FIELD = 0x1C  # A reply's status.

# Class, method, the slot that ibsim writes into a transaction id, the sender's part of it, attribute, modifier, M_Key.
HEADER = struct.Struct(">33xBxB4xH2xIH2xIQ")
_LOGICAL_STATE, _PHYSICAL_STATE, _DOWN, _POLLING = DATA + 32, DATA + 33, 1, 2
_WORD = struct.Struct("=I")
_TIMED_OUT = struct.pack(">I", errno.ETIMEDOUT)


def destination_lid(message: bytes) -> int:
    return socket.ntohs(_WORD.unpack_from(message)[0] & 0xFFFF)


def is_returned(message: bytes) -> bool:
    """Whether ibsim has sent the message back, because it got nowhere."""
    return message[19] != 0


def starts_training(request: bytes, reply: bytes) -> bool:
    """Whether a Set of PortInfo tells a port to poll, and ibsim's reply shows that the port has a cable."""
    return request[_PHYSICAL_STATE] >> 4 == _POLLING and not reply[STATUS + 1] and reply[_LOGICAL_STATE] & 0xF > _DOWN


def timed_out(request: bytes) -> bytes:
    """The request as the kernel hands it back when no answer came."""
    return request[:16] + _TIMED_OUT + request[20:]


def as_get(request: bytes) -> bytes:
    return request[:METHOD] + bytes([GET]) + request[METHOD + 1 :]


def turned_around(message: bytes, request: bytes) -> bytes:
    """The message, addressed as the answer to the request."""
    return request[4:8] + request[0:4] + request[12:16] + request[8:12] + message[16:]
