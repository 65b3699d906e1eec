"""A module reports no change only if OpenSM has loaded the file, and changes no port that the task does not name."""

import json
import re

import pytest

from support.labs import DEFAULT_RULE, ISOLATING_DEFAULT, host, tenant, wait_until
from support.modules import ROOT, run_playbook
from support.qos import TENANTS, path, sweep_by_hand

BLUE = {"partitions": [ISOLATING_DEFAULT, tenant(0x10, 1, 2, index0=True, ipoib=True)]}
POLICY = {"levels": [{"name": "fast", "sl": 2}], "rules": [{"pkeys": [0x10], "level": "fast"}]}
WEIGHTS = {"hop_weights_file": "hop-weights.conf", "sweep_interval": 0}


def outcomes(manager, module, **arguments):
    """`changed` in check mode, and then in a real run."""
    return [manager.module(module, check=check, **arguments)["changed"] for check in (True, False)]


def priority_of(manager):
    return int(re.search(r"priority (\d+)", manager.tool("sminfo", "-D", "0"))[1])


def test_example_play_converges_although_its_handler_did_not_run(start_lab, tmp_path):
    lab = start_lab()
    example = (ROOT / "examples" / "tenants.yml").read_text()
    failure = "    - ansible.builtin.fail:\n      when: breaks is defined\n  handlers:"
    (tmp_path / "play.yml").write_text(example.replace("  handlers:", failure))
    play = ["-i", lab.result["inventory"], tmp_path / "play.yml"]

    run_playbook(*play, "-e", "breaks=1", fails=True)
    assert lab.master.tables(1, 3) == ["ffff", "ffff"]
    assert "changed=2" in run_playbook(*play)
    assert lab.master.tables(1, 3) == ["8010 7fff", "8020 7fff"]
    assert "changed=0" in run_playbook(*play)


def test_each_task_owes_its_own_file_until_the_sweep(start_lab):
    manager = start_lab(partitions=TENANTS).master
    tasks = {
        "ib_partition": tenant(0x30, 1),
        "opensm_config": {"options": {"sm_priority": 7, "log_max_size": 100}},
        "opensm_qos_policy": POLICY,
    }
    manager.module("ib_partition", **tasks["ib_partition"])
    untouched = manager.module("opensm_config", options={"lmc": 0})
    assert (untouched["changed"], untouched["sweep_required"]) == (False, True)
    for module, arguments in tasks.items():
        assert manager.module(module, **arguments)["changed"]
    for module, arguments in tasks.items():
        assert outcomes(manager, module, **arguments) == [True, True], module
    assert (manager.tables(1), priority_of(manager)) == (["7fff 8010"], 0)

    manager.module("opensm_sweep")
    assert (manager.tables(1), priority_of(manager), path(manager, 1, 2, 0x10)["sl"]) == (["7fff 8010 8030"], 7, 2)
    for module, arguments in tasks.items():
        assert outcomes(manager, module, **arguments) == [False, False], module


def test_restart_settles_everything(manager):
    manager.module("ib_partition", **BLUE)
    manager.module("opensm_config", options={"lmc": 1})
    assert manager.module("opensm_config", options={"lmc": 1})["changed"]
    manager.restart()
    assert manager.tables(1) == ["8010 7fff"]
    assert outcomes(manager, "ib_partition", **BLUE) == [False, False]
    assert outcomes(manager, "opensm_config", options={"lmc": 1}) == [False, False]


@pytest.mark.parametrize(
    ("module", "arguments"),
    [
        ("ib_partition", tenant(0x30, 1, 2, ipoib=True)),
        ("opensm_config", {"options": {"sm_priority": 7}}),
        ("opensm_qos_policy", POLICY),
    ],
)
def test_ports_settle_a_reload_by_other_means(start_lab, module, arguments):
    manager = start_lab(partitions=TENANTS).master
    manager.module(module, **arguments)
    sweep_by_hand(manager)
    for check in (True, False):
        result = manager.module(module, check=check, **arguments)
        assert (result["changed"], result["sweep_required"], result["warnings"]) == (False, False, "")


@pytest.mark.parametrize(
    ("module", "arguments"),
    [("ib_partition", {"pkey": 0x10, "ipoib": True}), ("opensm_config", {"options": {"log_max_size": 100}})],
)
def test_what_no_port_shows_is_settled_by_the_second_reload(start_lab, module, arguments):
    manager = start_lab(partitions=TENANTS).master
    manager.module(module, **arguments)
    for _reload in range(2):
        assert outcomes(manager, module, **arguments) == [True, True]
        sweep_by_hand(manager)
        wait_until(lambda: "LID" in (manager.folder / "opensm-subnet.lst").read_text())
    assert outcomes(manager, module, **arguments) == [False, False]


def test_file_written_by_other_means_is_owed_too(start_lab):
    manager = start_lab(partitions=DEFAULT_RULE).master
    manager.partitions.write_text(TENANTS)
    result = manager.module("ib_partition", **tenant(0x10, 1, 2))
    assert (result["changed"], result["sweep_required"], manager.tables(1)) == (True, True, ["7fff"])
    assert "has not given the ports its tables" in result["warnings"]
    manager.module("opensm_sweep")
    assert not manager.module("ib_partition", **tenant(0x10, 1, 2))["changed"]


def test_record_of_the_previous_release_still_owes_its_sweep(manager):
    manager.module("opensm_config", options={"log_max_size": 100})
    file = manager.folder / ".ibfabric" / f"daemon-{manager.pid}.json"
    file.write_text(json.dumps({name: each for name, each in json.loads(file.read_text()).items() if name != "debts"}))
    result = manager.module("opensm_config", options={"log_max_size": 100})
    assert result["changed"]
    assert "could not be read" not in result["warnings"]
    manager.module("opensm_sweep")
    assert not manager.module("opensm_config", options={"log_max_size": 100})["changed"]


def test_standby_is_not_owed_what_it_reads_at_a_takeover(start_lab):
    master, standby = start_lab(
        managers=2, options={"sminfo_polling_timeout": 200, "polling_retry_number": 10}
    ).managers
    standby.module("ib_partition", **BLUE)
    assert outcomes(standby, "ib_partition", **BLUE) == [False, False]

    master.stop()
    wait_until(lambda: standby.has_swept)
    assert standby.tables(2, 3) == ["8010 7fff", "7fff"]


def test_standby_is_owed_its_priority(start_lab):
    master, standby = start_lab(managers=2).managers
    master.module("opensm_config", options={"sm_priority": 10})
    master.module("opensm_sweep")
    lower = {"options": {"sm_priority": 5}}
    standby.module("opensm_config", **lower)
    assert outcomes(standby, "opensm_config", **lower) == [True, True]
    standby.module("opensm_sweep")
    wait_until(lambda: priority_of(standby) == 5)
    assert outcomes(standby, "opensm_config", **lower) == [False, False]


def test_weights_of_a_run_that_died_before_its_sweep_are_loaded(start_lab):
    manager = start_lab(options=WEIGHTS).master
    manager.module("ib_route_around", targets=["spine0"])
    dies = f"""
import os, runpy, sys
from ansible_collections.ibfabric.core.plugins.module_utils._opensm.route_around import change
change.apply_files = lambda *_arguments, **_options: os._exit(0)
sys.argv[1:] = [{str(manager.folder / "arguments.json")!r}]
runpy.run_module("ansible_collections.ibfabric.core.plugins.modules.ib_route_around", run_name="__main__")
"""
    back = {"targets": ["spine0"], "state": "absent"}
    (manager.folder / "arguments.json").write_text(json.dumps({"ANSIBLE_MODULE_ARGS": back}))
    manager.tool("env", f"PYTHONPATH={ROOT}/.cache/collections", manager.folder / "python", "-c", dies)
    assert "spine0" not in (manager.folder / "hop-weights.conf").read_text()

    (manager.folder / "opensm-subnet.lst").unlink()
    assert outcomes(manager, "ib_route_around", **back) == [True, True]
    wait_until(lambda: manager.has_swept)
    assert outcomes(manager, "ib_route_around", **back) == [False, False]


@pytest.mark.parametrize(
    ("module", "arguments", "in_use"),
    [
        ("ib_partition", tenant(0x10, 1), "partitions.conf"),
        ("opensm_config", {"options": {"sm_priority": 7}}, "opensm.conf"),
        ("opensm_qos_policy", POLICY, "qos-policy.conf"),
    ],
)
def test_edit_to_a_file_that_is_not_read_names_the_one_that_is(start_lab, module, arguments, in_use):
    manager = start_lab(partitions=TENANTS).master
    other = manager.folder / "other.conf"
    for _run in range(2):
        warnings = manager.module(module, path=other, **arguments)["warnings"]
        assert f"No running OpenSM reads {other}" in warnings
        assert f"process {manager.pid} reads {manager.folder / in_use}" in warnings


def test_edit_says_that_the_daemon_is_stopped(manager):
    manager.stop()
    assert f"No running OpenSM reads {manager.partitions}" in manager.module("ib_partition", **BLUE)["warnings"]


def test_edit_says_that_the_next_start_reads_another_file(manager):
    options = {"partition_config_file": manager.folder / "new.conf"}
    for _run in range(2):
        assert "a restart opens the whole fabric" in manager.module("opensm_config", options=options)["warnings"]
    assert "only until it restarts" in manager.module("ib_partition", **BLUE)["warnings"]


@pytest.mark.parametrize("mode", ["add", "exact"])
@pytest.mark.parametrize(
    "rules",
    [
        "storage=0x30: SELF=full, {0}=limited, {1}=limited;\n",
        "storage=0x30: SELF=full;\nstorage=0x30, indx0: {0}=full;\nstorage=0x30: {1}=limited;\n",
        "storage=0x30, indx0: SELF=full;\nlate=0x40, indx0: {0}=full;\nstorage=0x30: {1}=limited;\n",
    ],
)
def test_new_member_changes_no_other_port(start_lab, rules, mode):
    manager = start_lab(partitions=DEFAULT_RULE + rules.format(host(0), host(1))).master
    before = manager.tables(0, 1, 3)
    members = {"limited": [host(2)]}
    if mode == "exact":
        members = manager.module("ib_partition_info")["partitions"][1]["members"]
        members["limited"].append(host(2))
    manager.module("ib_partition", pkey=0x30, members_mode=mode, members=members)
    manager.module("opensm_sweep")
    assert (manager.tables(0, 1, 3), manager.tables(2)) == (before, ["7fff 0030"])
