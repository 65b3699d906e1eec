"""The subnet administrator's queries and their records, from the InfiniBand specification."""

from __future__ import annotations

import struct
from ipaddress import IPv6Address
from typing import Any, NamedTuple

from .._model.errors import FabricError
from .._model.values import DEFAULT_PKEY, MTU_BYTES, RATE_GBPS, format_guid, format_pkey

SA_CLASS, SA_VERSION = 3, 2
PACKET_SIZE = 256
_GET, _GET_TABLE, _RESPONSE = 0x01, 0x12, 0x80
_NO_RECORDS = 0x0300
_HEADER = struct.Struct(">4BH2xQH6x12xQH2xQ")
_BY_GID = 1
_BY_SERVICE, _BY_LIDS, _BY_PKEY, _BY_CLASS = 0x3, 0x30, 1 << 13, 1 << 14
_JOIN_STATES = ("full", "non_member", "send_only", "send_only_full")
_ANY, _FOR_EVER = 0xFFFF, 0xFFFFFFFF
_EVENT_TYPES = {0: "fatal", 1: "urgent", 2: "security", 3: "subnet_management", 4: "informational", _ANY: "all"}
_PRODUCERS = {1: "adapter", 2: "switch", 3: "router", 4: "class_manager", 0xFFFFFF: "all"}


class Kind(NamedTuple):
    attribute: int
    layout: struct.Struct


MEMBERS = Kind(0x38, struct.Struct(">16s16sIHBBHBBIBB"))
SERVICES = Kind(0x31, struct.Struct(">Q16sH2xI16x64s64s"))  # The service's key is passed over.
SUBSCRIPTIONS = Kind(0xF3, struct.Struct(">16sH6x16sHH2xBxHHII"))
PATHS = Kind(0x35, struct.Struct(">Q32xHH6xHHBBB"))


class Request(NamedTuple):
    kind: Kind
    method: int
    key: int
    mask: int  # The fields of `pattern` that a record must match.
    pattern: bytes

    def packet(self, transaction: int) -> bytes:
        start = (1, SA_CLASS, SA_VERSION, self.method, 0, transaction)
        return (_HEADER.pack(*start, self.kind.attribute, self.key, 0, self.mask) + self.pattern).ljust(
            PACKET_SIZE, b"\0"
        )


class PathQuery(NamedTuple):
    source_lid: int
    destination_lid: int
    pkey: int | None = None
    service_id: int | None = None
    qos_class: int | None = None


class PathRecord(NamedTuple):
    sl: int
    mtu: int
    rate: int
    packet_life: int


class Reply(NamedTuple):
    status: int
    records: list[bytes]
    is_cut_short: bool


def table_request(kind: Kind, key: int = 0, gid: bytes = b"") -> Request:
    """A query for all records, or for those that start with `gid`. With key 0 the SA withholds more."""
    return Request(kind, _GET_TABLE, key, _BY_GID if gid else 0, gid)


def path_request(query: PathQuery) -> Request:
    source, destination, pkey, service_id, qos_class = query
    mask = _BY_LIDS
    if pkey is not None:
        mask |= _BY_PKEY
    if service_id is not None:
        mask |= _BY_SERVICE
    if qos_class is not None:
        mask |= _BY_CLASS
    pattern = PATHS.layout.pack(service_id or 0, destination, source, pkey or 0, (qos_class or 0) << 4, 0, 0, 0)
    return Request(PATHS, _GET, 0, mask, pattern)


def transaction_of(packet: bytes) -> int:
    """The lower half of the transaction ID. The upper half belongs to the kernel."""
    return int.from_bytes(packet[12:16], "big")


def read_reply(kind: Kind, packet: bytes) -> Reply:
    """The status and the records. A reply that ends within a record has lost the rest on its way."""
    if len(packet) < _HEADER.size:
        return Reply(0, [], True)
    _base, _class, _version, method, status, _id, attribute, _key, words, _mask = _HEADER.unpack_from(packet)
    payload, stride = packet[_HEADER.size :], words * 8
    if method == _GET | _RESPONSE:  # One record, whose size need not be stated, and then padding.
        payload, stride = payload[: kind.layout.size], kind.layout.size
    if status or not (stride or any(payload)):
        return Reply(0 if status == _NO_RECORDS else status, [], False)
    if attribute != kind.attribute or stride < kind.layout.size:
        raise FabricError(
            f"the SA's reply about attribute {kind.attribute:#x} is not understood: it has {stride}-byte records of "
            f"attribute {attribute:#x}. Please report this, with the subnet manager's version."
        )
    starts = range(0, len(payload) - stride + 1, stride)
    return Reply(0, [payload[start : start + stride] for start in starts], len(payload) % stride != 0)


def read_path(record: bytes) -> PathRecord:
    class_and_sl, mtu, rate, life = PATHS.layout.unpack_from(record)[-4:]
    return PathRecord(class_and_sl & 0xF, mtu & 0x3F, rate & 0x3F, life & 0x3F)


def group_gid(record: bytes) -> bytes:
    return record[:16]


def describe_group(record: bytes) -> dict[str, Any]:
    mgid, _member, q_key, mlid, mtu, tclass, pkey, rate, lifetime, flow, scope, _proxy = MEMBERS.layout.unpack_from(
        record
    )
    return {
        "mgid": format_gid(mgid),
        "mlid": mlid,
        "pkey": format_pkey(pkey & DEFAULT_PKEY),
        "q_key": f"0x{q_key:04x}",
        "mtu": MTU_BYTES.get(mtu & 0x3F),
        "rate_gbps": RATE_GBPS.get(rate & 0x3F),
        "sl": flow >> 28,
        "scope": scope >> 4,
        "tclass": tclass,
        "flow_label": flow >> 8 & 0xFFFFF,
        "hop_limit": flow & 0xFF,
        "packet_lifetime": lifetime & 0x3F,
    }


def describe_member(record: bytes) -> dict[str, Any]:
    _mgid, port, *_group, state, proxy = MEMBERS.layout.unpack_from(record)
    join_states = [name for bit, name in enumerate(_JOIN_STATES) if state >> bit & 1]
    return {**_port(port), "join_states": join_states, "proxy_join": bool(proxy)}


def describe_service(record: bytes) -> dict[str, Any]:
    service_id, gid, pkey, lease, name, data = SERVICES.layout.unpack_from(record)
    return {
        "name": name.partition(b"\0")[0].decode("utf-8", "replace"),
        "id": format_guid(service_id),
        **_port(gid),
        "pkey": format_pkey(pkey & DEFAULT_PKEY),
        "lease": None if lease == _FOR_EVER else lease,
        "data": f"0x{data.hex()}",
    }


def describe_subscription(record: bytes) -> dict[str, Any]:
    subscriber, _number, gid, first, last, is_generic, kind, trap, queue, producer = SUBSCRIPTIONS.layout.unpack_from(
        record
    )
    trap, producer = None if trap == _ANY else trap, producer & 0xFFFFFF
    return {
        **_port(subscriber),
        "qpn": queue >> 8 or None,  # Zero is what an untrusted query sees.
        "response_time": queue & 0x1F,
        "type": _EVENT_TYPES.get(kind, str(kind)),
        "generic": bool(is_generic),
        "trap_number": trap if is_generic else None,
        "producer": _PRODUCERS.get(producer, str(producer)) if is_generic else None,
        "vendor_id": None if is_generic else f"0x{producer:06x}",
        "device_id": None if is_generic or trap is None else f"0x{trap:04x}",
        "about_gid": format_gid(gid) if any(gid) else None,
        "about_lids": None if any(gid) or first == _ANY else [first, max(first, last)],
    }


def _port(gid: bytes) -> dict[str, str]:
    return {"gid": format_gid(gid), "port_guid": format_guid(int.from_bytes(gid[8:], "big"))}


def format_gid(gid: bytes) -> str:
    return str(IPv6Address(gid))
