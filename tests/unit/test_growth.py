"""Work and output grow in step with the input. Work is counted in lines of Python, so no test depends on time."""

import json
import random
import sys
import tracemalloc
from itertools import combinations, product

import pytest

from ansible_collections.ibfabric.core.plugins.module_utils._contract.host_plan import VirtualPorts
from ansible_collections.ibfabric.core.plugins.module_utils._model import limits
from ansible_collections.ibfabric.core.plugins.module_utils._model.errors import FabricError
from ansible_collections.ibfabric.core.plugins.module_utils._model.reach import as_statements, mask_of
from ansible_collections.ibfabric.core.plugins.module_utils._model.selection import Changes
from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.intent.rules import resolve_rule
from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.intent.selectors import Selectors
from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.plan import index0, virtual_ports
from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.plan.proofs import prove_rules
from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.report import differences
from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.report.files import write_outputs
from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.report.tenants import reach_rows, tenants_of
from support.labs import DEFAULT_RULE, host
from support.presumed import fabric, guid
from support.sites import DEFAULT, Site, partition, topology_of


def lines_run_by(work):
    count, earlier = 0, sys.gettrace()

    def trace(*_event):
        nonlocal count
        count += 1
        return trace

    sys.settrace(trace)
    try:
        work()
    finally:
        sys.settrace(earlier)
    return count


def hosts(first, last):
    return f"node[{first:04d}-{last:04d}]"


@pytest.mark.parametrize("everyone", ["ALL_CAS", "@all", hosts(0, 3999)])
def test_a_rule_against_all_others_holds_no_copy_of_them(everyone):
    selectors = Selectors(topology_of(4000), {"all": [f"node{number:04d}" for number in range(4000)]})
    selectors.ports(everyone)
    tracemalloc.start()
    rules = [
        resolve_rule({"isolate": [hosts(n, n + 9), [everyone, f"!{hosts(n, n + 9)}"]]}, n, selectors)
        for n in range(0, 1000, 10)
    ]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak / len(rules) < 8 * 4000 / 4  # A list of them would take eight bytes for each.
    assert rules[1].sides[1].ports() == {guid(number) for number in range(4000) if not 10 <= number < 20}


def cloud(tenants, kind):
    """Tenants of four hosts, and storage of twice as many hosts as there are tenants. Each has a rule of that kind."""
    storage, text, rules = range(1 + 4 * tenants, 1 + 6 * tenants), DEFAULT_RULE, []
    for n in range(tenants):
        own, members = hosts(1 + 4 * n, 4 + 4 * n), [host(1 + 4 * n + place) for place in range(4)]
        text += f"t{n}={n + 2}, indx0, defmember=full: {', '.join(members)}, {0xAA0000 + n:#x}, {0xBB0000 + n:#x};\n"
        others = ["ALL_CAS", "!node0000", f"!{own}", f"!{hosts(storage[0], storage[-1])}"]
        connect = {"connect": {"from": own, "to": hosts(storage[0], storage[-1])}}
        rules.append(connect if kind == "connect" else {"isolate": [own, others]})
    text += "data=1: ALL_CAS;\n" + "".join(f"data=1: {host(number)}=full;\n" for number in storage)
    seen = VirtualPorts(places=[(0xAA0000 + n, guid(1 + 4 * n)) for n in range(tenants)])
    text = "broken" if kind == "open" else text
    return fabric(text, rules, topology_of(storage.stop), virtual_ports=seen if kind == "virtual" else None)


@pytest.mark.parametrize(("kind", "tenants"), [("isolate", 50), ("open", 50), ("connect", 130), ("virtual", 50)])
def test_proofs_for_four_times_the_tenants_ports_and_rules(kind, tenants):
    def work(tenants):
        intent, state = cloud(tenants, kind)
        found = []
        steps = (prove_rules, index0.findings, virtual_ports.assumptions)
        lines = lines_run_by(lambda: found.extend(list(step(intent, state)) for step in steps))
        assert [bool(proof.violation) for proof in found[0]] == [kind == "open"] * tenants
        assert len(found[1]) == tenants * (kind == "connect")
        return lines

    assert work(4 * tenants) < 4.5 * work(tenants)


@pytest.mark.parametrize("seed", range(40))
def test_rules_with_ports_left_out_agree_with_all_pairs(seed):
    rng, names = random.Random(seed), [f"node{number:04d}" for number in range(8)]
    grants = {key: {n: rng.choice(["full", "limited"]) for n in rng.sample(range(1, 8), 3)} for key in (1, 2)}
    text = DEFAULT_RULE + "".join(
        f"p{key}={key}: {', '.join(f'{host(n)}={kind}' for n, kind in members.items())};\n"
        for key, members in grants.items()
    )

    def talk(a, b):
        return 0 in (a, b) or any(a in own and b in own and "full" in (own[a], own[b]) for own in grants.values())

    rules, expected = [], []
    for _rule in range(10):
        these, gone = rng.sample(range(8), rng.randint(1, 2)), rng.sample(range(8), rng.randint(1, 6))
        sides = [[names[n] for n in these], [rng.choice(["ALL_CAS", hosts(0, 7)]), *(f"!{names[n]}" for n in gone)]]
        pairs = list(product(these, set(range(8)) - set(gone)))
        rules += [{"isolate": sides[:: rng.choice([1, -1])]}, {"connect": dict(zip(("from", "to"), sides))}]
        expected += [not any(a == b or talk(a, b) for a, b in pairs), all(a == b or talk(a, b) for a, b in pairs)]
    assert [not proof.violation for proof in prove_rules(*fabric(text, rules))] == expected


@pytest.mark.parametrize("seed", range(20))
def test_changes_of_selections_are_those_of_their_ports(seed):
    rng, selectors = random.Random(seed), Selectors(topology_of(8), {})
    words = ["ALL_CAS", hosts(2, 5), *(f"{mark}node000{number}" for number in range(8) for mark in ("", "!"))]
    old, new = ([selectors.selection([hosts(0, 1), *rng.sample(words, 6)])[0] for _side in range(n)] for n in (2, 3))
    expected = new[2].ports().union(*(was.ports() ^ now.ports() for was, now in zip(old, new)))
    assert Changes().ports(old, new) == expected
    assert Changes().ports(old[:1], new[:1]) == old[0].ports() ^ new[0].ports()


@pytest.mark.parametrize(
    ("sides", "said"),
    [
        ([hosts(3, 4), hosts(1, 2)], []),
        ([hosts(1, 2), ["ALL_CAS", f"!{hosts(0, 2)}"]], ["now covers node[0005-0007]"]),
        (["node0001", hosts(3, 4)], ["no longer covers node0002"]),
        (["node0001", hosts(2, 5)], ["now covers node0005", "its ports are grouped differently"]),
    ],
)
def test_what_review_says_of_a_changed_rule(sides, said):
    before, after = (fabric(DEFAULT_RULE, [{"isolate": each}])[0] for each in ([hosts(1, 2), hosts(3, 4)], sides))
    assert [item.text for item in differences._rules(before, after)] == [f"rule 1: {text}" for text in said]


@pytest.mark.parametrize("share", [0.05, 0.5, 1])
def test_statements_about_many_classes_say_each_pair_once(share):
    rng, count = random.Random(1), 100
    pairs = {pair for pair in combinations(range(count), 2) if rng.random() < share}
    masks = [mask_of(b for b in range(count) if (min(a, b), max(a, b)) in pairs) for a in range(count)]
    statements = as_statements([[port] for port in range(count)], masks)
    assert sorted(tuple(sorted(pair)) for sides in statements for pair in product(*sides)) == sorted(pairs)


def test_each_tenant_losing_all_others_names_a_port_a_few_times():
    masks = [(1 << 1000) - 1 & ~(1 << index) for index in range(1000)]
    statements = as_statements([[port] for port in range(1000)], masks)
    assert sum(len(these) + len(those) for these, those in statements) < 11 * 1000


@pytest.mark.parametrize("before", ["open", "closed", "pairs"])
def test_the_picture_for_four_times_the_tenants(before):
    def work(count):
        everyone = list(range(count))
        reached = {"open": lambda n: everyone, "closed": lambda n: [n], "pairs": lambda n: [n, (n + 1) % count]}[before]
        classes = [
            {"partitions": [f"t{n}"], "port_guids": "ab", "reaches_before": reached(n), "reaches_after": [n]}
            for n in everyone
        ]
        return lines_run_by(lambda: reach_rows(classes, tenants_of(classes), joins_alike=True))

    assert work(1600) < 4.5 * work(400)


def test_the_plan_of_many_unlike_tenants_on_an_open_fabric(tmp_path):
    """Each host shares a key with the next, so no two rows of the picture are alike."""
    (tmp_path / "open.conf").write_text("Default=0x7fff : ALL=full;\n")
    chain = [partition(n, f"t{n}", hosts(n, n + 1), index0=False) for n in range(1, 330)]
    site = Site(tmp_path, topology=topology_of(331), fabric_baseline="open.conf", fabric_managed_pkeys="all")
    site.run("validate", fabric_partitions=[DEFAULT, *chain])
    text = site.output("plan.html")
    assert ("<svg" in text, "331 rows are too many to draw" in text) == (False, True)
    classes = site.output("plan.json")["reach"]["classes"]
    place = {each["ports"][0]: index for index, each in enumerate(classes)}
    assert all(each["reaches_before"] == list(range(331)) for each in classes)
    assert classes[place["node0007"]]["reaches_after"] == sorted(place[f"node000{n}"] for n in (0, 6, 7, 8))


def test_an_output_past_the_limit_on_files_does_not_stop_the_next(tmp_path):
    path = tmp_path / "plan.json"
    with path.open("wb") as file:
        file.truncate(limits.LARGEST_FILE + 1)
    assert write_outputs({path: b"{}"}, check_mode=True)["changed"]
    assert path.stat().st_size > limits.LARGEST_FILE
    write_outputs({path: b"{}"}, check_mode=False)
    assert json.loads(path.read_text()) == {}


def test_keywords_that_become_too_many_lists(monkeypatch):
    monkeypatch.setattr(limits, "LISTED_PORTS", limits.LISTED_PORTS._replace(most=20))
    selectors = Selectors(topology_of(8), {})
    assert [len(selectors.members(each)) for each in ["ALL_CAS"] * 9 + ["ALL_CAS,!node0001"] * 2] == [1] * 9 + [7, 7]
    with pytest.raises(FabricError, match="more than 20 ports to list in all"):
        selectors.members("ALL_CAS,!node0002")
