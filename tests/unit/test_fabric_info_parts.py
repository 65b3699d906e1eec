"""What the simulator cannot show, and the options of ib_fabric_info."""

import ctypes
import errno
import struct
from types import SimpleNamespace

import pytest

from ansible_collections.ibfabric.core.plugins.module_utils._formats import sa_records
from ansible_collections.ibfabric.core.plugins.module_utils._formats.port_info import PortInfo
from ansible_collections.ibfabric.core.plugins.module_utils._info import routing
from ansible_collections.ibfabric.core.plugins.module_utils._info.local_port import port_to_use
from ansible_collections.ibfabric.core.plugins.module_utils._info.task import SUBSETS, chosen_subsets
from ansible_collections.ibfabric.core.plugins.module_utils._live import sa_client
from ansible_collections.ibfabric.core.plugins.module_utils._live.libraries import library
from ansible_collections.ibfabric.core.plugins.module_utils._live.local_ports import LocalPort
from ansible_collections.ibfabric.core.plugins.module_utils._model.errors import FabricError
from ansible_collections.ibfabric.core.plugins.module_utils._model.fat_tree import fat_tree
from support.modules import run_module

ETHERNET, DOWN, FIRST, SECOND = (
    LocalPort(f"mlx5_{number}", 1, number + 1, *kind)
    for number, kind in enumerate([("Ethernet", "active"), ("InfiniBand", "down"), *[("InfiniBand", "active")] * 2])
)


@pytest.mark.parametrize(
    ("words", "has_destination", "subsets"),
    [
        (None, False, {"nodes", "links", "subnet_managers"}),
        (None, True, {"nodes", "links", "subnet_managers", "route"}),
        ([" Ports", "links", ""], True, {"ports", "links"}),
        (["all"], True, set(SUBSETS)),
        (["!ports"], False, set(SUBSETS) - {"ports", "route"}),
        (["!all", "ports"], False, {"ports"}),
    ],
)
def test_subsets(words, has_destination, subsets):
    assert chosen_subsets(words, has_destination) == subsets


@pytest.mark.parametrize(
    ("words", "message"),
    [(["link"], "Did you mean links"), (["route"], "needs route_to"), ([], "nothing"), (["!all"], "nothing")],
)
def test_bad_subsets(words, message):
    with pytest.raises(FabricError, match=message):
        chosen_subsets(words, False)


def test_a_bad_key_is_refused_without_being_shown():
    result = run_module("ib_fabric_info", fails=True, m_key="0xsecret")
    assert result["msg"].startswith("m_key: must be a whole number")
    assert "secret" not in result["output"]


def test_the_local_port():
    ports = [ETHERNET, DOWN, FIRST, SECOND]
    assert port_to_use(ports[:3], None, []) == (FIRST, [])
    assert port_to_use(ports, None, [SECOND]) == port_to_use(ports, SECOND.guid, [FIRST, SECOND]) == (SECOND, [])
    assert "Set port_guid" in port_to_use(ports, None, [])[1][0]
    with pytest.raises(FabricError, match="several ports"):
        port_to_use(ports, None, [FIRST, SECOND])
    with pytest.raises(FabricError, match="no InfiniBand port"):
        port_to_use(ports, ETHERNET.guid, [])


def test_port_fields_that_are_zero_in_the_simulator_are_where_libibmad_has_them():
    raw = bytes(range(131, 195))
    text = ctypes.create_string_buffer(4096)
    library("libibmad.so.5").mad_dump_portinfo(text, len(text), raw, len(raw))
    dumped = dict(line.split(":", 1) for line in text.value.decode().splitlines() if ":." in line)
    names = {
        "m_key_violations": "MkeyViolations", "p_key_violations": "PkeyViolations", "sm_sl": "SMSL", "lmc": "LMC",
        "q_key_violations": "QkeyViolations", "enforces_inbound": "PartEnforceInb", "vl_high_limit": "VLHighLimit",
        "enforces_outbound": "PartEnforceOutb", "m_key_protection_level": "ProtectBits", "hoq_lifetime": "HoqLife",
        "m_key_lease_period": "MkeyLeasePeriod",
    }  # fmt: skip
    port = PortInfo(raw, raw).describe()
    assert {key: port[key] for key in names} == {key: int(dumped[name].lstrip(".")) for key, name in names.items()}


def test_large_linear_tables_are_refused_before_any_is_read():
    topology = fat_tree(5000)
    subnet = SimpleNamespace(topology=topology, ports=[port.guid for port in topology.end_ports()])
    fabric = SimpleNamespace(subnet=subnet, info_of=lambda guid: SimpleNamespace(lids=range(1, 2)))
    with pytest.raises(FabricError, match="the limit is 1,000,000"):
        routing.linear_forwarding(fabric, [])


def test_a_port_that_is_not_found_may_be_behind_a_silent_switch():
    subnet = SimpleNamespace(topology=fat_tree(2), ports=[], silent=["some ports of leaf9"])
    with pytest.raises(FabricError, match="behind what does not answer: some ports of leaf9"):
        routing.route(SimpleNamespace(subnet=subnet), routing.Lid(4), routing.Lid(5))


class Kernel:
    """libibumad on hardware: a reply of many packets arrives whole, once the buffer is large enough."""

    def __init__(self, *replies):
        self.replies = list(replies)

    def __getattr__(self, name):
        return lambda *arguments: 64 if name == "umad_size" else 0

    def umad_recv(self, handle, buffer, size, timeout):
        room, size._obj.value = size._obj.value, len(self.replies[0])
        if room < len(self.replies[0]):
            return -errno.ENOSPC
        buffer[64 : 64 + size._obj.value] = self.replies.pop(0)
        return 0


def reply(transaction, records, status=0, attribute=0x38, words=7):
    return struct.pack(">4xH2xIIH26xH10x", status, 0xABCD, transaction, attribute, words) + b"".join(records)


def test_a_long_reply_is_read_whole_and_a_late_one_passed_over(monkeypatch):
    records = [bytes([number]) * 56 for number in range(200)]
    kernel = Kernel(reply(77, records[:1]), reply(1, records), reply(2, [], status=0x0700))
    monkeypatch.setattr(sa_client, "library", lambda name: kernel)
    asked = sa_client.SaClient(0, 0, sa_client.SaAddress(1, 0, 0), 60)
    assert asked.ask(sa_records.table_request(sa_records.MEMBERS)) == (0, records, False)
    assert asked.ask(sa_records.table_request(sa_records.MEMBERS)) == (0x0700, [], False)


def test_a_damaged_reply_never_passes_for_a_whole_list():
    assert sa_records.read_reply(sa_records.MEMBERS, reply(1, [])[:30]).is_cut_short
    for odd in ({"words": 0}, {"words": 6}, {"attribute": 0x31}):
        with pytest.raises(FabricError, match="not understood"):
            sa_records.read_reply(sa_records.MEMBERS, reply(1, [b"\xff" * 56] * 13, **odd))
