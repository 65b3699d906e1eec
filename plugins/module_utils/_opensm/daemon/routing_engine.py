"""Which engine routed the fabric. OpenSM falls back to another without failing, and says so only in its log."""

from __future__ import annotations

import signal
from typing import Any

from ..._model.options import UNSET
from ..._system.waiting import wait_for
from .log import Log
from .running_state import RunningState

_FALLBACK = "minhop"
_FLUSH_SECONDS = 2
_EVENTS = (
    r" 0x\w\w -> (?:.*: )?(?:(?P<start>OpenSM \d.*)|(?P<used>[\w-]+) tables configured on all switches"
    r"|(?P<failed>[\w-]+): cannot build (?:lid matrices|fwd tables)|(?P<none>No routing engine able to.*)"
    r"|cannot find or setup routing engine '(?P<unknown>[^']*)')"
)


def engines_to_try(option: str | None) -> list[str]:
    """In OpenSM's order, from the value of routing_engine."""
    listed = (option or "").replace(",", " ").split()
    engines = [engine for engine in listed if engine not in ("no_fallback", UNSET)]
    return engines if engines and "no_fallback" in listed else [*engines, _FALLBACK]


def routing_status(state: RunningState) -> dict[str, Any]:
    """`used` and `fell_back` are None where the log does not tell, as after its rotation or on a standby."""
    engines = engines_to_try(state.at_start("routing_engine"))
    if engines[0] == _FALLBACK:  # It routes any fabric.
        return {"requested": _FALLBACK, "used": _FALLBACK, "fell_back": False}
    log = Log.whole(state)
    used = _last_engine(log, engines)
    if used not in (None, engines[0]) and _flush(state, log):  # A later success may still be in the buffer.
        used = _last_engine(log, engines)
    return {"requested": engines[0], "used": used, "fell_back": used and used != engines[0]}


def _last_engine(log: Log, candidates: list[str]) -> str | None:
    """After a failure the next candidate counts as used, since a failure of that one would be in the log too."""
    for event in reversed(log.matches(_EVENTS)):
        failed = event["failed"] or event["unknown"]
        if failed in candidates:
            return [*candidates, "none"][candidates.index(failed) + 1]
        if not failed:
            return "none" if event["none"] else event["used"]
    return None


def _flush(state: RunningState, log: Log) -> bool:
    """SIGUSR1 is what logrotate sends. It reopens the log, which empties it unless accum_log_file is set."""
    process, size = state.daemon.process, log.size
    if {state.at_start("accum_log_file"), state.now("accum_log_file")} - {None, "TRUE"}:
        return False
    if not process.catches(signal.SIGUSR1):
        return False
    process.send(signal.SIGUSR1)
    return wait_for(lambda: log.size != size, _FLUSH_SECONDS)
