import os
import signal
import subprocess

import pytest

from ansible_collections.ibfabric.core.plugins.module_utils._system.processes import Process
from support.labs import DEFAULT_RULE, host, wait_until
from support.modules import COLLECTIONS


def priority_of(manager):
    return int(manager.tool("sminfo", "-D", "0").split("priority ")[1].split()[0])


@pytest.fixture
def restarted_with(manager):
    """Replaces the lab's daemon by one with a command line of the test's choice."""
    daemons = []

    def restart(*flags):
        os.kill(manager.pid, signal.SIGTERM)
        wait_until(lambda: not Process.with_id(manager.pid))
        command = [manager.folder / "run", "opensm", "-F", "opensm.conf", "-f", "opensm.log", *flags]
        daemons.append(subprocess.Popen(command, stdout=subprocess.DEVNULL))
        wait_until(lambda: Process.with_id(daemons[0].pid).catches(signal.SIGHUP))

    yield restart
    for daemon in daemons:
        daemon.terminate()
        daemon.wait()


def test_reload_applies_and_null_undoes(manager):
    for value, expected in ((7, 7), (None, 0)):
        result = manager.module("opensm_config", options={"sm_priority": value})
        manager.module("opensm_sweep")
        assert (result["changed"], result["restart_required"], priority_of(manager)) == (True, False, expected)


def test_restart_stays_required_until_done(manager):
    for _run in range(2):
        assert manager.module("opensm_config", options={"lmc": 1, "qos": True})["restart_options"] == ["lmc"]
        manager.module("opensm_sweep")
    assert "LMC:.............................0" in manager.tool("smpquery", "-D", "portinfo", "0")
    manager.restart()
    assert "LMC:.............................1" in manager.tool("smpquery", "-D", "portinfo", "0")
    assert not manager.module("opensm_config", options={"lmc": 1})["restart_required"]


def test_command_line_overrides(manager, restarted_with):
    restarted_with("-p", "5", "-P", "other.conf", "--smkey", "0xabcdef")
    result = manager.module("opensm_config", options={"sm_priority": 7, "sm_key": 2})
    assert "sets sm_priority to 5, which overrides this file" in result["warnings"]
    assert "sets sm_key, which" in result["warnings"]
    assert "abcdef" not in result["output"]
    assert manager.module("ib_partition_info")["path"] == str(manager.folder / "other.conf")


def test_daemon_that_started_without_its_file_never_reads_it(manager, restarted_with):
    manager.options.unlink()
    manager.partitions.write_text(DEFAULT_RULE)
    restarted_with("-P", "partitions.conf", "--dump_files_dir", ".")
    result = manager.module("opensm_config", options={"sm_priority": 7})
    manager.module("opensm_sweep")
    assert (result["restart_options"], priority_of(manager)) == (["sm_priority"], 0)


def test_partitions_go_to_the_file_in_use_while_a_new_path_is_pending(manager):
    result = manager.module("opensm_config", options={"partition_config_file": manager.folder / "new.conf"})
    assert "a restart opens the whole fabric" in result["warnings"]
    assert manager.module("ib_partition_info")["path"] == str(manager.partitions)


def test_info_lists_ports_and_daemons(manager):
    result = manager.module("opensm_info")
    assert [(port["guid"], port["link_layer"]) for port in result["local_ports"]] == [(host(0), "InfiniBand")]
    assert [(daemon["pid"], daemon["port_guid"]) for daemon in result["daemons"]] == [(manager.pid, host(0))]


def test_ethernet_device_that_comes_first_is_passed_over(manager):
    """OpenSM once bound to an Ethernet device that came first. The lab's sysfs is a folder to add one to."""
    script = """
import os, pathlib, shutil
from ansible_collections.ibfabric.core.plugins.module_utils._live.local_ports import local_ports
from ansible_collections.ibfabric.core.plugins.module_utils._opensm.daemon.port_choice import choose_port
local_ports()
devices = pathlib.Path(f"sys-{os.getpid()}/sys/class/infiniband")
port = shutil.copytree(devices / "ibsim0", devices / "a_roce0") / "ports/1"
(port / "link_layer").write_text("Ethernet\\n")
(port / "gids/0").write_text("fe80:0000:0000:0000:0e42:a1ff:fe28:0050\\n")
print([port.link_layer for port in local_ports()], choose_port(local_ports(), None, None, "port")[0].device)
"""
    output = manager.tool("env", f"PYTHONPATH={COLLECTIONS}", manager.folder / "python", "-c", script)
    assert output == "['Ethernet', 'InfiniBand'] ibsim0\n"
