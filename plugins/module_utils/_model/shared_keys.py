"""The keys through which two ports can talk, by the slots of their P_Key tables."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from .members import BOTH, FULL, LIMITED
from .values import DEFAULT_PKEY, FULL_MEMBER_BIT


def membership_in(keys: Collection[int], pkey: int) -> str | None:
    if pkey | FULL_MEMBER_BIT in keys:
        return BOTH if pkey in keys else FULL
    return LIMITED if pkey in keys else None


def partitions_of(keys: Collection[int]) -> list[int]:
    """The partitions that these keys stand for, in their order. An empty slot stands for none."""
    return list(dict.fromkeys(key & DEFAULT_PKEY for key in keys if key & DEFAULT_PKEY))


def joining_partitions(a: Collection[int], b: Collection[int]) -> list[int]:
    """The partitions that both are in, and at least one as a full member."""
    common = set(partitions_of(a)).intersection(partitions_of(b))
    return sorted(pkey for pkey in common if pkey | FULL_MEMBER_BIT in a or pkey | FULL_MEMBER_BIT in b)


def meet_on_index0(a: Sequence[int], b: Sequence[int]) -> bool:
    return bool(joining_partitions(a[:1], b[:1]))


def best_first(pkeys: Collection[int], a: Sequence[int], b: Sequence[int]) -> list[int]:
    """These partitions, with those first that most of the two ports have in slot 0."""
    firsts = [key & DEFAULT_PKEY for key in (*a[:1], *b[:1])]
    return sorted(pkeys, key=lambda pkey: (-firsts.count(pkey), pkey))


def slot_of(slots: Sequence[int], pkey: int) -> int | None:
    """The slot of the partition's key. Where the port has both forms, that of the full member's."""
    return next((slots.index(key) for key in (pkey | FULL_MEMBER_BIT, pkey) if key in slots), None)
