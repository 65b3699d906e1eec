"""Makes one cable of the rows that list it, and refuses rows that contradict each other."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable, Sequence
from functools import lru_cache

from ..errors import FabricError
from .plan import PlannedCable, PlannedEnd


def spelling_of(end: PlannedEnd) -> tuple[str, str]:
    """What two spellings of an end have in common, as far as can be told without the fabric."""
    return end.name.lower(), _folded(end.label)


@lru_cache(maxsize=4096)
def _folded(label: str) -> str:
    return re.sub(r"^port ?|(?<![0-9])0+(?=[0-9])", "", label.lower())


class Cables:
    """The cables so far. The caller says, with a key for each end, which ends are the same."""

    def __init__(self) -> None:
        self.listed: list[PlannedCable] = []
        self._ends: dict[Hashable, tuple[int, Hashable, bool]] = {}  # Its cable's index, far end, and whether it is a.

    def add(self, cable: PlannedCable, a: Hashable, b: Hashable) -> bool:
        """Whether the cable is new. If not, the earlier row gains what only this one says."""
        if a == b:
            raise FabricError(f"{cable.where}: both ends are {cable.a}. Mend one of them.")
        for end, other, near, far in ((cable.a, cable.b, a, b), (cable.b, cable.a, b, a)):
            if near not in self._ends:
                continue
            index, earlier_far, is_a = self._ends[near]
            earlier = self.listed[index]
            if earlier_far != far:
                raise FabricError(
                    f"{cable.where}: {end} leads to {other}, but to {earlier.b if is_a else earlier.a} in "
                    f"{earlier.where}. A port takes one cable, and each half of a split port has its own label. "
                    "Mend one of the rows."
                )
            self.listed[index] = _joined(earlier, cable if is_a else cable._replace(a=cable.b, b=cable.a))
            return False
        self._ends[a], self._ends[b] = (len(self.listed), b, True), (len(self.listed), a, False)
        self.listed.append(cable)
        return True


def _joined(first: PlannedCable, second: PlannedCable) -> PlannedCable:
    pairs = ((first.width, second.width), (first.speed, second.speed), (first.gbps, second.gbps))
    if any(one and other and one != other for one, other in pairs):
        raise FabricError(
            f"{second.where}: the cable at {second.a} has another width or speed in {first.where}. "
            "Mend one of the rows."
        )
    a, b = (
        end._replace(rack=end.rack or again.rack, unit=end.unit or again.unit)
        for end, again in ((first.a, second.a), (first.b, second.b))
    )
    return first._replace(
        a=a, b=b, width=first.width or second.width, speed=first.speed or second.speed, gbps=first.gbps or second.gbps
    )


def namesakes(cables: Iterable[PlannedCable]) -> dict[str, str]:
    """By name in lower case, the evidence that the plan gives it to two devices: one port with a cable in two racks."""
    firsts: dict[Hashable, tuple[PlannedCable, PlannedEnd, PlannedEnd]] = {}
    found: dict[str, str] = {}
    for cable in cables:
        for end, far in ((cable.a, cable.b), (cable.b, cable.a)):
            if not end.rack:
                continue
            earlier, same, earlier_far = firsts.setdefault(spelling_of(end), (cable, end, far))
            if same.rack.lower() != end.rack.lower() and spelling_of(earlier_far) != spelling_of(far):
                found.setdefault(
                    end.name.lower(),
                    f"the plan calls two devices {end.name}: {end.label} is in rack {same.rack} in {earlier.where}, "
                    f"and in rack {end.rack} in {cable.where}",
                )
    return found


def distinct(cables: Sequence[PlannedCable]) -> list[PlannedCable]:
    found, shared = Cables(), namesakes(cables)
    for cable in cables:
        a, b = ((spelling_of(end), end.name.lower() in shared and end.rack.lower()) for end in (cable.a, cable.b))
        found.add(cable, a, b)
    return found.listed
