"""fabric_qos and fabric_route_around, judged by saquery and dump_fts."""

import re

import pytest

from support.qos import path, sweep_by_hand
from support.sites import DEFAULT, Site, partition, tenants, topology_of
from support.wires import Wires, port_state, switch_console

LEAF0 = 0x0002C90200B00000
QOS = {
    "levels": [{"name": "fast", "sl": 3}],
    "port_groups": [{"name": "servers", "members": ["node0005"]}],
    "rules": [{"level": "fast", "destinations": ["servers"]}],
    "protocols": [{"protocol": "ipoib", "pkeys": [0x10], "sl": 2}],
}


def uplinks_in_use(manager):
    """Port 21 + N of a leaf leads to spine N."""
    return set(re.findall(r"0x\w{4} 0(2\d) : \(Channel Adapter", manager.tool("dump_fts")))


def test_playbook_applies_qos_and_drains_a_spine(start_lab, tmp_path):
    lab = start_lab(options={"hop_weights_file": "weights.conf"})
    variables = {**tenants(), "fabric_qos": QOS, "fabric_route_around": ["spine0"], "fabric_allow": "mass_change"}
    site, master = Site(tmp_path / "site", lab, topology_of(6), **variables), lab.master
    assert uplinks_in_use(master) == {"21", "22"}
    assert "adds SL 2 for paths on key 0x0010" in site.run("apply").output
    assert [path(master, 2, 3, 0x10)["sl"], path(master, 4, 5, 0x20)["sl"]] == [2, 3]
    assert uplinks_in_use(master) == {"22"}

    for leaf in range(3):  # The spine is switched off for its repair.
        switch_console(lab, "Unlink", LEAF0 + leaf, 21)
    sweep_by_hand(master)
    assert site.run("apply").changed == []
    site.fail("plan", r"cannot-route-around: .* would cut off", fabric_route_around=["leaf2/22"])

    (master.folder / "qos-policy.conf").unlink()
    site.fail("verify", r"^file: .*qos-policy.conf on lab-sm1 differs from git")
    assert "policy file is not adopted" in site.run("adopt", fabric_adopt_dir="adopted").words


def test_validate_refuses_to_remove_a_partition_that_the_policy_names(tmp_path):
    site = Site(tmp_path / "site", topology=topology_of(6), fabric_managed_pkeys="all", fabric_qos=QOS)
    site.fail(
        "validate",
        r"qos-invalid: .* names the partition 0x0010, which does not exist",
        fabric_partitions=[DEFAULT, partition(0x20, "green", "node[0004-0005]")],
    )
    site.fail(
        "validate",
        r"fabric_qos.port_groups\[0\].members: 'node9'",
        fabric_qos={"port_groups": [{"name": "a", "members": "node9"}]},
    )
    site.fail(
        "validate",
        r"fabric_qos.protocols\[0\].source_ports: SELF has no fixed port",
        fabric_qos={"protocols": [{"protocol": "any", "sl": 1, "source_ports": "SELF"}]},
    )
    site.fail("validate", r"fabric_route_around: .*cut off node\[0002-0003\]", fabric_route_around=["leaf1"])


def test_the_list_is_the_whole_truth_on_every_manager(start_lab, tmp_path):
    lab = start_lab(managers=2, options={"hop_weights_file": "weights.conf"})
    files = [manager.folder / "weights.conf" for manager in lab.managers]
    for file in files:
        file.write_text(f"{LEAF0:#x} 22 64 # route around {LEAF0:#x}/22 leaf0/22\n")
    site = Site(tmp_path / "site", lab, topology_of(6), fabric_route_around=["spine0"])
    assert "puts leaf0/22 back in routing" in site.run("apply").plan
    assert uplinks_in_use(lab.master) == {"22"}
    assert [set(re.findall(r"\S+(?=\n)", file.read_text())) for file in files] == [{"spine0"}] * 2


def test_stopped_standby_holds_up_no_change_of_routes(start_lab, tmp_path):
    """The systemd scenario has the manager that the run starts, whose old weights must be put back."""
    lab = start_lab(managers=2, options={"hop_weights_file": "weights.conf"})
    lab.managers[1].stop()
    Site(tmp_path / "site", lab, fabric_route_around=["spine0"]).run("apply")
    assert (uplinks_in_use(lab.master), lab.managers[1].state) == ({"22"}, None)


def test_engine_that_cannot_drain_needs_consent_but_holds_up_no_quarantine(start_lab, tmp_path):
    lab = start_lab(options={"routing_engine": "ftree", "hop_weights_file": "w"})
    site = Site(tmp_path / "site", lab, topology_of(6), fabric_route_around=["leaf0/21"])
    site.fail("apply", r"cannot drain leaf0/21 .* fabric_allow=link_down:leaf0/21", fabric_allow="link_down:leaf1/21")

    site.variables.update(tenants(), fabric_quarantine=["node0003"])
    assert "so as not to hold up the quarantine" in site.run("apply", fabric_allow="mass_change").plan
    assert (lab.master.tables(3), (lab.master.folder / "w").exists()) == (["7fff"], False)

    with Wires(lab, (LEAF0, "0,1", 21)).reacting():
        site.run("apply", fabric_allow="link_down:leaf0/21")
    assert port_state(lab.master, "0,1", 21) == ("Down", "Disabled")


@pytest.mark.only_in_full
def test_weights_file_that_comes_with_a_restart_and_a_fall_back(start_lab, tmp_path):
    site = Site(tmp_path / "site", start_lab(), topology_of(6), fabric_route_around=["spine1"])
    site.fail("apply", r"cannot-route-around: on lab-sm1, .*hop_weights_file")
    site.variables["fabric_opensm"] = {"hop_weights_file": "weights.conf", "routing_engine": "torus-2QoS"}
    site.run("apply", fabric_allow="restart")
    assert uplinks_in_use(site.lab.master) == {"21"}
    site.fail("verify", r"^routing-engine: lab-sm1 has fallen back from torus-2QoS to minhop.$")


def test_plan_warns_of_a_drain_that_the_next_engine_cannot_make(start_lab, tmp_path):
    lab = start_lab(options={"hop_weights_file": "weights.conf"})
    site = Site(tmp_path / "site", lab, fabric_route_around=["spine0"], fabric_opensm={"routing_engine": "ftree"})
    assert re.search(r"cannot-route-around.* ftree cannot drain.*link_down:spine0", site.run("plan").plan)
    allowed = site.run("plan", fabric_allow="link_down:spine0").plan
    assert ("cannot-route-around" in allowed, "its links are disabled" in allowed) == (False, True)
