"""What the opensm role does under its lock."""

import os
import signal

from ansible_collections.ibfabric.core.plugins.module_utils._system.processes import Process
from support.labs import DEFAULT_RULE, ISOLATING_DEFAULT, host, tenant, wait_until
from support.modules import finish_module
from support.nvidia import nvidia_like_executable

TENANT = f"{DEFAULT_RULE}a=0x10 : {host(1)}=full;\n"


def stall_after_the_write(manager, **arguments):
    """A stopped daemon does not answer, so the run waits between its write and its signal."""
    manager.module(
        "internal_opensm", **manager.role_arguments(options={"sweep_interval": 0})
    )  # No sweep is left owing.
    os.kill(manager.pid, signal.SIGSTOP)
    run = manager.start_module("internal_opensm", **manager.role_arguments(**arguments))
    wait_until(lambda: host(2) in manager.partitions.read_text())
    return run


def test_stand_ins_that_a_killed_run_left_go_though_their_files_are_not_written(manager):
    manager.apply(partitions=[ISOLATING_DEFAULT, tenant(0x10, 1)])
    own = manager.folder / ".ibfabric"
    records = {path.name for path in own.iterdir()}
    for name in (*records, "partitions.conf.2020-01-01T000000.000000Z"):
        (own / f".{name}.new").write_text("half")
    manager.apply(check=True, partitions=[ISOLATING_DEFAULT, tenant(0x10, 1)])
    assert len(list(own.glob(".*.new"))) == len(records) + 1

    assert not manager.apply(partitions=[ISOLATING_DEFAULT, tenant(0x10, 1)])["changed"]
    assert {path.name for path in own.iterdir()} == records


def test_change_then_nothing_to_do(manager):
    pid, wanted = manager.pid, {"partitions": [ISOLATING_DEFAULT, tenant(0x10, 1)], "priority": 3}
    assert manager.apply(check=True, **wanted)["changed"]
    assert not manager.partitions.exists()

    first, second = manager.apply(**wanted), manager.apply(**wanted)
    assert (first["changed"], first["ports_verified"], second["changed"]) == (True, 11, False)
    assert (manager.tables(1), manager.pid) == (["7fff 8010"], pid)
    assert "priority 3" in manager.tool("sminfo", "-D", "0")


def test_restart_is_pending_until_allowed_and_happens_only_when_needed(manager):
    pid, options = manager.pid, {"routing_engine": "updn"}
    assert not manager.apply(options={"qos": True}, allow_restart=True)["restarted"]
    assert manager.apply(options=options)["restart_pending"]
    again = manager.apply(options=options, step="plan")
    assert (again["changed"], again["restart_reasons"], manager.pid) == (False, ["option routing_engine"], pid)
    assert "restart of OpenSM is pending" in again["warnings"]

    assert manager.apply(options=options, allow_restart=True)["restarted"]
    assert manager.pid != pid
    done = manager.apply(options=options, allow_restart=True)
    assert (done["changed"], done["restart_pending"]) == (False, False)


def test_new_partitions_path_takes_the_partitions_along(start_lab):
    manager = start_lab(partitions=TENANT).master
    moved = {"partitions_file": manager.folder / "moved" / "partitions.conf"}
    assert manager.apply(partitions=[tenant(0x20, 2)], **moved)["restart_pending"]
    assert manager.tables(1, 2) == ["7fff 8010", "7fff 8020"]
    manager.module("ib_partition", pkey=0x10, state="absent")
    assert manager.apply(allow_restart=True, **moved)["restarted"]
    assert manager.tables(1, 2) == ["7fff", "7fff 8020"]


def test_stopped_daemon_takes_its_partitions_along_too(start_lab):
    manager = start_lab(partitions=TENANT).master
    manager.stop()
    manager.apply(partitions_file=manager.folder / "moved.conf")
    manager.restart()
    assert manager.tables(1, 2) == ["7fff 8010", "7fff"]


def test_no_move_to_a_file_that_opensm_would_reject(manager):
    (manager.folder / "bad.conf").write_text("a=0x10 : node01;\n")
    assert manager.apply(partitions_file=manager.folder / "bad.conf", step="plan", fails=True)["cause"] == "rejected"


def test_root_guids_that_name_no_switch_are_undone(manager):
    roots = ["0x0002c90200ffffff"]
    result = manager.apply(options={"routing_engine": "updn"}, root_guids=roots, allow_restart=True, fails=True)
    assert (result["cause"], result["rolled_back"]) == ("rejected", True)


def test_option_that_was_pending_is_undone_when_its_restart_fails(manager):
    options = {"log_file": "/no/such/folder/log"}
    assert manager.apply(options=options)["restart_pending"]
    assert manager.apply(options=options, allow_restart=True, timeout=3, fails=True)["ports_verified"] == 11
    assert "/no/such" not in manager.options.read_text()


def test_group_that_a_module_changed_is_pending_for_the_role(start_lab):
    manager = start_lab(partitions=DEFAULT_RULE).master
    manager.module("ib_partition", pkey=0x7FFF, mtu=1024)
    assert manager.apply()["restart_reasons"] == ["the multicast groups of 0x7fff"]


def test_rejected_partitions_are_undone_with_the_options(start_lab, tmp_path):
    manager = start_lab(partitions=TENANT).master
    manager.options.write_text(manager.options.read_text().replace("sm_priority", "#"))
    options = manager.options.read_text()
    result = manager.apply(
        partitions=[{"pkey": 0x20, "members": {"full": ["ALL_VCAS"]}}],
        priority=9,
        executable=nvidia_like_executable(tmp_path),
        fails=True,
    )
    assert (result["cause"], result["rolled_back"], result["ports_verified"]) == ("rejected", True, 11)
    assert (manager.partitions.read_text(), manager.options.read_text()) == (TENANT, options)
    assert manager.tables(1, 2) == ["7fff 8010", "7fff"]
    assert "priority 0" in manager.tool("sminfo", "-D", "0")
    assert not manager.apply()["changed"]


def test_rejected_routes_are_undone(start_lab):
    manager = start_lab(partitions=TENANT).master
    routes = [{"switch": "0x0002c90200b00000", "routes": [{"lid": 1, "port": 99}]}]
    result = manager.apply(options={"routing_engine": "file"}, preloaded_routes=routes, allow_restart=True, fails=True)
    assert "Invalid port 99" in result["msg"]
    assert result["rolled_back"]
    assert not (manager.folder / "routes.conf").exists()
    assert not manager.apply(allow_restart=True)["changed"]


def test_options_that_opensm_cannot_start_with_are_undone(start_lab):
    manager = start_lab(partitions=TENANT).master
    options = manager.options.read_text()
    result = manager.apply(options={"log_file": "/no/such/folder/log"}, allow_restart=True, timeout=3, fails=True)
    assert (result["cause"], result["rolled_back"], result["ports_verified"]) == ("died", True, 11)
    assert manager.options.read_text() == options
    assert Process.with_id(manager.pid)


def test_daemon_that_dies_comes_back_on_the_previous_files(start_lab):
    manager = start_lab(partitions=TENANT).master
    run = stall_after_the_write(manager, partitions=[tenant(0x10, 2)])
    os.kill(manager.pid, signal.SIGTERM)
    os.kill(manager.pid, signal.SIGCONT)
    result = finish_module(run, fails=True)
    assert (result["cause"], result["ports_verified"]) == ("died", 11)
    assert (manager.partitions.read_text(), manager.tables(1, 2)) == (TENANT, ["7fff 8010", "7fff"])


def test_run_killed_between_write_and_signal_is_completed_by_the_next(start_lab):
    manager = start_lab(partitions=TENANT).master
    run = stall_after_the_write(manager, partitions=[tenant(0x10, 2)])
    run.kill()
    run.communicate()
    assert manager.tables(2) == ["7fff"]  # Read first: an OpenSM that wakes sometimes sweeps unasked.
    os.kill(manager.pid, signal.SIGCONT)

    result = manager.apply(partitions=[tenant(0x10, 2)])
    assert (result["changed"], result["changed_files"]) == (True, [])
    assert manager.tables(1, 2) == ["7fff", "7fff 8010"]


def test_write_of_a_module_whose_handler_never_ran_is_completed(start_lab):
    manager = start_lab(partitions=TENANT).master
    manager.module("ib_partition", **tenant(0x10, 2))
    assert manager.apply()["changed"]
    assert manager.tables(2) == ["7fff 8010"]


def test_lagging_port_fails_the_run_and_the_change_stays(start_lab):
    lab = start_lab(partitions=TENANT)
    manager, wanted = lab.master, {"partitions": [tenant(0x10, 2, 3)], "timeout": 3}
    lab.console("Error", 3, 100, 0x16)  # It drops P_Key packets only.
    for _run in range(2):
        result = manager.apply(fails=True, **wanted)
        assert [port["port_guid"] for port in result["mismatches"]] == [host(3)]
        assert host(3) in result["msg"]
    assert manager.tables(1, 2) == ["7fff", "7fff 8010"]

    lab.console("Error", 3, 0)
    assert manager.apply(**{**wanted, "timeout": 60})["ports_verified"] == 11
    assert not manager.apply(**wanted)["changed"]


def test_nothing_is_written_while_unmanaged_partitions_are_rejected(start_lab):
    manager = start_lab(partitions=TENANT).master
    manager.partitions.write_text("a=0x10 : node01;\n")
    assert "wide open" in manager.apply(step="plan", fails=True)["msg"]
    assert "wide open" in manager.apply(priority=3, fails=True)["msg"]
    assert "sm_priority 3" not in manager.options.read_text()


def test_editing_files_starts_no_daemon(manager):
    manager.stop()
    assert manager.apply(partitions=[ISOLATING_DEFAULT], allow_restart=True)["sm_state"] == "stopped"
    assert manager.partitions.read_text() == DEFAULT_RULE
    assert manager.module("opensm_info")["daemons"] == []


def test_standby_that_takes_over_keeps_the_tenants_apart(start_lab):
    lab = start_lab(managers=2, options={"sminfo_polling_timeout": 100, "polling_retry_number": 10})
    states = [each.apply(partitions=[ISOLATING_DEFAULT, tenant(0x10, 2)])["sm_state"] for each in lab.managers[::-1]]
    assert states == ["standby", "master"]
    lab.master.stop()
    wait_until(lambda: lab.managers[1].has_swept)
    assert lab.managers[1].tables(0, 1, 2, 3) == ["7fff", "ffff", "7fff 8010", "7fff"]
