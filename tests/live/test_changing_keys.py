"""Changing M_Keys and sm_key on the strict lab, judged by infiniband-diags and by the relay's count of wrong keys."""

import pytest

from support.keys import (
    LEVEL_2,
    NEW,
    OLD,
    TENANT_TABLES,
    assert_every_port_has,
    assert_standby_takes_over,
    protected_site,
    protection_of_ports,
    set_trap,
)
from support.labs import host, wait_until

only_in_full = pytest.mark.only_in_full


def give(site, **options):
    site.variables["fabric_opensm"] = {**site.variables["fabric_opensm"], **options}


def assert_no_key_in(*texts):
    assert [key for key in {*OLD.values(), *NEW.values()} for text in texts if key[4:] in text] == []
    assert [key for key in {*OLD.values(), *NEW.values()} for text in texts if str(int(key, 16)) in text] == []


def test_keys_change_in_one_apply_and_the_standby_can_take_over(start_lab, tmp_path):
    site = protected_site(start_lab, tmp_path)
    lab, (master, standby) = site.lab, site.lab.managers
    give(site, **NEW)
    refused = site.fail("apply", "lab-sm2 must stop for the change of keys.* fabric_allow=restart")
    assert "OpenSM stops, so that it cannot take over with the old keys" in refused.plan
    assert "OpenSM gets the record of the ports' M_Keys from lab-sm1" in refused.plan

    pid = master.pid
    run = site.run("apply", "-vvv", "--diff", fabric_allow="restart")
    assert lab.wrong_keys() == []
    assert_every_port_has(lab, NEW["m_key"])
    assert (master.pid, site.claims()["keys"]) == (pid, "proved")
    assert "MASTER" not in standby.log
    assert_no_key_in(run.output, *(path.read_text() for path in (site.folder / ".plan").iterdir()))
    assert_standby_takes_over(lab)


@pytest.mark.parametrize(
    ("manager", "call", "after"),
    [
        pytest.param(1, "SIGTERM", False, marks=only_in_full),
        pytest.param(1, "SIGTERM", True, marks=only_in_full),
        pytest.param(0, "opensm.conf", False, marks=only_in_full),
        pytest.param(0, "SIGHUP", False, marks=only_in_full),
        (0, "SIGHUP", True),
        pytest.param(1, "neighbors", True, marks=only_in_full),
        pytest.param(1, "guid2mkey", True, marks=only_in_full),
        pytest.param(1, "opensm.conf", True, marks=only_in_full),
        pytest.param(1, "start", True, marks=only_in_full),
    ],
)
def test_killed_run_is_finished_by_the_next(start_lab, tmp_path, manager, call, after):
    site = protected_site(start_lab, tmp_path)
    lab = site.lab
    give(site, **NEW)
    trap = set_trap(lab.managers[manager], call, after)
    site.run("apply", fabric_allow="restart", fails=True)
    assert not trap.exists()

    site.run("apply", fabric_allow="restart")
    assert lab.wrong_keys() == []
    assert_every_port_has(lab, NEW["m_key"])
    assert "MASTER" not in lab.managers[1].log
    assert_standby_takes_over(lab)


def kill_master_once_its_port_has_the_key(lab, and_the_module):
    """The agents' latency leaves time between the master's own port and the others."""
    folder = lab.master.folder
    # Without a key, this query is answered only as long as the port has the old one.
    query = f"[{str(folder / 'run')!r}, 'smpquery', '-y', {NEW['m_key']!r}, '-t', '50', '-D', 'nodeinfo', '0']"
    action = (
        f"[time.sleep(0) for _ in iter(lambda: subprocess.run({query}, capture_output=True).returncode, 0)]; "
        f"kill(arguments[0], signal.SIGKILL); {'kill(os.getpid(), signal.SIGKILL)' if and_the_module else ''}"
    )
    return set_trap(lab.master, "SIGHUP", True, action)


@only_in_full
@pytest.mark.parametrize("way", ["next run", "same", "standby"])
def test_master_dies_while_it_hands_out_the_key(start_lab, tmp_path, way):
    site = protected_site(start_lab, tmp_path, agent_latency=10)
    lab = site.lab
    give(site, **NEW)
    trap = kill_master_once_its_port_has_the_key(lab, and_the_module=way != "same")
    site.run("apply", fabric_allow="restart", fails=way != "same")
    assert not trap.exists()
    if way != "same":
        assert NEW["m_key"] not in (lab.master.folder / "guid2mkey").read_text()
        gone = ["lab-sm1"] if way == "standby" else []
        site.run("apply", unreachable=gone, fabric_allow="unreachable_manager,mass_change")
    assert_every_port_has(lab, NEW["m_key"])
    if way == "standby":
        site.run("apply", fabric_allow="mass_change")
    assert_standby_takes_over(lab)


@only_in_full
def test_host_that_was_off_is_managed_when_it_returns(start_lab, tmp_path):
    site = protected_site(start_lab, tmp_path)
    lab, standby = site.lab, site.lab.managers[1]
    lab.console("Unlink", 5)
    wait_until(lambda: host(5) not in lab.master.lids())
    give(site, **NEW)
    site.run("apply", fabric_allow="restart")
    assert f"{host(5)} {OLD['m_key']}" in (standby.folder / "guid2mkey").read_text()

    lab.console("ReLink", 5)
    wait_until(lambda: f"{host(5)} {NEW['m_key']}" in (lab.master.folder / "guid2mkey").read_text())
    assert lab.wrong_keys() == []
    assert_every_port_has(lab, NEW["m_key"])
    site.fail("verify", "lab-sm2 lacks the master's record of M_Keys")
    site.run("apply", fabric_allow="restart")
    assert_standby_takes_over(lab)


@only_in_full
def test_standby_that_takes_over_manages_a_host_that_was_off(start_lab, tmp_path):
    site = protected_site(start_lab, tmp_path)
    lab, standby = site.lab, site.lab.managers[1]
    lab.console("Unlink", 5)
    wait_until(lambda: host(5) not in lab.master.lids())
    give(site, **NEW)
    site.run("apply", fabric_allow="restart")
    lab.master.stop()
    wait_until(lambda: standby.state == "master" and standby.has_swept, 60)
    lab.console("ReLink", 5)
    wait_until(lambda: f"{host(5)} {NEW['m_key']}" in (standby.folder / "guid2mkey").read_text())
    assert_every_port_has(lab, NEW["m_key"])


@only_in_full
def test_protection_goes_on_and_off(start_lab, tmp_path):
    site = protected_site(start_lab, tmp_path, keys=None)
    lab = site.lab
    give(site, **OLD, **LEVEL_2)
    assert "sa-key-change" in site.run("apply", fabric_allow="restart").plan
    assert_every_port_has(lab, OLD["m_key"])

    give(site, m_key=None, m_key_protection_level=0)
    site.run("apply", fabric_allow="restart")
    assert lab.wrong_keys() == []
    assert_every_port_has(lab, "0x0", level=0)
    assert_standby_takes_over(lab)


def test_silent_port_stops_a_change_of_keys_unless_it_is_named(start_lab, tmp_path):
    site = protected_site(start_lab, tmp_path, managers=1)
    site.lab.hang(5)
    give(site, m_key=NEW["m_key"])
    site.fail("apply", "no answer from node0005.*M_Key would stay.*fabric_allow=silent_port:node0005")
    assert OLD["m_key"] in site.lab.master.options.read_text()
    site.run("apply", fabric_allow="silent_port:node0005")
    assert_every_port_has(site.lab, NEW["m_key"], ports=len(site.lab.ports) - 1)


def test_port_that_has_lost_its_key_breaks_the_claim(start_lab, tmp_path):
    site = protected_site(start_lab, tmp_path, managers=1)
    lab = site.lab
    lab.master.tool("ibportstate", "-y", OLD["m_key"], lab.master.lids()[host(4)], "1", "mkeyprot", "0")
    assert protection_of_ports(lab, OLD["m_key"])[host(4)] == (OLD["m_key"], 0)
    site.fail("verify", "protection level differs from git on node0004")
    site.run("apply")
    assert_every_port_has(lab, OLD["m_key"])


@pytest.mark.parametrize("level", [1, 2])
def test_modules_and_role_change_the_key_without_sending_a_wrong_one(start_lab, level):
    lab = start_lab(strict=True, options={**OLD, "m_key_protection_level": level})
    lab.master.module("opensm_config", options={"m_key": NEW["m_key"]})
    assert lab.master.module("opensm_sweep")["ports_verified"] == len(lab.ports)
    assert_every_port_has(lab, NEW["m_key"], level)
    assert lab.master.apply(options={"m_key": OLD["m_key"]})["ports_verified"] == len(lab.ports)
    assert lab.wrong_keys() == []
    assert_every_port_has(lab, OLD["m_key"], level)


def test_standby_that_cannot_be_started_again_is_not_stopped(start_lab, tmp_path):
    site = protected_site(start_lab, tmp_path)
    del site.host_variables["lab-sm2"]["opensm_restart_command"]
    give(site, **NEW)
    site.fail("plan", "lab-sm2 must stop for the change of keys, but .*opensm_restart_command")
    assert site.lab.master.tables(2, 3, 4, 5) == TENANT_TABLES


@only_in_full
def test_standby_that_also_needs_a_restart_stops_only_once(start_lab, tmp_path):
    site = protected_site(start_lab, tmp_path)
    give(site, m_key=NEW["m_key"], transaction_retries=4)
    run = site.run("apply", fabric_allow="restart")
    assert "stays pending" not in run.plan
    assert [task for task in run.tasks if "lab-sm2" in task] == [
        f"ibfabric.core.fabric : {title} lab-sm2"
        for title in ("Stop the subnet manager on", "Copy the record of keys to", "Start the subnet manager on")
    ]
    assert site.lab.wrong_keys() == []
    assert_every_port_has(site.lab, NEW["m_key"])


@pytest.mark.parametrize(
    ("key", "manager"),
    [("m_key", "lab-sm2"), *(pytest.param("sm_key", name, marks=only_in_full) for name in ("lab-sm1", "lab-sm2"))],
)
def test_key_that_only_one_manager_would_get_is_refused(start_lab, tmp_path, key, manager):
    site = protected_site(start_lab, tmp_path)
    site.host_variables[manager]["opensm_options"] = {key: NEW[key]}
    run = site.fail("apply", f"lab-sm2 would have another {key} than lab-sm1", fabric_allow="restart")
    assert [each.state for each in site.lab.managers] == ["master", "standby"]
    assert_no_key_in(run.output)


@only_in_full
def test_standby_that_missed_the_change_takes_the_fabric_when_the_master_is_gone(start_lab, tmp_path):
    site = protected_site(start_lab, tmp_path)
    lab, (master, standby) = site.lab, site.lab.managers
    standby.stop()
    give(site, **NEW)
    site.run("apply", unreachable=["lab-sm2"], fabric_allow="unreachable_manager")
    standby.restart(waits=False)
    master.stop()

    site.run("apply", unreachable=["lab-sm1"], fabric_allow="restart,unreachable_manager,mass_change")
    assert standby.state == "master"
    assert standby.tables(1, 2, 3, 4, 5) == ["ffff", *TENANT_TABLES]
    assert_every_port_has(lab, NEW["m_key"])


@only_in_full
def test_keys_stay_when_another_change_is_taken_back(start_lab, tmp_path):
    site = protected_site(start_lab, tmp_path)
    give(site, **NEW, routing_engine="torus-2QoS,no_fallback")
    run = site.fail("apply", "handed out stay in force.*previous files are back", fabric_allow="restart")
    assert "OpenSM stays stopped on lab-sm2" in run.words
    assert_every_port_has(site.lab, NEW["m_key"])

    give(site, routing_engine=None)
    site.run("apply", fabric_allow="restart")
    assert site.lab.wrong_keys() == []
    assert_standby_takes_over(site.lab)


@only_in_full
@pytest.mark.parametrize(("is_handed_out", "keys"), [(True, OLD), (False, {"m_key": "0x3f46ec2e7ff00006"})])
def test_interrupted_change_ends_with_whatever_keys_git_has_by_then(start_lab, tmp_path, is_handed_out, keys):
    site = protected_site(start_lab, tmp_path)
    give(site, **NEW)
    set_trap(site.lab.master, "SIGHUP", after=is_handed_out)
    site.run("apply", fabric_allow="restart", fails=True)
    standby = site.lab.managers[1]
    refused = standby.module("ib_fabric_info", fails=True, config_file=str(standby.options))
    assert "a change of keys is unfinished here" in refused["msg"]
    give(site, **keys)
    site.run("apply", fabric_allow="restart")
    assert site.lab.wrong_keys() == []
    assert_every_port_has(site.lab, keys["m_key"])
    assert_standby_takes_over(site.lab)
