"""Proofs by classes, against trying every pair."""

import random
from itertools import combinations, product

import pytest

from ansible_collections.ibfabric.core.plugins.module_utils._model.reach import (
    as_statements,
    classes_of,
    pair_that_cannot_talk,
    pair_that_meets,
    reach_masks,
)
from ansible_collections.ibfabric.core.plugins.module_utils._model.tables import Table

PORTS = range(1, 10)


def talk(tables, a, b):
    return any(x & 0x7FFF == y & 0x7FFF and (x | y) & 0x8000 for x in tables[a].keys for y in tables[b].keys)


@pytest.mark.parametrize("block", range(3))
def test_classes_agree_with_all_pairs(block):
    for seed in range(block * 200, block * 200 + 200):
        rng = random.Random(seed)
        before, after = (
            {
                port: Table(0, frozenset(rng.sample([1, 2, 3, 0x8001, 0x8002, 0x8003], rng.randrange(3))))
                for port in PORTS
            }
            for _side in range(2)
        )
        classes = classes_of(PORTS, before, after)
        gains = [now & ~was for was, now in zip(reach_masks(classes, before), reach_masks(classes, after))]
        stated = {frozenset(pair) for sides in as_statements(classes, gains) for pair in product(*sides)}
        gained = {frozenset(pair) for pair in combinations(PORTS, 2) if talk(after, *pair) and not talk(before, *pair)}
        assert {pair for pair in stated if len(pair) == 2} == gained, seed

        sets = [{1, 2}, {3}, {4, 5}]
        meets = pair_that_meets(sets, after)
        assert bool(meets) == any(talk(after, *pair) for two in combinations(sets, 2) for pair in product(*two)), seed
        assert not meets or talk(after, meets.a, meets.b)
        apart = pair_that_cannot_talk({1, 2}, {2, 3}, after)
        assert bool(apart) == any(not talk(after, *pair) for pair in ((1, 2), (1, 3), (2, 3))), seed
