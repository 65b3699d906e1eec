"""QoS under real OpenSM, judged by saquery and smpquery."""

import json
import subprocess

import pytest
import yaml

from ansible_collections.ibfabric.core.plugins.module_utils._contract.host_plan import HostPlan
from ansible_collections.ibfabric.core.plugins.module_utils._opensm.daemon.installation import Installation
from ansible_collections.ibfabric.core.plugins.module_utils._opensm.daemon.routing_engine import fall_back
from support.labs import host, tenant, wait_until
from support.modules import ROOT, run_playbook
from support.nvidia import nvidia_like_executable
from support.qos import EVERYTHING, HAND_WRITTEN, TENANTS, lanes, on_key, path, sweep_by_hand
from support.requests import request

LEAF = "0x0002c90200b00000"
WITHOUT_BLUE = [{"pkey": 0x10, "state": "absent"}]


@pytest.fixture
def manager(start_lab):
    return start_lab(partitions=TENANTS).master


def policy_of(manager):
    return manager.folder / "qos-policy.conf"


def routing(manager):
    return fall_back(Installation().daemon_using(manager.options, None))


def test_module_and_sweep_put_every_kind_of_rule_and_table_in_force(manager):
    preview = manager.module("opensm_qos_policy", check=True, **EVERYTHING)
    assert (len(preview["diff"]), policy_of(manager).exists()) == (2, False)
    assert not manager.module("opensm_qos_policy", **EVERYTHING)["restart_required"]
    before = manager.module("opensm_sweep", check=True)
    assert {each["kind"] for each in before["qos_mismatches"]} == {"path", "sl2vl", "vlarb_high", "vlarb_low"}

    swept = manager.module("opensm_sweep")
    assert (swept["qos_mismatches"], swept["lanes_verified"]) == ([], 29)
    assert swept["paths_verified"] >= 9
    assert path(manager, 1, 2, 0x10)["sl"] == 2
    assert path(manager, 2, 1, 0x10)["sl"] == 10
    assert path(manager, 3, 4, 0x20)["sl"] == 1
    assert path(manager, 3, 4, 0x20, "--qos_class", "8", "--service_id", "0x1234")["sl"] == 5
    assert path(manager, 3, 4, 0x20, "--service_id", hex(0x10000 + 3005))["sl"] == 6
    limited = path(manager, 5, 3, 0x20)
    assert [limited[name] & 0x3F for name in ("sl", "mtu", "rate", "pkt_life")] == [4, 3, 5, 12]
    assert lanes(manager, host(1)) == [0, 1, 2, 3, 4, 5, 6, 7, 7, 6, 5, 4, 3, 2, 1, 15]
    assert lanes(manager, LEAF, "1") == [1] * 16
    assert "WEIGHT: |0x40|0xC0|0x0 |" in manager.tool("smpquery", "vlarb", manager.lids()[host(1)])
    assert not manager.module("opensm_qos_policy", **EVERYTHING)["changed"]


def test_field_report_8_partition_that_a_hand_written_policy_names_stays(start_lab):
    manager = start_lab(partitions=TENANTS, options={"qos": True}).master
    policy_of(manager).write_text(HAND_WRITTEN)
    assert "line 3" in manager.module("ib_partition", pkey=0x10, state="absent", fails=True)["msg"]
    assert "line 4" in manager.apply(partitions=[{"pkey": 0x20, "state": "absent"}], fails=True)["msg"]
    assert "fewer than two" in manager.module("ib_partition", fails=True, **tenant(0x10, 1))["msg"]
    assert manager.partitions.read_text() == TENANTS

    # What the refusal prevents: another tenant's rule goes too.
    manager.partitions.write_text(TENANTS.replace("0x10", "0x11"))
    swept = manager.module("opensm_sweep")
    assert "drops the whole policy" in swept["warnings"]
    assert path(manager, 3, 4, 0x20)["sl"] == 0

    manager.partitions.write_text(TENANTS)
    result = manager.apply(partitions=WITHOUT_BLUE, qos=on_key(0x20, 3))
    assert result["changed_files"] == [str(policy_of(manager)), str(manager.partitions)]
    assert (path(manager, 3, 4, 0x20)["sl"], manager.tables(1)) == (3, ["7fff"])
    assert [copy.read_text() for copy in manager.folder.glob(".ibfabric/qos-policy.conf.*")] == [HAND_WRITTEN]


def test_quarantine_goes_ahead_even_if_it_costs_the_policy(start_lab):
    manager = start_lab(partitions=TENANTS, options={"qos": True}).master
    policy_of(manager).write_text(HAND_WRITTEN)
    fabric = request(quarantine=[int(host(1), 16)], adapters=[int(host(n), 16) for n in range(6)])
    plan = HostPlan.from_json(manager.apply(step="plan", fabric=fabric)["plan"])
    assert "drops the whole policy" in " ".join(plan.warnings)


def test_role_adds_a_partition_with_its_rule_and_removes_the_policy(manager):
    wanted = {"partitions": [tenant(0x30, 1, 5)], "qos": on_key(0x30, 6)}
    assert "0x0030, which does not exist" in manager.apply(qos=wanted["qos"], fails=True)["msg"]
    result = manager.apply(**wanted)
    assert (result["paths_verified"], result["lanes_verified"], result["restart_pending"]) == (6, 29, False)
    assert path(manager, 1, 5, 0x30)["sl"] == 6

    assert manager.apply(qos={})["paths_verified"] == 4
    assert (path(manager, 1, 5, 0x30)["sl"], policy_of(manager).exists()) == (0, False)


def test_role_variable_shows_its_sl_in_a_path_record(start_lab, tmp_path):
    lab, playbook = start_lab(partitions=TENANTS), tmp_path / "play.yml"
    role = {"role": "ibfabric.core.opensm", "opensm_qos": on_key(0x10, 2)}
    playbook.write_text(json.dumps([{"hosts": "all", "gather_facts": False, "roles": [role]}]))
    run_playbook("-i", lab.result["inventory"], playbook)
    assert path(lab.master, 1, 2, 0x10)["sl"] == 2


def test_policy_that_the_daemon_drops_is_undone(manager, tmp_path):
    newer_build = nvidia_like_executable(tmp_path)
    newer_build.write_text(newer_build.read_text() + "echo 'max_rate_enum 0' >>\"$4\"\n")
    manager.apply(qos=on_key(0x10, 2))
    too_fast = {"levels": [{"name": "default", "sl": 5, "rate_gbps": 800}]}
    result = manager.apply(qos=too_fast, executable=newer_build, fails=True)
    assert (result["cause"], result["rolled_back"]) == ("rejected", True)
    assert path(manager, 1, 2, 0x10)["sl"] == 2


def test_default_level_on_a_lane_that_drops_is_a_mismatch(start_lab):
    manager = start_lab(partitions=TENANTS, options={"qos": True, "qos_sl2vl": [0, 15, *[0] * 14]}).master
    policy_of(manager).write_text(HAND_WRITTEN)
    assert "expected SL 1 from the default level, found no path" in manager.module("opensm_sweep")["warnings"]


def test_table_of_zeros_that_opensm_does_not_send_fails_with_the_mend(manager):
    result = manager.apply(qos={"vlarb_high": [{"vl": 0, "weight": 0}]}, fails=True)
    assert "give [{vl: 1, weight: 0}]" in result["msg"]


def test_example_of_the_manual_is_put_in_force(manager):
    example = (ROOT / "docs" / "qos.md").read_text().split("```yaml")[1].split("```")[0]
    manager.apply(qos=yaml.safe_load(example)["opensm_qos"])
    assert lanes(manager, host(2))[:4] == [0, 1, 2, 0]
    assert path(manager, 1, 2, 0x10)["sl"] == 2


def test_port_that_loses_its_lanes_fails_the_run(start_lab):
    lab = start_lab(partitions=TENANTS, options={"qos": True})
    lab.console("Error", 3, 100, 0x17)  # It drops SL-to-VL packets only.
    result = lab.master.apply(qos={"sl2vl": [2] * 16}, fails=True)
    assert (result["cause"], [each["kind"] for each in result["qos_mismatches"]]) == ("mismatch", ["sl2vl"])
    assert lanes(lab.master, host(2)) == [2] * 16


def test_fall_back_of_the_routing_engine_is_seen_through_the_unflushed_log(start_lab, tmp_path):
    roots = tmp_path / "roots.conf"
    roots.write_text("0x0002c90200c00000\n")
    manager = start_lab(options={"routing_engine": "updn", "root_guid_file": roots}).master

    def await_routing(root, engines):
        roots.write_text(root)
        sweep_by_hand(manager)
        wait_until(lambda: routing(manager) == engines)

    await_routing("0x0002c90200ffffff\n", ("updn", "minhop"))
    await_routing("0x0002c90200c00000\n", None)

    manager.options.write_text(manager.options.read_text().replace("engine updn", "engine ar_updn"))
    manager.restart()
    assert routing(manager) == ("ar_updn", "minhop")


def test_only_a_new_install_gets_a_file_for_hop_weights(start_lab):
    manager = start_lab(start_managers=False).master
    weights = manager.folder / "hop-weights.conf"
    assert not any("hop" in file for file in manager.apply(step="plan")["changed_files"])

    options = dict(line.split() for line in manager.options.read_text().splitlines())
    manager.options.unlink()
    assert manager.apply(options=options)["sm_state"] == "stopped"
    assert f"hop_weights_file {weights}\n" in manager.options.read_text()
    subprocess.run([manager.folder / "restart"], check=True)
    wait_until(lambda: manager.has_swept)
    again = manager.apply(options=options)
    assert (again["changed"], again["restart_pending"], weights.read_text()) == (False, False, "")
    assert "ERR" not in manager.log
