"""Sets of ports that share their large parts, so that a thousand rules about ALL_CAS hold it once."""

from __future__ import annotations

import operator
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from itertools import zip_longest
from typing import NamedTuple

_MOST_SHARED = 3


class Parts(NamedTuple):
    """The union of a few sets."""

    sets: tuple[frozenset[int], ...]

    @classmethod
    def of(cls, sets: Iterable[frozenset[int]]) -> Parts:
        """The largest sets as they are, and the others copied into one."""
        by_size = sorted(filter(None, sets), key=len, reverse=True)
        small = by_size[_MOST_SHARED:]
        return cls((*by_size[:_MOST_SHARED], *([frozenset().union(*small)] if small else [])))

    def has(self, port: int) -> bool:
        return any(port in ports for ports in self.sets)


class Selection(NamedTuple):
    chosen: Parts
    left_out: Parts

    @property
    def most(self) -> int:
        """An upper bound of its ports, which is what listing them costs."""
        return sum(map(len, self.chosen.sets))

    def has(self, port: int) -> bool:
        return self.chosen.has(port) and not self.left_out.has(port)

    def has_any(self, ports: Collection[int]) -> bool:
        return any(map(self.has, ports)) if len(ports) < self.most else any(port in ports for port in self.each())

    def among(self, ports: Collection[int]) -> set[int]:
        return (
            set(filter(self.has, ports)) if len(ports) < self.most else {port for port in self.each() if port in ports}
        )

    def each(self) -> Iterator[int]:
        """Its ports, some perhaps twice."""
        return (port for ports in self.chosen.sets for port in ports if not self.left_out.has(port))

    def ports(self) -> set[int]:
        ports = set[int]().union(*self.chosen.sets)
        for gone in self.left_out.sets:
            ports = ports - gone
        return ports

    def with_ports(self, ports: Iterable[int]) -> Selection:
        """This selection and these ports, even if it leaves them out."""
        more = frozenset(ports)
        left_out = (gone if gone.isdisjoint(more) else gone - more for gone in self.left_out.sets)
        return Selection(Parts((*self.chosen.sets, more)), Parts(tuple(left_out)))


class Changes:
    """Compares selections. Parts that many share are compared once."""

    def __init__(self) -> None:
        self._between = cache(operator.xor)

    def ports(self, old: Iterable[Selection], new: Iterable[Selection]) -> set[int]:
        """The ports that are in a selection of one row, and not in that at the same place of the other."""
        changed: set[int] = set()
        for was, now in zip_longest(old, new, fillvalue=Selection(Parts(()), Parts(()))):
            for earlier, later in zip(was, now):
                for parts in zip_longest(earlier.sets, later.sets, fillvalue=frozenset[int]()):
                    changed.update(port for port in self._between(*parts) if was.has(port) != now.has(port))
        return changed
