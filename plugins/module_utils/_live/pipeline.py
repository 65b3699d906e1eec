"""Sends directed-route queries through libibumad, several at a time."""

from __future__ import annotations

import ctypes
import errno
import itertools
import math
import os
import struct
import time
from collections import deque
from collections.abc import Sequence

from .._formats.attributes import Route
from .._model.errors import FabricError
from .libraries import library

Query = tuple[Route, int, int]  # The route, the attribute and its modifier.

TIMEOUT_MS, RETRIES = 200, 3
DIRECTED_ROUTE_CLASS = 0x81
MOST_HOPS = 63

_IN_FLIGHT = 8  # Management packets have no flow control, so switches drop a flood.
_SILENCE_MS = TIMEOUT_MS + 50  # The kernel should have reported a timeout by then.
_PACKET_SIZE, _PERMISSIVE_LID = 256, 0xFFFF
_GET = bytes([1, DIRECTED_ROUTE_CLASS, 1, 1])
_REQUEST = struct.Struct(">4s3xB4xIH2xIQHH93x63s")  # Hops, transaction, attribute, modifier, M_Key, LIDs, route.
_REPLY = struct.Struct(">4xH6xI48x64s")  # Status, transaction, attribute's data.
_ERROR_BITS = 0x7FFF

# No number is used twice, so a late answer is never taken for that of a later query.
transactions = itertools.count(1)


class Pipeline:
    def __init__(self, port: int, agent: int, m_key: int) -> None:
        self._umad, self._port, self._agent, self._m_key = library("libibumad.so.3"), port, agent, m_key
        self._header_size = self._umad.umad_size()
        self._request, self._reply = (ctypes.create_string_buffer(self._header_size + _PACKET_SIZE) for _side in "io")
        self._umad.umad_set_addr(self._request, _PERMISSIVE_LID, 0, 0, 0)
        self._length = ctypes.c_int()
        self._length_pointer = ctypes.byref(self._length)

    def ask(self, queries: Sequence[Query], patient_until: float = math.inf) -> list[bytes | None]:
        """The answers, with None for a refusal or for no answer in three tries.

        Each try can cost a timeout, so past `patient_until` the first query that stays unanswered ends them all.
        """
        answers: list[bytes | None] = [None] * len(queries)
        tries = [0] * len(queries)
        waiting = deque(range(len(queries)))
        in_flight: dict[int, int] = {}  # The query's index, by transaction.
        overdue: dict[int, int] = {}
        while waiting or in_flight:
            while waiting and len(in_flight) < _IN_FLIGHT:
                index = waiting.popleft()
                tries[index] += 1
                in_flight[self._send(*queries[index])] = index

            reply = self._receive()
            if reply is None:
                lost = list(in_flight.values())
                overdue.update(in_flight)
                in_flight.clear()
            else:
                transaction, is_lost, data = reply
                if not is_lost:
                    if (answered := in_flight.pop(transaction, overdue.get(transaction))) is not None:
                        answers[answered] = data
                    continue
                lost = [in_flight.pop(transaction)] if transaction in in_flight else []

            unanswered = [index for index in lost if answers[index] is None]
            again = [index for index in unanswered if tries[index] < RETRIES]
            if len(again) < len(unanswered) and time.monotonic() > patient_until:
                break
            waiting.extendleft(again)
        return answers

    def _send(self, route: Route, attribute: int, modifier: int) -> int:
        transaction = next(transactions)
        _REQUEST.pack_into(
            self._request,
            self._header_size,
            *(_GET, len(route), transaction, attribute, modifier),
            *(self._m_key, _PERMISSIVE_LID, _PERMISSIVE_LID, bytes(route)),
        )
        if (error := self._umad.umad_send(self._port, self._agent, self._request, _PACKET_SIZE, TIMEOUT_MS, 0)) < 0:
            raise FabricError(f"cannot send through the local InfiniBand port: {os.strerror(-error)}.")
        return transaction

    def _receive(self) -> tuple[int, bool, bytes | None] | None:
        """The transaction, whether it timed out, and its data unless it was refused. None when nothing comes."""
        self._length.value = _PACKET_SIZE
        outcome = self._umad.umad_recv(self._port, self._reply, self._length_pointer, _SILENCE_MS)
        if outcome == -errno.ETIMEDOUT:
            return None
        if outcome < 0:
            raise FabricError(f"cannot receive through the local InfiniBand port: {os.strerror(-outcome)}.")
        status, transaction, data = _REPLY.unpack_from(self._reply, self._header_size)
        return transaction, bool(self._umad.umad_status(self._reply)), None if status & _ERROR_BITS else data
