"""The record of held quarantines: merging its copies, reading it, and what a run holds and lifts."""

import json
import random
from dataclasses import replace

import pytest

from ansible_collections.ibfabric.core.plugins.module_utils._contract.holds import LIFTS_KEPT, Hold, Holds, merged
from ansible_collections.ibfabric.core.plugins.module_utils._formats.topology_file import render_topology_file
from ansible_collections.ibfabric.core.plugins.module_utils._model.errors import FabricError
from ansible_collections.ibfabric.core.plugins.module_utils._model.topology import Socket
from ansible_collections.ibfabric.core.plugins.module_utils._opensm.reconcile.holds import read_holds
from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.intent.resolving import resolve, widened
from support.internals import intent_of
from support.labs import host
from support.modules import ROOT
from support.presumed import guid
from support.sites import tenants, topology_of

SAMPLE = ROOT / "tests" / "data" / "quarantine-v1.json"
GONE = 0x0002C90300FF0001
RECORD = Holds(
    (
        Hold(guid(2), "t1", "a", "node0002:mlx5_0"),
        Hold(guid(3), "t1", "a", "old-name.example.org:mlx5_0"),
        Hold(GONE, "t2", "b", "gone:mlx5_1"),
    )
)


@pytest.fixture
def site(tmp_path):
    (tmp_path / "topology.yml").write_text(render_topology_file(topology_of(6)))
    return lambda **variables: intent_of(tmp_path, {**tenants(), **variables})


@pytest.mark.parametrize("seed", range(20))
def test_copies_agree_whichever_managers_were_down_and_whatever_the_clocks(seed):
    chance, copies, expected = random.Random(seed), [Holds()] * 3, set()
    for step in range(40):
        present, port = chance.sample(range(3), chance.randint(1, 3)), chance.randrange(4)
        time, seen = f"{chance.random()}-{step}", merged([copies[each] for each in present])
        if chance.random() < 0.5:
            expected -= {(port, hold.since) for hold in seen.held if hold.port == port}
            seen = seen.lifting({port}, time)
        elif port not in seen.ports:
            expected.add((port, time))
            seen = merged([seen, Holds((Hold(port, time, "a"),))])
        copies = [merged([copy, seen]) if place in present else copy for place, copy in enumerate(copies)]
        assert {(hold.port, hold.since) for hold in merged(copies).held} == expected
        assert merged(copies) == merged(copies[::-1])


def test_old_lifts_make_room_but_never_the_newest():
    record = Holds((Hold(1, "0", "a"),))
    lifts = [Holds((Hold(2, f"{n:05}", "a"),)).lifting({2}, f"{n:05}") for n in range(LIFTS_KEPT)]
    after = merged([record, *lifts]).lifting({1}, "99999")
    assert (len(after.lifted), merged([record, after]).held) == (LIFTS_KEPT, ())


def test_format_1_is_still_read_and_written():
    record = read_holds(SAMPLE)
    assert [(hold.port, hold.links) for hold in record.held] == [(guid(3), (Socket(0x0002C90200B00001, 2),))]
    assert record.to_data() == json.loads(SAMPLE.read_text())


@pytest.mark.parametrize(
    "text",
    [
        "",
        "{}",
        "[]",
        "null",
        "\0" * 200,
        SAMPLE.read_text()[:-20],
        SAMPLE.read_text().replace('"format_version": 1', '"format_version": 2'),
        SAMPLE.read_text().replace(host(3), "node0003"),
        '{"format_version": 1, "held": {}, "lifted": []}',
        '{"format_version": 1, "lifted": []}',
    ],
    ids=range(10),
)
def test_record_that_cannot_be_read_is_not_an_empty_one(tmp_path, text):
    (tmp_path / "record").write_text(text)
    with pytest.raises(FabricError, match=r"record is (damaged|not in format 1)"):
        read_holds(tmp_path / "record")


@pytest.mark.parametrize(
    ("lift", "ports", "not_held"),
    [
        (None, [], []),
        ("node0003", [guid(3)], []),
        ("old-name", [guid(3)], []),
        ("gone:mlx5_1, node0005", [GONE], ["node0005"]),
        ("gone:mlx5_0", [], ["gone:mlx5_0"]),
        (hex(GONE), [GONE], []),
        (["node[0002-0005]", "!old-name"], [guid(2)], []),
        ("nodd0002", [], ["nodd0002"]),
    ],
)
def test_lift_by_any_name_of_the_port(site, lift, ports, not_held):
    intent = widened(site(fabric_lift_quarantine=lift), [], RECORD)
    assert (sorted(intent.holds.to_lift), list(intent.holds.not_held)) == (ports, not_held)
    assert set(intent.request.quarantine) == RECORD.ports - set(ports)


def test_only_what_is_given_for_the_run_is_held(site):
    both = {"fabric_quarantine": ["node0002"], "fabric_also_quarantine": "node[0003-0004],!node0004"}
    assert site(**both).holds.to_hold == set()
    intent = site(**both, fabric_hold_quarantine="yes")
    assert intent.holds.to_hold == {guid(3)}
    assert resolve(replace(intent.inventory, extra_variables=list(both))).holds.to_hold == {guid(2), guid(3)}


@pytest.mark.parametrize(
    ("in_git", "also", "held"),
    [(["node[0002-0003]", "!node0003"], "node0003", [3]), (["node0002"], "node[0002-0003],!node0002", [3])],
)
def test_leaving_a_host_out_of_one_list_keeps_it_in_the_other(site, in_git, also, held):
    intent = site(fabric_quarantine=in_git, fabric_also_quarantine=also, fabric_hold_quarantine=True)
    assert (set(intent.request.quarantine), intent.holds.to_hold) == ({guid(2), guid(3)}, set(map(guid, held)))


@pytest.mark.parametrize("variable", ["fabric_quarantine", "fabric_also_quarantine"])
@pytest.mark.parametrize(
    ("value", "why"),
    [("!node0003", "take the host out of the list"), ("nobody", "nobody"), ("ALL_SWITCHES", "not an adapter")],
)
def test_a_refusal_names_the_list_that_is_wrong(site, variable, value, why):
    lists = {"fabric_quarantine": "node0003", "fabric_also_quarantine": "node0003", variable: value}
    with pytest.raises(FabricError, match=f"^{variable}: .*{why}"):
        site(**lists)


def test_lift_that_was_left_in_git_cannot_undo_a_new_hold(site):
    with pytest.raises(FabricError, match="node0003 is also to be quarantined and held"):
        site(fabric_hold_quarantine=True, fabric_also_quarantine="node0003", fabric_lift_quarantine="node0003")
