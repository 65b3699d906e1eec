"""What must hold for any reply from UFM or from the subnet administrator."""

import json
import struct

from ansible_collections.ibfabric.core.plugins.module_utils._formats import sa_records
from ansible_collections.ibfabric.core.plugins.module_utils._model.requests import Intent
from ansible_collections.ibfabric.core.plugins.module_utils._ufm import replies
from ansible_collections.ibfabric.core.plugins.module_utils._ufm.limits import plan_for_api
from ansible_collections.ibfabric.core.plugins.module_utils._ufm.planner import plan_writes
from support.ufm.model import Model, PKey

_SA_HEADER = 56
_READERS = {
    sa_records.MEMBERS: (sa_records.describe_group, sa_records.describe_member),
    sa_records.SERVICES: (sa_records.describe_service,),
    sa_records.SUBSCRIPTIONS: (sa_records.describe_subscription,),
    sa_records.PATHS: (sa_records.read_path,),
}
_SERVICE_KEY = slice(32, 48)


def _listing(version, pkeys):
    model = Model(version, pkeys=pkeys)
    return json.dumps({hex(key): model.get(key, {"guids_data", "qos_conf"}) for key in [*model.pkeys, 0x7FFF]})


_MEMBERS = {"0002c90300a00011": ("full", True), "0002c90300a00021": ("limited", False)}
UFM_REPLIES = [
    '{"ufm_release_version": "6.19.1-6"}',
    _listing((6, 19), {0x10: PKey(guids=_MEMBERS), 0x2FB: PKey(False)}),
    _listing((6, 11), {0x5: PKey(True, {"mtu_limit": 4, "rate_limit": 200, "service_level": 3}, _MEMBERS)}),
]


def check_ufm_reply(data):
    """Every listed member is kept as it is listed, and asking for nothing sends nothing."""
    reply = replies.decode(data, "GET")
    if b"version" in data:
        replies.can_create_empty(reply)
        return
    entries = replies.entries_by_key(reply)
    inventory = replies.read_inventory(entries)
    for key, entry in reply.items():
        grants = inventory.partitions[int(key.strip()[:100], 16) & 0x7FFF].grants()
        for member in entry["guids"]:
            assert grants[int(member["guid"], 16)] == (member["membership"], member["index0"])
    json.dumps([partition.describe() for partition in inventory.partitions.values()], allow_nan=False)
    for creates_empty in (False, True):
        target, _warnings = plan_for_api(inventory, Intent([]), creates_empty)
        assert not plan_writes(inventory.partitions, target, creates_empty)


def _sa_reply(kind, count, method=0x92, status=0):
    words = -(-kind.layout.size // 8)
    records = (bytes((number + place) % 256 for place in range(words * 8)) for number in range(count))
    return struct.pack(">3xBH10xH26xH10x", method, status, kind.attribute, words) + b"".join(records)


SA_REPLIES = [
    *(_sa_reply(kind, count) for kind in _READERS for count in (0, 3)),
    _sa_reply(sa_records.PATHS, 1, method=0x81),
    _sa_reply(sa_records.MEMBERS, 0, status=0x0300),
]


def check_sa_reply(packet):
    """A table that passes for whole accounts for all of its bytes, and no record shows a service's key."""
    attribute = int.from_bytes(packet[16:18], "big")
    kind = next((kind for kind in _READERS if kind.attribute == attribute), sa_records.MEMBERS)
    reply = sa_records.read_reply(kind, packet)
    if not reply.is_cut_short and packet[3] != 0x81 and not any(packet[4:6]):
        assert b"".join(reply.records).rstrip(b"\0") == packet[_SA_HEADER:].rstrip(b"\0")
    for record in reply.records:
        shown = json.dumps([read(record) for read in _READERS[kind]])
        if kind == sa_records.SERVICES:
            other_key = bytearray(record)
            other_key[_SERVICE_KEY] = bytes(byte ^ 0xFF for byte in record[_SERVICE_KEY])
            assert json.dumps([sa_records.describe_service(bytes(other_key))]) == shown
