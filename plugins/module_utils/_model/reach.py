"""Who can talk to whom. Ports with equal tables form a class, and sets of classes are bit masks."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from .tables import Table
from .values import DEFAULT_PKEY, FULL_MEMBER_BIT

Tables = Mapping[int, Table]
_MOST_GROUPS_SAID_SINGLY = 32


class Pair(NamedTuple):
    a: int
    b: int
    pkey: int | None = None  # The partition that joins them.


def classes_of(ports: Iterable[int], *sides: Tables) -> list[list[int]]:
    """Ports that have the same keys on every side, in order of their tenants' keys."""
    classes: dict[tuple[frozenset[int], ...], list[int]] = {}
    ordered = sorted(ports)
    for port, keys in zip(ordered, zip(*([side[port].keys for port in ordered] for side in sides))):
        classes.setdefault(keys, []).append(port)

    def order(keys: tuple[frozenset[int], ...]) -> list[list[int]]:
        return [sorted(key & DEFAULT_PKEY for key in side) for side in reversed(keys)]

    return [classes[keys] for keys in sorted(classes, key=order)]


def masks_by_key(classes: Sequence[Sequence[int]], tables: Tables) -> dict[int, int]:
    """For each key, limited or full, the classes that its holder reaches through it."""
    holders: dict[int, int] = {}
    for index, ports in enumerate(classes):
        for key in tables[ports[0]].keys:
            holders[key] = holders.get(key, 0) | 1 << index
    return {
        key: holders.get(key | FULL_MEMBER_BIT, 0)
        | (holders.get(key & DEFAULT_PKEY, 0) if key & FULL_MEMBER_BIT else 0)
        for key in holders
    }


def reach_masks(classes: Sequence[Sequence[int]], tables: Tables) -> list[int]:
    """For each class, the classes that it can talk to."""
    by_key, masks = masks_by_key(classes, tables), []
    for ports in classes:
        masks.append(0)
        for key in tables[ports[0]].keys:
            masks[-1] |= by_key[key]
    return masks


def indexes_in(mask: int) -> list[int]:
    return [bit.start() for bit in re.finditer("1", f"{mask:b}"[::-1])]


def mask_of(indexes: Iterable[int]) -> int:
    return sum(1 << index for index in indexes)


def as_statements(classes: Sequence[Sequence[int]], masks: Sequence[int]) -> Iterator[tuple[list[int], list[int]]]:
    """A symmetric relation as few "these ports with those", without saying anything twice."""
    groups = _by_mask(enumerate(masks))
    by_size = sorted(groups.values(), key=lambda group: sum(len(classes[index]) for index in group))
    for group, mask in _among(by_size, masks, _MOST_GROUPS_SAID_SINGLY):
        these = [port for index in group for port in classes[index]]
        those = [port for index in indexes_in(mask) for port in classes[index] if [port] != these]
        if those:
            yield these, those


def _among(groups: Sequence[list[int]], masks: Sequence[int], most: int = 2) -> Iterator[tuple[list[int], int]]:
    """Classes and their partners within these groups.

    More than `most` groups are halved, and the halves set against each other. "Each with all the others" would name
    every port once for each group.
    """
    if len(groups) <= most:
        unsaid = mask_of(chain(*groups))
        for group in groups:
            yield group, masks[group[0]] & unsaid
            unsaid &= ~mask_of(group)
        return
    first, second = groups[: len(groups) // 2], groups[len(groups) // 2 :]
    across = mask_of(chain(*second))
    for mask, group in _by_mask((index, masks[index] & across) for index in chain(*first)).items():
        yield group, mask
    yield from _among(first, masks)
    yield from _among(second, masks)


def _by_mask(masks: Iterable[tuple[int, int]]) -> dict[int, list[int]]:
    """The classes that have each mask, apart from the empty one."""
    groups: dict[int, list[int]] = {}
    for index, mask in masks:
        if mask:
            groups.setdefault(mask, []).append(index)
    return groups


def holders_by_key(sets: Sequence[Collection[int]], tables: Tables) -> dict[int, dict[int, int]]:
    """By key and then by set, one of its holders."""
    holders: dict[int, dict[int, int]] = {}
    for index, ports in enumerate(sets):
        for alike in classes_of(ports, tables):
            for key in tables[alike[0]].keys:
                holders.setdefault(key, {}).setdefault(index, alike[0])
    return holders


def pair_that_meets(sets: Sequence[Collection[int]], tables: Tables) -> Pair | None:
    """Two ports from different sets that can talk, if there are any."""
    holders = holders_by_key(sets, tables)
    for key in sorted(key for key in holders if key & FULL_MEMBER_BIT):
        partners = [*holders[key].items(), *holders.get(key & DEFAULT_PKEY, {}).items()]
        for index, port in holders[key].items():
            for other_index, other in partners:
                if other_index != index:
                    return Pair(port, other, key & DEFAULT_PKEY)
    return None


def pair_that_cannot_talk(sources: Collection[int], targets: Collection[int], tables: Tables) -> Pair | None:
    from_classes, to_classes = classes_of(sources, tables), classes_of(targets, tables)
    masks = reach_masks([*to_classes, *from_classes], tables)[len(to_classes) :]
    for these, mask in zip(from_classes, masks):
        for index in indexes_in(~mask & (1 << len(to_classes)) - 1):
            if pairs := [Pair(a, b) for a in these[:2] for b in to_classes[index][:2] if a != b]:
                return pairs[0]
    return None


def keys_beyond_index0(
    sources: Collection[int], targets: Collection[int], tables: Tables
) -> dict[int, tuple[set[int], set[int]]]:
    """The sources and targets that can talk, but not with index 0 at both ends, by the partition that they must use."""
    first_keys = {port: tables[port].index0 for port in (*sources, *targets)}
    first = {key: Table(key, frozenset({key} - {0})) for key in set(first_keys.values())}
    firsts = {port: first[key] for port, key in first_keys.items()}
    from_classes, to_classes = classes_of(sources, tables, firsts), classes_of(targets, tables, firsts)
    classes = [*to_classes, *from_classes]
    by_key, by_index0 = masks_by_key(classes, tables), masks_by_key(classes, firsts)
    alone = {ports[0]: 1 << index for index, ports in enumerate(to_classes) if len(ports) == 1}

    needing: dict[int, set[int]] = {}
    needed: dict[int, int] = {}
    for ports in from_classes:
        table = tables[ports[0]]
        left = (1 << len(to_classes)) - 1 & ~by_index0.get(table.index0, 0)
        if len(ports) == 1:  # No port needs to reach itself.
            left &= ~alone.get(ports[0], 0)
        for key in [table.index0, *sorted(table.keys, key=lambda key: key & DEFAULT_PKEY)]:
            if mask := left & by_key.get(key, 0):
                needing.setdefault(key & DEFAULT_PKEY, set()).update(ports)
                needed[key & DEFAULT_PKEY] = needed.get(key & DEFAULT_PKEY, 0) | mask
                left &= ~mask
    return {
        pkey: (ports, {port for index in indexes_in(needed[pkey]) for port in to_classes[index]})
        for pkey, ports in needing.items()
    }
