"""Partners that can talk, but not on the key that programs take without asking."""

import random
from itertools import product

import pytest

from ansible_collections.ibfabric.core.plugins.module_utils._model.reach import keys_beyond_index0
from ansible_collections.ibfabric.core.plugins.module_utils._model.tables import Table
from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.plan import index0
from support.labs import DEFAULT_RULE, host
from support.presumed import fabric, guid
from support.sites import DEFAULT, Site, topology_of

A, B, SERVER = host(2), host(3), host(4)
RULES = [{"name": "served", "connect": {"from": "node[0002-0003]", "to": "node0004"}}]
BOTH_KEYS = {"options": {"allow_both_pkeys": "TRUE"}, "allows_both_pkeys": True}  # That leaves index 0 empty.


def test_a_server_in_two_partitions_that_each_have_index_0(tmp_path):
    """An operator once gave it index 0 in one of them, as advised, and the other's client could not ping it."""
    one, two = (
        {"pkey": n, "name": f"client{n}", "ipoib": True, "members": {"limited": [client], "full": [SERVER]}}
        for n, client in ((1, A), (2, B))
    )
    (tmp_path / "baseline.conf").write_text(DEFAULT_RULE)
    site = Site(tmp_path, topology=topology_of(8), fabric_baseline="baseline.conf", fabric_managed_pkeys="all")
    site.variables["fabric_rules"] = RULES
    both = [DEFAULT, {**one, "index0": True}, {**two, "index0": True}]
    site.fail("validate", "two-index0-keys: .* Programs at both ends must then ask", fabric_partitions=both)
    run = site.run("validate", fabric_partitions=[DEFAULT, {**one, "index0": True}, {**two, "index0": [B]}])
    message = site.findings()["index0-differs:0x0002"]
    assert message.startswith("served: node0003 cannot reach node0004 on index 0")
    for words in ("On node0004 they must ask for client2", "NCCL_IB_PKEY_VALUE=0x2", "UCX_IB_PKEY=0x2", "key 0x8002."):
        assert words in message
    assert "index0-differs" in run.words


@pytest.mark.parametrize(
    ("rules", "keywords", "expected"),
    [
        (f"s=0x30, indx0: {A}, {B}, {SERVER}=full;", {}, {}),
        (f"s=0x30: {A}, {B}, {SERVER}=full;", {}, {"0x0030": "On node[0002-0004] they"}),
        (f"s=0x30: {A}, {B}; s=0x30, indx0: {SERVER}=full;", {}, {"0x0030": "On node[0002-0003] they"}),
        (f"s=0x30: {A}, {B}, {SERVER}=full; x=0x10, indx0: ALL;", {}, {"0x0030": "needs ipoib: true"}),
        (f"Default=0x7fff: {SERVER}=full;", {}, {}),
        (f"Default=0x7fff: {SERVER}=full;", BOTH_KEYS, {"0x7fff": "key 0xffff"}),
        (f"Default=0x7fff: {SERVER}=full; x=0x10, indx0: {A};", {}, {"0x7fff": "On node0002 they"}),
        (f"Default=0x7fff: {SERVER}=full; x=0x10, indx0: {A};", {"quarantine": [guid(2)]}, {}),
        (f"a=0x1, indx0: {A}; b=0x2, indx0: {B}; a=0x1: {SERVER}=full; b=0x2: {SERVER}=full;", {},
         {"0x0001": "node0002 cannot reach", "0x0002": "node0003 cannot reach"}),
        (f"x=0x10, indx0: {A};", {"rules": [{"connect": {"from": A, "to": "SELF"}}]}, {"0x7fff": "reach node0000"}),
        # Without a rule, it takes a partition in which nobody can talk on index 0.
        (f"a=0x1, indx0: {A}, {SERVER}=full; b=0x2, indx0: {B}; b=0x2: {SERVER}=full;", {"rules": []},
         {"0x0002": "node0003 cannot reach node0004"}),
        (f"s=0x30: {A}, {B}; s=0x30, indx0: {SERVER}=full;", {"rules": []}, {"0x0030": "On node[0002-0003] they"}),
        (f"s=0x30, indx0: {A}, {B};", {"rules": []}, {}),
        ("", {}, {}),  # They cannot talk at all, which breaks the rule.
    ],
)  # fmt: skip
def test_findings(rules, keywords, expected):
    intent, state = fabric(f"{DEFAULT_RULE}{rules}\n", **{"rules": RULES, **keywords})
    found = {finding.subject: finding.message for finding in index0.findings(intent, state)}
    assert found.keys() == expected.keys()
    assert all(words in found[key] for key, words in expected.items()), found


def meet(ours, theirs):
    return {x & 0x7FFF for x in ours for y in theirs if x & 0x7FFF == y & 0x7FFF and (x | y) & 0x8000}


def test_classes_agree_with_all_pairs():
    for seed in range(500):
        rng, tables = random.Random(seed), {}
        for port in range(1, 9):
            keys = rng.sample([1, 2, 3, 0x8001, 0x8002, 0x8003], rng.randrange(3))
            tables[port] = Table(rng.choice([0, *keys, *keys]), frozenset(keys))
        sources, targets = rng.sample(sorted(tables), 3), rng.sample(sorted(tables), 3)
        found = keys_beyond_index0(sources, targets, tables)
        stuck = {
            (a, b): meet(tables[a].keys, tables[b].keys)
            for a, b in product(sources, targets)
            if a != b and not meet([tables[a].index0], [tables[b].index0])
        }
        assert bool(found) == any(stuck.values()), seed
        for (a, b), keys in stuck.items():
            assert not keys or any(a in found[key][0] and b in found[key][1] for key in keys & found.keys()), seed
