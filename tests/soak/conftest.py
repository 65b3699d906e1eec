"""Faults, seeded. A quick share runs by default, and everything with SOAK=full. SOAK_SEED chooses other faults."""

from collections import Counter
from random import Random

import pytest

from support.soak import SEED, Tenants


@pytest.fixture
def random(request):
    return Random(f"{SEED} {request.node.name}")


@pytest.fixture
def counts(record_property):
    counted = Counter()
    yield counted
    record_property("counts", dict(counted))


@pytest.fixture
def start_tenants(start_lab, counts, random):
    started = []

    def start(movers=range(2, 6), options=None, **parameters):
        # The watcher reads tables of 64 slots.
        lab = start_lab(strict=False, options={"force_log_flush": True, **(options or {})}, **parameters)
        started.append(Tenants(lab, counts, random, movers))
        return started[-1]

    yield start
    for tenants in started:
        tenants.close()


def pytest_terminal_summary(terminalreporter):
    for report in terminalreporter.stats.get("", ()):
        if report.when == "teardown" and (counted := dict(report.user_properties).get("counts")):
            terminalreporter.write_line(report.head_line, bold=True)
            for what, count in sorted(counted.items()):
                terminalreporter.write_line(f"{count:>10,}  {what}")
