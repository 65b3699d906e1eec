"""What must hold for any QoS policy file, QoS variable or hop weights file."""

import json
from dataclasses import replace

import yaml

from ansible_collections.ibfabric.core.plugins.module_utils._formats.hop_weights import read_targets, with_targets
from ansible_collections.ibfabric.core.plugins.module_utils._formats.partitions.reading import read
from ansible_collections.ibfabric.core.plugins.module_utils._formats.qos.reading import read_policy
from ansible_collections.ibfabric.core.plugins.module_utils._formats.qos.writing import render_policy
from ansible_collections.ibfabric.core.plugins.module_utils._model.errors import FabricError
from ansible_collections.ibfabric.core.plugins.module_utils._model.fat_tree import fat_tree
from ansible_collections.ibfabric.core.plugins.module_utils._model.qos import checks
from ansible_collections.ibfabric.core.plugins.module_utils._model.qos.policy import describe_changes
from ansible_collections.ibfabric.core.plugins.module_utils._model.qos.probes import Prober
from ansible_collections.ibfabric.core.plugins.module_utils._model.qos.request import parse_qos
from ansible_collections.ibfabric.core.plugins.module_utils._model.route_targets import Mention, Switches
from ansible_collections.ibfabric.core.plugins.module_utils._model.values import RATE_GBPS
from support.labs import host
from support.qos import EVERYTHING, FULL_GRAMMAR, HAND_WRITTEN, TENANTS, on_key

_TOPOLOGY, _READING, _MANAGER = fat_tree(6), read(TENANTS.encode()), int(host(0), 16)
_TABLES = _READING.predict(_TOPOLOGY.end_ports(), _MANAGER, False)
_LINK, _SPINE = (Switches(_TOPOLOGY).target(Mention(*each)) for each in (("leaf0", 22), ("spine0", None)))
_DRAINED = [replace(_LINK, disabled=_LINK.ends[:1]), replace(_SPINE, ends=_SPINE.ends[:2])]

POLICY_FILES = [FULL_GRAMMAR, HAND_WRITTEN, render_policy(parse_qos(EVERYTHING).policy, max(RATE_GBPS)).decode()]
QOS_VALUES = [yaml.safe_dump(value, default_flow_style=None) for value in (EVERYTHING, on_key("0x10-0x20", 2))]
WEIGHTS_FILES = [
    "# Slow\r\n0x2c90200c00000 1 5 # long cable\r\n\t783964675899392 026 0x10",
    with_targets(b"0x2c90200b00000 22 3\n", _DRAINED).decode(),
]


def check_policy_file(content):
    reading = read_policy(content)
    assert (reading.policy is None) == bool(reading.error)
    if reading.error:
        raise FabricError(reading.error)
    _check_policy(reading.policy)


def check_qos_value(text):
    try:
        value = json.loads(json.dumps(yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))))
    except Exception:  # Ansible reads the YAML, and refuses this.
        return
    policy = parse_qos(value).policy
    if policy is None:
        return
    try:
        written = read_policy(render_policy(policy, max(RATE_GBPS))).policy
    except FabricError as error:
        raise AssertionError("an accepted value was not written") from error
    assert (written.levels, written.port_groups) == (policy.levels, policy.port_groups)
    assert not any(lack.drops_policy for lack in checks.lacks(written, {}))
    _check_policy(written)


def check_hop_weights(content):
    """Whatever was drained before, the file then drains what is asked, and afterwards holds only others' lines."""
    others = with_targets(content, [])
    assert read_targets(others) == []
    written = with_targets(content, _DRAINED)
    assert {(each.address, frozenset(each.ends), frozenset(each.disabled)) for each in read_targets(written)} == {
        (each.address, frozenset(each.ends), frozenset(each.disabled)) for each in _DRAINED
    }
    assert with_targets(written, _DRAINED) == written
    assert with_targets(written, []).rstrip(b"\n") == others.rstrip(b"\n")


def _check_policy(policy):
    assert describe_changes(None, policy)
    assert not describe_changes(policy, policy)
    checks.overridden_levels(policy, _READING.partitions)
    for probe in Prober(_TOPOLOGY, _READING.partitions, _TABLES, _MANAGER).probes(policy):
        keys = [_TABLES[port].keys for port in (probe.source, probe.destination)]
        assert all({probe.pkey, probe.pkey | 0x8000} & set(own) for own in keys)
        assert any(probe.pkey | 0x8000 in own for own in keys)
