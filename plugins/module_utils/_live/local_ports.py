"""This host's RDMA ports, through libibumad."""

from __future__ import annotations

import ctypes
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .._formats.port_info import PHYSICAL_STATES, STATES
from .._model.values import DEFAULT_PKEY, format_guid
from .libraries import library

_NAME = ctypes.c_char * 20
_GUID = ctypes.c_uint8 * 8
_MOST_DEVICES = 128
_IS_SM_DISABLED = 0x400
_SYSFS = Path("/sys/class")
_NVSWITCH_MARK = b"SMDL=SW_MNG"  # In the product data. NVIDIA's Fabric Manager finds its devices by it.


class _Port(ctypes.Structure):
    """umad_port_t"""

    _fields_ = (
        ("device", _NAME),
        ("number", ctypes.c_int),
        *((name, ctypes.c_uint) for name in ("lid", "lmc", "sm_lid", "sm_sl", "state", "physical_state", "rate")),
        ("capabilities", ctypes.c_uint32.__ctype_be__),
        ("gid_prefix", ctypes.c_uint64),
        ("guid", _GUID),
        ("pkey_count", ctypes.c_uint),
        ("pkeys", ctypes.POINTER(ctypes.c_uint16)),
        ("link_layer", _NAME),
    )


class _Device(ctypes.Structure):
    """umad_ca_t"""

    _fields_ = (
        ("name", _NAME),
        ("node_type", ctypes.c_uint),
        ("port_count", ctypes.c_int),
        ("firmware", ctypes.c_char * 20),
        ("model", ctypes.c_char * 40),
        ("hardware", ctypes.c_char * 20),
        ("padding", ctypes.c_uint64 * 0),
        ("node_guid", _GUID),
        ("system_image_guid", _GUID),
        ("ports", ctypes.POINTER(_Port) * 10),
    )


@dataclass(frozen=True)
class LocalPort:
    device: str
    number: int
    guid: int
    link_layer: str
    state: str
    is_sm_disabled: bool = False  # It then sends no subnet management packets.
    is_masters: bool = field(default=False, compare=False)  # The manager that last configured it ran on it.
    default_key_slot: int = field(default=0, compare=False)  # In the kernel's copy of its P_Key table.

    @property
    def is_infiniband(self) -> bool:
        return self.link_layer == "InfiniBand"

    def __str__(self) -> str:
        state = f"{self.state}, IsSMDisabled" if self.is_sm_disabled else self.state
        return f"{format_guid(self.guid)} ({self.device} port {self.number}, {self.link_layer}, {state})"


def local_ports() -> list[LocalPort]:
    """This host's ports, in the order in which OpenSM sees them."""
    return [_local_port(port.contents) for device in _devices() for port in device.ports if port]


def describe_adapters() -> list[dict[str, Any]]:
    """This host's adapters, as the kernel knows them. Nothing is sent to the fabric."""
    return [
        {
            "device": device.name.decode(),
            "model": device.model.decode(errors="replace"),
            "firmware": device.firmware.decode(errors="replace"),
            "node_guid": format_guid(_number(device.node_guid)),
            "system_image_guid": format_guid(_number(device.system_image_guid)),
            "ports": [_describe_port(port.contents) for port in device.ports if port],
        }
        for device in _devices()
    ]


def first_connected(ports: list[LocalPort]) -> LocalPort | None:
    """The port that OpenSM takes when it is given none."""
    return min(ports, key=lambda port: port.state == "down", default=None)


def general_services_port(port: LocalPort, ports: Iterable[LocalPort]) -> LocalPort:
    """The port for SA and performance queries. Of XDR's two devices for one port, that is the one with IsSMDisabled."""
    return next((other for other in ports if other.guid == port.guid and other.is_sm_disabled), port)


def is_virtual_function(port: LocalPort) -> bool:
    return (_pci_function(port) / "physfn").exists()


def leads_to_nvswitch(port: LocalPort) -> bool:
    """Whether the port is on the bridge to an HGX board's NVSwitches. Only some of its PCI functions have the mark."""
    function = _pci_function(port).resolve()
    for product_data in function.parent.glob(f"{function.stem}.[0-7]/vpd"):
        with suppress(OSError):
            if _NVSWITCH_MARK in product_data.read_bytes():
                return True
    return False


def ports_open_in(process: Path, ports: Iterable[LocalPort]) -> list[LocalPort]:
    """The ports whose management devices a process has open. `process` is its folder in /proc."""
    places = set()
    for descriptor in _descriptors(process):
        with suppress(OSError):
            if name := re.fullmatch(r"/dev/infiniband/((?:umad|issm)\d+)", os.readlink(descriptor)):
                folder = _SYSFS / "infiniband_mad" / name[1]
                places.add(((folder / "ibdev").read_text().strip(), int((folder / "port").read_text())))
    return [port for port in ports if (port.device, port.number) in places]


def _descriptors(process: Path) -> list[Path]:
    try:
        return list((process / "fd").iterdir())
    except OSError:
        return []  # It has ended, or is not ours to look at.


def _pci_function(port: LocalPort) -> Path:
    return _SYSFS / "infiniband" / port.device / "device"


def _devices() -> Iterator[_Device]:
    """Each device. Its ports are valid until the next one is asked for."""
    umad = library("libibumad.so.3")
    umad.umad_init()
    names = (_NAME * _MOST_DEVICES)()
    for name in names[: max(0, umad.umad_get_cas_names(names, _MOST_DEVICES))]:
        device = _Device()
        if umad.umad_get_ca(name, ctypes.byref(device)) == 0:
            yield device
            umad.umad_release_ca(ctypes.byref(device))


def _describe_port(port: _Port) -> dict[str, Any]:
    local = _local_port(port)
    return {
        "number": local.number,
        "guid": format_guid(local.guid),
        "link_layer": local.link_layer,
        "state": local.state,
        "physical_state": PHYSICAL_STATES.get(port.physical_state, "unknown"),
        "rate_gbps": port.rate,
        "lid": port.lid,
        "lmc": port.lmc,
        "sm_lid": port.sm_lid,
    }


def _number(guid: ctypes.Array[ctypes.c_uint8]) -> int:
    return int.from_bytes(bytes(guid), "big")


def _local_port(port: _Port) -> LocalPort:
    link_layer = port.link_layer.decode()
    return LocalPort(
        port.device.decode(),
        port.number,
        _number(port.guid),
        "InfiniBand" if link_layer == "IB" else link_layer,  # IB stands in where the kernel names none.
        STATES.get(port.state, "down"),
        bool(port.capabilities & _IS_SM_DISABLED),
        port.lid == port.sm_lid,
        next((slot for slot in range(port.pkey_count) if port.pkeys[slot] & DEFAULT_PKEY == DEFAULT_PKEY), 0),
    )
