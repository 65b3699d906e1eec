"""Which engine routed the fabric. OpenSM falls back to another without failing, and says so only in its log."""

from __future__ import annotations

import signal

from ..._model.options import UNSET
from ..._system.waiting import wait_for
from .log import Log
from .running_state import RunningState

_FALLBACK = "minhop"
_FLUSH_SECONDS = 2
# These are quoted, and OpenSM's errors about M_Keys and SM_Keys hold their values.
_ERRORS = r" 0x01 -> (?!setup_routing_engines|sa_mad_ctrl|.*(?i:key))\w+: (.*)"
_ERRORS_OF_A_FAILURE = 3  # The engine's reason, that it gave up, and that no engine is left.
_EVENTS = (
    r" 0x\w\w -> (?:.*: )?(?:(?P<start>OpenSM \d.*)|(?P<used>[\w-]+) tables configured on all switches"
    r"|(?P<failed>[\w-]+): cannot build (?:lid matrices|fwd tables)|(?P<none>No routing engine able to.*)"
    r"|cannot find or setup routing engine '(?P<unknown>[^']*)')"
)


def engines_to_try(option: str | None) -> list[str]:
    """The engines in OpenSM's order, from the value of routing_engine."""
    listed = (option or "").replace(",", " ").split()
    engines = [engine for engine in listed if engine not in ("no_fallback", UNSET)]
    return engines if engines and "no_fallback" in listed else [*engines, _FALLBACK]


def fall_back(state: RunningState) -> tuple[str, str] | None:
    """The engine that was asked for and the one that routed, where the log shows that they differ."""
    engines = engines_to_try(state.at_start_or_default("routing_engine"))
    if engines[0] == _FALLBACK:  # It routes any fabric.
        return None
    log = Log.whole(state)
    used = _last_engine(log, engines)
    if used not in (None, engines[0]) and _flush(state, log):  # A later success may still be in the buffer.
        used = _last_engine(log, engines)
    return (engines[0], used) if used and used != engines[0] else None


def routing_failure(state: RunningState) -> str | None:
    """What OpenSM has logged, if no engine could route at its last try."""
    log = Log.whole(state)
    if _last_engine(log, engines_to_try(state.at_start_or_default("routing_engine"))) != "none":
        return None
    errors = [" ".join(match[1].split()).rstrip(".") for match in log.matches(_ERRORS)]
    return "; ".join(errors[-_ERRORS_OF_A_FAILURE:]) or "no engine could route"


def _last_engine(log: Log, candidates: list[str]) -> str | None:
    """The engine that routed last. After a failure that is the next one, whose own failure would be logged too."""
    for event in reversed(log.matches(_EVENTS)):
        failed = event["failed"] or event["unknown"]
        if failed in candidates:
            return [*candidates, "none"][candidates.index(failed) + 1]
        if not failed:
            return "none" if event["none"] else event["used"]
    return None


def _flush(state: RunningState, log: Log) -> bool:
    """Whether SIGUSR1 made the log grow. That signal reopens the log, and empties it without accum_log_file."""
    process, size = state.daemon.process, log.size
    if {state.at_start("accum_log_file"), state.now("accum_log_file")} - {None, "TRUE"}:
        return False
    if not process.catches(signal.SIGUSR1):
        return False
    process.send(signal.SIGUSR1)
    return wait_for(lambda: log.size != size, _FLUSH_SECONDS)
