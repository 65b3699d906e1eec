"""When a switch port's table counts as full. tests/live/test_enforcement.py has real OpenSM's side."""

import pytest

from ansible_collections.ibfabric.core.plugins.module_utils._contract.host_plan import VirtualPorts
from ansible_collections.ibfabric.core.plugins.module_utils._model.topology import UNKNOWN_CAPACITY
from ansible_collections.ibfabric.core.plugins.module_utils._system.topology_files import load_topology
from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.plan import enforcement
from support.labs import host
from support.modules import ROOT
from support.presumed import fabric, guid
from support.sites import TENANTS_FILE, topology_of
from support.virtualization import VF

MEMBER = f"{host(2)}=full"


def found(keys, size=32, member=MEMBER, **keywords):
    topology = topology_of(8)
    for node in topology.nodes.values():
        node.enforced_pkey_capacity = size
    text = TENANTS_FILE + "".join(f"job{n}={0x100 + n}: {member};\n" for n in range(keys - 2))
    return list(enforcement.findings(*fabric(text, topology=topology, **keywords)))


@pytest.mark.parametrize(("size", "room"), [(32, 32), (64, 64), (UNKNOWN_CAPACITY, 32)])
@pytest.mark.parametrize(
    "keywords",
    [
        {},
        {"member": f"{host(2)}=both", "options": {"allow_both_pkeys": "TRUE"}},
        {"member": VF, "virtual_ports": VirtualPorts([(int(VF, 16), guid(2))])},
        {"options": {"part_enforce": "in"}},
    ],
)
def test_the_last_slot_must_stay_free(size, room, keywords):
    assert found(room - 1, size, **keywords) == []
    for keys in (room, room + 1):
        (finding,) = found(keys, size, **keywords)
        assert (finding.id, finding.severity) == ("too-many-keys-for-switch", "error")
        assert finding.message.startswith(f"node0002 would be in {room} or more partitions")
        assert ("does not give the table's size" in finding.message) == (size == UNKNOWN_CAPACITY)


def test_a_dump_gives_no_size():
    text = TENANTS_FILE + "".join(f"job{n}={0x100 + n}: ALL_CAS;\n" for n in range(31))
    (finding,) = enforcement.findings(*fabric(text, [], load_topology(ROOT / "tests/data/six-hosts.topo")))
    assert "32 is the usual one" in finding.message


@pytest.mark.parametrize("rules", [[], [{"connect": {"from": "node0002", "to": "node0003"}}]])
def test_without_an_isolate_rule_it_is_a_warning(rules):
    assert [finding.severity for finding in found(32, rules=rules)] == ["warning"]


@pytest.mark.parametrize("options", [{"part_enforce": "off"}, {"no_partition_enforcement": "TRUE"}])
def test_nothing_is_turned_off_that_is_off_by_choice(options):
    assert found(32, options=options) == []
