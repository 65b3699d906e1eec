"""Input past a limit is refused, and large input takes the quick ways."""

import pytest

from ansible_collections.ibfabric.core.plugins.module_utils._formats.ibnetdiscover import parse_dump
from ansible_collections.ibfabric.core.plugins.module_utils._formats.node_name_map import parse_node_name_map
from ansible_collections.ibfabric.core.plugins.module_utils._formats.opensm_conf import read_options
from ansible_collections.ibfabric.core.plugins.module_utils._formats.partitions.editing import edit_partitions
from ansible_collections.ibfabric.core.plugins.module_utils._formats.partitions.findings import misreadings
from ansible_collections.ibfabric.core.plugins.module_utils._formats.partitions.reading import read
from ansible_collections.ibfabric.core.plugins.module_utils._formats.topology_file import (
    parse_topology_file,
)
from ansible_collections.ibfabric.core.plugins.module_utils._model import limits
from ansible_collections.ibfabric.core.plugins.module_utils._model.errors import FabricError
from ansible_collections.ibfabric.core.plugins.module_utils._model.fat_tree import fat_tree
from ansible_collections.ibfabric.core.plugins.module_utils._model.requests import parse_intent
from ansible_collections.ibfabric.core.plugins.module_utils._model.topology import EndPort
from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.intent.selectors import expand_range, fold_hosts
from support.labs import DEFAULT_RULE, host
from support.modules import ROOT


@pytest.mark.parametrize(
    ("reader", "unit", "limit"),
    [
        (read, b"\n", limits.LINES),
        (read, b",", limits.PARTITION_COMMAS),
        (read, b";", limits.PARTITION_SEMICOLONS),
        (read_options, b"#", limits.OPTIONS_FILE_BYTES),
        (parse_topology_file, "\n", limits.TOPOLOGY_FILE_LINES),
        (parse_dump, "\n", limits.LINES),
        (parse_node_name_map, "\n", limits.LINES),
    ],
)
def test_files_past_a_limit(reader, unit, limit):
    with pytest.raises(FabricError, match=f"more than {limit.most:,} {limit.what}, the limit"):
        reader(unit * (limit.most + 1))


def test_too_many_memberships():
    with pytest.raises(FabricError, match="more than 20,000,000 memberships"):
        read(b"a=0x1 : ALL;\n" * 2001).predict(map(EndPort, range(1, 10_001)), 1)


def test_too_many_nodes(monkeypatch):
    monkeypatch.setattr(limits, "TOPOLOGY_NODES", limits.TOPOLOGY_NODES._replace(most=5))
    for reader, name in ((parse_dump, "six-hosts.topo"), (parse_topology_file, "topology-v1.yml")):
        with pytest.raises(FabricError, match="more than 5 nodes"):
            reader((ROOT / "tests/data" / name).read_text())


def test_the_docs_state_every_limit():
    page = (ROOT / "docs/limits.md").read_text()
    for limit in (value for value in vars(limits).values() if isinstance(value, limits.Limit)):
        assert f"{limit.most:,}" in page, limit
    assert f"{limits.LARGEST_FILE >> 20} MiB" in page


def test_adding_a_member_cuts_no_plain_rule_into_tokens():
    lines = f"a=0x0010, indx0 :\n\t{host(1)}=full, # one\n\t{host(2)}"
    intent = parse_intent([{"pkey": 0x10, "members": {"full": [host(3)]}}], "add")
    edit = edit_partitions(f"{DEFAULT_RULE}{lines}; # two\n".encode(), intent)
    assert edit.content.decode() == f"{DEFAULT_RULE}{lines}, # two\n\t{host(3)}=full;\n"
    assert misreadings(edit.after) == []
    assert all(rule.uncut and rule.text.uncut for rule in edit.after.rules)


def test_largest_trees_fit_their_switches():
    topology = fat_tree(16_001)
    ends = [end for link in topology.links for end in link[:2]]
    assert len(set(ends)) == len(ends)
    assert all(end.number <= topology.nodes[end.node].port_count for end in ends)


def test_folding_keeps_padding_and_gaps():
    hosts = {"n8", "n9", "n10", "n12", "n098", "n099", "n100", "r1n1", "r1n2", "login"}
    assert fold_hosts(hosts) == ["login", "n[8-10,12,098-100]", "r1n[1-2]"]
    assert {name for text in fold_hosts(hosts) for name in expand_range(text)} == hosts


def test_folding_many_names_with_two_numbers():
    hosts = set(expand_range("r[1-3]n[4-10610]")) - {"r2n5"}
    assert fold_hosts(hosts) == ["r2n[4,6-10610]", "r[1,3]n[4-10610]"]
