"""Sends directed-route queries through libibumad: few to each device, and to several devices at once."""

from __future__ import annotations

import ctypes
import errno
import itertools
import math
import os
import struct
import time
from collections import deque
from collections.abc import Hashable, Sequence

from .._formats.attributes import Route
from .._model.errors import FabricError
from .keys import Keys
from .libraries import library

Query = tuple[Route, int, int]  # The route, the attribute and its modifier.

TIMEOUT_MS, TRIES = 1000, 4  # As in libibnetdisc.
DIRECTED_ROUTE_CLASS = 0x81
MOST_HOPS = 63

# Management packets have no flow control, so a device drops what it cannot take.
_FOR_EACH_DEVICE = 2  # As in libibnetdisc and NVIDIA's OpenSM.
_IN_ALL = 8
_GRACE_MS = 50  # The kernel should have reported a timeout by then.
_PACKET_SIZE, _PERMISSIVE_LID = 256, 0xFFFF
_GET = bytes([1, DIRECTED_ROUTE_CLASS, 1, 1])
_REQUEST = struct.Struct(">4s3xB4xIH2xIQHH93x63s")  # Hops, transaction, attribute, modifier, M_Key, LIDs, route.
_REPLY = struct.Struct(">4xH6xI48x64s")  # Status, transaction, attribute's data.
_ERROR_BITS = 0x7FFF
_NODE_INFO, _NODE_GUID = 0x11, slice(12, 20)
_STRANGERS = "strangers"  # The nodes that have yet to say who they are. Any two may be the same.

# No number is used for two queries, so a late answer is never taken for that of a later one.
transactions = itertools.count(1)


class Pipeline:
    def __init__(self, port: int, agent: int) -> None:
        self._umad, self._port, self._agent = library("libibumad.so.3"), port, agent
        self._header_size = self._umad.umad_size()
        self._request, self._reply = (ctypes.create_string_buffer(self._header_size + _PACKET_SIZE) for _side in "io")
        self._umad.umad_set_addr(self._request, _PERMISSIVE_LID, 0, 0, 0)
        self._length = ctypes.c_int()
        self._length_pointer = ctypes.byref(self._length)
        self._nodes: dict[Route, Hashable] = {}  # Who has answered at the end of each route.

    def ask(
        self, queries: Sequence[Query], keys: Keys, patient_until: float = math.inf, timeout_ms: int = TIMEOUT_MS
    ) -> list[bytes | None]:
        """The answers, with None for a refusal, for no answer in four tries, and for a port whose key is not known.

        Each try can cost a timeout, so past `patient_until` the first query that stays unanswered ends them all.
        """
        batch = _Batch(queries, [self._device(route, attribute) for route, attribute, _modifier in queries])
        patience = (timeout_ms + _GRACE_MS) / 1000
        while True:
            while next_query := batch.next_query():
                transaction, query = next_query
                key = keys.at(query[0])
                if key is not None and self._send(transaction, query, key, timeout_ms):
                    batch.note_sent(transaction, time.monotonic() + patience)
                else:
                    batch.note_unsent(transaction)
            if not batch.deadlines:
                break
            oldest, deadline = next(iter(batch.deadlines.items()))
            transaction, is_lost, data = self._receive(deadline) or (oldest, True, None)
            if not is_lost:
                batch.note_answer(transaction, data)
            elif batch.note_loss(transaction) and time.monotonic() > patient_until:
                break
        for (route, attribute, _modifier), answer in zip(queries, batch.answers):
            if attribute == _NODE_INFO and answer:
                self._nodes[route] = answer[_NODE_GUID]
        return batch.answers

    def _device(self, route: Route, attribute: int) -> Hashable:
        return self._nodes.get(route) or (_STRANGERS if attribute == _NODE_INFO else route)

    def _send(self, transaction: int, query: Query, key: int, timeout_ms: int) -> bool:
        """False where the local port refuses the key. It does so at once, unlike the others."""
        route, attribute, modifier = query
        _REQUEST.pack_into(
            self._request,
            self._header_size,
            *(_GET, len(route), transaction, attribute, modifier),
            *(key, _PERMISSIVE_LID, _PERMISSIVE_LID, bytes(route)),
        )
        if self._umad.umad_send(self._port, self._agent, self._request, _PACKET_SIZE, timeout_ms, 0) >= 0:
            return True
        if not route and ctypes.get_errno() == errno.EINVAL:
            return False
        raise FabricError(f"cannot send through the local InfiniBand port: {os.strerror(ctypes.get_errno())}.")

    def _receive(self, deadline: float) -> tuple[int, bool, bytes | None] | None:
        """The transaction, whether it timed out, and its data unless it was refused. None when nothing comes."""
        self._length.value = _PACKET_SIZE
        wait_ms = max(1, int((deadline - time.monotonic()) * 1000))
        outcome = self._umad.umad_recv(self._port, self._reply, self._length_pointer, wait_ms)
        if outcome == -errno.ETIMEDOUT:
            return None
        if outcome < 0:
            raise FabricError(f"cannot receive through the local InfiniBand port: {os.strerror(-outcome)}.")
        status, transaction, data = _REPLY.unpack_from(self._reply, self._header_size)
        return transaction, bool(self._umad.umad_status(self._reply)), None if status & _ERROR_BITS else data


class _Batch:
    """Which query is next. All tries of one share its transaction, as the kernel's do, so a late answer counts."""

    def __init__(self, queries: Sequence[Query], devices: Sequence[Hashable]) -> None:
        self.answers: list[bytes | None] = [None] * len(queries)
        self.deadlines: dict[int, float] = {}  # Of the transactions in flight, the oldest first.
        self._queries, self._devices = queries, list(devices)
        self._open: dict[int, int] = {}  # The query's index, by transaction.
        self._losses: dict[int, int] = {}
        self._retries: deque[int] = deque()
        self._answering: set[Route] = set()
        self._silent: set[Route] = set()
        self._waiting: dict[Hashable, deque[int]] = {}
        for index, device in enumerate(devices):
            self._waiting.setdefault(device, deque()).append(index)
        # A device stands here once for each query that it can take now.
        self._free = deque(device for device in self._waiting for _place in range(_FOR_EACH_DEVICE))

    def next_query(self) -> tuple[int, Query] | None:
        if self._retries:
            transaction = self._retries.popleft()
            return transaction, self._queries[self._open[transaction]]
        while self._free and len(self.deadlines) < _IN_ALL:
            waiting = self._waiting[self._free.popleft()]
            while waiting:
                index = waiting.popleft()
                if self._queries[index][0] not in self._silent:
                    transaction = next(transactions)
                    self._open[transaction] = index
                    return transaction, self._queries[index]
        return None

    def note_sent(self, transaction: int, deadline: float) -> None:
        self.deadlines[transaction] = deadline

    def note_unsent(self, transaction: int) -> None:
        self._silent.add(self._queries[self._close(transaction)][0])

    def note_answer(self, transaction: int, data: bytes | None) -> None:
        if self.deadlines.pop(transaction, None):  # Any other was answered before, or given up.
            index = self._close(transaction)
            self.answers[index] = data
            self._answering.add(self._queries[index][0])

    def note_loss(self, transaction: int) -> bool:
        """Whether the query is given up. So are the others for a port that has answered none."""
        if not self.deadlines.pop(transaction, None):
            return False
        index = self._open[transaction]
        self._losses[index] = self._losses.get(index, 0) + 1
        if self._losses[index] < TRIES:
            self._retries.append(transaction)
            if self._devices[index] == _STRANGERS:  # Most likely a hung host, which must not hold up the rest.
                self._devices[index] = None
                self._free.appendleft(_STRANGERS)
            return False
        if (route := self._queries[self._close(transaction)][0]) not in self._answering:
            self._silent.add(route)
        return True

    def _close(self, transaction: int) -> int:
        """The query's index. Its device can take another."""
        index = self._open.pop(transaction)
        if self._waiting.get(self._devices[index]):
            self._free.appendleft(self._devices[index])
        return index
