"""QoS without a daemon: what users write, what the file means, and what the partitions must keep."""

import pytest

from ansible_collections.ibfabric.core.plugins.module_utils._formats.partitions.reading import read
from ansible_collections.ibfabric.core.plugins.module_utils._formats.qos.reading import read_policy
from ansible_collections.ibfabric.core.plugins.module_utils._formats.qos.writing import render_policy
from ansible_collections.ibfabric.core.plugins.module_utils._model.errors import FabricError
from ansible_collections.ibfabric.core.plugins.module_utils._model.qos.checks import validate_qos
from ansible_collections.ibfabric.core.plugins.module_utils._model.qos.policy import describe_changes
from ansible_collections.ibfabric.core.plugins.module_utils._model.qos.request import parse_qos
from ansible_collections.ibfabric.core.plugins.module_utils._opensm.files.qos_policy import plan_policy_file
from support.labs import host
from support.modules import run_module
from support.qos import HAND_WRITTEN, TENANTS, on_key

READING = read(TENANTS.encode())
LEVEL = {"levels": [{"name": "fast", "sl": 1}]}
ARBITRATION = {"vlarb_high": [{"vl": 2, "weight": 0}], "vlarb_low": [{"vl": 0, "weight": 10}]}


def rules(*entries):
    return {**LEVEL, "rules": list(entries)}


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ([], "must be a mapping"),
        ({"level": []}, "Did you mean levels"),
        ({"enabled": 2}, "enabled: must be true or false"),
        ({"levels": [{"name": "a"}]}, "levels[0]: sl is missing"),
        ({"levels": [{"name": "a", "sl": 16}]}, "levels[0]: sl: must be a whole number from 0 to 15"),
        ({"levels": [{"name": "a", "sl": 1, "rate_gbps": 3}]}, "not an InfiniBand rate"),
        ({"levels": [{"name": 'a"\nsl: 3', "sl": 1}]}, "letters, digits"),
        ({"levels": [{"name": "a", "sl": 1}, {"name": "A", "sl": 2}]}, "two are named"),
        ({"levels": [{}] * 2001}, "the limit"),
        ({"port_groups": [{"name": "a", "members": ["node01"]}]}, "not a GUID"),
        (rules({"level": "fats", "pkeys": 0x10}), "drop the whole policy. Did you mean fast"),
        (rules({"level": "fast", "sources": ["servers"]}), "not among the port_groups"),
        (rules({"level": "fast"}), "would match every path"),
        (rules({"level": "fast", "pkeys": "10"}), "could be 0x10"),
        (rules({"level": "fast", "qos_classes": "9-7"}), "runs backwards"),
        (rules({"level": "fast", "pkeys": [0x10, 0x11]}), "rules[0] names the partition 0x0011, which does not exist"),
        ({"protocols": [{"protocol": "srp", "sl": 1}]}, "takes target_ports"),
        ({"protocols": [{"protocol": "any", "sl": 1, "pkeys": 0x10, "service_ids": 1}]}, "To combine criteria"),
        ({"sl2vl": [0, 1]}, "each of the 16 SLs"),
        ({"sl2vl": [15] + [0] * 15}, "drops the packets of every path"),
        ({**on_key(0x10, 2), **ARBITRATION, "sl2vl": [0, 1, 2, *[0] * 13]}, "SL 2 is in use and has VL 2 on adapters"),
        ({**ARBITRATION, "port_types": {"routers": {"sl2vl": [3] * 16}}}, "SL 0 is in use and has VL 3 on routers"),
        ({"port_types": {"routers": {"vlarb_low": [70]}}}, "port_types: routers: vlarb_low: must be a mapping"),
    ],
)
def test_bad_input_is_named(value, message):
    (finding,) = validate_qos(value, READING.partitions)
    assert finding.severity == "error"
    assert message in finding.message


def test_rule_may_drop_its_paths_and_an_unused_lane_needs_no_weight():
    assert validate_qos({**on_key(0x10, 2), **ARBITRATION, "sl2vl": [0, 1, 15, *[4] * 13]}, READING.partitions) == []


def test_ranges_and_keys_of_other_owners_need_no_partition():
    assert validate_qos(on_key("0x100-0xfff", 1), READING.partitions) == []
    assert validate_qos(on_key(0x100, 1), READING.partitions, known_pkeys={0x10, 0x20}) == []


def test_policy_that_overrides_the_sl_of_a_partition_is_a_warning():
    partitions = read(TENANTS.replace("blue=0x10", "blue=0x10, sl=3").encode()).partitions
    (finding,) = validate_qos(on_key(0x20, 1), partitions)
    assert (finding.id, finding.severity) == ("qos-overrides-sl", "warning")
    assert validate_qos(on_key(0x10, 3), partitions) == []


def test_empty_list_matches_nothing_instead_of_everything():
    value = {**rules({"level": "fast", "sources": []}), "protocols": [{"protocol": "ipoib", "pkeys": [], "sl": 1}]}
    policy = read_policy(render_policy(parse_qos(value).policy, 22)).policy
    assert [rule.level.sl for rule in policy.all_rules] == [0]


def test_rate_that_the_build_does_not_know_is_refused():
    with pytest.raises(FabricError, match="no rate of 800 Gb/s"):
        render_policy(parse_qos({"levels": [{"name": "a", "sl": 1, "rate_gbps": 800}]}).policy, 22)


def test_tables_become_options_and_an_empty_one_the_default():
    value = {"sl2vl": [], "port_types": {"adapters": {"vlarb_low": [{"vl": 1, "weight": "10"}]}}}
    request = parse_qos(value)
    assert (request.policy, request.options) == (None, {"qos": True, "qos_sl2vl": None, "qos_ca_vlarb_low": ["1:10"]})


def test_hand_written_file_that_means_the_same_stays_while_opensm_can_load_it(tmp_path):
    file = tmp_path / "qos-policy.conf"
    file.write_text(HAND_WRITTEN)
    value = {
        "levels": [{"name": "default", "sl": 1}, {"name": "blue", "sl": 2}],
        "rules": [{"level": "blue", "pkeys": "0x0010"}],
        **on_key("0x8020", 3),
    }
    wanted = parse_qos(value).policy
    assert not plan_policy_file(file, wanted, READING, 22).change

    shrunk = read(TENANTS.replace(f"{host(2)}=full", f"{host(2)}=limited").encode())
    plan = plan_policy_file(file, wanted, shrunk, 22)
    assert (bool(plan.change), plan.needs_backup) == (True, True)


def test_order_of_rules_is_part_of_the_meaning():
    first, second = ({"level": "fast", "pkeys": 0x10}, {"level": "default", "qos_classes": 1})
    policies = [parse_qos(rules(*order)).policy for order in ((first, second), (second, first))]
    assert describe_changes(*policies) == ["reorders the rules"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (HAND_WRITTEN.replace("\n", "\r\n"), "line 1: it ends in CR"),
        ("\ufeff" + HAND_WRITTEN, "byte-order mark"),
        (HAND_WRITTEN.replace("any,", "any"), "in 'any pkey 0x20 : 3'"),
        (HAND_WRITTEN.replace("default", "#"), "no level named default"),
    ],
)
def test_dropped_file_has_its_cause(content, cause):
    assert cause in read_policy(content.encode()).error


def test_partitions_are_guarded_while_no_daemon_runs(tmp_path):
    partitions, policy = tmp_path / "partitions.conf", tmp_path / "qos-policy.conf"
    partitions.write_text(TENANTS)
    policy.write_text(
        f"{HAND_WRITTEN}port-groups port-group\nname: a\npartition: green\nend-port-group end-port-groups"
    )
    options = f"partition_config_file {partitions}\nqos_policy_file {policy}\n"
    (tmp_path / "opensm.conf").write_text(f"{options}qos TRUE\n")
    assert "'green'" in run_module("ib_partition", path=partitions, pkey=0x20, name="lime", fails=True)["msg"]
    (tmp_path / "opensm.conf").write_text(options)
    assert run_module("ib_partition", path=partitions, pkey=0x10, state="absent")["changed"]


def test_file_that_no_options_name_is_written_alone(tmp_path):
    result = run_module("opensm_qos_policy", path=tmp_path / "policy", **on_key(0x10, 2))
    assert "QoS is not turned on" in result["warnings"]
    assert [file.name for file in tmp_path.iterdir()] == ["policy"]
