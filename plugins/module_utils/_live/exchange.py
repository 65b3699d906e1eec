"""Sends management packets through libibumad: few to each device, and to several devices at once."""

from __future__ import annotations

import ctypes
import errno
import itertools
import math
import os
import struct
import time
from collections import deque
from collections.abc import Callable, Hashable, Sequence

from .._model.errors import FabricError
from .libraries import library

TIMEOUT_MS, TRIES = 1000, 4  # As in libibnetdisc.
STRANGERS = "strangers"  # The nodes that have yet to say who they are. Any two may be the same.

# Management packets have no flow control, so a device drops what it cannot take.
_FOR_EACH_DEVICE = 2  # As in libibnetdisc and NVIDIA's OpenSM.
_IN_ALL = 8
_TIMER_SLACK, _GRACE_MS = 9 / 8, 50  # The kernel should have reported a timeout by then. Its timers round up.
_PACKET_SIZE = 256
_REPLY = struct.Struct(">4xH6xI48x64s")  # Status, transaction, attribute's data.
_ERROR_BITS = 0x7FFF

# No number is used for two queries, so a late answer is never taken for that of a later one.
transactions = itertools.count(1)


class Exchange:
    """One agent on the local port. Its user writes each packet into `request`, after `header_size` bytes."""

    def __init__(self, port: int, agent: int) -> None:
        self.umad, self._port, self._agent = library("libibumad.so.3"), port, agent
        self.header_size = self.umad.umad_size()
        self.request, self._reply = (ctypes.create_string_buffer(self.header_size + _PACKET_SIZE) for _side in "io")
        self._length = ctypes.c_int()
        self._length_pointer = ctypes.byref(self._length)
        self._overdue: set[int] = set()  # The transactions whose timeout the kernel has not reported in time.

    def answers(
        self,
        batch: Batch,
        send: Callable[[int, int], bool],
        patient_until: float = math.inf,
        timeout_ms: int = TIMEOUT_MS,
    ) -> list[bytes | None]:
        """The answers, with None for a refusal, for no answer in four tries, and for a query that was not sent.

        `send` gets a transaction and a query's index, and tells whether it has sent that. Each try can cost a timeout,
        so past `patient_until` the first query that stays unanswered ends them all.
        """
        patience = (timeout_ms * _TIMER_SLACK + _GRACE_MS) / 1000
        while True:
            while next_query := batch.next_query():
                transaction, index = next_query
                if send(transaction, index):
                    batch.note_sent(transaction, time.monotonic() + patience)
                else:
                    batch.note_unsent(transaction)
            if not batch.deadlines:
                break
            oldest, deadline = next(iter(batch.deadlines.items()))
            if not (received := self._receive(deadline)):
                self._overdue.add(oldest)
            transaction, is_lost, data = received or (oldest, True, None)
            if not is_lost:
                batch.note_answer(transaction, data)
            elif batch.note_loss(transaction) and time.monotonic() > patient_until:
                break
        return batch.answers

    def send(self, timeout_ms: int = TIMEOUT_MS, tolerated: int = 0) -> bool:
        """Whether the request has left. Any error but the `tolerated` one fails."""
        if self.umad.umad_send(self._port, self._agent, self.request, _PACKET_SIZE, timeout_ms, 0) >= 0:
            return True
        _status, transaction, _data = _REPLY.unpack_from(self.request, self.header_size)
        if ctypes.get_errno() == errno.EINVAL and transaction in self._overdue:
            return True  # The kernel still holds the last try, and refuses a second with its transaction.
        if tolerated and ctypes.get_errno() == tolerated:
            return False
        raise FabricError(f"cannot send through the local InfiniBand port: {os.strerror(ctypes.get_errno())}.")

    def _receive(self, deadline: float) -> tuple[int, bool, bytes | None] | None:
        """The transaction, whether it timed out, and its data unless it was refused. None when nothing comes."""
        self._length.value = _PACKET_SIZE
        wait_ms = max(1, int((deadline - time.monotonic()) * 1000))
        outcome = self.umad.umad_recv(self._port, self._reply, self._length_pointer, wait_ms)
        if outcome == -errno.ETIMEDOUT:
            return None
        if outcome < 0:
            raise FabricError(f"cannot receive through the local InfiniBand port: {os.strerror(-outcome)}.")
        status, transaction, data = _REPLY.unpack_from(self._reply, self.header_size)
        return transaction, bool(self.umad.umad_status(self._reply)), None if status & _ERROR_BITS else data


class Batch:
    """Which query is next. All tries of one share its transaction, as the kernel's do, so a late answer counts."""

    def __init__(self, addresses: Sequence[Hashable], devices: Sequence[Hashable]) -> None:
        """For each query, its route or LID, and the device that it will keep busy."""
        self.answers: list[bytes | None] = [None] * len(addresses)
        self.deadlines: dict[int, float] = {}  # Of the transactions in flight, the oldest first.
        self._addresses, self._devices = addresses, list(devices)
        self._open: dict[int, int] = {}  # The query's index, by transaction.
        self._losses: dict[int, int] = {}
        self._retries: deque[int] = deque()
        self._answering: set[Hashable] = set()
        self._silent: set[Hashable] = set()
        self._waiting: dict[Hashable, deque[int]] = {}
        for index, device in enumerate(devices):
            self._waiting.setdefault(device, deque()).append(index)
        # A device stands here once for each query that it can take now.
        self._free = deque(device for device in self._waiting for _place in range(_FOR_EACH_DEVICE))

    def next_query(self) -> tuple[int, int] | None:
        """Its transaction and its index."""
        if self._retries:
            transaction = self._retries.popleft()
            return transaction, self._open[transaction]
        while self._free and len(self.deadlines) < _IN_ALL:
            waiting = self._waiting[self._free.popleft()]
            while waiting:
                index = waiting.popleft()
                if self._addresses[index] not in self._silent:
                    transaction = next(transactions)
                    self._open[transaction] = index
                    return transaction, index
        return None

    def note_sent(self, transaction: int, deadline: float) -> None:
        self.deadlines[transaction] = deadline

    def note_unsent(self, transaction: int) -> None:
        self._silent.add(self._addresses[self._close(transaction)])

    def note_answer(self, transaction: int, data: bytes | None) -> None:
        if self.deadlines.pop(transaction, None):  # Any other was answered before, or given up.
            index = self._close(transaction)
            self.answers[index] = data
            self._answering.add(self._addresses[index])

    def note_loss(self, transaction: int) -> bool:
        """Whether the query is given up. So are the others for a port that has answered none."""
        if not self.deadlines.pop(transaction, None):
            return False
        index = self._open[transaction]
        self._losses[index] = self._losses.get(index, 0) + 1
        if self._losses[index] < TRIES:
            self._retries.append(transaction)
            if self._devices[index] == STRANGERS:  # Most likely a hung host, which must not hold up the rest.
                self._devices[index] = None
                self._free.appendleft(STRANGERS)
            return False
        if (address := self._addresses[self._close(transaction)]) not in self._answering:
            self._silent.add(address)
        return True

    def _close(self, transaction: int) -> int:
        """The query's index. Its device can take another."""
        index = self._open.pop(transaction)
        if self._waiting.get(self._devices[index]):
            self._free.appendleft(self._devices[index])
        return index
