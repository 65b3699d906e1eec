"""Queries to the subnet administrator (SA). libibmad takes only replies of one packet, so they go through libibumad."""

from __future__ import annotations

import ctypes
import errno
import struct
import time
from functools import cache
from typing import NamedTuple

from .._formats.sa_records import PACKET_SIZE, SA_CLASS, SA_VERSION, Reply, Request, read_reply, transaction_of
from .._model.errors import FabricError
from .._model.values import DEFAULT_PKEY, FULL_MEMBER_BIT
from .exchange import transactions
from .libraries import library
from .local_ports import LocalPort, general_services_port, local_ports
from .mad import KEYS_PER_BLOCK, PKEY_TABLE, Channel

GENERAL_QUEUE, GENERAL_Q_KEY = 1, 0x80010000
_RMPP_VERSION = 1  # The kernel then puts long replies together.
_TRIES = 2


class SaAddress(NamedTuple):
    lid: int
    sl: int
    pkey_index: int  # The local slot of the default key. A tenant's key in slot 0 would not reach the SA.


class SaClient:
    def __init__(self, handle: int, agent: int, where: SaAddress, timeout: float) -> None:
        self._umad = library("libibumad.so.3")
        self._handle, self._agent, self._where, self._timeout = handle, agent, where, timeout
        self._header_size: int = self._umad.umad_size()

    def ask(self, request: Request) -> Reply | None:
        """The reply, or None when there is no answer, which is also how the SA treats a wrong key."""
        transaction = next(transactions)
        self._send(request.packet(transaction))
        deadline = time.monotonic() + self._timeout
        while received := self._receive(deadline):
            is_lost, packet = received
            if transaction_of(packet) == transaction:  # Any other is about a query that was given up.
                return None if is_lost else read_reply(request.kind, packet)
        return None

    def _send(self, packet: bytes) -> None:
        buffer = ctypes.create_string_buffer(bytes(self._header_size) + packet)
        self._umad.umad_set_addr(buffer, self._where.lid, GENERAL_QUEUE, self._where.sl, ctypes.c_uint(GENERAL_Q_KEY))
        self._umad.umad_set_pkey(buffer, self._where.pkey_index)
        each_try = int(self._timeout * 1000 / _TRIES)
        if self._umad.umad_send(self._handle, self._agent, buffer, len(packet), each_try, _TRIES - 1) < 0:
            raise FabricError("the local port did not take a query for the subnet administrator. Check its link.")

    def _receive(self, deadline: float) -> tuple[bool, bytes] | None:
        """Whether the kernel hands back a query that got no answer, and the packet."""
        size = ctypes.c_int(PACKET_SIZE)
        while (left := deadline - time.monotonic()) > 0:
            buffer = ctypes.create_string_buffer(self._header_size + size.value)
            outcome = self._umad.umad_recv(self._handle, buffer, ctypes.byref(size), int(left * 1000) + 1)
            if outcome >= 0:
                return bool(self._umad.umad_status(buffer)), buffer.raw[self._header_size :][: size.value]
            if outcome != -errno.ENOSPC:  # With that, the reply waits, and `size` is what it needs.
                break
        return None


def default_key_slot(channel: Channel, pkey_capacity: int) -> int:
    """The slot of the default key in the local port's table. Where it has both forms, that of the full member's."""
    limited = 0
    for first in range(0, pkey_capacity, KEYS_PER_BLOCK):
        block = channel.get((), PKEY_TABLE, first // KEYS_PER_BLOCK) or b""
        for slot, (key,) in enumerate(struct.iter_unpack(">H", block), first):
            if key == DEFAULT_PKEY | FULL_MEMBER_BIT:
                return slot
            if key == DEFAULT_PKEY:
                limited = slot
    return limited


def open_sa_client(port: LocalPort, where: SaAddress, timeout: float) -> SaClient:
    return SaClient(*general_services_agent(port, SA_CLASS, SA_VERSION, _RMPP_VERSION), where, timeout)


@cache
def general_services_agent(management_port: LocalPort, packet_class: int, version: int, rmpp: int) -> tuple[int, int]:
    """The handle and the agent. Like a channel's, they last until the process ends."""
    umad, port = library("libibumad.so.3"), general_services_port(management_port, local_ports())
    handle = umad.umad_open_port(port.device.encode(), port.number)
    agent = umad.umad_register(handle, packet_class, version, rmpp, None) if handle >= 0 else -1
    if agent < 0:
        raise FabricError(f"cannot open {port.device} port {port.number} for queries. That needs root and ib_umad.")
    return handle, agent
