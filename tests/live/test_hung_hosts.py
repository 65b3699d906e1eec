"""Hosts that keep their link and answer nothing, through the playbooks."""

import re

import pytest

from ansible_collections.ibfabric.core.plugins.module_utils._formats.topology_file import render_topology_file
from ansible_collections.ibfabric.core.plugins.module_utils._model.topology import Link
from support.labs import QUICK_TAKEOVER, host, wait_until
from support.sites import Site, tenants, topology_of

LEAF2, SPINE1 = "0002c90200b00002", "0002c90200c00001"
WITHOUT_NODE3 = tenants(blue="node0002")
WITHOUT_NODE5 = tenants(green="node0004")
# A run that waited this out would meet pytest's own limit first.
ENDLESS = {"opensm_timeout": 3600}


def switch_port_state(lab, number):
    """The physical state of the switch port of a host. Each leaf has two hosts."""
    route = ["0,1", "0,1,21,2", "0,1,21,3"][number // 2]
    return re.search(
        r"PhysLinkState:\.*(\w+)", lab.master.tool("smpquery", "-D", "portinfo", route, str(number % 2 + 1))
    )[1]


def cut_off(name, *more_consent):
    return {"fabric_also_quarantine": name, "fabric_allow": [f"link_down:{name}", *more_consent]}


def drop_all(lab, number, percent=100):
    """The simulator drops the packets to this host, at this rate."""
    lab.console("Error", number, percent)


def rewrite_topology(site, edit):
    topology = topology_of(6)
    edit(topology, topology.port_cables())
    site.topology_file.write_text(render_topology_file(topology))


def test_others_change_while_a_host_hangs_and_then_it_is_quarantined(start_tenant_site):
    site = start_tenant_site(strict=True)
    lab = site.lab
    lab.hang(3)
    run = site.run("apply", **WITHOUT_NODE5, **ENDLESS)
    assert "Verified: 10 of 11 ports" in run.result["summary"]
    assert "accepted: tables and rules (no answer from node0003)" in run.result["summary"]
    assert lab.master.slots("-D", "0,1,21,3,2")[0] == "7fff"

    run = site.run("apply", **WITHOUT_NODE5, **ENDLESS, **cut_off("node0003"))
    assert [phase["step"] for phase in run.result["phases"]] == ["take_links_down", "write"]
    assert [switch_port_state(lab, number) for number in (2, 3)] == ["LinkUp", "Disabled"]
    assert host(3) not in lab.master.partitions.read_text()
    assert site.claims()["tables"] == "proved"


def test_change_to_a_hung_host_needs_consent_and_stays_owed_until_it_wakes(start_tenant_site):
    site = start_tenant_site()
    lab, before = site.lab, site.lab.master.partitions.read_text()
    site.variables.update(WITHOUT_NODE3, **ENDLESS)
    drop_all(lab, 3)
    site.fail("plan", "no answer from node0003, whose access changes.*fabric_allow=silent_port:node0003")
    assert site.output("plan.json")["consent_missing"] == ["silent_port:node0003"]
    assert lab.master.partitions.read_text() == before

    summary = site.run("apply", fabric_allow="silent_port:node0003").result["summary"]
    assert "no answer from node0003, whose change of access is not proved" in summary
    lab.master.restart()
    site.fail("apply", "silent_port:node0003")

    drop_all(lab, 3, 0)
    assert site.run("apply").result["ports_verified"] == 11
    assert lab.master.tables(3) == ["7fff"]
    drop_all(lab, 3)
    assert not site.run("apply").changed


def test_verify_fails_on_a_hung_host_until_it_is_named(start_tenant_site):
    site = start_tenant_site()
    drop_all(site.lab, 3)
    site.fail("verify", "no answer from node0003. To accept that, add -e fabric_allow=silent_port:node0003")
    site.run("verify", fabric_allow="silent_port:node[0003-0004]")
    assert site.claims() == {"managers": "proved", **dict.fromkeys(("tables", "rules", "routes"), "not_proved")}


@pytest.mark.only_in_full
def test_host_that_hangs_after_the_plan(start_tenant_site):
    site = start_tenant_site()
    site.variables.update(ENDLESS)
    run = site.run("apply", before_writing=lambda: drop_all(site.lab, 2), **WITHOUT_NODE5)
    assert "(no answer from node0002)" in run.result["summary"]
    drop_all(site.lab, 2, 0)

    site.fail("apply", "node0005, whose change of access is not proved", before_writing=lambda: drop_all(site.lab, 5))
    site.fail("apply", "no answer from node0005, whose access changes")


@pytest.mark.only_in_full
@pytest.mark.parametrize("attribute", [[], [0x16]], ids=["everything", "only its table"])
def test_restart_qos_and_a_drain_go_on_while_a_host_hangs(start_tenant_site, attribute):
    site = start_tenant_site(options={"hop_weights_file": "hop-weights.conf"})
    site.lab.console("Error", 3, 100, *attribute)
    changes = {"fabric_opensm": {"lmc": 1}, "fabric_route_around": ["spine1"]}
    if not attribute:
        changes["fabric_qos"] = {"sl2vl": [0, 1] * 8}
    run = site.run("apply", fabric_allow="restart", **changes, **ENDLESS)
    assert "the routes of 5 of 6 host ports" in run.result["summary"]
    assert "(no answer from node0003)" in run.result["summary"]


@pytest.mark.only_in_full
def test_standby_that_takes_over_knows_what_is_owed(start_tenant_site):
    site = start_tenant_site(managers=2, options={"sminfo_polling_timeout": 1000, "polling_retry_number": 4})
    master, standby = site.lab.managers
    drop_all(site.lab, 3)
    site.run("apply", fabric_allow="silent_port:node0003", **WITHOUT_NODE3)
    master.stop()
    wait_until(lambda: standby.state == "master")
    site.fail("plan", "silent_port:node0003", **WITHOUT_NODE3)


@pytest.mark.only_in_full
def test_observer_does_not_wait_for_a_hung_host(start_lab, start_ufm, tmp_path):
    lab = start_lab(options={"keep_pkey_indexes": False})
    site = Site(tmp_path / "site", lab, topology_of(6), **tenants(), **ENDLESS)
    site.add_ufm(start_ufm(lab.master).login)
    site.add_observer("watcher", lab.master)
    site.run("apply", fabric_allow="mass_change")
    drop_all(lab, 3)
    assert "(no answer from node0003)" in site.run("apply", **WITHOUT_NODE5).result["summary"]

    site.run("apply", **WITHOUT_NODE5, fabric_also_quarantine="node0003", fabric_allow="link_down:node0003")
    assert switch_port_state(lab, 3) == "Disabled"


def forget_node1(topology, cables):
    cable = cables[int(host(1), 16)]
    del topology.nodes[cable.a.node], topology.names[int(host(1), 16)]
    topology.links[:] = [link for link in topology.links if cable.a not in link]


@pytest.mark.only_in_full
def test_hung_host_that_the_topology_lacks(start_tenant_site):
    site = start_tenant_site()
    rewrite_topology(site, forget_node1)
    drop_all(site.lab, 1)
    assert "no answer from whatever is cabled to leaf0/2" in site.run("apply", **WITHOUT_NODE5).result["summary"]

    site.variables.update(WITHOUT_NODE5, fabric_max_change_percent=100)
    for_all = {"pkey": 0x30, "members": {"limited": ["ALL_CAS"]}}
    site.variables["fabric_partitions"] = [*WITHOUT_NODE5["fabric_partitions"], for_all]
    site.fail("plan", "on leaf0/2, and the topology does not say who.*silent_port:leaf0/2")
    site.run("apply", fabric_allow="silent_port:leaf0/2")
    site.fail("apply", "silent_port:leaf0/2")


def swap_node2_and_node3(topology, cables):
    two, three = (cables[int(host(number), 16)] for number in (2, 3))
    topology.links[:] = [link for link in topology.links if two.a not in link and three.a not in link]
    topology.links += [Link(two.a, three.b, two.speed), Link(three.a, two.b, three.speed)]


def test_stale_topology_takes_no_other_hosts_link_down(start_tenant_site):
    site = start_tenant_site()
    rewrite_topology(site, swap_node2_and_node3)
    drop_all(site.lab, 3)
    site.fail("apply", "no answer on leaf1/2, .* It may be node0003", **cut_off("node0003"))
    assert [switch_port_state(site.lab, number) for number in (2, 3)] == ["LinkUp", "LinkUp"]


@pytest.mark.only_in_full
def test_consent_to_silence_does_not_excuse_a_link_that_stays_up(start_tenant_site):
    site = start_tenant_site()
    rewrite_topology(site, swap_node2_and_node3)
    site.lab.hang(3)
    site.fail("apply", "link of node0003 may still be up.*leaf1/2", **cut_off("node0003", "silent_port:leaf1/2"))
    assert switch_port_state(site.lab, 3) == "LinkUp"
    assert host(3) not in site.lab.master.partitions.read_text()

    site.lab.wake(3)
    site.lab.command(f'Error "S-{LEAF2}" 100')
    behind = cut_off("node0005", "silent_port:node[0004-0005]")
    site.fail("apply", "link of node0005 cannot be taken down", **behind, **WITHOUT_NODE3)


@pytest.mark.only_in_full
def test_disabled_link_is_not_taken_for_another_silent_one(start_tenant_site):
    site = start_tenant_site()
    rewrite_topology(site, forget_node1)
    site.lab.hang(1)
    site.lab.hang(3)
    site.run("apply", **cut_off("node0003"))
    assert [switch_port_state(site.lab, number) for number in (1, 3)] == ["LinkUp", "Disabled"]
    assert not site.run("apply", **cut_off("node0003")).changed


@pytest.mark.only_in_full
def test_masters_link_is_refused_and_a_standbys_goes_down_last(start_tenant_site):
    site = start_tenant_site(managers=2)
    site.variables["fabric_waive"].append("quarantined-manager")
    site.fail("apply", "lab-sm1 .* cannot take its own link down", **cut_off("node0000"))
    assert switch_port_state(site.lab, 0) == "LinkUp"

    run = site.run("apply", **cut_off("node0001"), **WITHOUT_NODE5)
    assert [phase["step"] for phase in run.result["phases"]] == ["write", "write", "take_links_down"]
    assert "lab-sm2 is quarantined, and cannot take over" in run.result["summary"]
    assert [switch_port_state(site.lab, number) for number in (0, 1)] == ["LinkUp", "Disabled"]
    assert host(5) not in site.lab.managers[1].partitions.read_text()


@pytest.mark.only_in_full
@pytest.mark.parametrize("is_hung", [True, False], ids=["hung", "unplugged"])
def test_standby_that_is_cut_off_holds_nothing_up(start_tenant_site, is_hung):
    site = start_tenant_site(managers=2, options=QUICK_TAKEOVER)
    site.variables.update(ENDLESS)
    lab, standby = site.lab, site.lab.managers[1]
    if is_hung:
        lab.hang(1)
    else:
        lab.console("Unlink", 1)
    run = site.run("apply", **WITHOUT_NODE5, **(cut_off("node0001") if is_hung else {}))
    assert "Not proved, and accepted: managers (lab-sm2" in run.result["summary"]
    assert lab.master.slots("-D", "0,1,21,3,2")[0] == "7fff"
    assert standby.partitions.read_text() == lab.master.partitions.read_text()
    assert (switch_port_state(lab, 1) == "Disabled") == is_hung


@pytest.mark.only_in_full
def test_stale_topology_takes_no_link_to_a_silent_switch_down(start_tenant_site):
    site = start_tenant_site(options={"sweep_interval": 0})

    def put_node3_on_an_uplink(topology, cables):
        three, uplink = cables[int(host(3), 16)], cables[int(host(0), 16)].b._replace(number=22)
        topology.links[:] = [link for link in topology.links if three.a not in link and uplink not in link]
        topology.links.append(Link(three.a, uplink, three.speed))

    rewrite_topology(site, put_node3_on_an_uplink)
    site.lab.command(f'Error "S-{SPINE1}" 100')
    drop_all(site.lab, 3)
    run = site.fail(
        "apply", "link of node0003 is still up", fabric_also_quarantine="node0003", fabric_allow="link_down:node0003"
    )
    assert "but that leads to a switch" in run.words
    assert "LinkUp" in site.lab.master.tool("smpquery", "-D", "portinfo", "0,1", "22")


@pytest.mark.only_in_full
def test_silent_switch_is_no_hung_host(start_tenant_site):
    site = start_tenant_site()
    site.variables.update(ENDLESS)
    site.lab.command(f'Error "S-{SPINE1}" 100')
    site.fail("apply", "the switch spine1 has a link and does not answer", **WITHOUT_NODE5)
    site.lab.command(f'Error "S-{SPINE1}" 0')

    site.lab.command(f'Error "S-{LEAF2}" 100')
    site.fail("apply", "missing-switch.*node\\[0004-0005\\]", fabric_allow="silent_port:node0004")
    run = site.run("apply", fabric_allow="silent_port:node[0004-0005]")
    assert "node[0004-0005] could not be read, behind leaf2" in run.result["summary"]


@pytest.mark.only_in_full
def test_hung_host_is_cut_off_again_after_a_lift_that_failed(start_lab, tmp_path):
    lab = start_lab()
    site = Site(tmp_path / "site", lab, topology_of(6), **tenants(), fabric_hold_quarantine=True)
    site.run("apply", fabric_allow="mass_change")
    drop_all(lab, 3)
    site.run("apply", **cut_off("node0003"))
    site.fail("apply", "has not made it active", fabric_lift_quarantine="node0003", opensm_timeout=5)
    assert switch_port_state(lab, 3) == "LinkUp"

    site.fail("plan", "link_down:node0003 would cut it off")
    (refusal,) = site.output("plan.json")["refusals"]
    assert refusal.endswith("-e fabric_allow=silent_port:node0003")
    site.run("apply", fabric_allow="link_down:node0003")
    assert switch_port_state(lab, 3) == "Disabled"
