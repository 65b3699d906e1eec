"""Signals one daemon and waits until the ports prove that it has applied its files. The caller holds the lock."""

from __future__ import annotations

import signal
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NoReturn

from ..._contract.silent_ports import BEFORE_VERDICT, SilentPorts
from ..._formats.attributes import Subnet
from ..._formats.partitions.reading import RUNS_OPEN
from ..._live.mad import Access
from ..._model.errors import FabricError, first_few
from ..._system.files import read_file
from ..._system.waiting import wait_for
from ..daemon.access import access_of_daemon
from ..daemon.installation import Installation
from ..daemon.log import Log
from ..daemon.nvidia import may_skip_heavy_sweep
from ..daemon.port_keys import PortKeys
from ..daemon.running_state import RunningState
from ..files.partitions import require_accepted
from .progress import SLOW_READING_SECONDS, SweepWatch, require_alive, seconds_for_silent_port, seconds_for_sweep
from .silence import Silence, is_blind, note_cables, silent_switches
from .unproved import UnprovedTables, every_port
from .verification import Verification

# How long OpenSM must be idle before a sweep counts as over: briefly before reading the ports or signalling again,
# which cost nothing, and for longer than its own retries take before giving up.
_LULL_SECONDS, _IDLE_SECONDS = 0.2, 2.0
_SHARES_OF_TIME = (0.5, 1)  # Of what is left, for each signal.
_LOST_SIGNAL_SECONDS = 1.0
_POLL_SECONDS = 0.05
_RESTLESS_SECONDS = 15  # While a port is found and gives no table, OpenSM starts one sweep after another.


@dataclass
class SweepResult:
    pid: int
    sm_state: str = "unknown"
    signals_sent: int = 0
    ports_verified: int = 0
    mismatches: list[dict[str, Any]] = field(default_factory=list)
    silent_ports: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


class Sweep:
    """Failures carry a `cause`: rejected, died, timeout or mismatch."""

    def __init__(
        self, opensm: Installation, state: RunningState, timeout: float, silent: SilentPorts = BEFORE_VERDICT
    ) -> None:
        self._silent, self._unproved = silent, UnprovedTables(state)
        self._opensm, self._packets_before_reading = opensm, 0
        self._state, self._daemon, self._timeout = state, state.daemon, timeout
        self._deadline = time.monotonic() + timeout
        self._file = opensm.partitions_of(state)
        self.log = Log.from_now(state)
        self.result = SweepResult(state.daemon.process.pid)

        self._content = read_file(self._file)
        self._conf = require_accepted(self._file, self._content, opensm.dialect())
        if not self._conf.exists:
            self.result.warnings.append(f"{self._file} does not exist, so every port can talk to every other.")

    def look(self) -> SweepResult:
        """Read the ports, and send nothing."""
        self.result.sm_state = SweepWatch(self._daemon, self._access()).look()
        if self.result.sm_state == "master":
            self._note(verification := self._verify_all())
            if silent := verification.subnet.silent:
                self.result.warnings.append(f"There is no answer from {first_few(silent)}.")
        return self.result

    def signal_only(self) -> SweepResult:
        self._wait_until_ready()
        self._daemon.process.send(signal.SIGHUP)
        self.result.signals_sent = 1
        return self._done_unread()

    def run(self, to_the_end: bool = False, awaited: Subnet | None = None) -> SweepResult:
        """The result of a verified sweep. Routing follows the tables, and is waited for only with `to_the_end`.

        With `awaited`, only those ports are read, as long as all goes well. The caller must read the others.
        A hung host is never waited for. If its table has changed, that stays on record until it has been read.
        """
        if self._silent.is_cut_off:
            return self.signal_only()
        self._wait_until_ready()
        watch = SweepWatch(self._daemon, self._access())
        PortKeys.of(self._access().port, self._state, {}).hand_out(self._seconds_left)
        wait_for(
            lambda: watch.look() not in ("unknown", "discovering"),
            self._seconds_left,
            _POLL_SECONDS,
            lambda: f"OpenSM's {self._daemon} to {'end its discovery' if watch.manager else 'answer'}",
        )
        self.result.sm_state = watch.state
        if watch.state in ("standby", "inactive"):
            return self.signal_only()

        verification = self._first_reading(awaited)
        if verification.has_silence and verification.differing and self._is_first_without_verdict:
            self._unproved.save(self._content, every_port(self._conf))  # The file has changed, and nobody knows how.
        was_open = verification.shows_open_fabric
        has_swept = False
        for seconds in self._attempts(watch):
            has_swept = self._wait(watch, verification, to_the_end, seconds)
            if watch.state == "standby":  # A new priority made it hand over.
                return self._done_unread()
            self._packets_before_reading = watch.packets_since_signal
            verification = self._confirm(verification, to_the_end)
            if watch.look() == "master" and has_swept and self._is_proved(verification):
                return self._done_after(verification, is_whole=verification.subnet is not awaited)
            if has_swept and verification.is_clean and self.result.signals_sent == len(_SHARES_OF_TIME):
                break  # Only hung hosts are left, and no sweep helps those.
        if not self._is_proved(verification):
            with suppress(FabricError):  # What is wrong with the ports matters more than a full disk.
                self._state.note_wrong_ports()
        return self._fail_with_cause(watch, verification, has_swept, was_open)

    def _first_reading(self, awaited: Subnet | None) -> Verification:
        """It also puts the deadline off, where the devices are too slow for OpenSM to meet it."""
        started = time.monotonic()
        verification = self._verify_all(awaited)
        if awaited and (not verification.differing or verification.shows_open_fabric):
            verification = self._verify_all()
        seconds = time.monotonic() - started
        if seconds > SLOW_READING_SECONDS and not verification.has_silence:
            more = max(0, int(seconds_for_sweep(seconds) - self._timeout))
            self._timeout, self._deadline = self._timeout + more, self._deadline + more
        return verification

    @property
    def _is_first_without_verdict(self) -> bool:
        return self._silent.changed_must_answer and not self._unproved.exists

    def _silence(self, verification: Verification) -> Silence:
        if not verification.has_silence:
            return Silence()
        touched = self._unproved.touched_by(self._content, self._conf).difference(self._silent.off)
        return verification.silence(self._state, touched, self._conf)

    def _missed_answers(self, verification: Verification) -> list[str]:
        """The silent places that fail the sweep."""
        if is_blind(verification.subnet) or len(verification.mute) == len(verification.expected):
            return list(verification.subnet.silent or self._silence(verification).places)
        if not self._silent.changed_must_answer:
            return []
        return [*silent_switches(self._state, verification.subnet), *self._silence(verification).owed_places]

    def _is_proved(self, verification: Verification) -> bool:
        return verification.is_clean and not self._missed_answers(verification)

    def _attempts(self, watch: SweepWatch) -> Iterator[float]:
        """The time for each sweep: two that we ask for, then any that OpenSM goes on to make, as when links flap."""
        for share in _SHARES_OF_TIME:
            watch.signal()
            self.result.signals_sent += 1
            yield self._seconds_left * share

        def has_resumed() -> bool:
            return watch.packets_since_signal > self._packets_before_reading

        def has_resumed_or_is_idle() -> bool:
            watch.look()
            return has_resumed() or watch.quiet_seconds >= _IDLE_SECONDS

        while self._seconds_left > 0:
            wait_for(has_resumed_or_is_idle, self._seconds_left, _POLL_SECONDS, self._end_of_sweep)
            if not has_resumed():
                return
            yield self._seconds_left

    def _end_of_sweep(self) -> str:
        return f"OpenSM's {self._daemon} to end its sweep"

    def _wait(self, watch: SweepWatch, tables: Verification, to_the_end: bool, seconds: float) -> bool:
        """Returns whether OpenSM was seen to sweep."""
        is_light = may_skip_heavy_sweep(self._opensm, self._state, bool(tables.differing))
        awaited = [] if to_the_end and not is_light else tables.differing
        stall = seconds_for_silent_port(self._state) if tables.has_silence else 0
        restless_until = time.monotonic() + (_RESTLESS_SECONDS if to_the_end else 0)
        is_last_signal = self.result.signals_sent == len(_SHARES_OF_TIME)

        def has_swept() -> bool:
            if is_light and not awaited and watch.quiet_seconds >= _LOST_SIGNAL_SECONDS + stall:
                return True  # A P_Key sweep that has no table to set sends nothing.
            return watch.packets_since_signal >= 2 * len(tables.expected)  # More than a light sweep sends.

        def has_programmed() -> bool:
            return not tables.differing and any(port not in tables.wrong for port in awaited)

        def is_over() -> bool:
            self.result.sm_state = watch.look()
            if watch.state == "standby":
                return True
            may_end = not to_the_end or watch.quiet_seconds >= _LULL_SECONDS + stall
            if awaited and may_end and tables.has_caught_up(self._deadline) and has_programmed():
                return True
            if not has_swept():
                return not is_last_signal and watch.quiet_seconds >= _LOST_SIGNAL_SECONDS + stall
            if tables.mute and not (awaited and tables.differing) and time.monotonic() >= restless_until:
                return True
            return watch.quiet_seconds >= _LULL_SECONDS + stall

        def what() -> str:
            return f"OpenSM's {self._daemon} to program {tables.wrong_ports()}"

        wait_for(is_over, seconds, _POLL_SECONDS, what if awaited else self._end_of_sweep)
        return has_swept() or has_programmed()

    def _confirm(self, verification: Verification, to_the_end: bool) -> Verification:
        """Read every port that answered, also those that were right. If one is wrong, the fabric may have changed.

        New options may have ended a silence, as a new M_Key does, so after those all is walked again.
        """
        is_stale = bool(self._missed_answers(verification)) or (to_the_end and verification.has_silence)
        if not is_stale:
            verification.read(verification.expected.keys() - set(verification.mute), self._deadline)
        if is_stale or not self._is_proved(verification):
            verification = self._verify_all()
        self._note(verification)
        return verification

    def _fail_with_cause(
        self, watch: SweepWatch, verification: Verification, has_swept: bool, was_open: bool
    ) -> NoReturn:
        """Tables that were open before the signal prove no rejection: a stuck daemon leaves them so too."""
        error = self.log.partition_error()
        if verification.shows_open_fabric and (error or not was_open):
            reason = f"Its log says: {error}" if error else f"Its log, {self.log.path}, may say why."
            self._fail("rejected", f"OpenSM rejected {self._file}: {RUNS_OPEN}. {reason}")
        if watch.state != "master" or not has_swept:
            why = {
                "unknown": "it does not answer. Is the process stopped or stuck?",
                "discovering": f"it is still discovering. Is the link of {verification.access.port} up?",
            }.get(watch.state, "it did not start a sweep.")
            if not self._is_proved(verification):
                why += f" Not as predicted: {verification.wrong_ports()}."
            self._fail("timeout", f"waited {self._timeout} s for OpenSM's {self._daemon}, but {why}")
        summary = f"{verification.ports_verified} of {len(verification.expected)} ports match {self._file}"
        causes = verification.explain(self._conf, self._missed_answers(verification))
        if self._seconds_left <= 0:
            waited = f"waited {self._timeout} s for OpenSM's {self._daemon} to program the ports"
            self._fail("timeout", f"{waited}, and {summary}. {causes}")
        self._fail("mismatch", f"after two sweeps, {summary}. {causes}")

    def _access(self) -> Access:
        access = access_of_daemon(self._state)
        if not (port := access.port).is_infiniband:
            raise FabricError(f"OpenSM's {self._daemon} is bound to {port}. Give it the GUID of an InfiniBand port.")
        return access

    def _verify_all(self, part: Subnet | None = None) -> Verification:
        allow_both_pkeys = self._state.at_start("allow_both_pkeys") == "TRUE"
        return Verification.of_fabric(self._access(), self._conf, allow_both_pkeys, self._deadline, part)

    def _note(self, verification: Verification) -> None:
        self.result.ports_verified, self.result.mismatches = verification.ports_verified, verification.mismatches()
        self.result.silent_ports = list(self._silence(verification).places)

    def _wait_until_ready(self) -> None:
        daemon, what = self._daemon, f"OpenSM's {self._daemon}"
        if not wait_for(
            lambda: daemon.is_ready or not daemon.process.is_alive, self._seconds_left, what=lambda: f"{what} to start"
        ):
            self._fail(
                "timeout",
                f"waited {self._timeout} s for {what}, but it is still starting. Does another one hold its port?",
            )
        require_alive(self._daemon)

    def _done_after(self, verification: Verification, is_whole: bool) -> SweepResult:
        owed = {*self._silent.owed, *(self._silence(verification).owed if is_whole else verification.mute)}
        self.result.mismatches = []
        if self.result.silent_ports and self._silent.changed_must_answer:
            self.result.warnings.append(
                f"Not verified, for want of an answer: {first_few(self.result.silent_ports)}. No change to their "
                "tables is on record."
            )
        if is_whole:
            with suppress(FabricError):  # Without it, the next sweep is only stricter.
                note_cables(self._state, verification.subnet)
        return self._done(owed - (verification.expected.keys() - verification.wrong.keys()))

    def _done_unread(self) -> SweepResult:
        """Another manager, or nobody, reads the ports."""
        return self._done({*self._unproved.ports, *self._silent.owed})

    def _done(self, unproved: set[int]) -> SweepResult:
        self._unproved.save(self._content, unproved)
        if self._state.needs_sweep:
            self._state.note_groups(self._conf.multicast_groups())
            self._state.note_sweep()
        return self.result

    @property
    def _seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    def _fail(self, cause: str, message: str) -> NoReturn:
        raise FabricError(message, cause=cause, **vars(self.result))
