"""Asks the subnet administrator for single paths, as an application does before it connects."""

from __future__ import annotations

import ctypes
import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from .._model.errors import FabricError
from .libraries import Address, library
from .local_ports import LocalPort

_SA_CLASS, _GET, _PATH_RECORD = 3, 1, 0x35
_BY_SERVICE, _BY_LIDS, _BY_PKEY, _BY_CLASS = 0x3, 0x30, 1 << 13, 1 << 14
_RECORD = struct.Struct(">Q32xHH6xHHBBB")
_TIMEOUT_MS = 1000


class _Call(ctypes.Structure):
    """ib_sa_call_t"""

    _fields_ = (
        ("attribute", ctypes.c_uint),
        ("modifier", ctypes.c_uint),
        ("mask", ctypes.c_uint64),
        ("method", ctypes.c_uint),
        ("results", ctypes.c_uint64 * 8),
    )


class PathQuery(NamedTuple):
    source_lid: int
    destination_lid: int
    pkey: int
    service_id: int | None
    qos_class: int | None


class PathRecord(NamedTuple):
    sl: int
    mtu: int
    rate: int
    packet_life: int


@contextmanager
def path_finder(
    port: LocalPort, manager_lid: int, default_key_slot: int
) -> Iterator[Callable[[PathQuery], PathRecord | None]]:
    """Gives a function that returns None for no path or no answer."""
    mad = library("libibmad.so.5")
    mad.mad_rpc_open_port.restype = mad.sa_rpc_call.restype = ctypes.c_void_p
    handle = ctypes.c_void_p(mad.mad_rpc_open_port(port.device.encode(), port.number, (ctypes.c_int * 1)(_SA_CLASS), 1))
    if not handle:
        raise FabricError(f"cannot open {port} to ask for paths. That needs root and the ib_umad kernel module.")

    def find(query: PathQuery) -> PathRecord | None:
        source, destination, pkey, service_id, qos_class = query
        mask = _BY_LIDS | _BY_PKEY | _BY_SERVICE * (service_id is not None) | _BY_CLASS * (qos_class is not None)
        request = _RECORD.pack(service_id or 0, destination, source, pkey, (qos_class or 0) << 4, 0, 0, 0)
        buffer = ctypes.create_string_buffer(request, 256)  # The reply replaces the request.
        address, call = Address(lid=manager_lid, pkey_index=default_key_slot), _Call(_PATH_RECORD, 0, mask, _GET)
        if not mad.sa_rpc_call(handle, buffer, ctypes.byref(address), ctypes.byref(call), _TIMEOUT_MS):
            return None
        class_and_sl, mtu, rate, life = _RECORD.unpack_from(buffer.raw)[-4:]
        return PathRecord(class_and_sl & 0xF, mtu & 0x3F, rate & 0x3F, life & 0x3F)

    try:
        yield find
    finally:
        mad.mad_rpc_close_port(handle)
