"""Ports by their keys, so that a proof looks at those that matter to it, and not at the whole fabric."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from functools import cached_property
from itertools import takewhile

from .reach import Pair, Tables, classes_of, pair_that_meets
from .selection import Selection
from .values import FULL_MEMBER_BIT


class Holders:
    def __init__(self, tables: Tables) -> None:
        self.tables = tables
        self._places: dict[int, dict[int, int]] = {}  # By key and port, its place among the holders.
        self._inside: dict[tuple[int, frozenset[int]], int] = {}
        self._outside: dict[tuple[int, frozenset[int]], int] = {}

    @cached_property
    def _by_key(self) -> dict[int, list[int]]:
        """In the order of classes, in which a proof looks for the pair that it names."""
        by_key: dict[int, list[int]] = {}
        for ports in classes_of(self.tables, self.tables):
            for key in self.tables[ports[0]].keys:
                by_key.setdefault(key, []).extend(ports)
        return by_key

    def partners(self, keys: Iterable[int]) -> dict[int, list[int]]:
        """The holders of each key that talks to one of these."""
        fitting = {other for key in keys for other in (key | FULL_MEMBER_BIT, key ^ FULL_MEMBER_BIT)}
        return {key: self._by_key[key] for key in fitting if key in self._by_key}

    def witnesses(self, keys: Iterable[int], side: Selection) -> set[int]:
        """For each key that talks to one of these, its first holder in the side. They stand for the whole side."""
        return {port for key in self.partners(keys) if (port := self._first_in(side, key)) is not None}

    def pair_that_meets(self, sides: Sequence[Selection]) -> Pair | None:
        """Two ports from different sides that can talk, if there are any. Ports without a table do not count."""
        sets, largest = all_but_largest(sides)
        sets = [{port for port in ports if port in self.tables} for ports in sets]
        sets[largest] = self.witnesses(keys_of(set[int]().union(*sets), self.tables), sides[largest])
        return pair_that_meets(sets, self.tables)

    def _first_in(self, side: Selection, key: int) -> int | None:
        """The search starts past what shared parts rule out, such as the storage that each tenant's rule leaves out."""
        holders = self._by_key[key]
        inside = min((self._first_inside(key, ports) for ports in side.chosen.sets), default=len(holders))
        start = max([inside, *(self._first_outside(key, gone) for gone in side.left_out.sets)])
        return next((holders[place] for place in range(start, len(holders)) if side.has(holders[place])), None)

    def _first_inside(self, key: int, ports: frozenset[int]) -> int:
        """The place of the key's first holder among these ports, or the number of its holders."""
        if (key, ports) not in self._inside:
            if key not in self._places:
                self._places[key] = {port: place for place, port in enumerate(self._by_key[key])}
            places = self._places[key]
            few, many = (ports, places) if len(ports) < len(places) else (places, ports)
            self._inside[key, ports] = min((places[port] for port in few if port in many), default=len(places))
        return self._inside[key, ports]

    def _first_outside(self, key: int, ports: frozenset[int]) -> int:
        if (key, ports) not in self._outside:
            self._outside[key, ports] = sum(1 for _port in takewhile(ports.__contains__, self._by_key[key]))
        return self._outside[key, ports]


def keys_of(ports: Iterable[int], tables: Tables) -> set[int]:
    return set[int]().union(*{tables[port].keys for port in ports})


def all_but_largest(sides: Sequence[Selection]) -> tuple[list[set[int]], int]:
    """Each side's ports, with none in the place of the largest, and that place."""
    largest = max(range(len(sides)), key=lambda place: sides[place].most)
    return [set() if place == largest else side.ports() for place, side in enumerate(sides)], largest


class Sampler:
    """A few ports that stand for a selection, worked out once however many rules have it."""

    def __init__(self, sort_of: Callable[[int], Hashable], left_out: Iterable[int]) -> None:
        self._sort_of, self._left_out = sort_of, set(left_out)
        self._alike: dict[Selection, dict[int, list[int]]] = {}
        self._stood_for: dict[tuple[Selection, frozenset[int]], frozenset[int]] = {}

    def samples(self, side: Selection) -> Collection[int]:
        """The first two ports of each sort. The second shows whether such ports talk to each other."""
        if side not in self._alike:
            sorts: dict[Hashable, list[int]] = {}
            for port in sorted(side.ports() - self._left_out):
                sorts.setdefault(self._sort_of(port), []).append(port)
            self._alike[side] = {port: ports for ports in sorts.values() for port in ports[:2]}
        return self._alike[side]

    def stood_for(self, side: Selection, samples: Iterable[int]) -> frozenset[int]:
        """The side's ports that are of the same sorts as these samples of it."""
        question = side, frozenset(samples)
        if question not in self._stood_for:
            self._stood_for[question] = frozenset().union(*(self._alike[side][port] for port in question[1]))
        return self._stood_for[question]
