"""The fuzz targets on seeded mutations, without atheris."""

import random

import pytest

from fuzz.targets import TARGETS, survives

_SLOW = {"fabric_variables": 0.4, "partitions": 2, "partition_edits": 2}  # Inputs for each of --cases, in place of 3.


def mutated(rng, data, words):
    for _each in range(rng.choice([1, 1, 2, 4])):
        start, other = (rng.randrange(len(data) + 1) for _end in range(2))
        inserted = rng.choice([b"", rng.choice(words), rng.choice(words), data[other : other + rng.randrange(200)]])
        data = data[:start] + inserted + data[start + rng.choice([0, 0, 1, 2, 20]) :]
    return data


@pytest.mark.parametrize("name", TARGETS)
def test_properties_hold(name, request):
    seeds, words = TARGETS[name].seeds(), TARGETS[name].words()
    assert sum(survives(name, seed) for seed in seeds) > len(seeds) / 2, "the seeds are refused, so little is tested"
    first = request.config.getoption("first_seed")
    for seed in range(first, first + int(request.config.getoption("cases") * _SLOW.get(name, 3))):
        rng = random.Random(seed)
        data = mutated(rng, rng.choice(seeds), words)
        try:
            survives(name, data)
        except Exception as error:
            raise AssertionError(f"seed {seed} gives {data!r}") from error
