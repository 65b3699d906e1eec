"""Exit 0 needs evidence: about the managers, and about every port that counts."""

import fcntl
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.changes import files_of, planned, subnet_timeout
from support.labs import DEFAULT_RULE, QUICK_TAKEOVER, host, wait_until
from support.sites import DEFAULT, TENANTS_FILE, Site, append, has_path, partition, tenants, topology_of
from support.wires import switch_console

LEAF2, SPINE1 = 0x0002C90200B00002, 0x0002C90200C00001
MOVE = tenants("node0002", "node[0003-0005]")
BLUE, GREEN, OPEN = "8010 7fff", "8020 7fff", "ffff"


def kinds(run):
    return {drift["kind"] for drift in run.result["drift"]}


def cut_off_leaf2(lab):
    for uplink in (21, 22):
        switch_console(lab, "Unlink", LEAF2, uplink)


def forget_hosts(site, *numbers):
    """Last week's topology, which lacks these hosts."""
    topology = topology_of(site.lab.parameters["hosts"])
    gone = {int(host(number), 16) - 1 for number in numbers}
    topology.nodes = {guid: node for guid, node in topology.nodes.items() if guid not in gone}
    topology.links = [link for link in topology.links if link.a.node not in gone]
    topology.names = {guid: name for guid, name in topology.names.items() if guid - 1 not in gone}
    Site(site.folder, topology=topology)


def sweep_by_hand(manager):
    manager.module("opensm_sweep")


def test_verdict_is_printed_returned_and_written(start_tenant_site):
    site = start_tenant_site(managers=2)
    site.variables.update(MOVE)
    run = site.run("apply")
    line = (
        "Verified: 11 of 11 ports, 1 rule, 2 managers (lab-sm1 is master). Not checked: routes, which did not change."
    )
    assert line in run.output
    assert run.result["verdict"] == site.output("verdict.json")
    assert site.claims() == {"managers": "proved", "tables": "proved", "rules": "proved", "routes": "not_proved"}
    assert site.lab.master.tables(2, 3) == [BLUE, GREEN]

    site.lab.console("Unlink", 5)
    assert "10 of 10 ports, 1 rule, 2 managers (lab-sm1 is master), the routes of 5 host ports. Off: 1 port." in (
        site.run("verify").output
    )
    site.fail("verify", "does not fit", fabric_partitions=5)
    assert not site.output("verdict.json")["passed"], "a run that fails early leaves no earlier verdict"


def test_master_that_is_killed_between_plan_and_write(start_tenant_site):
    site = start_tenant_site(partitions=None)
    master = site.lab.master
    site.fail("apply", "no-master", before_writing=lambda: master.stop("KILL"), fabric_allow="mass_change")
    assert master.tables(2, 4) == [OPEN, OPEN]
    assert (site.claims()["managers"], site.claims()["tables"]) == ("broken", "not_proved")


def test_standby_that_dies_during_the_run_fails_it_and_one_that_was_stopped_is_named(start_tenant_site):
    site = start_tenant_site(managers=2)
    site.variables.update(MOVE)
    site.fail("apply", "lab-sm2 is stopped", before_writing=site.lab.managers[1].stop)
    site.variables.update(tenants())
    assert "Not proved, and accepted: managers (lab-sm2 is stopped)" in site.run("apply").output
    assert site.lab.master.tables(3) == [BLUE]
    assert kinds(site.run("verify", fails=True)) == {"manager-down"}


def test_nothing_declared_is_nothing_verified(start_tenant_site):
    site = start_tenant_site(partitions=None)
    site.variables.clear()
    site.host_variables["lab-sm1"]["opensm_priority"] = 0
    for action in ("verify", "apply"):
        site.fail(action, "nothing to verify")
    assert site.lab.master.tables(2) == [OPEN]
    assert "git declares no partitions" in site.run("verify", fabric_waive=["nothing-declared"]).output


def test_keywords_in_rules_cover_a_port_that_came_after_discover(start_tenant_site):
    scheduled = f"{TENANTS_FILE}job=0x0100 : {host(2)}=full, {host(7)}=full;\n"
    site = start_tenant_site(scheduled, hosts=8)
    forget_hosts(site, 7)
    rule = {"name": "alone", "isolate": ["node[0002-0003]", ["ALL_CAS", "!node[0002-0003]", "!node0000"]]}
    site.variables.update(fabric_managed_pkeys=["0x1-0xff", 0x7FFF], fabric_rules=[rule])
    assert has_path(site.lab.master, host(2), host(7))
    for action in ("verify", "apply"):
        site.fail(action, f"can reach {host(7)} through job")
    site.fail("plan", "through job", fabric_rules=[{"isolate": ["node0002", host(7)]}])


def test_keywords_in_members_and_a_quarantine_cover_such_a_port_too(start_tenant_site):
    site = start_tenant_site(f"{TENANTS_FILE}all=0x1000 : ALL_CAS=full;\n", hosts=8, managers=2)
    forget_hosts(site, 7)
    site.variables.update(fabric_rules=[], fabric_quarantine=["node0006"], fabric_allow="mass_change")
    site.variables["fabric_partitions"].append(partition(0x30, "most", "ALL_CAS", "!node0002", index0=False))
    site.run("apply", fabric_plan_digest=planned(site)["digest"])
    assert site.lab.master.tables(2, 6, 7) == ["8010 7fff 9000", "7fff", "7fff 8030 9000"]
    assert host(7) in site.lab.managers[1].partitions.read_text()
    site.run("verify")


def test_plan_counts_live_ports_that_the_topology_lacks(start_tenant_site):
    members = ", ".join(f"{host(number)}=full" for number in (2, 3, 5, 6, 7))
    site = start_tenant_site(f"{DEFAULT_RULE}blue=0x0010, indx0 : {members};\n", hosts=8)
    forget_hosts(site, 5, 6, 7)
    site.variables.update(fabric_partitions=[DEFAULT, partition(0x10, "blue", "node[0002-0003]")], fabric_rules=[])
    plan = planned(site)
    assert (plan["ports"], plan["consent_needed"]) == ({"total": 8, "changed": 3}, ["mass_change"])
    site.fail("apply", "mass_change", fabric_plan_digest=plan["digest"])
    assert site.lab.master.tables(5, 6, 7) == [BLUE] * 3
    site.run("apply", fabric_plan_digest=plan["digest"], fabric_allow="mass_change")
    assert site.lab.master.tables(3, 5, 6, 7) == [BLUE, "7fff", "7fff", "7fff"]


def test_plan_counts_ports_that_differ_from_the_masters_file(start_tenant_site):
    site = start_tenant_site()
    master = site.lab.master
    append(master.partitions, f"green=0x0020, indx0 : {host(1)}=full;\n")
    sweep_by_hand(master)
    master.partitions.write_text(TENANTS_FILE)
    site.variables.update(MOVE)
    plan = planned(site)
    assert (plan["ports"]["changed"], plan["tables_to_mend"]) == (2, ["node0001"])
    assert master.tables(1, 3) == [GREEN, BLUE]
    site.run("apply")
    assert master.tables(1, 3) == ["7fff", GREEN]


def test_host_means_a_port_of_its_adapter_that_discover_saw_no_cable_in(start_lab, tmp_path):
    topology, adapter = topology_of(6), int(host(4), 16) - 1
    second = f"{adapter + 2:#018x}"
    topology.nodes[adapter].port_count, topology.nodes[adapter].port_guids[2] = 2, adapter + 2
    cable = next(link for link in topology.links if link.a.node == adapter)
    topology.links.append(cable._replace(a=cable.a._replace(number=2), b=cable.b._replace(number=9)))
    wired = Site(tmp_path / "wired", topology=topology).topology_file
    lab = start_lab(topology=str(wired), partitions=f"{TENANTS_FILE}job=0x1000 : {host(5)}=full, {second}=full;\n")
    site = Site(tmp_path / "site", lab, topology_of(6), **tenants())

    def second_table():
        return sorted(set(lab.master.slots("-D", "0,1,21,3,9")) - {"0000"})

    site.run("apply")
    assert second_table() == ["7fff", "8020", "9000"]
    site.run("apply", fabric_also_quarantine="node0004")
    assert second_table() == ["7fff"]


def test_split_fabric_has_two_masters_and_a_part_out_of_sight(start_tenant_site):
    site = start_tenant_site(managers=[host(0), host(4)], options=QUICK_TAKEOVER)
    site.variables.update(fabric_opensm=QUICK_TAKEOVER, fabric_rules=[])
    cut_off_leaf2(site.lab)
    wait_until(lambda: [manager.state for manager in site.lab.managers] == ["master", "master"])
    assert kinds(site.run("verify", fails=True)) >= {"two-masters", "missing-switch"}
    assert (site.claims()["managers"], site.claims()["tables"]) == ("broken", "not_proved")
    site.fail("apply", "two-masters", fabric_waive=["missing-switch"])


def test_missing_leaf_can_be_waived_and_a_missing_spine_hides_nobody(start_tenant_site):
    site = start_tenant_site()
    for number in (1, 2, 3):
        switch_console(site.lab, "Unlink", SPINE1, number)
    assert "does not see the switch spine1" in site.run("verify").words

    switch_console(site.lab, "Unlink", LEAF2, 21)
    site.variables.update(MOVE)
    before = files_of(site.lab)
    site.fail("apply", r"switch leaf2, nor node\[0004-0005\] behind it")
    assert files_of(site.lab) == before
    assert "Verified: 7 of 9 ports" in site.run("apply", fabric_waive=["missing-switch:leaf2"]).output
    assert (site.claims()["tables"], site.claims()["rules"]) == ("not_proved", "not_proved")
    assert site.lab.master.tables(3) == [GREEN]


def test_observer_that_cannot_be_reached_is_not_the_same_as_none(start_lab, start_ufm, tmp_path):
    site = Site(tmp_path / "site", start_lab(), **tenants())
    site.add_ufm(start_ufm(site.lab.master).login)
    assert "that needs an observer" in site.run("apply", fabric_allow="mass_change").output
    site.add_observer("eye", site.lab.master)
    site.fail("verify", "no port was read", unreachable=["eye"])


def test_with_verification_off_the_verdict_says_so(start_tenant_site):
    site = start_tenant_site()
    site.variables.update(MOVE, opensm_verify=False)
    run = site.run("apply")
    assert "Not checked: tables, rules and routes, since opensm_verify is off." in run.output
    assert run.result["ports_verified"] == 0
    wait_until(lambda: site.lab.master.tables(3) == [GREEN])


def test_two_runs_that_both_pass_the_standby_leave_the_managers_alike(start_tenant_site, tmp_path):
    first = start_tenant_site(managers=2)
    first.variables.update(MOVE)
    second = Site(tmp_path / "second", first.lab, **tenants("node[0002-0004]", "node0005"))
    master, standby = first.lab.managers
    lock = os.open(master.folder, os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_EX)
    with ThreadPoolExecutor() as pool:
        try:
            for site in (first, second):
                earlier = standby.partitions.read_text()
                site.outcome = pool.submit(site.run, "apply", fails=None, fabric_allow="mass_change")
                wait_until(lambda earlier=earlier: standby.partitions.read_text() != earlier, 90)
        finally:
            os.close(lock)
    assert master.partitions.read_text() == standby.partitions.read_text()
    assert sum("has changed since it was planned" in site.outcome.result().output for site in (first, second)) == 1
    for site, tables in ((first, [GREEN, GREEN]), (second, [BLUE, BLUE])):
        assert site.outcome.result().errors or master.tables(3, 4) == tables


def test_standby_that_changes_after_its_write_fails_the_run(start_tenant_site):
    site = start_tenant_site(managers=2)
    master, standby = site.lab.managers
    standby.apply(partitions=[{"pkey": 0x10, "index0": True, "members": {"full": [host(2), host(3), host(1)]}}])
    master.partitions.write_text(standby.partitions.read_text())
    standby.partitions.write_text(TENANTS_FILE)
    site.fail("apply", "lab-sm2 differs from git", before_writing=lambda: standby.partitions.write_text(DEFAULT_RULE))
    assert master.tables(1) == ["7fff"]


@pytest.mark.parametrize("digest", [{}, {"fabric_plan_digest": ""}], ids=["none", "empty"])
def test_required_digest(start_tenant_site, digest):
    site = start_tenant_site()
    site.variables.update(MOVE, fabric_require_digest=True)
    site.fail("apply", "fabric_require_digest", **digest)
    site.fail("apply", "fabric_require_digest", fabric_also_quarantine="node0005", **digest)
    assert site.lab.master.tables(3, 5) == [BLUE, GREEN]
    site.variables.update(tenants())
    site.run("apply", fabric_also_quarantine="node0005", **digest)
    assert site.lab.master.tables(3, 5) == [BLUE, "7fff"]


def test_empty_digest_warns(start_tenant_site):
    site = start_tenant_site()
    site.variables.update(MOVE)
    assert "fabric_plan_digest is empty" in site.run("apply", "-e", "fabric_plan_digest=").words
    assert site.lab.master.tables(3) == [GREEN]


def test_option_that_got_into_the_file_without_a_signal_is_not_proved(start_tenant_site):
    site = start_tenant_site()
    master = site.lab.master
    site.run("apply", fabric_opensm={"subnet_timeout": 17})
    append(master.options, "subnet_timeout 16\n")
    site.variables["fabric_opensm"] = {"subnet_timeout": 16}
    site.fail("verify", "not known to have loaded subnet_timeout")
    assert subnet_timeout(master) == 17
    site.run("apply")
    assert (subnet_timeout(master), site.claims()["options"]) == (16, "proved")


def test_rule_about_a_host_that_the_topology_lacks_is_not_proved(start_tenant_site):
    site = start_tenant_site()
    site.variables.update(fabric_rules=[{"isolate": ["node0002", "node0099"]}], fabric_missing_hosts="warn")
    site.run("verify")
    assert site.claims()["rules"] == "not_proved"


def test_plan_counts_what_a_planned_takeover_changes(start_tenant_site):
    site = start_tenant_site(managers=2, options=QUICK_TAKEOVER)
    master, standby = site.lab.managers
    append(master.partitions, f"job=0x2000 : {host(2)}=full, {host(3)}=full;\n")
    sweep_by_hand(master)
    site.variables["fabric_opensm"] = {"routing_engine": "updn"}
    site.host_variables["lab-sm2"]["opensm_priority"] = 15
    before, plan = master.tables(*range(6)), planned(site)
    assert plan["consent_needed"] == ["restart", "mass_change"]
    assert "differ in 0x2000" in site.findings()["takeover:lab-sm2"]
    site.run("apply", fabric_allow="restart,mass_change")
    assert sum(old != new for old, new in zip(before, standby.tables(*range(6)))) == plan["ports"]["changed"] == 4
