"""A claim is proved only by evidence for each thing that it is about."""

import pytest

from ansible_collections.ibfabric.core.plugins.module_utils._contract.change import Drift
from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.verdict.claims import (
    NOT_PROVED,
    Claim,
    Evidence,
    Objection,
    Topic,
    Verdict,
)


def excused(*ports):
    return Objection(Topic.TABLES, Drift("missing-switch", "out of sight"), ports, NOT_PROVED)


@pytest.mark.parametrize(
    ("wanted", "seen", "accepted", "outcome"),
    [
        ([1, 2], [1, 2], [], ("proved", 2, True)),
        ([], [], [], ("not_proved", 0, False)),
        ([1, 2], [], [], ("not_proved", 0, False)),
        ([1, 2], [1, 3], [], ("not_proved", 1, False)),
        ([1, 2], [1], [excused(2)], ("not_proved", 1, True)),
        ([1, 2, 3], [1], [excused(2)], ("not_proved", 1, False)),
    ],
)
def test_reading_that_is_empty_or_partial(wanted, seen, accepted, outcome):
    claim = Claim.of(Topic.TABLES, Evidence(wanted, seen), [], accepted)
    assert (claim.status, claim.count, Verdict([claim]).passed) == outcome


def test_verdict_without_a_claim_has_not_passed():
    assert not Verdict([]).passed
