"""Reads what smpquery, sminfo and saquery print, into the names and values that our own readers give."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping

from .._model.errors import FabricError
from .._model.tables import Table
from .._model.values import format_guid
from .sa_records import PathRecord

_FIELD = re.compile(r"(?m)^[ \t]*(\w[\w ]*?):?\.+(.*?)[ \t]*$")
_PHYSICAL_STATES = {
    "Sleep": "sleep",
    "Polling": "polling",
    "Disabled": "disabled",
    "PortConfigurationTraining": "training",
    "LinkUp": "link_up",
    "LinkErrorRecovery": "recovery",
    "PhyTest": "test",
}
_STATES = {"Down": "down", "Initialize": "init", "Armed": "armed", "Active": "active"}
_MANAGER_STATES = {"NOTACT": "inactive", "DISCOVER": "discovering", "STANDBY": "standby", "MASTER": "master"}
_LANES = {"VL0": 1, "VL0-1": 2, "VL0-3": 4, "VL0-7": 8, "VL0-14": 15}
_SPEEDS = {
    "2.5": "SDR",
    "5.0": "DDR",
    "10.0": "QDR",
    "14.0625": "FDR",
    "25.78125": "EDR",
    "53.125": "HDR",
    "106.25": "NDR",
}
NAMED_SPEEDS = frozenset(_SPEEDS.values())


def _number(text: str) -> int:
    return int(text, 0)


def _guid(text: str) -> str:
    return format_guid(int(text, 16))


_Table = Mapping[str, tuple[str, Callable[[str], object]]]  # By our name: the tool's, and how to read its value.
_NODE_INFO: _Table = {
    "node_guid": ("Guid", _guid),
    "port_guid": ("PortGuid", _guid),
    "port_count": ("NumPorts", _number),
    "pkey_capacity": ("PartCap", _number),
}
_OF_EVERY_PORT: _Table = {
    "state": ("LinkState", _STATES.get),
    "physical_state": ("PhysLinkState", _PHYSICAL_STATES.get),
}
_OF_CABLED_PORTS: _Table = {
    "width": ("LinkWidthActive", str.lower),
    "mtu": ("NeighborMTU", lambda text: int(text) if text.isdigit() else None),
    "vls": ("OperVLs", _LANES.get),
    "enforces_inbound": ("PartEnforceInb", lambda text: bool(_number(text))),
    "enforces_outbound": ("PartEnforceOutb", lambda text: bool(_number(text))),
}
_OF_END_PORTS: _Table = {
    "lid": ("Lid", _number),
    "lmc": ("LMC", _number),
    "sm_lid": ("SMLid", _number),
    "capability_mask": ("CapMask", lambda text: f"0x{_number(text):08x}"),
    "m_key_protection_level": ("ProtectBits", _number),
    "m_key_lease_period": ("MkeyLeasePeriod", _number),
    "m_key_violations": ("MkeyViolations", _number),
}
_PATH: _Table = {
    "sl": ("sl", _number),
    **{
        ours: (theirs, lambda text: _number(text) & 0x3F)  # Without the selector.
        for ours, theirs in zip(PathRecord._fields[1:], ("mtu", "rate", "pkt_life"))
    },
}
_GROUP: _Table = {"mgid": ("MGID", str), "mlid": ("mlid", _number)}


def port_info_names(is_end_port: bool, is_cabled: bool) -> list[str]:
    """The fields of PortInfo that mean something on such a port. A switch's port 0 is an end port without a cable."""
    return list(_port_info_table(is_end_port, is_cabled))


def read_node_info(text: str) -> dict[str, object]:
    return _read(text, _NODE_INFO)


def read_port_info(text: str, is_end_port: bool, is_cabled: bool) -> dict[str, object]:
    return _read(text, _port_info_table(is_end_port, is_cabled))


def read_speed(port_info: str) -> str | None:
    """An adapter's active speed. None for one that this version of the tool does not know."""
    fields = dict(_FIELD.findall(port_info))
    extended = fields.get("LinkSpeedExtActive", "")
    has_extended = "IsExtendedSpeedsSupported" in port_info and not extended.startswith("No Extended")
    return _SPEEDS.get((extended if has_extended else fields.get("LinkSpeedActive", "")).partition(" ")[0])


def read_pkeys(text: str) -> Table:
    rows = re.findall(r"(?m)^\s*\d+:((?: 0x[0-9a-f]{4})+)\s*$", text)
    slots = [int(slot, 16) for row in rows for slot in row.split()]
    capacity = re.search(r"(\d+) pkeys capacity", text)
    if not capacity or not 0 < int(capacity[1]) <= len(slots):
        raise _not_understood("a whole P_Key table")
    return Table.of_slots(slots[: int(capacity[1])])


def read_manager(text: str) -> dict[str, object]:
    match = re.search(r"sm guid (0x[0-9a-f]+),.* priority (\d+) state \d+ SMINFO_(\w+)", text)
    if not match:
        raise _not_understood("a manager's state")
    return {"port_guid": _guid(match[1]), "priority": int(match[2]), "state": _MANAGER_STATES.get(match[3])}


def read_paths(text: str) -> list[dict[str, object]]:
    return _records(text, "PathRecord dump:", _PATH)


def read_groups(text: str) -> list[dict[str, object]]:
    return _records(text, "MCMember Record dump:", _GROUP)


def _port_info_table(is_end_port: bool, is_cabled: bool) -> _Table:
    return {**_OF_EVERY_PORT, **(_OF_END_PORTS if is_end_port else {}), **(_OF_CABLED_PORTS if is_cabled else {})}


def _records(text: str, heading: str, table: _Table) -> list[dict[str, object]]:
    if text.strip() and heading not in text:
        raise _not_understood(f"the line {heading!r}")
    return [_read(record, table) for record in text.split(heading)[1:]]


def _read(text: str, table: _Table) -> dict[str, object]:
    printed, fields = dict(_FIELD.findall(text)), {}
    for ours, (theirs, read) in table.items():
        try:
            fields[ours] = read(printed[theirs])
        except (KeyError, ValueError):
            raise _not_understood(f"a value for {theirs}") from None
    return fields


def _not_understood(missing: str) -> FabricError:
    return FabricError(f"its output lacks {missing}. Please report this, with selfcheck.json.")
