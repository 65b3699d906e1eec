import json

import pytest

from ansible_collections.ibfabric.core.plugins.module_utils._formats.topology_file import render_topology_file
from ansible_collections.ibfabric.core.plugins.module_utils._model.fat_tree import fat_tree
from ansible_collections.ibfabric.core.plugins.module_utils._model.naming import named_by_descriptions
from ansible_collections.ibfabric.core.plugins.module_utils._model.topology import PortName
from ansible_collections.ibfabric.core.plugins.plugin_utils._inventory import hosts_of, switch_labels
from support.labs import host
from support.modules import run_playbook

LEAF = 0x0002C90200B00000
SOURCE = """
plugin: ibfabric.core.topology
topology: ../topology.yml
domain: example.org
strict: true
compose: {cabled_to: "ib_ports[0].switch_description ~ '!'"}
groups: {two_rails: ib_ports | length > 1}
keyed_groups: [{prefix: at, key: "ib_ports[0].switch_description"}]
"""
PLAYBOOK = """
- hosts: localhost
  gather_facts: false
  tasks:
    - ansible.builtin.debug:
        msg: "{{ {'groups': groups, 'guids': node.ib_port_guids, 'port': node.ib_ports[0], 'to': node.cabled_to} }}"
      vars: {node: "{{ hostvars['node0000.example.org'] }}"}
"""


def described(*leaves):
    topology = named_by_descriptions(fat_tree(6))
    for number, description in enumerate(leaves):
        topology.nodes[LEAF + number].description = description
    return topology


@pytest.mark.parametrize(
    ("descriptions", "label"),
    [
        (["rack-1.leaf"], "rack_1_leaf"),
        (["MF0;ib-sw1:MQM8700/U1"], "ib_sw1"),
        (["MF0;core:MCS8500/L01/U1", "MF0;core:MCS8500/L02/U1"], "core_L01"),
        (["MF0;core:no model"], "0x0002c90200b00000"),
        (["Quantum Mellanox Technologies"], "0x0002c90200b00000"),
        (["a-b", "a.b"], "0x0002c90200b00000"),
        (["0x0002c90200b00001"], "0x0002c90200b00000"),
        ([""], "0x0002c90200b00000"),
    ],
)
def test_a_leaf_goes_by_a_name_that_is_its_own_or_by_its_guid(descriptions, label):
    assert switch_labels(described(*descriptions))[LEAF] == label


def test_a_port_without_a_cable_has_no_leaf():
    topology = described()
    del topology.links[0]
    variables, leaves = hosts_of(topology)["node0000"]
    assert (variables["ib_port_guids"], variables["ib_ports"][0]["switch_guid"], leaves) == ([host(0)], None, [])


def test_a_play_sees_hosts_groups_and_text_that_stays_text(tmp_path):
    topology = described("{{ 6 * 7 }}")
    topology.names[int(host(5), 16)] = PortName("node0000", "mlx5_1")
    (tmp_path / "topology.yml").write_text(render_topology_file(topology))
    (tmp_path / "inventory").mkdir()
    (tmp_path / "inventory" / "fabric.yml").write_text(SOURCE)
    (tmp_path / "inventory" / "typo.yml").write_text(SOURCE.replace("domain", "domian"))
    (tmp_path / "play.yml").write_text(PLAYBOOK)

    output = run_playbook("-i", tmp_path / "inventory", tmp_path / "play.yml")
    assert "Did you mean domain?" in " ".join(output.split())
    seen = json.JSONDecoder().raw_decode(output.split("[localhost] => ", 1)[1])[0]["msg"]
    groups = {name: [each.removesuffix(".example.org") for each in hosts] for name, hosts in seen["groups"].items()}
    assert len(groups["ib_hosts"]) == 5
    assert groups["ib_leaf_0x0002c90200b00000"] == groups["at____6___7___"] == ["node0000", "node0001"]
    assert (groups["ib_leaf_leaf2"], groups["two_rails"]) == (["node0000", "node0004"], ["node0000"])
    assert (seen["guids"], seen["to"]) == ([host(0), host(5)], "{{ 6 * 7 }}!")
    assert seen["port"] == {
        "device": "mlx5_0", "port": 1, "guid": host(0), "node_guid": "0x0002c90300a00000", "speed": "4xHDR",
        "leaf": "0x0002c90200b00000", "switch_guid": "0x0002c90200b00000", "switch_description": "{{ 6 * 7 }}",
        "switch_port": 1,
    }  # fmt: skip
