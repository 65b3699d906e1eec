"""fabric_qos and fabric_route_around, judged by saquery and dump_fts."""

import re

import pytest

from ansible_collections.ibfabric.core.plugins.module_utils._model.errors import FabricError
from support.qos import path
from support.sites import DEFAULT, Site, partition, tenants, topology_of

QOS = {
    "levels": [{"name": "fast", "sl": 3}],
    "port_groups": [{"name": "servers", "members": ["node0005"]}],
    "rules": [{"level": "fast", "destinations": ["servers"]}],
    "protocols": [{"protocol": "ipoib", "pkeys": [0x10], "sl": 2}],
}


def uplinks_in_use(manager):
    """Port 21 + N of a leaf leads to spine N."""
    return set(re.findall(r"0x\w{4} 0(2\d) : \(Channel Adapter", manager.tool("dump_fts")))


def test_qos_is_planned_applied_and_verified(start_lab, tmp_path):
    site = Site(tmp_path / "site", start_lab(), **tenants(), fabric_qos=QOS, fabric_allow="mass_change")
    master = site.lab.master
    site.run("apply")
    assert "lab-sm1 (master): QoS: " in site.shown[-1]
    assert [path(master, 2, 3, 0x10)["sl"], path(master, 4, 5, 0x20)["sl"]] == [2, 3]
    assert site.run("apply")["phases"] == []

    (master.folder / "qos-policy.conf").unlink()
    with pytest.raises(FabricError, match=r"^file: .*qos-policy.conf on lab-sm1 differs from git"):
        site.run("verify")


def test_validate_refuses_to_remove_a_partition_that_the_policy_names(tmp_path):
    site = Site(tmp_path / "site", topology=topology_of(6), fabric_managed_pkeys="all", fabric_qos=QOS)
    with pytest.raises(FabricError, match=r"qos-invalid: .* names the partition 0x0010, which does not exist"):
        site.run("validate", fabric_partitions=[DEFAULT, partition(0x20, "green", "node[0004-0005]")])
    with pytest.raises(FabricError, match=r"fabric_qos.port_groups\[0\].members: 'node9'"):
        site.run("validate", fabric_qos={"port_groups": [{"name": "a", "members": "node9"}]})
    with pytest.raises(FabricError, match=r"fabric_route_around: .*cut off node\[0002-0003\]"):
        site.run("validate", fabric_route_around=["leaf1"])


def test_spine_is_drained_on_every_manager_and_put_back(start_lab, tmp_path):
    lab = start_lab(managers=2, options={"hop_weights_file": "weights.conf"})
    site = Site(tmp_path / "site", lab, fabric_route_around=["spine0"])
    assert uplinks_in_use(lab.master) == {"21", "22"}
    site.play("apply")
    assert uplinks_in_use(lab.master) == {"22"}
    assert "spine0" in (lab.managers[1].folder / "weights.conf").read_text()
    assert site.run("verify")["drift"] == []

    site.run("apply", fabric_route_around=[])
    assert "puts spine0 back in routing" in site.shown[-1]
    assert "spine0" not in (lab.master.folder / "weights.conf").read_text()


def test_engine_that_cannot_drain_needs_consent(start_lab, tmp_path):
    site = Site(tmp_path / "site", start_lab(hosts=8, options={"routing_engine": "ftree", "hop_weights_file": "w"}))
    with pytest.raises(FabricError, match=r"cannot drain spine0 .* fabric_allow=link_down:spine0"):
        site.run("apply", fabric_route_around=["spine0"])
    assert site.run("plan", fabric_route_around=["spine0"], fabric_allow="link_down:spine0")["consent_needed"]
    assert not (site.lab.master.folder / "w").exists()


def test_weights_file_that_comes_with_a_restart_and_a_fall_back(start_lab, tmp_path):
    site = Site(tmp_path / "site", start_lab(), fabric_route_around=["spine1"])
    with pytest.raises(FabricError, match=r"cannot-route-around: on lab-sm1, .*hop_weights_file"):
        site.run("apply")
    site.variables["fabric_opensm"] = {"hop_weights_file": "weights.conf", "routing_engine": "torus-2QoS"}
    site.run("apply", fabric_allow="restart")
    assert uplinks_in_use(site.lab.master) == {"21"}
    with pytest.raises(FabricError, match=r"^routing-engine: lab-sm1 has fallen back from torus-2QoS to minhop.$"):
        site.run("verify")
