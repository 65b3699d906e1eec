"""Polling with a deadline."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import TypeVar

_Answer = TypeVar("_Answer")


def wait_for(ask: Callable[[], _Answer], seconds: float, pause: float = 0.02) -> _Answer:
    """The first answer that is true, or the last one when the time is up. It asks at least once."""
    deadline = time.monotonic() + seconds
    while not (answer := ask()) and time.monotonic() < deadline:
        time.sleep(pause)
    return answer
