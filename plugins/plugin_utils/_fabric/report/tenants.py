"""Who can reach whom, by tenant: plan.json's classes of ports, grouped so that hundreds of tenants take a few rows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ....module_utils._model.tiers import in_natural_order
from .plan_json import Data

NONE, KEPT, PARTLY, GAIN, LOSS, MIXED = "none", "kept", "partly", "gain", "loss", "mixed"
CHANGES = frozenset({GAIN, LOSS, MIXED})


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
    matrix = _matrix(classes, tenants)
    groups = _alike(matrix) if joins_alike else [[place] for place in range(len(tenants))]
    rows = []
    for group in groups:
        cells = matrix[group[0]]
        rows.append(Row([tenants[place] for place in group], [cells[other[-1]] for other in groups], cells[group[0]]))
    return rows


def _matrix(classes: Sequence[Data], tenants: Sequence[Tenant]) -> list[list[str]]:
    place_of = {index: place for place, tenant in enumerate(tenants) for index in tenant.classes}
    matrix = []
    for place, tenant in enumerate(tenants):
        gained: set[int] = set()
        lost: set[int] = set()
        kept: Counter[int] = Counter()
        pairs = [len(tenant.classes) * len(other.classes) for other in tenants]
        for index in tenant.classes:
            alone = {index} if len(classes[index]["port_guids"]) == 1 else set()  # A port does not talk to itself.
            before, after = (set(classes[index][side]) - alone for side in ("reaches_before", "reaches_after"))
            pairs[place] -= len(alone)
            gained.update(place_of[other] for other in after - before if other in place_of)
            lost.update(place_of[other] for other in before - after if other in place_of)
            kept.update(place_of[other] for other in before & after if other in place_of)
        row = [NONE] * len(tenants)
        for other, count in kept.items():
            row[other] = KEPT if count == pairs[other] else PARTLY
        for others, cell in ((gained, GAIN), (lost, LOSS), (gained & lost, MIXED)):
            for other in others:
                row[other] = cell
        matrix.append(row)
    return matrix


def _alike(matrix: Sequence[Sequence[str]]) -> list[list[int]]:
    """The tenants in groups whose members could change places, and the matrix would stay the same."""
    groups: dict[tuple[str, ...], list[int]] = {}
    for place, row in enumerate(matrix):
        for mutual in set(row):
            groups.setdefault((row[place], *row[:place], mutual, *row[place + 1 :]), []).append(place)
    shared = [group for group in groups.values() if len(group) > 1]
    joined = {place for group in shared for place in group}
    return sorted([*shared, *([place] for place in range(len(matrix)) if place not in joined)])
