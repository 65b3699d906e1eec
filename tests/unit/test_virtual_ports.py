"""Virtual ports in the proofs of `isolate` rules, and the dump that places them."""

import os
import re
from types import SimpleNamespace

import pytest

from ansible_collections.ibfabric.core.plugins.module_utils._contract.host_plan import VirtualPorts
from ansible_collections.ibfabric.core.plugins.module_utils._formats.virtualization_dump import read_virtual_ports
from ansible_collections.ibfabric.core.plugins.module_utils._model.errors import FabricError
from ansible_collections.ibfabric.core.plugins.module_utils._model.options import Build
from ansible_collections.ibfabric.core.plugins.module_utils._opensm.daemon.virtual_ports import virtual_ports
from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.plan.proofs import prove_rules
from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.plan.virtual_ports import (
    assumptions,
    left_by_quarantine,
)
from support.labs import host
from support.modules import SHARED
from support.presumed import fabric, guid
from support.sites import TENANTS_FILE
from support.virtualization import OTHER_VF, VF, dump

CAPTURE = SHARED / "facts/captures/nvidia-opensm/opensm-virtualization.dump"
TENANTS = ", ".join(f"{host(number)}=limited" for number in range(2, 6))
STORAGE = f"storage=0x30: {host(6)}=full, {TENANTS};"
NVIDIA = Build({"virt_enabled": "2"})


def on(*places):
    return VirtualPorts([(int(port, 16), guid(number)) for port, number in places])


def violation(rules, **keywords):
    (proof,) = prove_rules(*fabric(f"{TENANTS_FILE}{STORAGE}\n{rules}\n", **keywords))
    return proof.violation


@pytest.mark.parametrize(
    ("rules", "places", "expected"),
    [
        ("storage=0x30: ALL_VCAS=full;", on(), r"any virtual port of .* storage \(0x0030\), which has ALL_VCAS as a"),
        ("storage=0x30: ALL_VCAS=full;", on((VF, 6)), "ALL_VCAS as a full member"),
        ("storage=0x30: ALL_VCAS=full, ALL=limited;", on(), "ALL_VCAS as a full member"),
        ("storage=0x30: ALL_VCAS=limited;", on(), None),
        ("blue=0x10: ALL_VCAS=limited;", on(), r"any virtual port of node\[0004-0005\] can reach node0002"),
        ("guests=0x40: ALL_VCAS=full;", on(), r"node\[0002-0003\] can reach any virtual port of node\[0004-0005\]"),
        ("Default=0x7fff: ALL_VCAS=full;", on(), r"through Default \(0x7fff\), which has ALL_VCAS"),
        # A GUID that nothing places.
        (f"storage=0x30: {VF}=full;", on(), rf"{VF} can reach node0002.* storage \(0x0030\), and node0004"),
        (f"storage=0x30: {VF}=limited;", on(), None),
        (f"Default=0x7fff: {VF}=full;", on(), rf"{VF} can reach .* through Default"),
        (f"blue=0x10: {VF}=full;", on(), None),
        (f"blue=0x10: {VF}; green=0x20: {VF};", on(), r"through blue \(0x0010\), and node0004.* through green"),
        (f"blue=0x10: {VF}; green=0x20: {OTHER_VF};", on(), None),
        (f"blue=0x10: {VF}; green=0x20: {OTHER_VF}; x=0x40: {VF}=full, {OTHER_VF};", on(), r"through x \(0x0040\)"),
        (f"blue=0x10: {VF}; green=0x20: 0x3; x=0x40: {VF}, 0x1=full; y=0x41: 0x1=full, 0x3;", on(), r"x \(0x0040\)"),
        (f"gone=0x40: {VF}=full, {OTHER_VF}=full;", on(), None),
        (f"storage=0x30: {VF}=full;", on((VF, 99)), "It is no port of the topology"),
        # A GUID that the dump places.
        (f"storage=0x30: {VF}=full;", on((VF, 6)), None),
        (f"storage=0x30: {VF}=full;", on((VF, 2)), rf"port {VF} of node0002 can reach node0004.* has {VF} as a full"),
        (f"storage=0x30: {VF}=full;", on((VF, 6), (VF, 2)), r"of node\[0002,0006\] can reach node0004"),
        (f"blue=0x10: {VF}=full;", on((VF, 2)), None),
        (f"blue=0x10: {VF}=limited;", on((VF, 4)), rf"port {VF} of node0004 can reach node0002.* through blue"),
        (f"x=0x40: {VF}=full, {OTHER_VF};", on((VF, 2), (OTHER_VF, 4)), r"through x \(0x0040\)"),
        (f"x=0x40: ALL_CAS=full, {TENANTS};", on((VF, 2)), "which has ALL_CAS as a full member"),
        (f"x=0x40: ALL=full, {TENANTS};", on((VF, 2)), "which has ALL as a full member"),
        (f"x=0x40: ALL=full, {TENANTS}, {VF}=limited;", on((VF, 2)), None),
        # Upstream's OpenSM skips a GUID that is no physical port.
        (f"storage=0x30: {VF}=full;", None, None),
    ],
)
def test_isolation(rules, places, expected):
    found = violation(rules, virtual_ports=places)
    assert re.search(expected, found or "") if expected else found is None, found


def test_only_a_waiver_that_names_an_unplaced_member_leaves_it_out():
    rules, named = f"storage=0x30: {VF}=full;", [f"virtual-port:{VF}"]
    assert violation(rules, waive=["virtual-port", "unknown-guid"])
    assert violation(rules, waive=named, virtual_ports=on((VF, 2)))
    assert not violation(rules, waive=named)
    (finding,) = assumptions(*fabric(f"{TENANTS_FILE}{rules}\n", waive=named))
    assert (finding.subject, finding.message) == (VF, f"the rules are proved without {VF}.")


@pytest.mark.parametrize(
    ("rules", "places", "expected"),
    [
        ("", on(), []),
        (f"blue=0x10: {VF};", on((VF, 2)), []),
        (f"blue=0x10: {VF};", VirtualPorts(problem="it is cut."), [f"whose ports {VF} are.* On sm, it is cut"]),
        (f"x=0x40: ALL=full, {TENANTS};", on(), [r"counts virtual ports in ALL or ALL_CAS, .* x \(0x0040\)"]),
        (f"x=0x40: ALL=full, {TENANTS}, {VF};", None, []),
        (f"x=0x40: ALL=limited, {host(6)}=full;", on(), []),
    ],
)
def test_what_a_proof_takes_on_trust_is_said(rules, places, expected):
    found = [each.message for each in assumptions(*fabric(f"{TENANTS_FILE}{rules}\n", virtual_ports=places))]
    assert len(found) == len(expected), found
    assert all(map(re.search, expected, found)), found


def test_only_a_master_places_virtual_ports():
    intent, state = fabric(f"{TENANTS_FILE}{STORAGE}storage=0x30: {VF}=full;\n", virtual_ports=on((VF, 6)))
    state.master.state = "standby"
    assert prove_rules(intent, state)[0].violation


def test_a_quarantine_leaves_virtual_ports_their_keys():
    def found(member):
        text = f"{TENANTS_FILE}blue=0x10: {member};\n"
        return list(left_by_quarantine(*fabric(text, quarantine=[guid(7)], virtual_ports=on((VF, 7)))))

    assert found(OTHER_VF) == []
    (finding,) = found(VF)
    assert re.match(rf"the virtual ports of node0007 stay in blue \(0x0010\)\..* or quarantine {VF}", finding.message)


def test_a_quarantine_cannot_take_a_host_out_of_all_vcas():
    (finding,) = left_by_quarantine(*fabric(f"{TENANTS_FILE}x=0x40: ALL_VCAS;\n", quarantine=[guid(7)]))
    assert finding.message.startswith("ALL_VCAS keeps any virtual port of node0007 in x (0x0040)")


def test_a_rule_cannot_name_all_vcas():
    """It stood for no port, so such a rule always held."""
    with pytest.raises(FabricError, match=r"fabric_rules\[0\]: a rule cannot name ALL_VCAS"):
        fabric(TENANTS_FILE, [{"isolate": ["ALL_VCAS", "node0002"]}])


@pytest.mark.skipif(not CAPTURE.exists(), reason="the capture is absent")
def test_a_real_dump():
    assert read_virtual_ports(CAPTURE.read_bytes()) == [
        (0xB88303FFFF6B03EA, 0xB88303FFFF6B03E8),
        (0xB88303FFFF6B920A, 0xB88303FFFF6B9208),
        (0xFA163E000062A357, 0x040973FFFFC75168),
    ]


def test_a_dump_that_is_cut_anywhere_is_refused():
    whole = dump((VF, 2), ("0x0000000000000000", 3)).rstrip().encode()
    assert read_virtual_ports(whole.replace(b"\n", b"\r\n")) == [(int(VF, 16), guid(2))]
    for length in range(len(whole)):
        with pytest.raises(FabricError, match="one whole table"):
            read_virtual_ports(whole[:length])


@pytest.mark.parametrize(
    ("content", "written", "problem"),
    [
        (dump((VF, 2)), 1001, ""),
        (dump((VF, 2)), 999, "is older than the running OpenSM"),
        (None, 1001, "No such file"),
        ("", 1001, "does not have one whole table"),
        (dump((VF, 2)).replace("VPortGUID", "GUID"), 1001, "lack the columns"),
        (dump((VF, 2)).replace(VF, "N/A"), 1001, "line 6: 'N/A' is not a GUID"),
        (dump((VF, 2)).replace(f"{VF},", ""), 1001, "line 6: it has 4 fields"),
    ],
)
def test_a_dump_that_cannot_be_trusted_places_nothing_and_says_why(tmp_path, content, written, problem):
    path = tmp_path / "opensm-virtualization.dump"
    if content is not None:
        path.write_text(content)
        os.utime(path, (written, written))
    daemon = SimpleNamespace(process=SimpleNamespace(start_time=1000))
    running = SimpleNamespace(dump_file=tmp_path / "opensm-subnet.lst", daemon=daemon)
    found = virtual_ports(NVIDIA, running)
    if problem:
        assert (list(found.places), problem in found.problem, str(path) in found.problem) == ([], True, True)
    else:
        assert found == on((VF, 2))
    assert virtual_ports(Build({}), running) is None
