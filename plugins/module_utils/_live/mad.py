"""Subnet management queries. Directed routes work whatever state LIDs and routing are in."""

from __future__ import annotations

import ctypes
import math
import struct
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import NamedTuple

from .._formats.attributes import Route, Subnet
from .._model.errors import FabricError
from .._model.tables import Table
from .exchange import TIMEOUT_MS, TRIES
from .keys import Keys
from .libraries import Address, library
from .local_ports import LocalPort
from .pipeline import DIRECTED_ROUTE_CLASS, Pipeline, Query

NODE_DESCRIPTION, NODE_INFO, SWITCH_INFO, PORT_INFO, PKEY_TABLE, _SM_INFO = 0x10, 0x11, 0x12, 0x15, 0x16, 0x20
KEYS_PER_BLOCK = 32
_SM_STATES = ("inactive", "discovering", "standby", "master")
_OWN_MANAGER_MS = 200  # As long as managers wait for each other.


@dataclass(frozen=True)
class Access:
    """The local port and the M_Keys with which a fabric is read."""

    port: LocalPort
    keys: Callable[[], Keys] = Keys  # Asked for each channel, since a sweep can change them.


class ManagerInfo(NamedTuple):
    state: str
    priority: int
    packets_sent: int


class Channel:
    def __init__(self, handle: ctypes.c_void_p, pipeline: Pipeline, keys: Keys) -> None:
        self._handle, self._pipeline, self._keys = handle, pipeline, keys

    def get(self, route: Route, attribute: int, modifier: int = 0) -> bytes | None:
        """The attribute, or None when there is no answer."""
        return self.get_many([(route, attribute, modifier)])[0]

    def get_many(self, queries: Sequence[Query], patient_until: float = math.inf) -> list[bytes | None]:
        """The answers, several times faster than one by one. Past `patient_until`, a missing one ends them all."""
        self._keys.prepare(route for route, _attribute, _modifier in queries)
        return self._pipeline.ask(queries, self._keys, patient_until)

    def set(self, route: Route, attribute: int, modifier: int, value: bytes) -> None:
        """Write the attribute. The answer may be lost with the link, so the caller reads back."""
        if (key := self._keys.at(route)) is None:
            return
        mad, address = library("libibmad.so.5"), Address()
        address.path.hops = len(route)
        address.path.ports[1 : len(route) + 1] = route
        address.path.source_lid = address.path.destination_lid = 0xFFFF
        buffer = ctypes.create_string_buffer(value, 64)
        mad.smp_mkey_set(self._handle, ctypes.c_uint64(key))
        mad.smp_set_via(buffer, ctypes.byref(address), attribute, modifier, 0, self._handle)

    def pkey_table(self, route: Route, capacity: int) -> Table | None:
        return _table(b"".join(block or b"" for block in self.get_many(_table_queries(route, capacity))), capacity)

    def pkey_tables(
        self, subnet: Subnet, ports: Iterable[int] | None = None, patient_until: float = math.inf
    ) -> dict[int, Table | None]:
        """The tables of these ports, by default of all. None stands for no answer."""
        queries = {
            guid: _table_queries(subnet.routes[guid], subnet.ports[guid].pkey_capacity)
            for guid in (subnet.ports if ports is None else ports)
        }
        blocks = iter(self.get_many([query for own in queries.values() for query in own], patient_until))
        return {
            guid: _table(b"".join([next(blocks) or b"" for _query in own]), subnet.ports[guid].pkey_capacity)
            for guid, own in queries.items()
        }

    def manager(self, route: Route = (), is_patient: bool = True) -> ManagerInfo | None:
        """The subnet manager at the end of the route, by default on this very port."""
        query, reply = [(route, _SM_INFO, 0)], None
        if not route:  # One that is starting drops queries, so the first tries come quickly.
            (reply,) = self._pipeline.ask(query, self._keys, timeout_ms=_OWN_MANAGER_MS)
        if reply is None and is_patient:  # OpenSM answers nobody while it waits for hung hosts, 0.8 s at a time.
            (reply,) = self._pipeline.ask(query, self._keys)
        if reply is None:
            return None
        packets_sent, priority_and_state = struct.unpack_from(">IB", reply, 16)
        return ManagerInfo(_SM_STATES[priority_and_state & 3], priority_and_state >> 4, packets_sent)


def open_channel(access: Access) -> Channel:
    return Channel(*_open_port(access.port.device, access.port.number), access.keys())


@cache
def _open_port(device: str, number: int) -> tuple[ctypes.c_void_p, Pipeline]:
    """The port's handle and pipeline. They last until the process ends, as an answer can come late."""
    mad = library("libibmad.so.5")
    mad.mad_rpc_open_port.restype = ctypes.c_void_p
    classes = (ctypes.c_int * 1)(DIRECTED_ROUTE_CLASS)
    handle = ctypes.c_void_p(mad.mad_rpc_open_port(device.encode(), number, classes, 1))
    if not handle:
        raise FabricError(f"cannot open {device} port {number} for management. That needs root and ib_umad.")
    mad.mad_rpc_set_timeout(handle, TIMEOUT_MS)
    mad.mad_rpc_set_retries(handle, TRIES)
    return handle, Pipeline(mad.mad_rpc_portid(handle), mad.mad_rpc_class_agent(handle, DIRECTED_ROUTE_CLASS))


def _table_queries(route: Route, capacity: int) -> list[Query]:
    return [(route, PKEY_TABLE, block) for block in range(math.ceil(max(capacity, 1) / KEYS_PER_BLOCK))]


@lru_cache(maxsize=1024)  # Most ports share their table with many others.
def _table(blocks: bytes, capacity: int) -> Table | None:
    """The table in these blocks, or None when a block is missing."""
    slots = max(capacity, 1)
    return Table.of_slots(struct.unpack_from(f">{slots}H", blocks)) if len(blocks) >= 2 * slots else None
