"""Whether the local port wants an M_Key, found out without sending it one."""

from __future__ import annotations

import struct

from .._formats.port_info import PortInfo
from .._formats.sa_records import Kind, table_request
from .._model.security_profile import PROTECTING_LEVEL
from .._model.values import format_guid
from .local_ports import LocalPort, describe_adapters
from .sa_client import SaAddress, open_sa_client

_PORT_INFO_RECORDS = Kind(0x12, struct.Struct(">4x64s"))
_BY_LID = 1
_SA_SECONDS = 2


def is_known_to_be_protected(port: LocalPort) -> bool:
    """By the SA's record of the port. False also where there is no SA, or it keeps that record to itself."""
    ports = [each for adapter in describe_adapters() for each in adapter["ports"]]
    own = next((each for each in ports if each["guid"] == format_guid(port.guid) and each["state"] == "active"), None)
    if not own or not own["sm_lid"]:
        return False
    request = table_request(_PORT_INFO_RECORDS)._replace(mask=_BY_LID, pattern=struct.pack(">H", own["lid"]))
    reply = open_sa_client(port, SaAddress(own["sm_lid"], 0, port.default_key_slot), _SA_SECONDS).ask(request)
    if not reply or not reply.records:
        return False
    (raw,) = _PORT_INFO_RECORDS.layout.unpack_from(reply.records[0])
    return bool(PortInfo(raw, raw).describe()["m_key_protection_level"] >= PROTECTING_LEVEL)
