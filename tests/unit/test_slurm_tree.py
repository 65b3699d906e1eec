"""Which hosts share a leaf in Slurm's tree, and what is above the leaves."""

import random

import pytest

from ansible_collections.ibfabric.core.plugins.module_utils._model.errors import FabricError
from ansible_collections.ibfabric.core.plugins.module_utils._model.slurm_tree import slurm_trees
from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.report.slurm import hostlist, switch_entries
from support.cabled import cabled, hosts_on, mesh, rails, ring

GROUPS = {"leaf0-0": "gpu[00-05]", "leaf1-0": "gpu[06-11]", "leaf2-0": "gpu[12-17]"}
TREE = {**GROUPS, "spine0": "leaf0-0,leaf1-0,leaf2-0"}


def tree(pairs):
    topology = cabled(pairs)
    entries = switch_entries(slurm_trees(topology, set(topology.names)))
    return {entry["name"]: entry["nodes"] or entry["children"] for entry in entries}


def storage(*leaves, device="ib0"):
    """Its device and its leaves sort before those of the rails."""
    pairs = [pair for place, hosts in enumerate(leaves) for pair in hosts_on(f"data-{device}-{place}", hosts, device)]
    return pairs + [(f"data-{device}-{place}", "spine0") for place in range(len(leaves))]


@pytest.mark.parametrize("count", [1, 2, 8])
@pytest.mark.parametrize(
    "more",
    [
        [],
        storage(range(18)),
        storage(range(18)) + storage(range(18), device="ib1"),
        storage(range(0, 18, 2), range(1, 18, 2)),
        storage(range(8), range(8, 16), range(16, 18)),
    ],
    ids=["no storage", "one leaf", "two ports", "crosswise", "staggered"],
)
def test_rails_and_storage_merge_no_leaves(count, more):
    assert tree(rails(count) + more) == TREE


def test_a_missing_or_wrong_cable_moves_no_host():
    pairs = [pair for pair in rails() if pair[0] not in (("gpu01", "mlx5_0"), ("gpu07", "mlx5_0"))]
    assert tree([*pairs, (("gpu07", "mlx5_0"), "leaf0-0")]) == TREE


def test_a_swap_between_small_leaves_does_not_merge_them():
    pairs = mesh(["a", "b"], ["spine"]) + hosts_on("b", [1], "mlx5_7") + hosts_on("a", [2], "mlx5_7")
    for rail in range(7):
        pairs += hosts_on("a", [0, 1], f"mlx5_{rail}") + hosts_on("b", [2], f"mlx5_{rail}")
    assert tree(pairs) == {"a": "gpu[00-01]", "b": "gpu02", "spine": "a,b"}


def test_the_order_of_the_cables_and_another_host_change_nothing_else():
    pairs = rails() + storage(range(18))
    random.Random(1).shuffle(pairs)
    assert list(tree(pairs).items()) == list(TREE.items())
    assert tree([*pairs, (("a1", "mlx5_0"), "leaf1-0")]) == {**TREE, "leaf1-0": "a1,gpu[06-11]"}
    more = tree([*pairs, (("a1", "hca"), "a-leaf"), ("a-leaf", "spine0")])
    assert more == {**TREE, "a-leaf": "a1", "spine0": f"a-leaf,{TREE['spine0']}"}


def leaves(count):
    return [pair for leaf in range(count) for pair in hosts_on(f"leaf{leaf}", range(4 * leaf, 4 * leaf + 4))]


PODS = [
    *leaves(6),
    *mesh(["leaf0", "leaf1", "leaf2"], ["a1", "a2"]),
    *mesh(["leaf3", "leaf4", "leaf5"], ["b1", "b2"]),
]


def above_leaves(pairs):
    return {name: below for name, below in tree(pairs).items() if not name.startswith("leaf")}


@pytest.mark.parametrize(
    ("pairs", "expected"),
    [
        (leaves(1), {}),
        (leaves(2), {}),
        ([*leaves(2), ("leaf0", "leaf1")], {"root": "leaf[0-1]"}),
        ([*leaves(3), ("leaf0", "leaf1"), ("leaf1", "leaf2")], {"root": "leaf[0-2]"}),
        ([*PODS, ("a1", "b1"), ("a2", "b2")], {"a1": "leaf[0-2]", "b1": "leaf[3-5]", "root": "a1,b1"}),
        (
            [*leaves(2), *mesh(["leaf0", "leaf1", "idle"], ["s1", "s2"]), *hosts_on("s1", [90])],
            {"s1": "gpu90", "s1-up": "leaf[0-1],s1"},
        ),
        (
            [*PODS, *mesh(["a1", "a2", "b1", "b2", "m"], ["core"]), *mesh(["m"], ["a1", "b1"]), *hosts_on("m", [90])],
            {"m": "gpu90", "a1": "leaf[0-2],m", "b1": "leaf[3-5]", "root": "a1,b1"},
        ),
        (
            [*PODS, *mesh(["a1", "a2", "b1", "b2"], ["core"]), *mesh(["m"], ["a1", "b1"]), *hosts_on("m", [90])],
            {"m": "gpu90", "a1": "leaf[0-2],m", "b1": "leaf[3-5]", "core": "a1,b1"},
        ),
    ],
    ids=["one", "islands", "pair", "star", "dragonfly+", "host on a spine", "leaf on a core", "leaf in two pods"],
)
def test_shapes(pairs, expected):
    assert above_leaves(pairs) == expected


@pytest.mark.parametrize("count", [4, 5, 12])
def test_a_ring_is_refused(count):
    with pytest.raises(FabricError, match=r"not a tree: sw0, sw1, sw2, sw3.* ring"):
        tree(ring(count))


def test_hostlists_have_one_bracket_at_the_end():
    assert hostlist(["r1n1", "r1n2", "r2n1", "r2n2", "n1-ib", "n2-ib", "n9", "n10", "7"]) == (
        "7,n1-ib,n2-ib,n[9-10],r1n[1-2],r2n[1-2]"
    )
    with pytest.raises(FabricError, match="cannot have a node called 'a b'"):
        hostlist(["a b"])
