"""A port's error counters, and how much they have grown."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

SIGNAL, ELSEWHERE, PARTITIONS = "signal", "elsewhere", "partitions"


class Counter(NamedTuple):
    name: str  # As perfquery prints it.
    most: int  # It stays there until it is cleared.
    threshold: int  # That of rdma-core's sample error_thresholds.
    points_to: str  # This link's signal, trouble elsewhere such as congestion, or a host that uses a foreign P_Key.


COUNTERS = (  # In the order of the attribute PortCounters.
    Counter("SymbolErrorCounter", 0xFFFF, 10, SIGNAL),
    Counter("LinkErrorRecoveryCounter", 0xFF, 10, SIGNAL),
    Counter("LinkDownedCounter", 0xFF, 10, SIGNAL),
    Counter("PortRcvErrors", 0xFFFF, 10, SIGNAL),
    Counter("PortRcvRemotePhysicalErrors", 0xFFFF, 100, ELSEWHERE),
    Counter("PortRcvSwitchRelayErrors", 0xFFFF, 100, ELSEWHERE),
    Counter("PortXmitDiscards", 0xFFFF, 100, ELSEWHERE),
    Counter("PortXmitConstraintErrors", 0xFF, 100, PARTITIONS),
    Counter("PortRcvConstraintErrors", 0xFF, 100, PARTITIONS),
    Counter("LocalLinkIntegrityErrors", 0xF, 10, SIGNAL),
    Counter("ExcessiveBufferOverrunErrors", 0xF, 10, SIGNAL),
    Counter("VL15Dropped", 0xFFFF, 100, ELSEWHERE),
)

Counts = Sequence[int]  # A value for each of COUNTERS.


class Excess(NamedTuple):
    counter: Counter
    growth: int  # At least this much, if it is stuck.
    is_stuck: bool


def excesses(now: Counts, before: Counts | None, thresholds: Mapping[str, int | None]) -> list[Excess]:
    """The counters that have grown by more than their thresholds, or can grow no more. None turns a counter off.

    One that has fallen was cleared, so all that it holds is new.
    """
    found = []
    for counter, value, earlier in zip(COUNTERS, now, before or [0] * len(now)):
        threshold = thresholds.get(counter.name, counter.threshold)
        growth = value - earlier if value >= earlier else value
        if threshold is not None and (growth > threshold or value == counter.most):
            found.append(Excess(counter, growth, value == counter.most))
    return found
