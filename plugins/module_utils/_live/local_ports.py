"""This host's RDMA ports, through libibumad."""

from __future__ import annotations

import ctypes
from dataclasses import dataclass

from .._model.values import format_guid
from .libraries import library

_NAME = ctypes.c_char * 20
_MOST_DEVICES = 128
_STATES = {1: "down", 2: "init", 3: "armed", 4: "active"}


class _Port(ctypes.Structure):
    """umad_port_t"""

    _fields_ = (
        ("device", _NAME),
        ("number", ctypes.c_int),
        ("addresses", ctypes.c_uint * 4),
        ("state", ctypes.c_uint),
        ("physical", ctypes.c_uint * 3),
        ("gid_prefix", ctypes.c_uint64),
        ("guid", ctypes.c_uint8 * 8),
        ("pkey_count", ctypes.c_uint),
        ("pkeys", ctypes.c_void_p),
        ("link_layer", _NAME),
    )


class _Device(ctypes.Structure):
    """umad_ca_t"""

    _fields_ = (
        ("name", _NAME),
        ("node_type", ctypes.c_uint),
        ("port_count", ctypes.c_int),
        ("versions", ctypes.c_char * 80),
        ("guids", ctypes.c_uint64 * 2),
        ("ports", ctypes.POINTER(_Port) * 10),
    )


@dataclass(frozen=True)
class LocalPort:
    device: str
    number: int
    guid: int
    link_layer: str
    state: str

    @property
    def is_infiniband(self) -> bool:
        return self.link_layer == "InfiniBand"

    def __str__(self) -> str:
        return f"{format_guid(self.guid)} ({self.device} port {self.number}, {self.link_layer}, {self.state})"


def local_ports() -> list[LocalPort]:
    """In the order in which OpenSM sees them."""
    umad = library("libibumad.so.3")
    umad.umad_init()
    names = (_NAME * _MOST_DEVICES)()
    ports = []
    for name in names[: max(0, umad.umad_get_cas_names(names, _MOST_DEVICES))]:
        device = _Device()
        if umad.umad_get_ca(name, ctypes.byref(device)) == 0:
            ports += [_local_port(pointer.contents) for pointer in device.ports if pointer]
            umad.umad_release_ca(ctypes.byref(device))
    return ports


def first_connected(ports: list[LocalPort]) -> LocalPort | None:
    """The port that OpenSM takes when it is given none."""
    return min(ports, key=lambda port: port.state == "down", default=None)


def _local_port(port: _Port) -> LocalPort:
    link_layer = port.link_layer.decode()
    return LocalPort(
        port.device.decode(),
        port.number,
        int.from_bytes(bytes(port.guid), "big"),
        "InfiniBand" if link_layer == "IB" else link_layer,  # IB stands in where the kernel names none.
        _STATES.get(port.state, "down"),
    )
