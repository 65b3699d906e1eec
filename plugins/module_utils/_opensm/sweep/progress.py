"""Follows a sweep without the log, which OpenSM does not flush: by the packets it sends and the CPU it uses."""

from __future__ import annotations

import signal
import time

from ..._formats.c_numbers import whole_number
from ..._live.mad import Access, ManagerInfo, open_channel
from ..._model.errors import FabricError
from ..daemon.process import Daemon
from ..daemon.running_state import RunningState

SLOW_READING_SECONDS = 10
_SWEEP_TO_READING = 10
_BUSY_CPU_SHARE = 0.2
_STRAY_PACKETS = 2  # Its answers to standbys, which poll it now and then.
_STRAY_SECONDS = 0.5  # Slow devices let a sweep send no more than that between two samples.
_SHORTEST_SAMPLE = 0.1  # CPU time is counted in ticks of 10 ms.


class SweepWatch:
    def __init__(self, daemon: Daemon, access: Access) -> None:
        self._daemon = daemon
        self._access = access
        self.manager: ManagerInfo | None = None  # None while it does not answer.
        self._was_silent = False
        self.packets_since_signal = 0
        self._counter: int | None = None
        self._recent: list[tuple[float, int]] = []  # When it was seen to have sent a few packets, and how many.
        self._busy_at = self._sampled_at = time.monotonic()
        self._cpu_seconds = daemon.process.cpu_seconds

    @property
    def state(self) -> str:
        return self.manager.state if self.manager else "unknown"

    @property
    def quiet_seconds(self) -> float:
        return self._sampled_at - self._busy_at

    def signal(self) -> None:
        self.look()
        self._daemon.process.send(signal.SIGHUP)
        self.packets_since_signal, self._busy_at = 0, time.monotonic()

    def look(self) -> str:
        """Take a sample, and return the manager's state."""
        require_alive(self._daemon)
        self.manager = open_channel(self._access).manager(is_patient=not self._was_silent)
        self._was_silent = self.manager is None
        require_alive(self._daemon)

        now, sent = time.monotonic(), 0
        if self.manager:
            if self._counter is not None:  # Its answer to our last query counts too.
                sent = max(0, (self.manager.packets_sent - self._counter) % (1 << 32) - 1)
            self._counter = self.manager.packets_sent
        self._recent = [(at, count) for at, count in (*self._recent, (now, sent)) if at > now - _STRAY_SECONDS]
        if (lately := sum(count for _at, count in self._recent)) > _STRAY_PACKETS or not self.manager:
            self.packets_since_signal += lately
            self._busy_at, self._recent = now, []
        if now - self._sampled_at >= _SHORTEST_SAMPLE:
            cpu_seconds = self._daemon.process.cpu_seconds
            if cpu_seconds - self._cpu_seconds > _BUSY_CPU_SHARE * (now - self._sampled_at):
                self._busy_at = now
            self._sampled_at, self._cpu_seconds = now, cpu_seconds
        return self.state


def seconds_for_sweep(reading_seconds: float) -> float:
    """How long a sweep may take on a fabric that takes this long to read. OpenSM asks one device at a time."""
    return _SWEEP_TO_READING * reading_seconds


def seconds_for_silent_port(state: RunningState) -> float:
    """How long OpenSM waits, without a packet or any work, for a port that does not answer."""
    timeout_ms = whole_number(state.now("transaction_timeout") or "200") or 0
    retries = whole_number(state.now("transaction_retries") or "3") or 0
    return timeout_ms * (retries + 1) / 1000


def require_alive(daemon: Daemon) -> None:
    if not daemon.process.is_alive:
        raise FabricError(f"OpenSM's {daemon} has died. Its log or the system journal may say why.", cause="died")
