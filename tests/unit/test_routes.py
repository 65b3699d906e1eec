import itertools
import random
from collections import Counter
from types import SimpleNamespace

import pytest

from ansible_collections.ibfabric.core.plugins.module_utils._model.detours import Remainder
from ansible_collections.ibfabric.core.plugins.module_utils._model.fat_tree import fat_tree
from ansible_collections.ibfabric.core.plugins.module_utils._model.routes import NO_PORT, Forwarding, Usage, attachments
from ansible_collections.ibfabric.core.plugins.module_utils._model.topology import SWITCH, Socket
from ansible_collections.ibfabric.core.plugins.module_utils._opensm.route_around.route_counts import RouteCounts

LEAF0, SPINE0, HOST0 = 0x0002C90200B00000, 0x0002C90200C00000, 0x0002C90300A00001
HOST5 = HOST0 + 0x50


def routed(hosts, lids_each=1):
    """Shortest paths, all through spine0."""
    topology = fat_tree(hosts)
    homes = attachments(topology)
    lids = {port: range(lids_each * n, lids_each * (n + 1)) for n, port in enumerate(homes, 1)}
    tables = {}
    for switch in (guid for guid, node in topology.nodes.items() if node.kind == SWITCH):
        paths = Remainder(topology).paths_from(switch)
        exits = [(*paths[home.node], home.number)[0] for home in homes.values()]
        tables[switch] = bytearray(port for port in [NO_PORT, *exits] for _lid in range(lids_each))
    return Forwarding(topology, lids, tables)


def test_counts_and_trace():
    forwarding = routed(6)
    usage = forwarding.usage()
    through = [usage.over(Socket(spine, number) for number in range(1, 41)) for spine in (SPINE0, SPINE0 + 1)]
    assert (usage.total, usage.unreachable, through) == (30, {}, [24, 0])
    assert usage.over([Socket(LEAF0, 21), Socket(SPINE0, 1)]) == 16
    trace = forwarding.trace(HOST0, HOST5)
    assert ([hop.b.node for hop in trace.hops], trace.problem) == ([LEAF0, SPINE0, LEAF0 + 2, HOST5 - 1], None)


@pytest.mark.parametrize(
    ("port", "problem"),
    [(NO_PORT, "has no route to LID 6"), (0, "has no route"), (1, "loops back"), (30, "port 30 of .* has no link")],
)
def test_a_route_that_does_not_arrive(port, problem):
    forwarding = routed(6)
    forwarding.tables[SPINE0][6] = port
    assert all(part in forwarding.trace(HOST0, HOST5).problem for part in problem.split(".*"))
    assert forwarding.usage().unreachable == {HOST5: 4}


def test_counts_among_some_ports_leave_out_the_routes_from_and_to_the_others():
    forwarding = routed(6)
    forwarding.tables[SPINE0][6] = NO_PORT
    usage = forwarding.usage(among=[*set(forwarding.lids) - {HOST0}, 0xBAD])
    assert (usage.total, usage.unreachable) == (20, {HOST5: 3})
    assert forwarding.usage(among=set(forwarding.lids) - {HOST5}).unreachable == {}


def test_a_silent_switch_and_a_port_without_a_lid():
    forwarding = routed(6)
    forwarding.lids[HOST5] = range(0)
    assert forwarding.usage().unreachable == {HOST5: 5}
    assert "has no LID" in forwarding.trace(HOST0, HOST5).problem
    del forwarding.tables[SPINE0]
    assert "could not be read" in forwarding.trace(HOST0, HOST0 + 0x40).problem


@pytest.mark.parametrize("seed", range(30))
def test_counting_agrees_with_tracing_every_pair(seed):
    chance, forwarding = random.Random(seed), routed(9, lids_each=2)
    for _fault in range(seed):
        table = chance.choice(list(forwarding.tables.values()))
        table[chance.randrange(len(table))] = chance.choice([1, 2, 3, 21, 22, 23, NO_PORT])
    traces = [
        (destination, forwarding.trace(source, destination, offset))
        for source, destination in itertools.permutations(forwarding.lids, 2)
        for offset in range(2)
    ]
    usage = forwarding.usage()
    assert usage.unreachable == Counter(destination for destination, trace in traces if trace.problem)
    if not any("loops" in (trace.problem or "") for _destination, trace in traces):  # A loop counts at each turn.
        cabled = {end: count for end, count in usage.leaving.items() if end in forwarding.topology.cables()}
        assert cabled == Counter(hop.a for _destination, trace in traces for hop in trace.hops[1:])


def test_a_host_that_has_come_up_hides_no_lost_route():
    subnet = SimpleNamespace(ports={1, 2})
    before, after = (RouteCounts(subnet, Usage(unreachable=lost), []) for lost in ({1: 5}, {2: 2, 3: 5}))
    assert after.lost_since(before) == [2]
