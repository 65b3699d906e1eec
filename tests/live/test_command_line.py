"""The options in force are those of the file and the command line together."""

import pytest

from support.changes import empty_plan, planned
from support.labs import host, wait_until
from support.qos import on_key, path
from support.sites import GROUP, TENANTS_FILE, append, has_path, read_yaml, tenants

BLUE, GREEN = "8010 7fff", "8020 7fff"
MOVE = tenants("node0002", "node[0003-0005]")


def start_on_other_file(manager):
    other = manager.partitions.rename(manager.folder / "other.conf")
    manager.restart_with("-P", str(other))
    return other


def test_restart_that_loses_a_flag_is_announced_and_keeps_the_partitions(start_tenant_site):
    site = start_tenant_site()
    master = site.lab.master
    other = start_on_other_file(master)
    site.run("apply")
    site.variables["fabric_opensm"] = {"routing_engine": "updn"}
    planned(site)
    assert f"-P {other}, and the restart would lose" in site.findings()["restart-changes-flags:partition_config_file"]
    site.run("apply", fabric_allow="restart")
    assert (master.tables(2, 4), has_path(master, host(2), host(4))) == ([BLUE, GREEN], False)
    empty_plan(site)


def test_restart_that_brings_another_partitions_file_fails(start_tenant_site, tmp_path):
    site = start_tenant_site()
    master, script = site.lab.master, tmp_path / "restart"
    script.write_text((master.folder / "restart").read_text().replace(" </dev/null", " -P none.conf </dev/null"))
    site.variables["fabric_opensm"] = {"routing_engine": "updn"}
    site.host_variables["lab-sm1"]["opensm_restart_command"] = ["sh", "-c", "opensm -P /none.conf"]
    site.fail("plan", "after a restart lab-sm1 would read /none.conf")
    site.host_variables["lab-sm1"]["opensm_restart_command"] = ["sh", str(script)]
    site.fail("apply", "reads its partitions from .*none.conf", fabric_allow="restart")
    wait_until(lambda: master.tables(2) == ["ffff"])


@pytest.mark.parametrize("flags", [["-Z", "off"], ["-N"]], ids=" ".join)
def test_enforcement_that_a_flag_turns_off(start_tenant_site, flags):
    site = start_tenant_site()
    site.lab.master.restart_with(*flags)
    planned(site)
    assert "enforcement-off" in site.findings()
    site.variables["fabric_opensm"] = {"part_enforce": "both", "no_partition_enforcement": False}
    for action in ("verify", "apply"):
        site.fail(action, f"the flag {' '.join(flags)} overrides")
        assert site.claims()["options"] == "broken"


@pytest.mark.only_in_full
def test_adopt_takes_the_flags_and_then_plans_nothing(start_tenant_site):
    site = start_tenant_site()
    site.lab.master.restart_with("-R", "updn", "-Q")
    site.variables.clear()
    site.run("adopt", fabric_adopt_dir="adopted")
    site.variables.update(read_yaml(site.folder / "adopted" / "group_vars" / GROUP / "fabric.yml"))
    assert site.variables["fabric_opensm"] == {"qos": True, "routing_engine": "updn"}
    empty_plan(site)
    site.run("verify")
    del site.variables["fabric_opensm"]["routing_engine"]
    site.fail("verify", "-R updn overrides")


def test_standby_is_judged_by_the_file_that_its_daemon_reads(start_tenant_site):
    site = start_tenant_site(managers=2)
    master, standby = site.lab.managers
    site.run("apply", fabric_opensm={"subnet_timeout": 17})
    (standby.folder / "next.conf").write_text(TENANTS_FILE)
    append(standby.options, f"partition_config_file {standby.folder}/next.conf\n")
    site.variables.update(MOVE)
    site.fail("apply", "until it restarts, OpenSM on lab-sm2 reads")
    site.run("apply", fabric_allow="restart")
    assert master.tables(3) == [GREEN]


def test_standby_on_another_options_file_is_not_taken_for_stopped(start_tenant_site):
    site = start_tenant_site(managers=2)
    standby = site.lab.managers[1]
    (standby.folder / "other.conf").write_text(standby.options.read_text())
    standby.restart_with("-F", str(standby.folder / "other.conf"))
    site.variables.update(MOVE)
    site.fail("apply", "on the port of lab-sm2 does not use")
    assert site.lab.master.tables(3) == [BLUE]


@pytest.mark.only_in_full
def test_qos_gets_a_path_where_the_options_file_turns_the_policy_off(start_tenant_site):
    site = start_tenant_site()
    master = site.lab.master
    append(master.options, "qos_policy_file (null)\n")
    master.restart()
    site.variables["fabric_qos"] = on_key(0x10, 2)
    site.fail("plan", "qos_policy_file", fabric_opensm={"qos_policy_file": "(null)"})
    assert planned(site)["consent_needed"] == ["restart"]
    site.run("apply", fabric_allow="restart")
    assert (path(master, 2, 3, 0x10)["sl"], site.claims()["qos"]) == (2, "proved")


def test_restart_keeps_both_memberships_that_a_flag_allows(start_tenant_site):
    site = start_tenant_site(TENANTS_FILE + f"both=0x1000 : {host(2)}=both;\n")
    master = site.lab.master
    master.restart_with("-W")
    wait_until(lambda: master.tables(2) == ["8010 1000 7fff 9000"])
    site.run("apply", fabric_opensm={"routing_engine": "updn"}, fabric_allow="restart")
    assert master.tables(1, 2) == ["7fff", "8010 1000 7fff 9000"]
