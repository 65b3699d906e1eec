"""The walk and the table reads, judged by infiniband-diags."""

import json
import re
import subprocess

import pytest

from support.labs import DEFAULT_RULE, host, wait_until
from support.modules import COLLECTIONS, ROOT

PRELUDE = """
import json, pathlib
from ansible_collections.ibfabric.core.plugins.module_utils._live import discovery, local_ports, mad
from ansible_collections.ibfabric.core.plugins.module_utils._opensm.daemon import installation, instance
port, options = local_ports.local_ports()[0], pathlib.Path("opensm.conf").absolute()
access = instance.find_instance(installation.Installation(), options, port.guid, options, False).access
"""
READ_SUBNET = """
subnet = discovery.discover_subnet(access)
channel = mad.open_channel(access)
tables = {f"{guid:#018x}": table and table.describe() for guid, table in channel.pkey_tables(subnet).items()}
links = [[*link.a, *link.b, link.speed] for link in subnet.topology.links]
print(json.dumps({"links": links, "silent": subnet.silent, "tables": tables}))
"""


def on_manager(manager, script):
    python = manager.folder / "python"
    return json.loads(manager.tool("env", f"PYTHONPATH={COLLECTIONS}", python, "-c", PRELUDE + script))


@pytest.mark.parametrize(
    "fabric", [{"hosts": 1}, {"hosts": 60}, {"topology": str(ROOT / "tests/data/topology-v1.yml")}]
)
def test_walk_finds_the_cables_that_ibnetdiscover_finds(start_lab, fabric):
    manager = start_lab(**fabric).master
    rows = re.findall(
        r"(?m)^\w\w +\d+ +(\d+) 0x\w+ (\d+x) (\w+) - \w\w +\d+ +(\d+) ", manager.tool("ibnetdiscover", "-p")
    )
    expected = sorted((int(near), int(far), width + speed) for near, width, speed, far in rows)
    subnet = on_manager(manager, READ_SUBNET)
    found = [end for _a, near, _b, far, speed in subnet["links"] for end in ((near, far, speed), (far, near, speed))]
    assert (sorted(found), subnet["silent"]) == (expected, [])
    assert subnet["tables"] == {guid: ["0xffff"] for guid in manager.lids()}


def test_keys_of_every_block_are_read_and_a_silent_port_is_not_mistaken_for_another(start_lab):
    lab = start_lab(partitions=DEFAULT_RULE + "".join(f"k={key} : {host(2)}=full;\n" for key in range(1, 50)))
    lab.console("Error", 1, 100, 0x16)
    tables = on_manager(lab.master, READ_SUBNET)["tables"]
    assert (tables[host(1)], tables[host(3)]) == (None, ["0x7fff"])
    assert " ".join(tables[host(2)]).replace("0x", "") == lab.master.tables(2)[0]


def test_m_key_is_the_one_that_the_daemon_gives_out(manager):
    manager.stop()
    written = manager.options.read_text() + "m_key 0x7\n"
    manager.options.write_text(written)
    assert on_manager(manager, "print(access.keys().shared)") == 7

    manager.options.unlink()
    (manager.folder / "opensm-subnet.lst").unlink()
    flags = ["-F", manager.options, "-f", "opensm.log", "-P", "partitions.conf"]
    command = [manager.folder / "run", "env", f"OSM_TMP_DIR={manager.folder}", "opensm", *flags]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as daemon:
        try:
            wait_until(lambda: manager.has_swept)
            manager.module("opensm_config", path=manager.options, options={"m_key": 7})
            assert on_manager(manager, "print(access.keys().shared)") == 0
        finally:
            daemon.terminate()
