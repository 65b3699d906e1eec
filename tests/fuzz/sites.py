"""What must hold for any topology, node name map, selector or fabric variables."""

import json
import tempfile
from pathlib import Path

import yaml

from ansible_collections.ibfabric.core.plugins.module_utils._formats.ibnetdiscover import parse_dump
from ansible_collections.ibfabric.core.plugins.module_utils._formats.node_name_map import parse_node_name_map
from ansible_collections.ibfabric.core.plugins.module_utils._formats.partitions.editing import edit_partitions
from ansible_collections.ibfabric.core.plugins.module_utils._formats.partitions.reading import Dialect, read
from ansible_collections.ibfabric.core.plugins.module_utils._formats.topology_file import (
    parse_topology_file,
    render_topology_file,
)
from ansible_collections.ibfabric.core.plugins.module_utils._formats.yaml_data import read_yaml
from ansible_collections.ibfabric.core.plugins.module_utils._model.errors import FabricError
from ansible_collections.ibfabric.core.plugins.module_utils._model.naming import named_by_descriptions
from ansible_collections.ibfabric.core.plugins.module_utils._model.topology import PortName
from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.intent.selectors import Selectors
from support.internals import partitions_asked_for
from support.labs import DEFAULT_RULE, host
from support.sites import topology_of

TOPOLOGY_FILE = """format_version: 1
hosts:
  "gpu1":
    - {device: "mlx5_0", guid: "0x11", node: "0x10", port: 1, pkeys: 128, to: "0xa0", to_port: 1, speed: "4xHDR"}
    - {device: "mlx5_1", guid: "0x12", node: "0x10", port: 2}
  "gpu2":
    - {device: "hca", guid: "0x21", node: "0x20", port: 1, to: "0xb0", to_port: 1}
unnamed_ports:
  - {guid: "0x31", node: "0x30", port: 1, to: "0xa0", to_port: 2, kind: "router", description: "a, b: - {c}"}
switches:
  - {guid: "0xa0", description: "MF0;leaf:MQM8700/U1", ports: 40, pkeys: 8, enforced_pkeys: 32}
  - {guid: "0xb0", description: "", ports: 4}
switch_links:
  - {from: "0xa0", port: 3, to: "0xb0", to_port: 2, speed: "4xFDR10"}
"""
SMALL_DUMPS = [
    b"""Switch 4 "S-a0" # "leaf" enhanced port 0 lid 2
[1] "H-10"[1](11) # "gpu1 mlx5_0" lid 1 4xHDR
[2][ext 1] "R-30"[1](31) # "router" lid 3 4xFDR10

Ca 2 "H-10" # "gpu1 mlx5_0"
[1](11) "S-a0"[1] # lid 1 lmc 0 "leaf" lid 2 4xHDR

Rt 1 "R-30" # "router"
""",
    b"""CA 1 1 0x0000000000000011 4x HDR - SW 2 1 0x00000000000000a0 ( 'gpu1 mlx5_0' - 'leaf' )
SW 2 2 0x00000000000000a0 4x EDR - CA 3 1 0x0000000000000021 ( 'leaf' - 'gpu2' )
SW 2 3 0x00000000000000a0 4x SDR 'leaf'
""",
]
NODE_NAME_MAP = '# Rack 1\n0x0002c90300a00010 "gpu001 mlx5_0"\n\n0002c90200b00000\tleaf 1 # top\n'
SELECTORS = ["node[0001-0003,0004]:mlx5_0, @pair", "ALL_CAS,!node[0000-0004/2]", "r[1-2]n[9-10],self", "0x77,ALL"]
VARIABLES = [
    """fabric_managed_pkeys: [0x1-0xfff, 0x7fff]
fabric_partitions:
- {pkey: 0x7fff, ipoib: yes, members: {limited: ALL, full: [SELF]}}
- {pkey: 0x10, name: a, index0: [node0001], mtu: 4096, sl: 1, scope: [2], members: {full: "node[0001-0002]"}}
- {pkey: 0x20, rate_gbps: 100, multicast_groups: [{mgid: "ff12::1", q_key: 5}], members_managed: no}
""",
    """fabric_rules: [{name: a, isolate: [node0001, [node0002]]}, {connect: {from: SELF, to: ALL_CAS}}]
fabric_quarantine: [node0003]
fabric_opensm: {qos: on, polling_retry_number: 2}
fabric_waive: [slow-link]
fabric_allow: restart,link_down:node0003
fabric_max_change_percent: 50
fabric_missing_hosts: warn
""",
]
_HARMLESS_VARIABLES = {name for text in VARIABLES for name in yaml.safe_load(text)}  # None of them is a path.


def check_topology_file(text):
    _check_topology(parse_topology_file(text))
    try:
        loaded = yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    except yaml.YAMLError:  # It refuses a few harmless things more, such as a list with an unknown tag.
        return
    assert read_yaml(text) == loaded


def check_dump(text):
    _check_topology(named_by_descriptions(parse_dump(text)))


def _check_topology(topology):
    """Written and read again, it has the same ports, names and cables."""
    try:
        again = parse_topology_file(render_topology_file(topology))
    except FabricError as error:
        raise AssertionError("what we wrote cannot be read") from error
    assert len(topology.sockets()) == len(topology.end_ports())
    assert topology.names.keys() <= topology.sockets().keys()
    assert (again.sockets(), again.names, again.cables()) == (topology.sockets(), topology.names, topology.cables())
    _check_folding(Selectors(topology, {}), set(topology.sockets()))


def _check_folding(selectors, ports):
    try:
        assert selectors.ports(selectors.fold(ports)) == ports
    except FabricError as error:
        raise AssertionError("our own selectors are refused") from error


def check_node_name_map(text):
    names = [(line.guids[0], line.label) for line in parse_node_name_map(text) if line.label]
    again = parse_node_name_map("".join(f'{guid:#x} "{name}"\n' for guid, name in names))
    assert [(line.guids[0], line.label) for line in again] == names


def check_selectors(text):
    topology = topology_of(9)
    for guid, name in zip(list(topology.names)[5:], ("r1n9", "r1n10", "r2n9", "r2n10")):
        topology.names[guid] = PortName(name, "hca")
    selectors = Selectors(topology, {"pair": ["node0001.example.org", "node0002"]})
    _check_folding(selectors, selectors.ports(text))


def check_variables(text):
    try:
        given = json.loads(json.dumps(dict(yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)))))
    except Exception:  # Ansible reads the YAML, and refuses this.
        return
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "topology.yml").write_text(render_topology_file(topology_of(4)))
        intent = partitions_asked_for(folder, {name: given[name] for name in _HARMLESS_VARIABLES & given.keys()})
    if intent:
        dialect = Dialect(("ALL_VCAS",))
        written = edit_partitions(DEFAULT_RULE.encode(), intent, dialect, [int(host(0), 16)]).content
        assert not read(written, dialect).is_open
