"""`rehearse` on a site with switches. The site's own switches listen, and must never hear from it."""

from dataclasses import replace

import pytest

from ansible_collections.ibfabric.core.plugins.module_utils._contract.emulation import Original
from ansible_collections.ibfabric.core.plugins.module_utils._contract.request import FabricRequest
from ansible_collections.ibfabric.core.plugins.module_utils._model.errors import FabricError
from ansible_collections.ibfabric.core.plugins.plugin_utils._emulator.twin import switch_twins
from support.labs import DEFAULT_RULE, host
from support.modules import only_in_full
from support.sites import DEFAULT, Site, partition, tenants, topology_of

TENANTS = [DEFAULT, partition(0x10, "blue", "node[0002-0003]", index0=False)]
TENANTS.append(partition(0x20, "green", "node[0004-0005]", index0=False))


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path / "site", topology=topology_of(6), **{**tenants(), "fabric_partitions": TENANTS})


def test_splits_and_a_standbys_partitions_are_rehearsed_on_twins(site, start_switch):
    standby, leaf = start_switch(name="spine0"), start_switch(name="leaf1.example.org")
    site.add_switch(standby, is_manager=True)
    site.add_switch(leaf, switch_split_ports=["1/2-1/4"])
    run = site.run("rehearse")
    assert "spine0: The partitions change." in run.output
    assert "leaf1.example.org: The live links on 1/2 go down." in run.output
    assert "consent link_down:leaf1.example.org,switch_reset:leaf1.example.org, and" in run.words
    verdict = site.output("verdict.json")
    assert verdict["emulated"] == ["spine0", "leaf1.example.org"]
    assert "2 switches. This rests on an emulator, not on hardware, for spine0, leaf1" in verdict["summary"]
    assert set(site.claims().values()) == {"proved"}
    assert standby.logins + leaf.logins == []
    assert not (site.folder / "backup").exists()


def test_a_switch_that_is_master_programs_the_twins_ports(site, start_switch):
    site.host_variables, master = {}, start_switch(name="leaf0")
    site.add_switch(master, is_manager=True, switch_split_ports=["1/9"], switch_sm={"routing_engines": ["updn"]})
    job = f"job=0x1000 : ALL_CAS=limited, {host(1)}=full;\n"
    (site.folder / "before.conf").write_text(f"{DEFAULT_RULE}blue=0x10 : {host(4)}=full;\n{job}")
    run = site.run(
        "rehearse",
        fabric_baseline="before.conf",
        fabric_quarantine="node0000",
        fabric_rules=[{"name": "blue talks", "connect": {"from": "node0002", "to": "node0003"}}],
    )
    assert run.result["ports_verified"] == 11
    assert site.claims() == dict.fromkeys(["managers", "tables", "rules", "routes", "switches"], "proved")
    assert site.output("verdict.json")["master"] == "leaf0"
    assert master.logins == []


def test_a_port_that_the_switch_lacks_fails_the_rehearsal(site, start_switch):
    site.add_switch(start_switch(name="leaf1"), switch_split_ports=["1/41"])
    site.fail("rehearse", "The rehearsal failed: the twin of leaf1: this switch has no port 1/41")
    assert not site.output("verdict.json")["passed"]


@only_in_full
@pytest.mark.parametrize(
    ("name", "manager", "unproved"),
    [
        ("elsewhere", {}, "rules"),
        ("leaf0", {"enabled": False}, "rules"),
        ("leaf0", {"routing_engines": ["ar_updn"]}, "routes"),
    ],
)
def test_what_the_twin_of_a_master_cannot_show_is_not_checked(site, start_switch, name, manager, unproved):
    site.host_variables = {}
    site.add_switch(start_switch(name=name), is_manager=True, switch_sm=manager)
    site.run("rehearse")
    assert {claim: status for claim, status in site.claims().items() if status != "proved"} == {unproved: "not_proved"}


@only_in_full
def test_a_masters_own_partitions_are_rehearsed(tmp_path, start_switch):
    site = Site(tmp_path / "site", topology=topology_of(6))
    site.host_variables, own = {}, [{"pkey": 0x10, "members": {"full": [host(2), host(3)]}}]
    site.add_switch(start_switch(name="leaf0"), is_manager=True, switch_partitions=own)
    assert "leaf0: The partitions change." in site.run("rehearse").output


def twin_of(name, folder, **variables):
    return switch_twins([Original(name, variables)], topology_of(6), folder)[name]


@pytest.mark.parametrize(
    ("ports", "command"),
    [
        ("1/40", "interface ib 1/40 module-type qsfp-split-2 force"),
        ("1/3/2", "interface ib 1/3/2 port-type split-2 force"),
        ("17/2/20", "interface ib 17/2/20 module-type qsfp-split-2 force"),
    ],
)
def test_a_switch_that_the_topology_lacks_gets_the_model_that_has_its_ports(tmp_path, ports, command):
    twin, request = twin_of("sw9", tmp_path, split_ports=[ports]), FabricRequest(host="sw9", is_manager=False)
    assert "has no switch called sw9" in twin.warnings[0]
    (change,) = twin.plan(request).changes
    assert list(change.items) == [command]
    twin.apply(replace(request, stage=change.stage, planned=[change]))
    assert twin.plan(request).changes == []


def test_a_twin_checks_the_variables_as_the_role_does(tmp_path):
    with pytest.raises(FabricError, match="enabeld"):
        twin_of("leaf0", tmp_path, sm={"enabeld": False}).plan(FabricRequest(is_manager=False))
