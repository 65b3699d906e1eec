"""The output of `show` commands."""

from __future__ import annotations

import re
from collections.abc import Callable

from ...module_utils._lab.switch_hardware import EDR, NDR
from .switch import Switch


def show(switch: Switch, what: str) -> str | None:
    """The output, or None if there is no such command."""
    config = switch.running
    fixed: dict[str, Callable[[Switch], str]] = {
        "version": _version,
        "inventory": _inventory,
        "guids": _guids,
        "system profile": _profile,
        "interfaces ib": lambda switch: "\n".join(_interface(switch, name) for name in interfaces(switch)),
        "interfaces ib status": _status,
        "configuration files": _files,
        "running-config": _running_config,
        "ib partition": _partitions,
        "ib sm": lambda switch: "enable" if config.sm_enabled else "disable",
        "ib sm sm-priority": lambda switch: str(config.sm_priority),
        "ib sm sweep-interval": lambda switch: f"{config.sweep_interval} seconds",
        "ib sm routing-engines": lambda switch: " ".join(config.routing_engines) or "none",
        "ib sm routing-info": lambda switch: switch.routing or "Connection to SM unavailable",
        f"ib smnode {config.hostname} sm-running": _sm_running,
    }
    if what in fixed:
        return fixed[what](switch)
    port = re.fullmatch(r"interfaces ib (\S+)", what)
    return _interface(switch, port[1]) if port and port[1] in interfaces(switch) else None


def interfaces(switch: Switch) -> list[str]:
    split, ports = switch.running.split, switch.ports
    return [name for port in ports for name in ([f"{port}/1", f"{port}/2"] if port in split else [port])]


def _version(switch: Switch) -> str:
    release = "3.6.8008" if switch.behaviour.old_layout else "3.11.2016"
    return f"Product name:      MLNX-OS\nProduct release:   {release}\n\nProduct model:     x86onie"


def _inventory(switch: Switch) -> str:
    rule, serial = "-" * 77, switch.invented("MT2000X00001")
    heading = "Module           Part Number        Serial Number        Asic Rev.    HW Rev."
    return f"{rule}\n{heading}\n{rule}\n{'CHASSIS':17}{switch.model:19}{serial:21}N/A          A1"


def _guids(switch: Switch) -> str:
    rule, guid = "=" * 63, switch.guid.to_bytes(8, "big").hex(":").upper()
    return (
        f"{rule}\nModule    Device   IB Subnet           GUID\n{rule}\nSYSTEM    -        -                   {guid}\n"
        f"MGMT      {switch.invented('QTM'):9}infiniband-default  {guid}"
    )


def _profile(switch: Switch) -> str:
    fields = {"Profile": "ib", "Number of SWIDs": 1, "Adaptive Routing": "yes", "Adaptive Routing Groups": 1792}
    if switch.model != EDR:
        fields["Split Ready"] = "yes" if switch.split_ready else "no"
    return "\n".join(f"{label:23}: {value}" for label, value in {**fields, "IB Routing": "no"}.items())


def _states(switch: Switch, name: str) -> tuple[str, str]:
    if name in switch.running.shut_down:
        return "Down", "Disabled"  # InfiniBand's name for the state. No capture shows it.
    if switch.cabled.isdisjoint([name, name.rpartition("/")[0], f"{name}/1"]):
        return "Down", "Polling"
    return "Active" if switch.routing or switch.behaviour.sees_other_manager else "Initialize", "LinkUp"


def _interface(switch: Switch, name: str) -> str:
    logical, physical = _states(switch, name)
    is_up, is_half = physical == "LinkUp", name not in switch.ports
    fields = {
        "Logical port state": logical,
        "Physical port state": physical,
        "Speed": {NDR: "ndr", EDR: "edr"}.get(switch.model, "hdr") if is_up else "-",
        "Supported widths": "1X, 2X" if is_half else "1X, 2X, 4X",
        "Width": ("2X" if is_half else "4X") if is_up else "-",
        "Description": switch.running.descriptions.get(name, ""),
        "IB Subnet": "infiniband-default",
    }
    return f"IB{name} state:\n" + "".join(f"\t{label:28}: {value}\n" for label, value in fields.items())


def _status(switch: Switch) -> str:
    rows = [f"IB{name:12}{switch.invented('   '.join(_states(switch, name)))}" for name in interfaces(switch)]
    return "\n".join([switch.invented("Interface     Logical port state   Physical port state"), *rows])


def _files(switch: Switch) -> str:
    unsaved = "yes" if switch.has_unsaved_changes else "no"
    return f"initial (active)\ninitial.bak\n\nActive configuration: initial\nUnsaved changes     : {unsaved}"


def _running_config(switch: Switch) -> str:
    config = switch.running
    lines = [f"hostname {config.hostname}", f"ib smnode {config.hostname} sm-priority {config.sm_priority}"]
    lines += [f'interface ib {name} description "{text}"' for name, text in config.descriptions.items()]
    lines += [switch.invented(f"ib partition {name} pkey {each.pkey:#x}") for name, each in config.partitions.items()]
    body = "".join(f"   {line}\n" for line in lines)
    return (
        f'##\n## Running database "initial"\n## Hostname: {config.hostname}\n##\n\n'
        f"no cli default prefix-modes enable\n\n##\n{body}\n##\ncli default prefix-modes enable"
    )


def _partitions(switch: Switch) -> str:
    blocks = []
    for name, partition in switch.running.partitions.items():
        fields = {"PKey": f"0x{partition.pkey:04X}"}
        if partition.ipoib:
            fields["ipoib"] = "yes"
        if partition.mtu and switch.behaviour.shows_mtu:  # No capture has this line, so both ways are tested.
            fields["mtu"] = partition.mtu
        members = [f"    GUID='{member}' member='{held}'" for member, held in partition.members.items()]
        if switch.behaviour.old_layout:
            blocks += [f"  {name}", *(f"    {label:10}= {value}" for label, value in fields.items()), "  members"]
        else:
            blocks += ["", f"{name}:", *(f"  {label:5}: {value}" for label, value in fields.items()), "", "  members:"]
        blocks += members
    return "\n".join(blocks) + ("" if switch.behaviour.old_layout else "\n")


def _sm_running(switch: Switch) -> str:
    switch.sm_polls += 1
    return "active" if switch.routing and switch.sm_polls > switch.behaviour.sm_start_polls else "not active"
