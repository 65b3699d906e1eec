"""A run that may change the routes proves them, or puts the previous state back."""

import fcntl
import json
import os
import signal
import subprocess
import time

import pytest

from support.changes import files_of, sweeps
from support.labs import QUICK_TAKEOVER, host, wait_until
from support.modules import COLLECTIONS, finish_module
from support.qos import on_key, path
from support.requests import request
from support.sites import Site, append, has_path, tenants, topology_of

LEAF1, LEAF2, SPINE0 = "0x0002c90200b00001", "0x0002c90200b00002", "0x0002c90200c00000"
UNROUTABLE = {"routing_engine": ["torus-2QoS", "no_fallback"]}
DEAF_TO_TRAPS = {"sweep_on_trap": False, "sweep_interval": 0, "force_log_flush": True}
REASON = "torus-2QoS: cannot build fwd tables"


def contents(lab):
    return {file: content for file, (content, _time) in files_of(lab).items()}


def is_routed(manager, a, b):
    lids = manager.lids()
    trace = subprocess.run([manager.folder / "run", "ibtracert", lids[host(a)], lids[host(b)]], capture_output=True)
    return trace.returncode == 0


@pytest.mark.parametrize("managers", [1, 2])
def test_engine_that_cannot_route_is_taken_back_on_every_manager(start_tenant_site, managers):
    site = start_tenant_site(managers=managers, options=QUICK_TAKEOVER)
    site.variables.update(tenants("node0002", "node[0003-0005]"), fabric_opensm=UNROUTABLE, fabric_qos=on_key(0x20, 2))
    before = contents(site.lab)
    site.fail("apply", f"{REASON}.* The ports of 6 hosts are reachable", fabric_allow="restart")
    assert contents(site.lab) == before
    assert not site.output("verdict.json")["passed"]
    assert has_path(site.lab.master, host(2), host(3))

    site.lab.master.stop()
    for standby in site.lab.managers[1:]:
        wait_until(lambda standby=standby: standby.state == "master" and standby.has_swept, 90)
        assert has_path(standby, host(2), host(3))


def test_standby_that_takes_over_and_cannot_route_is_taken_back_too(start_tenant_site):
    site = start_tenant_site(managers=2, options=QUICK_TAKEOVER)
    site.host_variables["lab-sm2"].update(opensm_options=UNROUTABLE, opensm_priority=9)
    before = contents(site.lab)
    run = site.run("apply", fails=True, fabric_allow="restart", opensm_timeout=30)
    assert (contents(site.lab), "The ports of 6 hosts are reachable" in run.words) == (before, True)
    assert has_path(site.lab.master, host(2), host(3))


@pytest.mark.only_in_full
def test_revert_goes_through_on_a_fabric_without_paths(start_tenant_site):
    site = start_tenant_site(managers=2)
    site.variables.update(fabric_qos=on_key(0x10, 2), fabric_opensm_exclusive=True)
    site.run("apply")
    master, standby = site.lab.managers
    standby.stop()
    for manager in site.lab.managers:
        append(manager.options, "routing_engine torus-2QoS,no_fallback\n")
    master.restart_with()
    standby.start_as_standby()
    site.fail("verify", REASON)
    site.run("apply", fabric_allow="restart")
    assert (path(master, 2, 3, 0x10)["sl"], site.claims()["routes"]) == (2, "proved")


@pytest.mark.only_in_full
def test_routes_between_hosts_are_lost_only_by_choice_and_a_revert_to_that_passes(start_tenant_site):
    site = start_tenant_site()
    master = site.lab.master
    site.variables.update(fabric_opensm={"routing_engine": "updn"}, opensm_root_guids=[SPINE0])
    site.run("apply", fabric_allow="restart")
    site.fail("apply", "no longer have a route to", opensm_root_guids=[LEAF1, LEAF2])
    assert is_routed(master, 2, 4)
    site.run("apply", opensm_root_guids=[LEAF1, LEAF2], fabric_waive=["route-gaps"])
    assert not is_routed(master, 2, 4)
    site.run("apply")
    site.run("apply", opensm_root_guids=[LEAF1, LEAF2])
    assert not is_routed(master, 2, 4)


def test_role_by_itself_goes_back_too(manager):
    result = manager.apply(options=UNROUTABLE, allow_restart=True, fails=True)
    assert (REASON in result["msg"], result["rolled_back"]) == (True, True)
    assert has_path(manager, host(2), host(4))


def test_rehearse_applies_options_qos_and_drains(tmp_path):
    site = Site(tmp_path / "site", topology=topology_of(6), **tenants())
    site.fail("rehearse", REASON, fabric_opensm=UNROUTABLE)
    assert not site.output("verdict.json")["passed"]
    site.run("rehearse", fabric_opensm={"lmc": 1}, fabric_qos=on_key(0x10, 2), fabric_route_around=["spine1"])
    assert site.claims() == dict.fromkeys(["managers", "options", "tables", "rules", "routes", "qos"], "proved")
    run = site.run("rehearse", fabric_opensm={"routing_engine": "ar_updn", "m_key": "0x5ec2e7"})
    assert "routes, since this machine's OpenSM lacks the engine" in run.output


@pytest.mark.only_in_full
def test_repacking_the_tables_costs_the_paths_until_a_restart(start_tenant_site):
    site = start_tenant_site()
    master = site.lab.master
    site.variables["fabric_opensm"] = {"keep_pkey_indexes": False}
    run = site.run("apply")
    assert ("loses-paths (warning)" in run.plan, site.claims()["routes"]) == (True, "not_proved")
    assert not has_path(master, host(2), host(3))
    site.variables["fabric_opensm"] = {"keep_pkey_indexes": True}
    assert "awaits a restart, for the path records" in site.run("apply").output
    site.run("apply", fabric_allow="restart")
    assert has_path(master, host(2), host(3))


@pytest.mark.only_in_full
def test_restart_after_which_nothing_answers_is_taken_back_and_can_be_reverted(start_tenant_site):
    site = start_tenant_site()
    master = site.lab.master
    site.variables.update(fabric_opensm_exclusive=True, fabric_allow="restart")
    site.fail(
        "apply", "does not answer.*previous files are back", fabric_opensm={"sm_inactive": True}, opensm_timeout=10
    )
    assert has_path(master, host(2), host(3))
    append(master.options, "sm_inactive TRUE\n")
    master.restart(waits=False)
    site.run("apply")
    assert (master.state, has_path(master, host(2), host(3))) == ("master", True)


def test_routes_are_compared_across_a_takeover(start_tenant_site):
    site = start_tenant_site(managers=2, options=QUICK_TAKEOVER)
    site.variables.update(fabric_opensm={"routing_engine": "updn"}, opensm_root_guids=[LEAF1, LEAF2])
    site.host_variables["lab-sm2"]["opensm_priority"] = 15
    before = contents(site.lab)
    site.fail("apply", "no longer have a route to", fabric_allow="restart")
    assert (contents(site.lab), is_routed(site.lab.master, 2, 4)) == (before, True)


def proof_of_present_routes(manager, **fields):
    before = manager.apply(step="note_routes")["routes_before"]
    return manager.role_arguments(step="prove_routes", fabric=request(routes_before=before, **fields))


def lab_with_an_ignored_flap(start_lab):
    """A lab whose host 3 has flapped, and the arguments that prove its routes from before that."""
    lab = start_lab(options=DEAF_TO_TRAPS)
    wait_until(lambda: sweeps(lab.master))
    proving = proof_of_present_routes(lab.master)
    lab.console("Unlink", 3)
    lab.console("ReLink", 3)
    return lab, proving


def test_master_that_proves_a_runs_routes_sweeps_for_an_ignored_flap_unless_in_check_mode_or_locked_out(start_lab):
    lab, proving = lab_with_an_ignored_flap(start_lab)
    swept, impatient = sweeps(lab.master), {**proving, "timeout": 1}
    checked = lab.master.module("internal_opensm", fails=True, check=True, **impatient)
    lock = os.open(lab.master.folder, os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_EX)
    locked_out = lab.master.module("internal_opensm", fails=True, **impatient)
    os.close(lock)
    assert (locked_out["msg"], sweeps(lab.master)) == (checked["msg"], swept)

    assert lab.master.module("internal_opensm", **proving)["ports_reachable"] == 6
    assert is_routed(lab.master, 2, 3)


def test_host_that_loses_its_routes_and_then_its_link_is_not_proved(start_lab):
    lab, proving = lab_with_an_ignored_flap(start_lab)
    run = start_pausing(lab, proving, at="_sweep_after")
    lab.console("Unlink", 3)
    run.send_signal(signal.SIGCONT)
    assert "A host then lost its link" in finish_module(run, fails=True)["msg"]


def test_host_that_comes_up_hides_no_loss_between_the_others_and_a_lasting_loss_gets_two_sweeps(start_lab):
    lab = start_lab(options=DEAF_TO_TRAPS)
    master, roots = lab.master, lab.folder / "roots"
    roots.write_text(f"{SPINE0}\n")
    append(master.options, f"routing_engine updn\nroot_guid_file {roots}\n")
    lab.console("Unlink", 1)
    master.restart_with()
    proving = proof_of_present_routes(master)

    roots.write_text(f"{LEAF1}\n{LEAF2}\n")
    lab.console("ReLink", 1)
    master.module("opensm_sweep")
    assert (is_routed(master, 0, 1), is_routed(master, 2, 4)) == (True, False)
    routings = master.log.count("tables configured on all switches")
    assert "no longer have a route to" in master.module("internal_opensm", fails=True, **proving)["msg"]
    assert master.log.count("tables configured on all switches") == routings + 2


def test_link_that_has_just_come_up_counts_as_a_loss_only_while_no_sweep_routes_it(start_lab):
    lab = start_lab(options=DEAF_TO_TRAPS)
    master = lab.master
    wait_until(lambda: sweeps(master))
    proving = proof_of_present_routes(master, is_manager=False)  # An observer cannot ask for a sweep.
    lab.console("Unlink", 3)
    master.module("opensm_sweep")
    lab.console("ReLink", 3)
    assert "the master no longer reaches 'node0003" in master.module("internal_opensm", fails=True, **proving)["msg"]

    run = master.start_module("internal_opensm", **proving)
    time.sleep(4)  # Two readings have shown the loss by now.
    os.kill(master.pid, signal.SIGHUP)
    assert finish_module(run)["ports_reachable"] == 6
    assert is_routed(master, 2, 3)


# internal_opensm, which stops itself at its first call of one function of the proof.
PAUSING_RUN = """
import os, signal
from ansible_collections.ibfabric.core.plugins.module_utils._opensm.sweep import routing
from ansible_collections.ibfabric.core.plugins.modules.internal_opensm import main

original = routing.{function}
def pause_and_go_on(*arguments):
    routing.{function} = original
    os.kill(os.getpid(), signal.SIGSTOP)
    return original(*arguments)
routing.{function} = pause_and_go_on
main()
"""


def start_pausing(lab, arguments, at):
    request_file = lab.folder / "request.json"
    request_file.write_text(json.dumps({"ANSIBLE_MODULE_ARGS": arguments}, default=str))
    run = subprocess.Popen(
        [lab.master.folder / "python", "-c", PAUSING_RUN.format(function=at), request_file],
        env={**os.environ, "PYTHONPATH": str(COLLECTIONS)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )
    assert os.WIFSTOPPED(os.waitpid(run.pid, os.WUNTRACED)[1])
    return run


def change_that_pauses_before_its_proof(lab):
    wait_until(lambda: sweeps(lab.master))
    return start_pausing(lab, lab.master.role_arguments(options={"max_wire_smps": 5}), at="RouteProof.confirm")


@pytest.mark.parametrize("link", ["host", "uplink"])
def test_change_stays_when_a_link_flaps_after_the_sweep_and_opensm_ignores_the_trap(start_lab, link):
    lab = start_lab(options=DEAF_TO_TRAPS)
    master, run = lab.master, change_that_pauses_before_its_proof(lab)
    if link == "host":
        lab.console("Unlink", 3)
        lab.console("ReLink", 3)
    else:
        lab.command(f"Unlink {lab.uplink_of('leaf0')}")
    run.send_signal(signal.SIGCONT)

    result = finish_module(run)
    assert (result["ports_reachable"], result["signals_sent"]) == (6, 2)
    assert "max_wire_smps 5" in master.options.read_text()
    assert all(is_routed(master, 0, number) for number in range(1, 6))


def test_master_that_hands_over_in_the_sweep_after_a_loss_is_reported_as_a_standby(start_lab):
    lab = start_lab(managers=2, options=DEAF_TO_TRAPS)
    master, standby = lab.managers
    run = change_that_pauses_before_its_proof(lab)
    append(standby.options, "sm_priority 15\n")
    os.kill(standby.pid, signal.SIGHUP)
    sminfo = [standby.folder / "run", "sminfo", "-D", "0"]
    wait_until(lambda: "priority 15" in subprocess.run(sminfo, capture_output=True, text=True).stdout)
    lab.console("Unlink", 3)
    lab.console("ReLink", 3)
    run.send_signal(signal.SIGCONT)
    assert (finish_module(run)["sm_state"], master.state, standby.state) == ("standby", "standby", "master")
