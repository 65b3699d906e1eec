import json
from dataclasses import replace

import pytest

from ansible_collections.ibfabric.core.plugins.module_utils._formats.hop_weights import read_targets, with_targets
from ansible_collections.ibfabric.core.plugins.module_utils._model.detours import cut_off
from ansible_collections.ibfabric.core.plugins.module_utils._model.errors import FabricError
from ansible_collections.ibfabric.core.plugins.module_utils._model.fat_tree import fat_tree
from ansible_collections.ibfabric.core.plugins.module_utils._model.naming import named_by_descriptions
from ansible_collections.ibfabric.core.plugins.module_utils._model.route_targets import Mention, Switches, Target
from ansible_collections.ibfabric.core.plugins.module_utils._model.topology import ADAPTER, Link, Node, Socket
from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.intent.selectors import Selectors
from support.internals import resolve_route_around

LEAF0, SPINE0, HOST0 = 0x0002C90200B00000, 0x0002C90200C00000, 0x0002C90300A00001
SPINE, LINK = (Switches(fat_tree(12)).target(Mention(*each)) for each in (("spine0", None), ("leaf0", 22)))


def resolve(value, topology=None, managers=()):
    return resolve_route_around(value, Selectors(named_by_descriptions(topology or fat_tree(12)), {}), managers)


@pytest.mark.parametrize(
    ("value", "names"),
    [
        (None, []),
        (" Spine0 ", ["spine0"]),
        ([SPINE0, "0002:c902:00c0:0000", {"switch": "spine0"}], ["spine0"]),
        (["spine[0-1]"], ["spine0", "spine1"]),
        (["leaf0 / 21", "spine0/1"], ["leaf0/21"]),
        ([f"{LEAF0:#x}/21"], ["leaf0/21"]),
        ([{"switch": "leaf[0-1]", "port": [21, "22"]}], ["leaf0/21", "leaf0/22", "leaf1/21", "leaf1/22"]),
    ],
)
def test_spellings(value, names):
    assert [target["name"] for target in resolve(value)] == names


def test_the_resolved_list_travels_as_json():
    assert list(map(Target.from_json, json.loads(json.dumps(resolve(["spine0", "leaf0/22"]))))) == [LINK, SPINE]
    assert LINK.ends == (Socket(LEAF0, 22), Socket(SPINE0 + 1, 1))


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (["spine0", "spien1"], r"fabric_route_around\[1\]: there is no switch spien1. Did you mean spine1"),
        (["spine[2-3]"], "there is no switch spine3"),
        (["node0003"], "node0003 is no switch"),
        (["leaf0/41"], "leaf0 has no port 41"),
        (["leaf0/30"], "no cable at leaf0/30"),
        (["leaf0/0"], "port: must be a whole number from 1"),
        ([{"switch": "leaf0", "port": None}], "port is empty"),
        ([{"switch": "leaf0", "ports": 21}], "This has switch, ports"),
        ([""], "not the name or GUID"),
        ([7], "quote this value"),
        (["leaf1/1"], "would cut off node0003\\."),
        (["leaf1"], r"would cut off node\[0003-0005\]"),
        (["spine[0-1]", "leaf3/23"], r"would cut off node\[0009-0011\]"),
    ],
)
def test_refusals(value, message):
    with pytest.raises(FabricError, match=message):
        resolve(value)


@pytest.mark.parametrize("value", ["leaf0/[21-22]", "leaf0/21-22", "leaf0/21, 22"])
def test_several_ports_need_a_mapping(value):
    with pytest.raises(FabricError, match=r"has several ports\. List them as in"):
        resolve([value])


def test_the_manager_is_named_and_not_the_rest_of_the_fabric():
    with pytest.raises(FabricError, match=r"cut off the subnet manager on node0000, and node\[0001-0002\]\."):
        resolve({"switch": "leaf0", "port": [21, 22, 23]}, managers=[HOST0])
    assert cut_off(fat_tree(12), [SPINE], managers=[SPINE0]) == {SPINE0}


def test_descriptions_of_real_switches():
    topology = fat_tree(12)
    topology.nodes[SPINE0].description = "MF0;core-a:MQM8700/U1"
    for twin in (SPINE0 + 1, SPINE0 + 2):
        topology.nodes[twin].description = "Quantum Mellanox Technologies"
    topology.nodes[LEAF0].description = "rack 1\n0x1 1 1"
    value = ["MF0;core-a:MQM8700/U1", "core-a", SPINE0 + 1, {"switch": LEAF0, "port": 22}]
    names = [target["name"] for target in resolve(value, topology)]
    assert names == [f"{LEAF0:#018x}/22", "core-a", f"{SPINE0 + 1:#018x}"]
    with pytest.raises(FabricError, match=r"2 switches are called .* Give the GUID"):
        resolve("Quantum Mellanox Technologies", topology)


def test_a_sharp_engine_is_no_host():
    topology = fat_tree(12)
    topology.nodes[5] = Node(5, ADAPTER, "Mellanox Technologies Aggregation Node", 1, {1: 5})
    topology.links.append(Link(Socket(5, 1), Socket(SPINE0, 40)))
    assert cut_off(topology, [SPINE]) == set()


def test_the_file_gives_back_what_was_written_and_keeps_the_rest():
    others = b"# caf\xe9\r\n\r\n  0x2c90200c00000\t1 5 # slow\r\n"
    targets = [replace(LINK, disabled=LINK.ends[:1]), SPINE]
    written = with_targets(others, targets)
    assert written.startswith(others)
    assert read_targets(written) == targets
    assert with_targets(written, []) == others
    assert with_targets(None, []) is None
    respelled = written.replace(b" 64  ", b"\t64 ").replace(b"\n", b" \r\n")
    assert with_targets(respelled, targets[::-1]) == respelled


def test_a_remark_on_our_line_does_not_keep_it_from_being_put_back():
    written = with_targets(None, [LINK]).replace(b"\n", b" (ticket 7)\n")
    assert (read_targets(written), with_targets(written, [])) == ([LINK], b"")


def test_a_later_line_does_not_override_a_drain():
    written, later = with_targets(None, [LINK]), f"{LEAF0} 026 1\n".encode()  # Decimal and octal.
    assert with_targets(written + later, [LINK]) == later + written
    assert with_targets(written.replace(b" 64 ", b" 1 "), [LINK]) == written


@pytest.mark.parametrize(
    "line", [b"spine0 1 9", b"0002c90200c00000 1 9", b"0x1,1,9", b"#" + b"x" * 255, b"\xef\xbb\xbf#"]
)
def test_a_line_that_ends_opensms_reading(line):
    content = b"0x1 1 2\n" + line + b"\n"
    with pytest.raises(FabricError, match="line 2: OpenSM stops reading"):
        with_targets(content, [SPINE])
    assert with_targets(content + with_targets(None, [SPINE]), []) == content
