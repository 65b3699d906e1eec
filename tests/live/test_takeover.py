"""Sites that an earlier version has set up are taken over with no change beyond what it still owed."""

import json
import re

import pytest

from support.changes import empty_plan, files_of, sweeps, touched, uplinks_in_use
from support.history import install_earlier_collection, run_earlier
from support.labs import host, wait_until
from support.qos import on_key, path
from support.sites import TENANTS_FILE, Site, tenants

LEAF0, SPINES = "0x0002c90200b00000", ["0x0002c90200c00000", "0x0002c90200c00001"]
# As a manager's sitecustomize.py, it kills a module in place of the first SIGHUP that the module sends.
TRAP = """
import os, signal

def trapped(send, kill=os.kill):
    return lambda target, number, *rest: (
        kill(os.getpid(), signal.SIGKILL) if number == signal.SIGHUP else send(target, number, *rest)
    )

os.kill, signal.pidfd_send_signal = trapped(os.kill), trapped(signal.pidfd_send_signal)
"""


@pytest.fixture(scope="module")
def earlier(tmp_path_factory):
    return install_earlier_collection(tmp_path_factory.mktemp("earlier"))


def processes(lab):
    return [manager.pid for manager in lab.managers]


def assert_nothing_is_owed(site):
    lab = site.lab
    before = files_of(lab), processes(lab), sweeps(lab.master)
    assert empty_plan(site)["consent_needed"] == []
    run = site.run("apply", fabric_allow="restart")
    assert run.changed == []
    assert not any(result.get("signals_sent") for result in run.results["opensm_result"].values())
    assert site.run("verify").result["drift"] == []
    assert (files_of(lab), processes(lab), sweeps(lab.master)) == before


def test_site_that_uses_everything(earlier, start_lab, tmp_path):
    options = {"force_log_flush": True, "hop_weights_file": "weights.conf", "sminfo_polling_timeout": 3000}
    lab = start_lab(managers=2, options=options)
    routes = [{"lid": int(lab.master.lids()[host(5)]), "port": 22, "port_guid": host(5)}]
    site = Site(
        tmp_path / "site",
        lab,
        **tenants(),
        fabric_opensm={"routing_engine": "minhop", "sweep_interval": 21, "m_key": "0x5ec2e7aa"},
        fabric_qos=on_key(0x10, 2),
        fabric_route_around=["spine0"],
        opensm_node_names={LEAF0: "rack 1", SPINES[0]: "top"},
        opensm_root_guids=SPINES,
        opensm_preloaded_routes=[{"switch": LEAF0, "routes": routes}],
    )
    run_earlier(site, earlier, "apply", fabric_allow="restart,mass_change")
    run_earlier(site, earlier, "verify")
    assert lab.master.tables(2, 4) == ["8010 7fff", "8020 7fff"]
    assert (path(lab.master, 2, 3, 0x10)["sl"], uplinks_in_use(lab.master)) == (2, {"22"})
    assert_nothing_is_owed(site)


def test_run_that_was_killed_between_its_write_and_its_signal(earlier, start_lab, tmp_path):
    lab = start_lab(partitions=TENANTS_FILE, options={"force_log_flush": True})
    site, master = Site(tmp_path / "site", lab, **tenants("node0002", "node[0003-0005]")), lab.master
    (tmp_path / "trap").mkdir()
    (tmp_path / "trap" / "sitecustomize.py").write_text(TRAP)
    python = master.folder / "python"
    python.write_text(python.read_text().replace("exec ", f"PYTHONPATH={tmp_path / 'trap'} exec "))
    run_earlier(site, earlier, "apply", fails=True)
    (tmp_path / "trap" / "sitecustomize.py").unlink()
    lab.free_dead_clients()
    assert (master.partitions.read_text() != TENANTS_FILE, master.tables(3)) == (True, ["8010 7fff"])

    before, pid, swept = files_of(lab), master.pid, sweeps(master)
    site.fail("verify", "node0003")
    assert site.run("apply", fabric_allow="restart").changed == ["lab-sm1"]
    wait_until(lambda: sweeps(master) > swept)
    assert (master.tables(3), master.pid, touched(before, files_of(lab))) == (["8020 7fff"], pid, set())
    assert list(master.folder.glob(".ibfabric/unfinished*")) == []
    assert_nothing_is_owed(site)
    assert sweeps(master) == swept + 1


@pytest.mark.parametrize(
    "change",
    [
        {"opensm_options": {"lmc": 1}},
        pytest.param({"opensm_node_names": {LEAF0: "second"}}, marks=pytest.mark.only_in_full),
    ],
    ids=min,
)
def test_restart_that_was_pending(earlier, start_lab, tmp_path, change):
    lab = start_lab(partitions=TENANTS_FILE, options={"force_log_flush": True})
    site, master = Site(tmp_path / "site", lab, **tenants(), opensm_node_names={LEAF0: "first"}), lab.master
    for _run in range(2):  # That version restarts for a new node name map only in the run after.
        run_earlier(site, earlier, "apply", fabric_allow="restart")
    site.variables.update(change)
    role = site.folder / "role.yml"
    role.write_text(json.dumps([{"hosts": "all", "gather_facts": False, "roles": ["ibfabric.core.opensm"]}]))
    assert run_earlier(site, earlier, role).results["opensm_result"]["lab-sm1"]["restart_pending"]

    before, pid = files_of(lab), master.pid
    assert [each["kind"] for each in site.run("verify", fails=True).result["drift"]] == ["restart-pending"]
    assert site.run("apply", fabric_allow="restart").results["opensm_result"]["lab-sm1"]["restarted"]
    assert (master.pid != pid, touched(before, files_of(lab))) == (True, set())
    lmc = re.search(r"LMC:\.+(\d)", master.tool("smpquery", "-D", "portinfo", "0"))[1]
    assert (int(lmc), master.tables(2)) == (change.get("opensm_options", {}).get("lmc", 0), ["8010 7fff"])
    wait_until(lambda: "SUBNET UP" in master.log.rpartition("Entering MASTER state")[2])
    assert_nothing_is_owed(site)
