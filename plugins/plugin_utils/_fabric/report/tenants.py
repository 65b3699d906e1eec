"""Who can reach whom, by tenant: plan.json's classes of ports, grouped so that hundreds of tenants take a few rows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ....module_utils._model.reach import indexes_in, mask_of
from ....module_utils._model.tiers import in_natural_order
from .plan_json import Data

NONE, KEPT, PARTLY, GAIN, LOSS, MIXED = "none", "kept", "partly", "gain", "loss", "mixed"
CHANGES = frozenset({GAIN, LOSS, MIXED})
MOST_ROWS = 320  # Each is then two pixels high.
_KINDS = (KEPT, PARTLY, GAIN, LOSS, MIXED)

Line = tuple[int, ...]  # One tenant's cells: for each of _KINDS, the tenants as a bit mask.


class Tenant(NamedTuple):
    partitions: tuple[str, ...]
    classes: Sequence[int]


class Row(NamedTuple):
    """One tenant, or several that reach the same others. Its own cell then says whether they reach each other."""

    tenants: Sequence[Tenant]
    cells: Sequence[str]
    within: str  # Among the ports of each tenant.


def tenants_of(classes: Sequence[Data]) -> list[Tenant]:
    """The classes by their partitions. One that most classes have, such as for storage, counts only if it is alone."""
    sizes = Counter(name for each in classes for name in set(each["partitions"]))
    with_partitions = sum(1 for each in classes if each["partitions"])
    grouped: dict[tuple[str, ...], list[int]] = {}
    for index, each in enumerate(classes):
        own = [name for name in each["partitions"] if 2 * sizes[name] <= with_partitions]
        grouped.setdefault(tuple(own or each["partitions"]), []).append(index)
    order = sorted(grouped, key=lambda names: (not names, list(map(in_natural_order, names))))
    return [Tenant(names, grouped[names]) for names in order]


def reach_rows(classes: Sequence[Data], tenants: Sequence[Tenant], joins_alike: bool) -> list[Row]:
    """The picture's rows. More than can be drawn have no cells."""
    lines = _Lines(classes, tenants).all()
    groups = _alike(lines) if joins_alike else [[place] for place in range(len(tenants))]
    columns = [group[-1] for group in groups] if len(groups) <= MOST_ROWS else []
    rows = []
    for group in groups:
        line = lines[group[0]]
        rows.append(
            Row([tenants[place] for place in group], [_cell(line, at) for at in columns], _cell(line, group[0]))
        )
    return rows


class _Lines:
    """Works on bit masks, so that neither an open fabric nor a closed one costs a step for each pair of tenants."""

    def __init__(self, classes: Sequence[Data], tenants: Sequence[Tenant]) -> None:
        self._classes, self._tenants = classes, tenants
        self._place_of = {index: place for place, tenant in enumerate(tenants) for index in tenant.classes}
        self._drawn = mask_of(self._place_of)
        self._masks: dict[int, int] = {}  # By the identity of a list, which many classes may share.

    def all(self) -> list[Line]:
        return [self._line(tenant) for tenant in self._tenants]

    def _line(self, tenant: Tenant) -> Line:
        gained = lost = kept = not_kept = 0
        for index in tenant.classes:
            each = self._classes[index]
            others = self._drawn & ~(1 << index) if len(each["port_guids"]) == 1 else self._drawn  # Not with itself.
            before, after = (self._mask(each[side]) & others for side in ("reaches_before", "reaches_after"))
            gained |= after & ~before
            lost |= before & ~after
            kept |= before & after
            not_kept |= others & ~(before & after)
        gained, lost, kept, not_kept = map(self._tenants_with, (gained, lost, kept, not_kept))
        kept &= ~(gained | lost)
        return kept & ~not_kept, kept & not_kept, gained & ~lost, lost & ~gained, gained & lost

    def _mask(self, indexes: Sequence[int]) -> int:
        if id(indexes) not in self._masks:
            self._masks[id(indexes)] = mask_of(indexes)
        return self._masks[id(indexes)]

    def _tenants_with(self, classes: int) -> int:
        """The tenants that have any of these classes. Of most classes, the few that are missing are looked at."""
        if 2 * f"{classes:b}".count("1") <= len(self._place_of):
            return mask_of({self._place_of[index] for index in indexes_in(classes)})
        missing = Counter(self._place_of[index] for index in indexes_in(self._drawn & ~classes))
        without = mask_of(place for place, count in missing.items() if count == len(self._tenants[place].classes))
        return (1 << len(self._tenants)) - 1 & ~without


def _cell(line: Line, place: int) -> str:
    return next((kind for kind, mask in zip(_KINDS, line) if mask >> place & 1), NONE)


def _alike(lines: Sequence[Line]) -> list[list[int]]:
    """The tenants in groups whose members could change places, and the matrix would stay the same."""
    groups: dict[tuple[str, Line], list[int]] = {}
    for place, line in enumerate(lines):
        own, others = 1 << place, [mask & ~(1 << place) for mask in line]
        for mutual in (NONE, *(kind for kind, mask in zip(_KINDS, others) if mask)):
            as_another = tuple(mask | own if kind == mutual else mask for kind, mask in zip(_KINDS, others))
            groups.setdefault((_cell(line, place), as_another), []).append(place)
    shared = [group for group in groups.values() if len(group) > 1]
    joined = {place for group in shared for place in group}
    return sorted([*shared, *([place] for place in range(len(lines)) if place not in joined)])
