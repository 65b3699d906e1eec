"""The fabric playbooks with switches: as managers, beside host managers, and only to be split."""

import pytest

from ansible_collections.ibfabric.core.plugins.module_utils._lab.lab import manage_lab
from support.mlnx_os import EmbeddedManager
from support.sites import Site, tenants, topology_of

APART = ["7fff 8010", "7fff 8010", "7fff 8020", "7fff 8020"]


def without_index0(**ranges):
    variables = tenants(**ranges)
    variables["fabric_partitions"] = [{**each, "index0": False} for each in variables["fabric_partitions"]]
    return {**variables, "fabric_allow": "mass_change"}


@pytest.fixture
def switch_site(start_lab, start_switch, tmp_path):
    """A lab whose host runs no OpenSM yet, and a switch that can."""
    lab = start_lab(start_managers=False, options={"sminfo_polling_timeout": 1500, "polling_retry_number": 2})
    site = Site(tmp_path / "site", lab, topology_of(6), **without_index0())
    return site, start_switch(name="leaf0", manager=EmbeddedManager(lab.folder))


@pytest.fixture
def paper_site(start_switch, tmp_path):
    """No lab, for what the ports' tables do not decide. Its manager is a switch."""
    site = Site(tmp_path / "site", topology=topology_of(6), **without_index0())
    site.host_variables, site.master = {}, start_switch(name="spine", port_count=1)
    site.add_switch(site.master, is_manager=True)
    site.run("apply")
    return site


def test_playbook_starts_the_embedded_manager_and_splits_another_switch(switch_site, start_switch):
    (site, leaf0), leaf1 = switch_site, start_switch(name="leaf1")
    site.host_variables = {}
    site.add_switch(leaf0, is_manager=True)
    site.add_switch(leaf1, switch_split_ports=["1/1-1/2"])
    site.add_observer("watcher", site.lab.master)

    output = site.run("apply").output
    assert "leaf1: interface ib 1/2 module-type qsfp-split-2 force" in output
    assert "Verified: 11 of 11 ports" in output
    assert site.lab.master.tables(2, 3, 4, 5) == APART
    assert [len(leaf0.logins), len(leaf1.logins), leaf0.has_unsaved_changes] == [1, 1, False]
    assert site.run("apply").changed == []
    assert leaf0.writes + leaf1.writes == []

    leaf0.run("ib_switch_partition", pkey="0x10", state="absent")
    site.fail("verify", r"switch: leaf0 differs from git, and needs: ib partition blue pkey")


def test_partitions_go_to_a_switch_beside_a_host_manager(start_lab, start_switch, tmp_path):
    lab = start_lab(options={"sm_priority": 5})
    site, switch = Site(tmp_path / "site", lab, **without_index0()), start_switch(manager=EmbeddedManager(lab.folder))
    site.add_switch(switch, is_manager=True)
    site.run("apply")
    moved = without_index0(blue="node0002", green="node[0003-0005]")
    before, masters_file = lab.master.partitions.read_text(), {}
    switch.on_event = lambda _kind, text: masters_file.update({text: lab.master.partitions.read_text()})
    assert site.run("apply", **moved).changed == ["lab-sm1", "sw1"]
    assert {masters_file[command] for command in switch.writes} == {before}, "the standby comes first"
    assert site.run("verify", **moved).result["drift"] == []
    assert len(switch.running.partitions["green"].members) == 3


def test_unlisted_manager_stops_apply_unless_this_run_disables_it(switch_site):
    site, switch = switch_site
    switch.run("ib_switch_sm", enabled=True, priority=9, save=True)
    manage_lab({**site.lab.parameters, "start_managers": True, "state": "present"}, False)
    site.add_switch(switch)
    site.fail("apply", r"^unlisted-manager: the subnet manager of leaf0 is enabled")
    assert not site.lab.master.partitions.exists()

    site.add_switch(switch, switch_sm={"enabled": False})
    host_has_file = {}
    switch.on_event = lambda _kind, text: host_has_file.update({text: site.lab.master.partitions.exists()})
    run = site.run("apply")
    assert (run.changed, switch.running.sm_enabled) == (["lab-sm1", "leaf0"], False)
    assert {host_has_file[command] for command in switch.writes} == {True}
    assert "11 ports" in run.output.partition(run.plan)[2]
    assert site.lab.master.tables(2, 3, 4, 5) == APART


def test_reset_and_live_links_need_consent_by_name(paper_site, start_switch):
    site, switch = paper_site, start_switch(split_ready=False, cabled=["1/1"], port_count=1)
    site.add_switch(switch, switch_split_ports=["1/1"])
    run = site.fail("apply", r"wipes its configuration.*fabric_allow=switch_reset:sw1,link_down:sw1")
    assert "sw1 reboots." in run.plan.splitlines()[0]
    site.fail("apply", r"sw2 is not among the inventory's switches", fabric_allow="switch_reset:sw[1-2]")
    assert not switch.split_ready
    site.run("apply", fabric_allow="switch_reset:sw1,link_down:sw1")
    assert switch.split_ready
    assert site.run("verify").result["summary"].startswith("No drift")


def test_switch_that_cannot_be_read_holds_up_all_but_a_quarantine(paper_site, switch):
    site = paper_site
    site.add_switch(switch)
    switch.running.passwords["admin"] = "another"
    site.fail("apply", r"unreadable: sw1 was not read: .*rejected the password")
    site.run("apply", fabric_quarantine="node0003")
    assert list(site.master.running.partitions["blue"].members) == ["00:02:c9:03:00:a0:00:21"]


def test_ha_standby_is_left_to_its_master(start_switch, tmp_path):
    site = Site(tmp_path / "site", topology=topology_of(6), **without_index0())
    master, standby = (start_switch(name=role, ha_group="pair", ha_role=role) for role in ("master", "standby"))
    site.host_variables = {}
    site.add_switch(standby, is_manager=True)
    site.fail("apply", r"the SM-HA group pair takes changes only through its master")
    site.add_switch(master, is_manager=True)
    site.run("apply")
    assert ("blue" in master.running.partitions, standby.writes) == (True, [])
    site.fail(
        "verify", r"^standby: the partitions of the SM-HA standby standby differ"
    )  # The emulator does not copy them over.


def test_second_manager_does_not_start_with_an_open_default_partition(start_switch, tmp_path):
    site = Site(tmp_path / "site", topology=topology_of(6), **without_index0())
    site.host_variables = {}
    site.add_switch(start_switch(name="first"), is_manager=True)
    site.run("apply")
    site.add_switch(start_switch(name="second"), is_manager=True)
    site.fail(
        "apply",
        r"^open-standby: on second all ports are full members",
        fabric_managed_pkeys="0x1-0xfff",
        fabric_partitions=[],
        fabric_rules=[],
    )


def test_validate_refuses_a_field_that_a_switch_lacks(switch, tmp_path):
    site = Site(tmp_path / "site", topology=topology_of(6), **tenants())
    site.add_switch(switch, is_manager=True)
    site.fail("validate", r"fabric_partitions: .*index0")
    assert switch.logins == []


@pytest.mark.parametrize("mistake", [{"switch_reset_timeout": "15m"}, {"switch_sm": {"enabeld": False}}])
def test_switch_with_a_bad_variable_stops_the_run_before_any_write(start_lab, switch, tmp_path, mistake):
    site = Site(tmp_path / "site", start_lab(), **without_index0())
    site.add_switch(switch, **mistake)
    site.fail("apply", "unreadable: sw1 was not read")
    assert not site.lab.master.partitions.exists()


def test_switch_is_read_again_after_its_change(start_lab, switch, tmp_path):
    site = Site(tmp_path / "site", start_lab())
    site.add_switch(switch, switch_split_ports=["1/1"])
    assert site.run("apply").result["summary"].splitlines() == [
        "Changed: The configuration on sw1.",
        "Verified: 1 manager (lab-sm1 is master), 1 switch. Not proved, and accepted: tables (git declares no "
        "partitions). Not checked: routes, which did not change.",
    ]


def test_plan_fails_where_the_backup_before_a_reset_could_not_be_written(start_switch, tmp_path):
    site = Site(tmp_path / "site", topology=topology_of(6))
    site.host_variables = {}
    switch = start_switch(split_ready=False, port_count=1)
    site.add_switch(switch, is_manager=True, switch_split_ports=["1/1"], switch_backup_path=str(tmp_path))
    site.fail("plan", "its backup cannot be written")
