"""A quarantine that is held on the managers, judged by the ports."""

import json
import re
import shutil

import pytest

from support.changes import files_of, touched
from support.labs import QUICK_TAKEOVER, host, wait_until
from support.sites import TENANTS_FILE, Site, tenants, topology_of

SWITCH_PORTS = {3: ("0,1,21,2", "2"), 4: ("0,1,21,3", "1")}  # Of these hosts, as seen from the first manager.
NIGHT = {"fabric_hold_quarantine": True, "fabric_also_quarantine": "node0003"}


def record_of(manager):
    return manager.folder / ".ibfabric" / "quarantine-opensm.conf.json"


def held_on(manager):
    path = record_of(manager)
    return [hold["port"] for hold in json.loads(path.read_text())["held"]] if path.exists() else []


def link_of(manager, number):
    answer = manager.tool("smpquery", "-D", "portinfo", *SWITCH_PORTS[number])
    logical, physical = re.findall(r"(?m)^(?:Phys)?LinkState:\.+(\w+)", answer)
    return logical if physical == "LinkUp" else physical


@pytest.mark.only_in_full
def test_hold_and_lift_with_a_link(start_lab, tmp_path):
    lab = start_lab(managers=2, partitions=TENANTS_FILE)
    site, master = Site(tmp_path / "site", lab, **tenants(), fabric_require_digest=True), lab.master
    site.variables["fabric_max_change_percent"] = 100
    site.environment["GITLAB_USER_LOGIN"] = "<night>"
    night = {**NIGHT, "fabric_also_quarantine": "node[0003-0004]", "fabric_allow": "link_down:node0003"}

    assert "node[0003-0004] are held from now on" in site.run("apply", "--check", **night).plan
    assert [list(manager.folder.glob(".ibfabric/[qh]*")) for manager in lab.managers] == [[], []]
    site.run("apply", **night)
    assert [held_on(manager) for manager in lab.managers] == [[host(3), host(4)]] * 2
    assert (link_of(master, 3), master.tables(4)) == ("Disabled", ["7fff"])
    master.tool("ibportstate", "-D", *SWITCH_PORTS[4], "disable")  # Someone else's doing.

    lift = {"fabric_lift_quarantine": "node[0003-0004]"}
    site.run("plan", **lift)
    plan = site.output("plan.json")
    (hold,) = plan["held"]
    assert (hold["by"], hold["links_down"], hold["action"]) == ("<night> (GitLab CI)", ["leaf1/2"], "lift")
    assert f"since {hold['since'][:10]}" in site.output("plan.md")
    assert "by &lt;night&gt; (GitLab CI)" in site.output("plan.html")
    site.fail("apply", "fabric_require_digest is set", **lift)
    run = site.run("apply", **lift, fabric_plan_digest=plan["digest"])
    assert "leaf2/1 stays disabled" in run.words
    assert "has no link yet" not in run.words
    assert (link_of(master, 3), link_of(master, 4)) == ("Active", "Disabled")
    assert (master.tables(3), [held_on(manager) for manager in lab.managers]) == (["8010 7fff"], [[], []])

    records = sorted(master.folder.glob(".ibfabric/history-*/*"))
    again = site.run("apply", **lift)
    assert (len(records), sorted(master.folder.glob(".ibfabric/history-*/*"))) == (3, records)
    assert (again.changed, "node[0003-0004] is not held" in again.words) == ([], True)


def test_managers_that_missed_a_hold_or_a_lift(start_lab, tmp_path):
    lab = start_lab(managers=2, partitions=TENANTS_FILE, options=QUICK_TAKEOVER)
    site, (first, second) = Site(tmp_path / "site", lab, **tenants()), lab.managers
    site.run("apply", unreachable=["lab-sm2"], **NIGHT)
    assert (held_on(first), held_on(second)) == ([host(3)], [])

    first.stop()
    wait_until(lambda: second.state == "master" and second.tables(3) == ["8010 7fff"], 60)
    site.topology_file.write_text(site.topology_file.read_text().replace("node0003", "renamed"))
    site.variables.update(tenants(blue="node0002,renamed"))
    assert re.search(r"renamed is held since .* then named node0003", site.run("apply").plan)
    assert (held_on(second), second.tables(3)) == ([host(3)], ["7fff"])

    lift = {"fabric_lift_quarantine": "node0003", "fabric_allow": "unreachable_manager"}
    site.run("apply", unreachable=["lab-sm1"], **lift)
    assert (held_on(first), second.tables(3)) == ([host(3)], ["8010 7fff"])
    site.run("apply")
    assert (held_on(first), second.tables(3)) == ([], ["8010 7fff"])
    assert host(3) in first.partitions.read_text()


@pytest.mark.only_in_full
def test_second_hold_outlasts_a_lift_that_its_manager_missed(start_lab, tmp_path):
    lab = start_lab(managers=2, partitions=TENANTS_FILE, options=QUICK_TAKEOVER)
    site, (first, second) = Site(tmp_path / "site", lab, **tenants()), lab.managers
    site.run("apply", **NIGHT)
    site.run("apply", unreachable=["lab-sm2"], fabric_lift_quarantine="node0003", fabric_allow="unreachable_manager")
    first.stop()
    wait_until(lambda: second.state == "master" and second.tables(3) == ["7fff"], 60)
    site.run("apply", unreachable=["lab-sm1"], **NIGHT)
    site.run("apply")
    assert (held_on(first), held_on(second), second.tables(3)) == ([host(3)], [host(3)], ["7fff"])


def test_quarantine_by_hand_neither_frees_gits_hosts_nor_hides_an_enabled_port(start_tenant_site):
    site = start_tenant_site()
    site.variables.update(fabric_quarantine=["node0005"], fabric_hold_quarantine=True)
    site.lab.console("Unlink", 2)
    allow = "link_down:node0002,mass_change"
    run = site.run("apply", fabric_also_quarantine="node0002", fabric_allow=allow)
    assert "node0002 has no link, so no switch port is disabled" in run.words
    site.fail("apply", "node0005 would get keys again.*fabric_also_quarantine", fabric_quarantine="node0003")
    assert site.lab.master.tables(5) == ["7fff"]


def test_hold_is_no_drift_and_is_never_guessed(start_lab, tmp_path):
    lab = start_lab(partitions=TENANTS_FILE)
    site, master = Site(tmp_path / "site", lab, **tenants(), fabric_quarantine=["node0005"]), lab.master
    site.run("apply", **NIGHT)
    assert (held_on(master), master.tables(3, 5)) == ([host(3)], ["7fff", "7fff"])
    assert site.run("verify").result["drift"] == []

    before = files_of(lab)
    record_of(master).write_text(record_of(master).read_text()[:40])
    site.fail("apply", "lab-sm1 may hold a quarantine.* is damaged")
    assert (touched(before, files_of(lab)), master.tables(3)) == (set(), ["7fff"])


@pytest.mark.only_in_full
def test_host_that_leaves_the_topology_and_its_link(start_lab, tmp_path):
    lab = start_lab(partitions=TENANTS_FILE)
    site, master = Site(tmp_path / "site", lab, **tenants(), fabric_hold_quarantine=True), lab.master
    assert site.run("rehearse", fabric_quarantine="node0003").result["verdict"]["passed"]
    site.run("apply", fabric_quarantine="node0003")
    site.run("apply", fabric_allow="link_down:node0003")
    site.run("discover", fabric_discover_prune=True)
    assert "node0003" not in site.topology_file.read_text()
    site.variables.update(tenants(blue=f"node0002,{host(3)}"), fabric_rules=[])
    assert f"{host(3)} is held since" in site.run("apply").plan
    assert host(3) not in master.partitions.read_text()
    site.run("apply", fabric_lift_quarantine="node0003")
    assert (link_of(master, 3), master.tables(3)) == ("Active", ["8010 7fff"])


@pytest.mark.only_in_full
def test_hold_that_comes_between_a_plan_and_its_write(start_lab, tmp_path):
    lab = start_lab(partitions=TENANTS_FILE)
    site, master = Site(tmp_path / "site", lab, **tenants()), lab.master
    site.run("apply", **NIGHT)
    record = record_of(master).rename(tmp_path / "record")
    site.fail("apply", "was quarantined on lab-sm1", before_writing=lambda: shutil.copy(record, record_of(master)))
    assert master.tables(3) == ["7fff"]


def test_ufm_alone_cannot_hold(tmp_path):
    site = Site(tmp_path / "site", topology=topology_of(6), **tenants())
    site.add_ufm({})
    site.fail("validate", "fabric_hold_quarantine: ufm cannot keep a record", **NIGHT)
