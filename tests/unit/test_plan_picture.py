"""plan.html's reach matrix, grouped by tenant."""

import random
import re

import pytest

from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.report.tenants import reach_rows, tenants_of
from support.labs import DEFAULT_RULE, host
from support.sites import DEFAULT, Site, partition, topology_of


def classes_of(partitions, before, after):
    """Classes of two ports. `before` and `after` are the pairs that can talk."""

    def reached(index, pairs):
        return sorted({b for pair in pairs for a, b in (pair, pair[::-1]) if a == index})

    return [
        {
            "partitions": names,
            "port_guids": ["a", "b"],
            "reaches_before": reached(index, before),
            "reaches_after": reached(index, after),
        }
        for index, names in enumerate(partitions)
    ]


def test_a_partition_that_most_have_makes_no_tenant_and_no_change_is_hidden():
    partitions = [["blue", "data"], ["blue"], ["green", "data"], ["data"], [], ["red", "data"]]
    kept = [(0, 0), (0, 1), (1, 1), (0, 3), (2, 3)]
    classes = classes_of(partitions, [*kept, (0, 2), (5, 5)], [*kept, (1, 2), (1, 4)])
    rows = reach_rows(classes, tenants_of(classes), joins_alike=False)
    assert {row.tenants[0].partitions: " ".join(row.cells) for row in rows} == {
        ("blue",): "kept partly mixed none gain",
        ("data",): "partly none kept none none",
        ("green",): "mixed kept none none none",
        ("red",): "none none none loss none",
        (): "gain none none none none",
    }


@pytest.mark.parametrize("seed", range(20))
def test_joined_rows_say_the_same_of_every_pair(seed):
    choose = random.Random(seed)
    sorts = [choose.randrange(4) for _tenant in range(16)]

    def pairs():
        between = {(a, b) for a in range(4) for b in range(a, 4) if choose.random() < 0.5}
        talking = [(a, b) for a in range(16) for b in range(a) if tuple(sorted((sorts[a], sorts[b]))) in between]
        return [*talking, (choose.randrange(16), choose.randrange(16))]

    classes = classes_of([[f"t{index}"] for index in range(16)], pairs(), pairs())
    single, joined = (reach_rows(classes, tenants_of(classes), joins_alike) for joins_alike in (False, True))
    places = [(tenant.classes[0], place) for place, row in enumerate(joined) for tenant in row.tenants]
    assert len(joined) <= 8
    assert sorted(index for index, _place in places) == list(range(16))
    for a, row in places:
        for b, column in places:
            assert single[a].cells[b] == (joined[row].within if a == b else joined[row].cells[column])


def test_two_hundred_tenants_take_a_few_rows(tmp_path):
    """One host moves from the first tenant to the second, and all are limited members for storage."""
    members = {tenant: list(range(3 * tenant, 3 * tenant + 3)) for tenant in range(1, 201)}
    rules = [f"t{key}={key}, def=full: {', '.join(map(host, hosts))};\n" for key, hosts in members.items()]
    (tmp_path / "baseline.conf").write_text(f"{DEFAULT_RULE}data=0x900: ALL_CAS, {host(1)}=full;\n{''.join(rules)}")
    members[2].append(members[1].pop())
    tenants = [partition(key, f"t{key}", *map(host, hosts), index0=False) for key, hosts in members.items()]
    data = {"pkey": 0x900, "name": "data", "members": {"limited": ["ALL_CAS"], "full": [host(1)]}}
    site = Site(tmp_path, topology=topology_of(603), fabric_baseline="baseline.conf")
    site.run("validate", fabric_partitions=[DEFAULT, data, *tenants], fabric_managed_pkeys=["0x1-0x7fff"])
    overview, close_up = (
        re.findall(r"<tspan[^>]*>(.*?)</tspan> (.*?) ·", picture)
        for picture in site.output("plan.html").split("<svg")[1:]
    )
    assert overview == [("data", "3 ports"), ("t1", "node[0003-0004]"), ("t2", "4 ports"), ("t[3-200]", "198 tenants")]
    assert close_up == [("t1", "node[0003-0004]"), ("t2", "node0005"), ("t2", "node[0006-0008]")]
    assert len(site.output("plan.json")["reach"]["classes"]) > 200
