"""The M_Keys that the ports have now. The options say what they are to have, and the cache what they were given."""

from __future__ import annotations

import signal
import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from ..._formats.c_numbers import whole_number
from ..._formats.key_cache import End
from ..._formats.opensm_conf import read_options
from ..._live.keys import CachedKeys, Keys
from ..._live.local_ports import LocalPort
from ..._model.key_options import KeyOptions
from ..._model.security_profile import LEVEL, PER_PORT
from ..._system.files import read_file
from ..._system.processes import Process
from ..._system.waiting import wait_for
from .key_cache import KeyCache
from .running_state import RunningState

_IDLE_SECONDS = 2.5  # Longer than OpenSM waits for any answer.
_STRAY_WRITES = 8  # Its polls, and its answers to those of others.
_BUSY_CPU_SECONDS = 0.1
_DUMP_TO_CACHE_SECONDS = 2
_READERS_PATIENCE = 30

_waited_out: set[object] = set()


def key_options(options: Mapping[str, str]) -> KeyOptions:
    def number(name: str, default: int) -> int:
        value = whole_number(options.get(name, ""))
        return default if value is None else value

    return KeyOptions(number("m_key", 0), number("sm_key", 1), number(LEVEL, 0), options.get(PER_PORT) == "TRUE")


def keys_in_force(running: RunningState | None, configured: Mapping[str, str]) -> KeyOptions:
    """What a daemon goes by from its next heavy sweep on, or else would start with."""
    if not running:
        return key_options(configured)
    from_file = {} if running.options is None else read_options(read_file(running.daemon.config_file))
    options = key_options({**from_file, **running.daemon.flags})
    return replace(options, is_per_port=running.at_start(PER_PORT) == "TRUE")


def keys_last_loaded(running: RunningState | None, configured: Mapping[str, str]) -> KeyOptions:
    """What a daemon is known to have gone by, although its file may say more by now."""
    if not running or not (running.signalled or running.needs_sweep):
        return keys_in_force(running, configured)
    options = key_options({**(running.signalled or running.options or {}), **running.daemon.flags})
    return replace(options, is_per_port=running.at_start(PER_PORT) == "TRUE")


@dataclass(frozen=True)
class PortKeys:
    """The keys as the host of one OpenSM knows them."""

    port: LocalPort
    running: RunningState | None
    configured: Mapping[str, str] = field(repr=False)
    cache: KeyCache

    @classmethod
    def of(cls, port: LocalPort, running: RunningState | None, configured: Mapping[str, str]) -> PortKeys:
        cache = KeyCache.of_daemon(running.daemon) if running else KeyCache.of_port(port.guid)
        return cls(port, running, configured, cache)

    def __call__(self) -> Keys:
        """The keys to send. While protected ports may be getting others, that is waited for."""
        options = keys_in_force(self.running, self.configured)
        if options.protects and self.are_to_change and self._moment not in _waited_out:
            self.await_change(_READERS_PATIENCE)

        cached, local = self.cache.keys, End(self.port.guid, self.port.number)
        if options.is_per_port:
            return CachedKeys(cached, self.cache.neighbors, local, None)
        held = self.own_key or options.m_key  # A port without a key takes any.
        # A port that was off keeps an older key only until the master finds it, and no other cache learns of that.
        if not self.port.is_masters or self.port.guid not in cached or {0, held}.issuperset(cached.values()):
            return Keys(held)
        return CachedKeys({guid: key or held for guid, key in cached.items()}, self.cache.neighbors, local, held)

    @property
    def are_to_change(self) -> bool:
        """Whether a heavy sweep of this daemon would replace keys that ports have, so that no one key is safe."""
        options = keys_in_force(self.running, self.configured)
        if options.is_per_port:
            return options.m_key != keys_last_loaded(self.running, self.configured).m_key
        return bool(options.m_key) and self.own_key not in (0, options.m_key)

    def await_change(self, seconds: float, since: float = 0) -> None:
        """Returns once the daemon has recorded other keys, or is doing nothing. It sends no packet.

        With `since`, a time as files have it, a sweep must also have ended after that.
        """
        if not self.running:
            return
        activity, own_key = _Activity(self.running.daemon.process), self.own_key

        def is_over() -> bool:
            is_recorded = self.own_key != own_key or not self.are_to_change
            if is_recorded and (not since or self._has_swept(since)):
                return True
            return activity.idle_seconds() >= _IDLE_SECONDS

        wait_for(is_over, seconds, what=lambda: "OpenSM to hand out the new M_Keys")
        _waited_out.add(self._moment)

    def hand_out(self, seconds: float) -> None:
        """Has the daemon replace the keys, if its options say so, before any packet is sent with one of them."""
        if self.running and self.are_to_change:
            self.running.daemon.process.send(signal.SIGHUP)
            self.await_change(seconds)

    def _has_swept(self, since: float) -> bool:
        """OpenSM writes its dump and then its cache, but that only if a key has changed."""
        dumped = self.running.last_sweep_end / 1e9 if self.running else 0
        return self.cache.written > since or since < dumped < time.time() - _DUMP_TO_CACHE_SECONDS

    @property
    def _moment(self) -> object:
        return self.running and self.running.daemon.process, self.cache.version

    @property
    def own_key(self) -> int:
        """The key of the local port, which a master sets before any other."""
        return self.cache.keys.get(self.port.guid, keys_last_loaded(self.running, self.configured).m_key)


class _Activity:
    """Tells a sweep from outside the fabric: OpenSM then sends packets or computes routes."""

    def __init__(self, process: Process) -> None:
        self._process = process
        self._note_busy()

    def idle_seconds(self) -> float:
        has_sent = self._process.write_count > self._writes + _STRAY_WRITES
        if has_sent or self._process.cpu_seconds > self._cpu_seconds + _BUSY_CPU_SECONDS:
            self._note_busy()
        return time.monotonic() - self._busy_at

    def _note_busy(self) -> None:
        self._writes, self._cpu_seconds = self._process.write_count, self._process.cpu_seconds
        self._busy_at = time.monotonic()
