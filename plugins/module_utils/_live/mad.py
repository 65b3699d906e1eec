"""Subnet management queries through libibmad. Directed routes work whatever state LIDs and routing are in."""

from __future__ import annotations

import ctypes
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from .._formats.attributes import DISABLED, Route, as_disabling_request, physical_state
from .._model.errors import FabricError
from .._model.tables import Table
from .libraries import Address, library
from .local_ports import LocalPort

TIMEOUT_MS, RETRIES = 200, 3
_DIRECTED_ROUTE_CLASS = 0x81
_PORT_INFO, _PKEY_TABLE, _SM_INFO = 0x15, 0x16, 0x20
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

    def get(self, route: Route, attribute: int, modifier: int = 0) -> bytes | None:
        """None when there is no answer."""
        return self._call("smp_query_via", route, attribute, modifier, b"")

    def disable_switch_port(self, switch: Route, number: int) -> bool:
        """Returns whether the port then reports itself disabled."""
        info = self.get(switch, _PORT_INFO, number)
        if info:
            self._call("smp_set_via", switch, _PORT_INFO, number, as_disabling_request(info))
            info = self.get(switch, _PORT_INFO, number)
        return info is not None and physical_state(info) == DISABLED

    def _call(self, function: str, route: Route, attribute: int, modifier: int, payload: bytes) -> bytes | None:
        address = Address()
        address.path.hops = len(route)
        address.path.ports[1 : len(route) + 1] = route
        address.path.source_lid = address.path.destination_lid = 0xFFFF
        buffer = ctypes.create_string_buffer(payload, 64)  # The reply replaces the request.
        call = getattr(library("libibmad.so.5"), function)
        call.restype = ctypes.c_void_p
        return buffer.raw if call(buffer, ctypes.byref(address), attribute, modifier, 0, self._handle) else None

    def pkey_table(self, route: Route, capacity: int) -> Table | None:
        slots: list[int] = []
        while len(slots) < max(capacity, 1):
            block = self.get(route, _PKEY_TABLE, len(slots) // _KEYS_PER_BLOCK)
            if block is None:
                return None
            slots += struct.unpack(f">{_KEYS_PER_BLOCK}H", block)
        return Table.of_slots(slots[: max(capacity, 1)])

    def manager(self, route: Route = ()) -> ManagerInfo | None:
        """The subnet manager at the end of the route, by default on this very port."""
        reply = self.get(route, _SM_INFO)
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
