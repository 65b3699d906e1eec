"""The attribute PortCounters of performance management. Only a Get can be written here: a Set would clear them."""

from __future__ import annotations

import struct

from .._model.counters import Counts

PERFORMANCE_CLASS, PERFORMANCE_VERSION = 0x04, 1
_GET = bytes([1, PERFORMANCE_CLASS, PERFORMANCE_VERSION, 1])
_PORT_COUNTERS = 0x12
_REQUEST = struct.Struct(">4s8xIH47xB")  # Transaction, attribute, PortSelect.
_COUNTS = struct.Struct(">xB2xHBBHHHHBBxB2xH")  # PortSelect, then the counters. Two of them share a byte.


def counters_request(transaction: int, port: int) -> bytes:
    """The start of the packet. The rest is zero."""
    return _REQUEST.pack(_GET, transaction, _PORT_COUNTERS, port)


def counts_in(data: bytes, port: int) -> Counts | None:
    """The error counters, or None if the reply is about another port."""
    selected, *first, shared, dropped = _COUNTS.unpack_from(data)
    return (*first, shared >> 4, shared & 0xF, dropped) if selected == port else None
