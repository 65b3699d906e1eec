"""What fuzzing, and files as people save them, have shown."""

import subprocess
import sys

import pytest
from fuzz.sites import SMALL_DUMPS, TOPOLOGY_FILE

from ansible_collections.ibfabric.core.plugins.module_utils._formats.ibnetdiscover import parse_dump
from ansible_collections.ibfabric.core.plugins.module_utils._formats.node_name_map import parse_node_name_map
from ansible_collections.ibfabric.core.plugins.module_utils._formats.partitions.editing import edit_partitions
from ansible_collections.ibfabric.core.plugins.module_utils._formats.service_settings import with_block, with_port
from ansible_collections.ibfabric.core.plugins.module_utils._formats.topology_file import (
    parse_topology_file,
    render_topology_file,
)
from ansible_collections.ibfabric.core.plugins.module_utils._model.errors import FabricError
from ansible_collections.ibfabric.core.plugins.module_utils._model.requests import parse_intent
from ansible_collections.ibfabric.core.plugins.module_utils._model.values import parse_number
from ansible_collections.ibfabric.core.plugins.module_utils._system.topology_files import load_topology
from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.intent.selectors import expand_range

NINE_ALIASES_DEEP = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(9))
DUMP, PORT_ROWS = (dump.decode() for dump in SMALL_DUMPS)


def test_marker_without_its_partner_costs_no_line():
    text = "# BEGIN ibfabric.core.opensm\nMINE=1\n"
    assert with_block(with_block(text, "A=1\n"), "A=2\n") == text + with_block("", "A=2\n")


def test_block_saved_with_crlf_is_replaced():
    assert with_block(with_block("", "A=1\n").replace("\n", "\r\n"), "A=2\n") == with_block("", "A=2\n")


@pytest.mark.parametrize(
    "text", ['PORTS="0x1"\r\n', '# a\rPORTS="0x1"\r', "export PORTS=0x1\n", "PORTS=0x1; A=1\n", 'PORTS="$(echo 0x1)"']
)
def test_the_shell_reads_the_old_port_and_the_new(text):
    script = with_port(text, 0x2, None, keep_all=False) + '\nprintf %s "$PORTS"'
    shell = subprocess.run(["sh"], input=script.encode(), capture_output=True, check=True)
    assert shell.stdout == b"0x1 0x0000000000000002"


@pytest.mark.parametrize("value", ['"0x1', '0x1"', "$(ibstat -p)", '"0x1"0', '"0x1 \\\n0x3"'])
def test_list_of_ports_that_cannot_be_extended(value):
    with pytest.raises(FabricError, match="is not a plain list"):
        with_port(f"PORTS={value}\n", 0x2, None, keep_all=False)


@pytest.mark.parametrize(
    ("dump", "message"),
    [
        (DUMP.replace("(31)", "(11)"), "line 3: two ports have the GUID 0x0000000000000011"),
        (DUMP.replace("(31)", "(a0)"), "line 3: two ports have the GUID"),
        (DUMP.replace("(31)", "(0)"), "line 3: port 1 of 0x30 has no GUID"),
        (DUMP.replace("(11)", "(12)", 1), "line 6: port 1 of 0x10 has no GUID, or two"),
        (DUMP.replace("R-30", "R-0"), "line 3: a node has the GUID 0"),
        (PORT_ROWS.replace(" - ", " \u2013 ", 1), "line 1: .* is cut short or damaged"),
        (PORT_ROWS.replace("'gpu2' )", ""), "line 2: .* is cut short or damaged"),
    ],
    ids=range(7),
)
def test_damaged_dumps(dump, message):
    with pytest.raises(FabricError, match=message):
        parse_dump(dump)


@pytest.mark.parametrize(
    "dump", [PORT_ROWS.replace("HDR", "???"), DUMP.replace("[2][ext", '[3] "S-a0"[3]\n[2][ext')], ids=["speed", "loop"]
)
def test_unknown_speed_and_loopback_plug_survive_the_topology_file(dump):
    topology = parse_dump(dump)
    assert parse_topology_file(render_topology_file(topology)).cables() == topology.cables()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"0x10", port: 2', '"0x10", port: 1', r"hosts.gpu1\[1\]: port 1 of 0x0+10 is listed twice"),
        ('node: "0x20"', 'node: "0xb0"', r"hosts.gpu2\[0\]: the node 0x0+b0 is listed as a switch too"),
        (TOPOLOGY_FILE, "\n", "it is empty"),
        ("hosts:", f"{NINE_ALIASES_DEEP}hosts:", r"topology.yml: line 4: the alias \*a1 stands for more than one"),
        ("ports: 4}", "ports: *few}", r"line 12: the alias \*few has no anchor"),
        ("ports: 4}", "ports: " + "[" * 100, "line 12: it is nested more than 20 deep"),
        ("ports: 4}", "ports: 4, ports: 8}", "line 12: ports is listed twice"),
        ("ports: 4}", "ports: 2024-13-01}", "not valid YAML"),
        ("switches:", "---\nswitches:", "several YAML documents"),
    ],
    ids=range(9),
)
def test_damaged_topology_files(tmp_path, old, new, message):
    (tmp_path / "topology.yml").write_text(TOPOLOGY_FILE.replace(old, new))
    with pytest.raises(FabricError, match=message):
        load_topology(tmp_path / "topology.yml")


def test_topology_file_in_other_yaml():
    text = TOPOLOGY_FILE.replace('- {device: "mlx5_0"', "- &first {device: mlx5_0").replace('"0x21"', "!!str 0x21")
    text = text.replace('{device: "hca",', "{<<: *first, pkeys: ~, speed: null, device: hca,")
    assert parse_topology_file(text.replace("\n", " # edited\r\n")) == parse_topology_file(TOPOLOGY_FILE)


def test_topology_file_without_pyyaml(monkeypatch):
    monkeypatch.setitem(sys.modules, "yaml", None)
    with pytest.raises(FabricError, match="needs PyYAML"):
        parse_topology_file(TOPOLOGY_FILE)


@pytest.mark.parametrize("name", ["'gpu1 mlx5_0'", "\u201cgpu1 mlx5_0\u201d"])
def test_name_in_other_quotes(name):
    with pytest.raises(FabricError, match=r"line 1: .* is not a GUID and a name"):
        parse_node_name_map(f"0x10 {name}\n")


def test_numbers_longer_than_python_converts():
    with pytest.raises(FabricError, match="is not a GUID, a keyword"):
        expand_range(f"n[{'9' * 5000}]")
    with pytest.raises(FabricError, match="leading zero"):
        parse_number("0" + "9" * 5000, 0, 15)


def test_digits_beside_a_range_are_part_of_the_name():
    assert expand_range("node1[8-10]") == ("node18", "node19", "node110")
    assert expand_range("r[1-2]0n0[08-10/2]") == ("r10n008", "r10n010", "r20n008", "r20n010")


def test_edit_that_would_end_a_rule_with_a_bad_group():
    with pytest.raises(FabricError, match=r"'mgid=nonsense, sl=1' has no multicast GID.* Mend the group"):
        edit_partitions(b"a=0x1 : ALL\n mgid=nonsense, sl=1", parse_intent([{"pkey": 2}]))
