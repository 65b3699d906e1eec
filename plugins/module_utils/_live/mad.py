"""Subnet management queries through libibmad. Directed routes work whatever state LIDs and routing are in."""

from __future__ import annotations

import ctypes
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from .._model.errors import FabricError
from .._model.tables import Table
from .libraries import Address, library
from .local_ports import LocalPort

Route = tuple[int, ...]  # The port by which to leave each node on the way.

TIMEOUT_MS, RETRIES = 200, 3
_DIRECTED_ROUTE_CLASS = 0x81
_PKEY_TABLE, _SM_INFO = 0x16, 0x20
_KEYS_PER_BLOCK = 32
_SM_STATES = ("inactive", "discovering", "standby", "master")


@dataclass(frozen=True)
class Access:
    """The way into a fabric."""

    port: LocalPort
    m_key: int = field(default=0, repr=False)


class ManagerInfo(NamedTuple):
    state: str
    priority: int
    packets_sent: int


class Channel:
    def __init__(self, handle: ctypes.c_void_p) -> None:
        self._handle = handle
        self._query = library("libibmad.so.5").smp_query_via
        self._query.restype = ctypes.c_void_p
        self._reply = ctypes.create_string_buffer(64)

    def get(self, route: Route, attribute: int, modifier: int = 0) -> bytes | None:
        """None when there is no answer."""
        address = Address()
        address.path.hops = len(route)
        address.path.ports[1 : len(route) + 1] = route
        address.path.source_lid = address.path.destination_lid = 0xFFFF
        ctypes.memset(self._reply, 0, 64)  # The same buffer is the request's payload.
        answered = self._query(self._reply, ctypes.byref(address), attribute, modifier, 0, self._handle)
        return self._reply.raw if answered else None

    def pkey_table(self, route: Route, capacity: int) -> Table | None:
        slots: list[int] = []
        while len(slots) < max(capacity, 1):
            block = self.get(route, _PKEY_TABLE, len(slots) // _KEYS_PER_BLOCK)
            if block is None:
                return None
            slots += struct.unpack(f">{_KEYS_PER_BLOCK}H", block)
        return Table.of_slots(slots[: max(capacity, 1)])

    def local_manager(self) -> ManagerInfo | None:
        """The subnet manager on this very port."""
        reply = self.get((), _SM_INFO)
        if reply is None:
            return None
        packets_sent, priority_and_state = struct.unpack_from(">IB", reply, 16)
        return ManagerInfo(_SM_STATES[priority_and_state & 3], priority_and_state >> 4, packets_sent)


@contextmanager
def open_channel(access: Access) -> Iterator[Channel]:
    mad = library("libibmad.so.5")
    mad.mad_rpc_open_port.restype = ctypes.c_void_p
    classes = (ctypes.c_int * 1)(_DIRECTED_ROUTE_CLASS)
    handle = ctypes.c_void_p(mad.mad_rpc_open_port(access.port.device.encode(), access.port.number, classes, 1))
    if not handle:
        raise FabricError(f"cannot open {access.port} for management. That needs root and the ib_umad kernel module.")
    try:
        mad.smp_mkey_set(handle, ctypes.c_uint64(access.m_key))
        mad.mad_rpc_set_timeout(handle, TIMEOUT_MS)
        mad.mad_rpc_set_retries(handle, RETRIES)
        yield Channel(handle)
    finally:
        mad.mad_rpc_close_port(handle)
