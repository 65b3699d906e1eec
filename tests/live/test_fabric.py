"""The playbooks on real OpenSM: changes, refusals, drift and quarantine."""

import pytest

from support.labs import DEFAULT_RULE, host, tenant, wait_until
from support.modules import corpus
from support.sites import DEFAULT, GROUP, TENANTS_FILE, Site, append, has_path, partition, read_yaml, tenants

APART = ["8010 7fff", "8010 7fff", "8020 7fff", "8020 7fff"]


@pytest.fixture
def site(start_lab, tmp_path):
    """Two tenants, applied to a master and a standby."""
    options = {"sminfo_polling_timeout": 200, "polling_retry_number": 10}
    lab = start_lab(managers=2, options=options, partitions=TENANTS_FILE)
    site = Site(tmp_path / "site", lab, **tenants())
    site.variables["fabric_waive"].append("hasty-failover")
    return site


def drift(site, **arguments):
    return {each["kind"]: each["message"] for each in site.run("verify", fails=True, **arguments).result["drift"]}


def files(site):
    return [file.read_text() for manager in site.lab.managers for file in (manager.partitions, manager.options)]


def test_tenants_stay_isolated_when_the_master_is_killed(start_lab, tmp_path):
    lab = start_lab(managers=2, options={"sminfo_polling_timeout": 200, "polling_retry_number": 10})
    site, (master, standby) = Site(tmp_path / "site", lab, **tenants()), lab.managers
    site.run("apply", fabric_allow="mass_change")
    assert site.run("verify").result["drift"] == []
    master.stop("KILL")
    wait_until(lambda: standby.has_swept)
    assert standby.tables(2, 3, 4, 5) == APART
    assert [has_path(standby, host(2), host(other)) for other in (3, 4)] == [True, False]


def test_move_is_one_write_and_one_sweep(site):
    runs = site.run("apply", **tenants("node0002", "node[0003-0005]")).results["opensm_result"]
    standby, master = (manager.partitions.stat().st_mtime_ns for manager in site.lab.managers[::-1])
    assert standby < master
    assert [
        (run["sm_state"], run["signals_sent"], len(run["changed_files"]))
        for run in map(runs.get, ("lab-sm2", "lab-sm1"))
    ] == [
        ("standby", 1, 1),
        ("master", 1, 1),
    ]
    assert site.lab.master.tables(3) == ["8020 7fff"]


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"fabric_rules": [{"isolate": ["node0002", "node0003"]}], "fabric_opensm": {"qos": True}}, "is broken"),
        (tenants("node[0004-0005]", "node[0002-0003]"), "tables of 4 of 6 ports change.*fabric_allow=mass_change"),
        ({"fabric_opensm": {"lmc": 1}}, "must restart for option lmc.*fabric_allow=restart"),
        ({"fabric_opensm": {"qos": True}, "fabric_plan_digest": "0123"}, "not 0123"),
        ({"fabric_opensm": {"qos": True}, "unreachable": ["lab-sm2"]}, "fabric_allow=unreachable_manager"),
    ],
)
def test_nothing_is_written_without_a_go_ahead(site, variables, message):
    before = files(site)
    site.fail("apply", message, **variables)
    assert files(site) == before


def test_digest_survives_other_owners_but_not_a_change_to_a_managed_key(site):
    master, move = site.lab.master, tenants("node0002", "node[0003-0005]")
    digest = site.run("plan", **move).result["digest"]
    master.module("ib_partition", **tenant(0x1000, 4, 5))
    assert site.run("plan", **move).result["digest"] == digest

    def meddle():
        append(site.lab.managers[1].partitions, f"blue=0x0010 : {host(5)}=full;\n")

    site.fail("apply", "has changed since it was planned", fabric_plan_digest=digest, before_writing=meddle, **move)
    assert master.tables(3) == ["8010 7fff"]
    assert site.run("plan", **move).result["digest"] != digest


def test_scheduler_edits_its_own_keys_during_apply(site):
    master = site.lab.master
    site.variables.update(tenants("node0002", "node[0003-0005]"), fabric_waive=None)
    site.run(
        "apply", before_writing=lambda: append(master.partitions, f"job=0x1000 : {host(4)}=full, {host(5)}=full;\n")
    )
    assert master.tables(3, 4) == ["8020 7fff", "8020 7fff 9000"]

    master.module("ib_partition", **tenant(0x1001, 4, 5))  # Written, and not yet signalled.
    assert site.run("verify").result["drift"] == []


def test_file_drift_is_caught_and_mended(site):
    master, standby = site.lab.managers
    site.variables["fabric_opensm"] = {"sweep_interval": 10}
    master.module("ib_partition", members_mode="add", **tenant(0x10, 1))
    master.module("opensm_config", options={"sweep_interval": 99})
    before = files(site)
    site.fail("verify", r"(?s)on lab-sm1 differs from git in 0x0010.*in sweep_interval")
    assert files(site) == before
    standby.partitions.unlink()
    assert "lab-sm2 differs from the master, lab-sm1, in 0x0010, 0x0020, 0x7fff" in drift(site)["standby"]

    site.run("apply")
    assert site.run("verify").result["drift"] == []


def test_table_drift_is_caught_and_mended(site):
    master = site.lab.master
    good = master.partitions.read_text()
    master.partitions.write_text(good.replace(host(4), host(2)))
    master.module("opensm_sweep")
    master.partitions.write_text(good)
    assert drift(site)["tables"] == "the P_Key tables of node[0002,0004] differ from git."
    assert "apply will sweep: the tables of node[0002,0004] differ" in site.run("apply").plan
    assert master.tables(2, 3, 4, 5) == APART


def test_key_that_outlives_its_rule_and_joins_tenants_is_drift(site):
    master = site.lab.master
    master.module("ib_partition", **tenant(0x1000, 2, 4))
    master.module("opensm_sweep")
    master.module("ib_partition", pkey=0x1000, state="absent")
    assert drift(site)["rule"].endswith("through 0x1000.")
    site.run("apply")
    assert not has_path(master, host(2), host(4))


def test_quarantine_in_force_stays_and_waives_nothing_for_other_changes(site):
    site.variables["fabric_quarantine"] = ["node0002"]
    site.run("apply", fabric_also_quarantine="node0004")
    assert site.lab.master.tables(2, 4) == ["7fff", "7fff"]
    site.fail(
        "apply",
        "fabric_allow=unreachable_manager",
        fabric_also_quarantine="node0004",
        fabric_opensm={"qos": True},
        unreachable=["lab-sm2"],
    )
    site.fail("apply", "neither in the topology nor on the fabric", fabric_also_quarantine="0x99")


def test_standby_with_another_key_is_drift_that_shows_no_key(site):
    site.lab.managers[1].module("opensm_config", options={"sa_key": "0x5ec2e7"})
    assert drift(site) == {"standby": "lab-sm2 differs from the master, lab-sm1, in sa_key."}


def test_unlisted_manager(site):
    """A role once started OpenSM where a master already ran, which made two by accident."""
    standby = site.host_variables.pop("lab-sm2")
    assert f"{host(1)} 'node0001 mlx5_0' is standby, and is not in the inventory" in drift(site)["unlisted-manager"]

    site.host_variables = {"lab-sm2": standby}
    assert drift(site).keys() == {"no-master", "unlisted-manager"}
    site.lab.managers[1].stop()
    site.fail("apply", "is master, and is not in the inventory")


def test_no_master(site):
    for manager in site.lab.managers[::-1]:
        manager.stop()
    assert drift(site).keys() == {"manager-down", "no-master"}


def test_port_that_is_off_is_reported_and_no_failure(site):
    site.lab.console("Unlink", 3)
    assert "port-off (warning): node0003 is off" in site.run("apply", **tenants("node0002", "node[0003-0005]")).plan


def test_quarantine(site):
    master = site.lab.master
    master.module("ib_partition", partitions=[tenant(0x1000, 2, 3), {"pkey": 0x1001, "members": {"limited": "ALL"}}])
    master.module("opensm_sweep")
    site.variables["fabric_rules"].append({"connect": {"from": "node0002", "to": "node0003"}})

    run = site.run("apply", fabric_quarantine=["node0003"], fabric_max_change_percent=0, unreachable=["lab-sm2"])
    assert master.tables(2, 3) == ["8010 1001 7fff 9000", "7fff"]
    assert "node0003 can still reach node0000\n" in run.plan
    assert "incomplete-quarantine" not in run.output
    assert site.run("apply", fabric_quarantine=["node0003"]).changed == ["lab-sm2"]
    assert host(3) not in site.lab.managers[1].partitions.read_text()

    site.run("apply")
    assert master.tables(3) == ["8010 7fff"]


def test_quarantine_on_an_open_fabric_reports_the_reach_that_is_left(start_lab, tmp_path):
    site = Site(tmp_path / "site", start_lab())
    run = site.run("apply", fabric_quarantine="node0003")
    assert site.lab.master.tables(2, 3) == ["ffff", "7fff"]
    assert "node0003 can still reach node[0000-0002,0004-0005]" in run.plan
    assert "(warning): the default partition still joins node0003 to node[0001-0002,0004-0005]." in run.plan
    cut_off = site.run("plan", fabric_quarantine="node0003", fabric_allow="link_down:node0003")
    assert "incomplete-quarantine" not in cut_off.output


def test_rehearsal_fails_where_real_opensm_disagrees(start_lab, tmp_path):
    site = Site(tmp_path / "site", start_lab(), **tenants())
    assert site.run("rehearse").result["ports_verified"] == 11
    assert "pkeys: 8" not in site.topology_file.read_text()  # So only the twin knows the size of a switch's table.
    on_switches = [partition(key, "s", "ALL_SWITCHES", index0=False) for key in range(1, 10)]
    site.fail("rehearse", "leaf0.*more keys than the table's 8 slots", fabric_partitions=[DEFAULT, *on_switches])


@pytest.mark.parametrize("original", corpus("partitions", quick_share=1 / 4))
def test_adopt_then_apply_changes_nothing(start_lab, tmp_path, original):
    lab = start_lab(hosts=3, partitions=original.read_text())
    info = lab.master.module("ib_partition_info")
    site = Site(tmp_path / "site", lab)
    if info["rejected"]:
        site.fail("adopt", f"line {info['findings'][0]['line']}: ")
        return
    if "retrying with default config" in lab.master.log:
        pytest.skip("OpenSM reads uninitialised memory for this file, and rejected it this time")
    before = lab.master.tables(0, 1, 2)
    site.run("adopt")
    site.variables = read_yaml(site.folder / "group_vars" / GROUP / "fabric.yml")
    first = site.run("apply")
    assert lab.master.tables(0, 1, 2) == before
    assert first.changed == [] or site.run("apply").changed == []  # The first may mend the file's syntax.


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ("a=0x10, ipoib, rate=1: ALL;", "line 2: a .* not one of OpenSM's codes"),
        ("a=0x10, sl=1: ALL;\na=0x10: SELF;", "line 2: a .* differ in sl"),
        ("a=0x10: 0x0002c90200b00000=full, ALL_SWITCHES;", "line 2: a .* order of its mentions"),
    ],
)
def test_adopt_refuses_by_line(start_lab, tmp_path, rules, message):
    site = Site(tmp_path / "site", start_lab(partitions=DEFAULT_RULE + rules))
    site.fail("adopt", message)
    assert not (site.folder / "group_vars").exists()


def test_new_sm_key_warns_of_a_standby_that_apply_cannot_stop(start_lab, tmp_path):
    site = Site(tmp_path / "site", start_lab(managers=2), fabric_opensm={"sm_key": "0x5ec2e7"})
    del site.host_variables["lab-sm2"]
    assert "sm-key-change (warning)" in site.run("plan").plan
