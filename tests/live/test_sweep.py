import json
import os
import signal
import subprocess

from ansible_collections.ibfabric.core.plugins.module_utils._system.processes import Process
from support.labs import DEFAULT_RULE, ISOLATING_DEFAULT, host, tenant, wait_until
from support.modules import COLLECTIONS, run_module
from support.nvidia import nvidia_like_executable

SWITCHES = 5  # In the generated tree of six hosts.


def test_only_the_daemon_of_the_file_is_signalled(start_lab):
    """The units have no reload, so the process is signalled by its id."""
    ours, theirs = (start_lab(partitions=DEFAULT_RULE).master for _each in range(2))
    for manager in (ours, theirs):
        manager.module("ib_partition", **tenant(0x10, 1))

    result = ours.module("opensm_sweep", config_file=ours.options)

    assert (result["pid"], result["sm_state"], result["signals_sent"]) == (ours.pid, "master", 1)
    assert (result["ports_verified"], result["mismatches"]) == (6 + SWITCHES, [])
    assert (ours.tables(1), theirs.tables(1)) == (["7fff 8010"], ["7fff"])
    assert "SUBNET UP" not in ours.log  # It is still in OpenSM's buffer.
    assert ours.module("opensm_sweep", config_file=ours.partitions)["pid"] == ours.pid


def test_nothing_is_guessed_among_several_daemons(start_lab):
    start_lab(managers=2)
    assert "several OpenSM daemons" in run_module("opensm_sweep", fails=True)["msg"]
    assert "Give path or config_file" in run_module("ib_partition_info", fails=True)["msg"]
    assert "Give path" in run_module("opensm_config", options={}, fails=True)["msg"]


def test_no_daemon(tmp_path):
    result = run_module("opensm_sweep", config_file=tmp_path / "opensm.conf", fails=True)
    assert result["cause"] == "no_daemon"
    assert f"no OpenSM is running with {tmp_path}/opensm.conf" in result["msg"]


def test_standby_is_no_failure(start_lab):
    result = start_lab(managers=2).managers[1].module("opensm_sweep")
    assert (result["sm_state"], result["ports_verified"], result["signals_sent"]) == ("standby", 0, 1)


def test_check_mode_reads_the_ports_and_sends_nothing(start_lab):
    manager = start_lab(partitions=DEFAULT_RULE).master
    manager.module("ib_partition", index0=True, **tenant(0x10, 1))
    result = manager.module("opensm_sweep", check=True)
    assert result["mismatches"] == [
        {"port_guid": host(1), "description": "node0001 mlx5_0", "expected": ["0x8010", "0x7fff"], "actual": ["0x7fff"]}
    ]
    assert manager.tables(1) == ["7fff"]
    assert manager.module("ib_partition", **tenant(0x10, 1))["sweep_required"]

    assert manager.module("opensm_sweep", verify=False)["ports_verified"] == 0
    wait_until(lambda: manager.tables(1) == ["8010 7fff"])
    assert not manager.module("ib_partition", **tenant(0x10, 1))["sweep_required"]


def test_daemon_that_has_just_started_survives(manager):
    manager.module("ib_partition", partitions=[ISOLATING_DEFAULT])
    subprocess.run([manager.folder / "restart"], check=True)
    assert manager.module("opensm_sweep")["pid"] == manager.pid


def test_second_signal_fills_index_0(start_lab):
    manager = start_lab(partitions=f"{DEFAULT_RULE}a=1 : {host(1)};\nb=2, indx0 : {host(1)};\n").master
    manager.module("ib_partition", members_mode="add", partitions=[tenant(0x7FFF, 1), tenant(0x1, 1)])
    assert manager.module("opensm_sweep")["signals_sent"] == 1
    manager.module("ib_partition", **tenant(0x2, 1, index0=False))
    assert manager.module("opensm_sweep")["signals_sent"] == 2
    assert manager.tables(1) == ["ffff 8001 8002"]


def test_lost_default_key_is_blamed_on_slot_history_and_the_advice_works(start_lab):
    def rules(keys):
        return DEFAULT_RULE + "".join(f"k={key:#x} : {host(1)};\n" for key in keys)

    manager = start_lab(partitions=rules(range(1, 128))).master
    manager.partitions.write_text(rules([127]) + f"z=0x100, indx0 : {host(1)};\n")

    result = manager.module("opensm_sweep", fails=True)
    assert (result["cause"], result["signals_sent"]) == ("mismatch", 2)
    assert f"{host(1)} 'node0001 mlx5_0': index 0 is wrong or the default key is gone" in result["msg"]
    assert manager.tables(1) == ["0100 007f"]

    manager.module("opensm_config", options={"keep_pkey_indexes": False})
    manager.module("opensm_sweep")
    assert manager.tables(1) == ["0100 007f 7fff"]


def test_table_that_is_too_small(manager):
    manager.module("ib_partition", partitions=[tenant(key, 1) for key in range(1, 134)])
    result = manager.module("opensm_sweep", fails=True)
    assert "more keys than the table's 128 slots" in result["msg"]
    assert [port["port_guid"] for port in result["mismatches"]] == [host(1)]


def test_generated_keys_that_a_running_daemon_keeps(start_lab):
    manager = start_lab(partitions=f"{DEFAULT_RULE}a : {host(1)};\nb : {host(2)};\n").master
    manager.partitions.write_text(f"{DEFAULT_RULE}b : {host(2)};\n")
    assert "line 2 have no key" in manager.module("opensm_sweep", fails=True)["msg"]


def test_port_that_is_off_is_no_failure(start_lab):
    lab = start_lab(partitions=DEFAULT_RULE)
    lab.console("Unlink", 1)
    lab.master.module("ib_partition", **tenant(0x10, 1, 2))
    assert lab.master.module("opensm_sweep")["ports_verified"] == 5 + SWITCHES


def test_stuck_daemon_is_a_timeout_that_names_the_ports(start_lab):
    manager = start_lab(partitions=DEFAULT_RULE).master
    manager.module("ib_partition", **tenant(0x10, 1))
    os.kill(manager.pid, signal.SIGSTOP)
    result = manager.module("opensm_sweep", timeout=1, fails=True)
    assert result["cause"] == "timeout"
    assert "it does not answer" in result["msg"]
    assert host(1) in result["msg"]
    assert Process.with_id(manager.pid)


def test_file_that_only_opensm_rejects(start_lab, tmp_path):
    manager, build = start_lab(partitions=DEFAULT_RULE).master, nvidia_like_executable(tmp_path)
    manager.module("ib_partition", pkey=0x10, members={"full": ["ALL_VCAS"]}, executable=build)
    result = manager.module("opensm_sweep", executable=build, fails=True)
    assert result["cause"] == "rejected"
    assert "PARSE ERROR: line 2" in result["msg"]


def test_both_keys(start_lab):
    manager = start_lab(options={"allow_both_pkeys": True}).master
    manager.module("ib_partition", partitions=[ISOLATING_DEFAULT, {"pkey": 0x10, "members": {"both": [host(1)]}}])
    manager.module("opensm_sweep")
    assert manager.tables(1) == ["0000 0010 7fff 8010"]


def test_every_query_carries_the_m_key(manager, tmp_path):
    """ibsim does not enforce M_Keys, so look at the packets that the module hands to it."""
    manager.module("opensm_config", options={"m_key": "0x1122334455667788"})
    manager.module("opensm_sweep")
    request = json.dumps({"ANSIBLE_MODULE_ARGS": {"_ansible_check_mode": True}})
    module = "ansible_collections.ibfabric.core.plugins.modules.opensm_sweep"
    trace = ["strace", "-f", "-xx", "-s", "300", "-e", "trace=write,sendto", "-o", tmp_path / "trace"]
    run = subprocess.run(
        [*trace, manager.folder / "python", "-m", module],
        input=request,
        env={**os.environ, "PYTHONPATH": str(COLLECTIONS)},
        capture_output=True,
        text=True,
        check=True,
    )
    queries = [line for line in (tmp_path / "trace").read_text().splitlines() if r"\x01\x81\x01\x01" in line]
    assert len(queries) > 50
    assert all(r"\x11\x22\x33\x44\x55\x66\x77\x88" in line for line in queries)
    assert "1122334455667788" not in run.stdout + run.stderr


def test_damaged_record_fails_no_task_and_is_replaced(start_lab):
    ours, theirs = (start_lab(partitions=DEFAULT_RULE).master for _each in range(2))
    theirs.module("ib_partition", **tenant(0x10, 1))
    record = theirs.folder / ".ibfabric" / f"daemon-{theirs.pid}.json"
    for damage in ("", "[]", record.read_text().replace("groups", "grapes")):
        record.write_text(damage)
        assert not ours.module("ib_partition", pkey=0x10, state="absent")["sweep_required"]

    assert "could not be read and was replaced" in theirs.apply()["warnings"]
    assert theirs.tables(1) == ["7fff 8010"]
    assert not theirs.apply()["changed"]
