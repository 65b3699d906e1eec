"""Waits for files and for times. asyncio would take longer to import than a small lab takes to start."""

from __future__ import annotations

import heapq
import itertools
import select
import time
from typing import Any, Callable


class Loop:
    def __init__(self) -> None:
        self.now = time.monotonic()
        self._poll = select.epoll()
        self._readers: dict[int, Callable[[], None]] = {}
        self._timers: list[tuple[float, int, Callable[..., None], tuple[Any, ...]]] = []
        self._order = itertools.count()

    def watch(self, descriptor: int, read: Callable[[], None]) -> None:
        self._readers[descriptor] = read
        self._poll.register(descriptor, select.EPOLLIN)

    def forget(self, descriptor: int) -> None:
        del self._readers[descriptor]
        self._poll.unregister(descriptor)

    def at(self, when: float, action: Callable[..., None], *arguments: Any) -> None:
        heapq.heappush(self._timers, (when, next(self._order), action, arguments))

    def run(self) -> None:
        timers, readers = self._timers, self._readers
        while True:
            ready = self._poll.poll(max(timers[0][0] - time.monotonic(), 0) if timers else -1, 32)
            self.now = time.monotonic()
            for descriptor, _events in ready:
                if read := readers.get(descriptor):
                    read()
            while timers and timers[0][0] <= self.now:
                _when, _order, action, arguments = heapq.heappop(timers)
                action(*arguments)
