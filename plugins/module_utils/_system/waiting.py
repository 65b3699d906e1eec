"""Polling with a deadline. A long wait says what it is for: in the module's log meanwhile, and in a warning after."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import TypeVar

from ansible.module_utils.common.warnings import warn

_Answer = TypeVar("_Answer")

LOG_EVERY_SECONDS, WARN_AFTER_SECONDS = 5.0, 30.0

_logs: list[Callable[[str], None]] = []


def log_waits_to(log: Callable[[str], None]) -> None:
    """Ansible shows nothing of a task until it ends, so the host's log is the only place to look meanwhile."""
    _logs[:] = [log]


def announce_wait(subject: str) -> None:
    for log in _logs:
        log(f"Waiting for {subject}.")


def wait_for(
    ask: Callable[[], _Answer], seconds: float, pause: float = 0.02, what: Callable[[], str] | None = None
) -> _Answer:
    """The first answer that is true, or the last one when the time is up. It asks at least once.

    `what` names what is being waited for at that moment. A timeout is for the caller to report.
    """
    started, next_report, subject = time.monotonic(), LOG_EVERY_SECONDS, None
    while not (answer := ask()) and (waited := time.monotonic() - started) < seconds:
        if what and waited >= next_report:
            subject, next_report = what(), waited + LOG_EVERY_SECONDS
            announce_wait(f"{subject}: {waited:.0f} of at most {seconds:.0f} s")
        time.sleep(pause)
    if answer and subject and (waited := time.monotonic() - started) >= WARN_AFTER_SECONDS:
        warn(f"Waited {waited:.0f} s for {subject}.")
    return answer
