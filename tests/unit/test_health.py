"""What `health` makes of a reading: one problem for each thing to mend, in reports that keep names as text."""

import csv
import io
import json
import shlex
import shutil
import subprocess
from copy import deepcopy
from dataclasses import replace

import pytest

from ansible_collections.ibfabric.core.plugins.module_utils._contract.links import LinkReading
from ansible_collections.ibfabric.core.plugins.module_utils._formats.ibnetdiscover import parse_dump
from ansible_collections.ibfabric.core.plugins.module_utils._formats.topology_file import (
    parse_topology_file,
    render_topology_file,
)
from ansible_collections.ibfabric.core.plugins.module_utils._model.acceptance import Acceptance
from ansible_collections.ibfabric.core.plugins.module_utils._model.cabling.plan import PlannedCable, PlannedEnd
from ansible_collections.ibfabric.core.plugins.module_utils._model.counters import COUNTERS
from ansible_collections.ibfabric.core.plugins.module_utils._model.errors import FabricError
from ansible_collections.ibfabric.core.plugins.module_utils._model.naming import named_by_descriptions
from ansible_collections.ibfabric.core.plugins.module_utils._model.topology import ADAPTER, Link, Node, Socket, Topology
from ansible_collections.ibfabric.core.plugins.module_utils._model.topology_update import update_topology
from ansible_collections.ibfabric.core.plugins.module_utils._system.topology_files import load_topology
from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.health.baseline import Baseline
from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.health.errors import ErrorLimits, parse_thresholds
from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.health.judging import judge
from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.health.layout import Layout
from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.intent.route_around import resolve_route_around
from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.intent.selectors import Selectors
from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.report.health import health_data
from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.report.health_csv import health_csv
from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.report.health_metrics import health_metrics
from support.cabled import cabled, rails
from support.modules import SHARED
from support.planes import xdr_dump
from support.sites import topology_of

KNOWN = topology_of(12)  # Four leaves with three hosts each, and three spines.
TIME = "2030-01-01T00:00:00+00:00"


def leaf(index, port=0):
    return Socket(0x0002C90200B00000 + index, port)


def spine(index, port=0):
    return Socket(0x0002C90200C00000 + index, port)


def node(index):
    return Socket(0x0002C90300A00000 + 0x10 * index, 1)


def changed(*, cut=(), gone=(), plug=(), new=(), speed="4xHDR", base=KNOWN):
    """The fabric without the cables at `cut` and the nodes at `gone`. `plug` takes out what is in its way."""
    free, lost = {*cut, *(end for pair in plug for end in pair)}, {socket.node for socket in gone}
    links = [link for link in base.links if free.isdisjoint(link[:2]) and lost.isdisjoint((link.a.node, link.b.node))]
    links += [Link(a, b, speed) for a, b in plug]
    nodes, linked = (
        {**base.nodes, **{each.guid: each for each in new}},
        {end.node for each in links for end in each[:2]},
    )
    return Topology({guid: deepcopy(each) for guid, each in nodes.items() if guid in linked}, links)


def adapter(guid, description):
    return Node(guid, ADAPTER, description, 1, {1: guid + 1})


def replaced_leaf(*crossed):
    links = [
        Link(*(end._replace(node=0xE0) if end.node == leaf(1).node else end for end in each[:2]), each.speed)
        for each in KNOWN.links
    ]
    nodes = {**KNOWN.nodes, 0xE0: replace(KNOWN.nodes[leaf(1).node], guid=0xE0, port_guids={0: 0xE0})}
    return changed(base=Topology(nodes, links), plug=crossed)


def judged(seen=KNOWN, known=KNOWN, rows=(), thresholds=None, baseline=None, waivers=(), drained=(), **reading):
    limits = ErrorLimits(parse_thresholds(thresholds or {}), baseline or Baseline())
    return judge(Layout(LinkReading(seen, **reading), known, rows), limits, waivers, ["discover"], drained)


def causes(*arguments, **keywords):
    return {problem.name: problem.cause for problem in judged(*arguments, **keywords).problems}


def counts(**values):
    return [values.get(counter.name, 0) for counter in COUNTERS]


def host_rows(**fields):
    ends = [(PlannedEnd(f"node{n:04d}", "mlx5_0", "A1", str(n + 1)), f"leaf{n // 3}", n % 3 + 1) for n in range(12)]
    return [
        PlannedCable(host, PlannedEnd(switch, str(port), "B2", "40"), "plan.csv", row, **fields)
        for row, (host, switch, port) in enumerate(ends, 2)
    ]


CHANGES = {
    "swap": (
        changed(plug=[(node(1), leaf(1, 1)), (node(3), leaf(0, 2))]),
        {"miscabled:node0001:mlx5_0+node0003:mlx5_0": "swap"},
    ),
    "uplinks": (
        changed(plug=[(leaf(0, 21), spine(1, 1)), (leaf(0, 22), spine(0, 1))]),
        {"miscabled:spine0/1+spine1/1": "swap"},
    ),
    "rotation": (
        changed(plug=[(node(0), leaf(0, 2)), (node(1), leaf(0, 3)), (node(2), leaf(0, 1))]),
        {"miscabled:node0000:mlx5_0+node0001:mlx5_0+node0002:mlx5_0": "rotation"},
    ),
    "moved": (changed(plug=[(node(1), leaf(2, 9))]), {"miscabled:node0001:mlx5_0": "moved"}),
    "pushed out": (changed(plug=[(node(1), leaf(0, 3))]), {"miscabled:node0001:mlx5_0+node0002:mlx5_0": "chain"}),
    "cut": (changed(cut=[spine(1, 3)]), {"missing-link:leaf2/22": "no-link"}),
    "host off": (changed(gone=[node(5)]), {"missing-link:node0005": "host-off"}),
    "dead leaf": (changed(gone=[leaf(1)]), {"missing-link:leaf1": "dead-switch"}),
    "dead leaf and spine": (
        changed(gone=[leaf(1), spine(2)]),
        {"missing-link:leaf1": "dead-switch", "missing-link:spine2": "dead-switch"},
    ),
    "extra": (changed(plug=[(leaf(0, 30), spine(0, 30))]), {"unplanned-link:leaf0/30": "extra-cable"}),
    "new host": (
        changed(
            new=[adapter(0x50, "gpu mlx5_0"), adapter(0x60, "gpu mlx5_1")],
            plug=[(Socket(0x50, 1), leaf(0, 9)), (Socket(0x60, 1), leaf(1, 9))],
        ),
        {"unplanned-link:gpu": "new-host"},
    ),
    "new adapter": (
        changed(new=[adapter(0x50, "node0004 mlx5_0")], plug=[(Socket(0x50, 1), leaf(1, 2))]),
        {"miscabled:node0004": "replaced-adapter"},
    ),
    "nameless adapter": (
        changed(new=[adapter(0x50, "MT4123 ConnectX6 Mellanox Technologies")], plug=[(Socket(0x50, 1), leaf(1, 2))]),
        {"miscabled:node0004": "replaced-adapter"},
    ),
    "new leaf": (replaced_leaf(), {"miscabled:leaf1": "replaced-switch"}),
    "new leaf with a swap": (
        replaced_leaf((node(3), Socket(0xE0, 2)), (node(4), Socket(0xE0, 1))),
        {"miscabled:leaf1": "replaced-switch", "miscabled:node0003:mlx5_0+node0004:mlx5_0": "swap"},
    ),
    "narrow": (changed(plug=[(leaf(0, 21), spine(0, 1))], speed="1xHDR"), {"degraded-link:leaf0/21": "narrow"}),
    "slow": (changed(plug=[(node(0), leaf(0, 1))], speed="4xEDR"), {"degraded-link:node0000:mlx5_0": "slow"}),
    "faster": (changed(plug=[(node(0), leaf(0, 1))], speed="4xNDR"), {}),
}


@pytest.mark.parametrize("change", CHANGES)
def test_each_change_is_one_problem_which_its_command_accepts(change):
    seen, expected = CHANGES[change]
    assert causes(seen) == expected
    assert causes(Topology(seen.nodes, [Link(b, a, speed) for a, b, speed in reversed(seen.links)])) == expected
    known = KNOWN
    for problem in judged(seen).problems:
        given = dict(word.split("=") for word in shlex.split(problem.command) if "=" in word)
        accept, prune = (
            {int(guid, 16) for guid in given.get(f"fabric_discover_{name}", "").split(",") if guid}
            for name in ("accept", "prune")
        )
        known = parse_topology_file(render_topology_file(known))
        known = update_topology(known, seen, {}, {}, Acceptance(accept), prune.__contains__).topology
    assert judged(seen, known).passed


def test_a_new_adapter_is_accepted_only_under_the_planned_name():
    seen = changed(new=[adapter(0x50, "node0009 mlx5_0")], plug=[(Socket(0x50, 1), leaf(1, 2))])
    assert [problem.command for problem in judged(seen).problems] == ["discover"]


def test_what_hangs_is_told_from_what_is_unplugged():
    assert causes(changed(gone=[node(5)]), silent=[leaf(1, 3)]) == {"missing-link:node0005": "silent-host"}
    uplinks = [spine(index, 2) for index in range(3)]
    assert causes(changed(gone=[leaf(1)]), silent=uplinks) == {"missing-link:leaf1": "silent-switch"}
    assert causes(changed(cut=[leaf(0, 21)]), disabled=[leaf(0, 21)]) == {"missing-link:leaf0/21": "disabled-port"}
    assert causes(silent=[leaf(0, 9)]) == {"unplanned-link:leaf0/9": "silent-port"}


def test_a_reader_that_is_cut_off_blames_no_spine():
    seen = changed(gone=[leaf(1), leaf(2), leaf(3), spine(0), spine(1), spine(2)])
    assert causes(seen) == {"missing-link:most-switches": "cut-off"}


def test_an_empty_or_partial_reading_never_passes():
    assert judged().passed
    assert not judged(Topology()).passed
    assert not judged(known=Topology()).passed
    partial = judged(changed(cut=[leaf(0, 21)]), unanswered=[leaf(0, 21)], waivers=["missing-link"])
    assert (partial.passed, partial.problems, partial.unread) == (False, [], ["1 port of leaf0 did not answer."])
    uncounted = {"they did not answer": [node(1), leaf(0, 2)]}
    assert judged(uncounted=uncounted, waivers=["unread-counters:leaf0"]).unread == [
        "The counters of 1 port of node0001 are unread: they did not answer."
    ]
    excused = judged(uncounted=uncounted, waivers=["unread-counters"])
    assert excused.passed
    assert "are unread" in excused.notes[0]


def test_a_waiver_takes_a_name_or_a_kind():
    seen = changed(gone=[node(5)], cut=[spine(1, 3)])
    health = judged(seen, waivers=["missing-link:node0005", "missing-link:node0006", "open-default"])
    assert [problem.name for problem in health.open_problems] == ["missing-link:leaf2/22"]
    assert health.notes == ["These waivers match no problem: missing-link:node0006."]
    assert judged(seen, waivers=["missing-link"]).passed


@pytest.mark.parametrize("known", [KNOWN, Topology()], ids=["with a topology", "without"])
def test_a_plan_of_host_cables_says_nothing_of_switch_links(known):
    seen = changed(cut=[leaf(0, 21)], plug=[(leaf(0, 30), spine(0, 30)), (node(1), leaf(1, 1)), (node(3), leaf(0, 2))])
    (swap,) = judged(seen, known, host_rows()).problems
    assert swap.mend == (
        "Swap the cables at leaf1 port 1 (rack B2, unit 40) and leaf0 port 2 (rack B2, unit 40). "
        "If it is deliberate, change plan.csv, row 3, and row 5."
    )
    assert (str(swap.cables[0].end), swap.command) == ("node0001 mlx5_0 (rack A1, unit 2)", None)
    assert causes(changed(gone=[leaf(1)]), known, host_rows()) == {"missing-link:leaf1": "dead-switch"}
    assert causes(changed(gone=[node(4)]), known, host_rows()) == {"missing-link:node0004": "host-off"}
    assert causes(KNOWN, known, host_rows()[1:]) == {"unplanned-link:node0000": "new-host"}
    typo = [host_rows()[0]._replace(b=PlannedEnd("leaf0", "99")), *host_rows()[1:]]
    assert causes(KNOWN, known, typo) == {"missing-link:leaf0": "no-such-port"}


@pytest.mark.parametrize(
    ("planned", "speed", "possible", "is_degraded"),
    [
        ({"gbps": 200}, "2xHDR", None, True),
        ({"gbps": 100}, "2xHDR", "4xHDR", False),
        ({"speed": "EDR"}, "4xEDR", "4xHDR", False),
        ({"speed": "HDR"}, "2xHDR", "4xHDR", True),
        ({"width": 4}, "2xHDR", None, True),
        ({}, "4xEDR", "4xHDR", True),
        ({}, "4xEDR", None, False),
        ({}, "1xHDR", None, True),
    ],
)
def test_a_speed_is_the_plans_or_else_what_both_ends_support(planned, speed, possible, is_degraded):
    seen = changed(plug=[(node(0), leaf(0, 1))], speed=speed)
    speeds = dict.fromkeys([node(0), leaf(0, 1)], possible) if possible else {}
    found = causes(seen, Topology(), host_rows(**planned), possible_speeds=speeds)
    assert list(found) == ["degraded-link:node0000:mlx5_0"] * is_degraded


def test_the_planes_of_an_xdr_cable_are_one_cable_and_not_degraded():
    whole = named_by_descriptions(parse_dump(xdr_dump()))
    assert causes(whole, whole) == {}
    for planes in ([1], [2, 3]):
        seen = parse_dump(xdr_dump([("gpu2", plane) for plane in planes]))
        assert causes(seen, whole) == {"missing-link:gpu2:mlx5_0": "no-link"}
    crossed = [
        Link(
            *(Socket(end.node, 3 - end.number) if whole.nodes[end.node].is_switch else end for end in link[:2]),
            link.speed,
        )
        for link in whole.links
    ]
    assert causes(Topology(whole.nodes, crossed), whole) == {"miscabled:gpu1:mlx5_0+gpu2:mlx5_0": "swap"}


def test_crossed_rails_are_found_whether_or_not_the_topology_has_them():
    cards = {
        (host, rail): adapter(0x1000 * (host + 1) + 0x10 * rail, f"gpu{host} mlx5_{rail}")
        for host in range(5)
        for rail in (0, 1)
    }
    plugs = [(Socket(card.guid, 1), leaf(rail, 10 + host)) for (host, rail), card in cards.items()]
    right = named_by_descriptions(changed(new=cards.values(), plug=plugs))
    wrong = named_by_descriptions(changed(base=right, plug=[(plugs[0][0], leaf(1, 10)), (plugs[1][0], leaf(0, 10))]))
    assert causes(right, right) == {}
    assert causes(wrong, right) == {"wrong-rail:gpu0:mlx5_0+gpu0:mlx5_1": "swap"}
    (problem,) = judged(wrong, wrong).problems
    assert problem.name == "wrong-rail:gpu0"
    assert problem.mend == "Swap the cables at leaf1 port 10 and leaf0 port 10. Then run discover."


@pytest.mark.skipif(not SHARED.exists(), reason="the shared corpus is absent")
@pytest.mark.parametrize(
    ("dump", "expected"),
    [("selene-storage", []), ("ufm-small", []), ("topograph", ["wrong-rail:b08-p1-dgx-08-c01"])],
)
def test_a_real_fabric_has_only_the_problems_that_are_in_its_dump(dump, expected):
    topology = load_topology(SHARED / "corpus" / "topology" / f"nvidia-{dump}.txt")
    assert list(causes(topology, topology)) == expected


@pytest.mark.parametrize(
    ("before", "now", "threshold", "growth", "cause"),
    [
        (None, 10, 10, None, None),
        (None, 11, 10, 11, "signal"),
        (500, 510, 10, None, None),
        (500, 511, 10, 11, "signal"),
        (500, 3, 10, None, None),
        (500, 40, 10, 40, "signal"),
        (65533, 65535, 10, 2, "signal"),
        (65535, 65535, 10, 0, "stuck-counter"),
        (0, 65535, None, None, None),
        (0, 1, "0", 1, "signal"),
    ],
)
def test_counters_are_judged_by_their_growth(before, now, threshold, growth, cause):
    baseline = Baseline()
    if before is not None:
        first = baseline.after(LinkReading(KNOWN, counters={node(1): counts(SymbolErrorCounter=before)}), KNOWN, TIME)
        baseline = Baseline.parse(first.after(LinkReading(changed(gone=[node(1)])), KNOWN, TIME).render())
    counters = {node(1): counts(SymbolErrorCounter=now)}
    health = judged(counters=counters, baseline=baseline, thresholds={"symbolErrorCounter": threshold})
    found = [(problem.cause, problem.cables[0].errors) for problem in health.problems]
    assert found == ([(cause, {"SymbolErrorCounter": growth})] if cause else [])


@pytest.mark.parametrize(
    "damage",
    [{"format": 2}, {"time": "x\x1b"}, {"counters": []}, {"counters": {"a": [1]}}, {"counters": {"a": [1 << 20] * 12}}],
)
def test_a_damaged_or_foreign_reading_is_not_used(damage):
    whole = Baseline(TIME, {"a": counts(VL15Dropped=1)}).render()
    assert Baseline.parse(whole)
    for content in (json.dumps({**json.loads(whole), **damage}).encode(), whole[:-9], b"", b"[]", b"\xff", b"[" * 9999):
        assert Baseline.parse(content) is None


@pytest.mark.parametrize(
    ("given", "words"),
    [({"SymbolErrors": 1}, "Did you mean SymbolErrorCounter"), ({"VL15Dropped": -1}, "VL15Dropped.*whole number")],
)
def test_a_bad_threshold_is_named(given, words):
    with pytest.raises(FabricError, match=words):
        parse_thresholds(given)


def test_drains_are_offered_only_as_far_as_they_cut_nobody_off():
    bad = {end: counts(PortRcvErrors=50) for end in (leaf(0, 21), spine(0, 1), leaf(0, 22), leaf(0, 23), node(4))}
    problems = judged(counters=bad).problems
    entries = [entry for problem in problems for entry in problem.route_around]
    assert (len(problems), entries) == (4, ["leaf0/22", "leaf0/23"])
    assert len(resolve_route_around(entries, Selectors(KNOWN, {}))) == 2
    (last,) = judged(counters={leaf(0, 21): bad[node(4)]}, drained=[leaf(0, 22), leaf(0, 23)]).problems
    assert not last.route_around


def odd_report():
    names = ["=cmd|' /c x'!A1", '@x"\\', "a;=1+1", "+\x1b[2J\n1", "3-4"]
    odd = [
        PlannedCable(PlannedEnd(name, "-mlx", "=A1"), PlannedEnd("leaf0", str(port)), "p.csv", port)
        for port, name in enumerate(names, 10)
    ]
    health = judged(rows=[*host_rows(), *odd])
    assert len(health.problems) == len(names)
    return {"time": TIME, **health_data(health, ["p.csv"], "sm", None)}


def test_names_stay_text_on_a_terminal_and_in_a_spreadsheet():
    data = odd_report()
    assert "\x1b" not in data["summary"]
    text = health_csv(data).decode("utf-8-sig")
    assert {"'=cmd|' /c x'!A1", "'3-4"} < {row["device"] for row in csv.DictReader(io.StringIO(text))}
    for separator in ",;":
        cells = [cell for row in csv.reader(io.StringIO(text), delimiter=separator) for cell in row]
        assert [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))] == []


def test_a_label_of_a_metric_is_escaped():
    assert b'name="missing-link:@x\\"\\\\",' in health_metrics(odd_report(), "health")


@pytest.mark.skipif(not shutil.which("promtool"), reason="promtool is not installed")
def test_promtool_takes_the_metrics():
    for health in (judged(), judged(Topology())):
        for data in (odd_report(), {"time": TIME, **health_data(health, [], None, None)}):
            subprocess.run(["promtool", "check", "metrics"], input=health_metrics(data, "health"), check=True)


def uplink_rows():
    ends = [
        (PlannedEnd(f"leaf{n}", str(21 + m)), PlannedEnd(f"spine{m}", str(n + 1))) for n in range(4) for m in range(3)
    ]
    return [PlannedCable(a, b, "uplinks.ndt", row) for row, (a, b) in enumerate(ends, 2)]


@pytest.mark.parametrize(
    ("rows", "hung", "expected"),
    [
        (host_rows(), spine(1), {"missing-link:spine1": "silent-switch"}),
        (host_rows(), leaf(1), {"missing-link:leaf1": "silent-switch"}),
        (uplink_rows(), node(1), {"missing-link:node0001": "silent-host"}),
    ],
)
def test_a_hung_device_is_one_problem_where_the_plan_leaves_out_its_cables(rows, hung, expected):
    seen = changed(gone=[hung])
    silent = [near for near, link in KNOWN.cables().items() if link.b.node == hung.node and near.node in seen.nodes]
    health = judged(seen, rows=rows, silent=silent)
    assert ({each.name: each.cause for each in health.problems}, health.planned_links) == (expected, 12)


def test_a_hung_host_on_a_swapped_cable_is_not_said_to_have_no_link():
    (problem,) = judged(changed(gone=[node(3)], plug=[(node(1), leaf(1, 1))]), silent=[leaf(0, 2)]).problems
    assert "leaf0 port 2 has a link to something that does not answer" in problem.message
    assert "no link" not in problem.message


def test_a_dead_switch_is_not_out_of_sight_behind_another():
    problems = judged(changed(gone=[leaf(0), spine(1)]), rows=uplink_rows()).problems
    assert ["Out of sight" in problem.message for problem in problems] == [False, False]


def test_only_its_name_waives_a_reading_that_lacks_most_of_the_fabric():
    seen = changed(gone=[*map(spine, range(3)), *map(leaf, (1, 2, 3))])
    assert not judged(seen, waivers=["missing-link"]).passed
    assert judged(seen, waivers=["missing-link:most-switches"]).passed


def test_each_row_to_change_is_given_with_its_own_file():
    (problem,) = judged(changed(gone=[leaf(1)]), rows=host_rows() + uplink_rows()).problems
    assert problem.mend.endswith("change plan.csv, row 5, and row 6, 7; uplinks.ndt, row 5, and row 6, 7.")


def test_hosts_with_other_rails_are_not_out_of_sight_with_a_dead_leaf():
    known = cabled(rails(2))
    dead = next(Socket(guid, 0) for guid, each in known.nodes.items() if "leaf0-1" in each.description)
    (problem,) = judged(changed(base=known, gone=[dead]), known).problems
    assert problem.message.endswith("planned cables. Still linked by other ports: gpu[00-05].")
