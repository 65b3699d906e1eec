"""Walks the fabric through libibnetdisc, which keeps many queries in flight."""

from __future__ import annotations

import ctypes
import struct
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from .._model.topology import ADAPTER, ROUTER, SWITCH, EndPort
from .._model.values import format_guid
from .libraries import Address, library
from .mad import RETRIES, TIMEOUT_MS, Access, Route

_KINDS = {1: ADAPTER, 2: SWITCH, 3: ROUTER}
_ATTRIBUTE = ctypes.c_uint8 * 64
_LINK_UP = 5


class _Node(ctypes.Structure):
    """The start of ibnd_node_t, which is the same in all versions."""

    _fields_ = (
        ("next", ctypes.c_void_p),
        ("address", Address),
        ("lid", ctypes.c_uint16),
        ("lmc", ctypes.c_uint8),
        ("enhanced_port0", ctypes.c_int),
        ("switch_info", _ATTRIBUTE),
        ("guid", ctypes.c_uint64),
        ("type", ctypes.c_int),
        ("port_count", ctypes.c_int),
        ("info", _ATTRIBUTE),
        ("description", ctypes.c_char * 64),
    )


class _Port(ctypes.Structure):
    """The start of ibnd_port_t."""

    _fields_ = (
        ("guid", ctypes.c_uint64),
        ("number", ctypes.c_int),
        ("external_number", ctypes.c_int),
        ("node", ctypes.POINTER(_Node)),
        ("far", ctypes.c_void_p),
        ("lid", ctypes.c_uint16),
        ("lmc", ctypes.c_uint8),
        ("info", _ATTRIBUTE),
    )


class _Config(ctypes.Structure):
    """ibnd_config_t"""

    _fields_ = (
        *((name, ctypes.c_uint) for name in ("in_flight", "progress", "hops", "debug", "timeout", "retries", "flags")),
        ("m_key", ctypes.c_uint64),
        ("padding", ctypes.c_uint8 * 44),
    )


_Visitor = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p)


@dataclass
class Survey:
    ports: dict[int, EndPort] = field(default_factory=dict)
    routes: dict[int, Route] = field(default_factory=dict)
    silent: list[str] = field(default_factory=list)  # Places where something is connected but does not answer.


def survey_fabric(access: Access) -> Survey:
    discovery = library("libibnetdisc.so.5")
    discovery.ibnd_discover_fabric.restype = ctypes.c_void_p
    config = _Config(in_flight=4, timeout=TIMEOUT_MS, retries=RETRIES, m_key=access.m_key)
    fabric = ctypes.c_void_p(
        discovery.ibnd_discover_fabric(access.port.device.encode(), access.port.number, None, ctypes.byref(config))
    )
    if not fabric:
        return Survey(silent=[f"the local port {access.port}"])
    try:
        addresses: list[int] = []
        discovery.ibnd_iter_ports(fabric, _Visitor(lambda port, _context: addresses.append(port)), None)
        survey = _survey([_Port.from_address(address) for address in addresses], access.port.guid)
    finally:
        discovery.ibnd_destroy_fabric(fabric)
    return survey if survey.ports else Survey(silent=[f"the local port {access.port}"])


def _survey(ports: list[_Port], local_guid: int) -> Survey:
    survey = Survey()
    switches: dict[int, Any] = {}
    ports_seen: Counter[int] = Counter()
    for port in ports:
        node = port.node.contents
        if _KINDS.get(node.type) == SWITCH:
            switches[node.guid] = node
            ports_seen[node.guid] += port.number > 0
        elif port.guid == local_guid:
            _add(survey, port.guid, node, ())
        elif port.far:  # The route to an adapter may end at another of its ports, so go by the cable.
            far = _Port.from_address(port.far)
            _add(survey, port.guid, node, (*_route_to(far.node.contents), far.number))
        if port.number and not port.far and port.info[33] >> 4 == _LINK_UP:
            survey.silent.append(f"whatever is cabled to port {port.number} of {_name(node)}")
    for node in switches.values():
        _add(survey, struct.unpack_from(">Q", bytes(node.info), 20)[0], node, _route_to(node))
        if ports_seen[node.guid] < node.port_count:
            survey.silent.append(f"some ports of {_name(node)}")
    return survey


def _add(survey: Survey, guid: int, node: _Node, route: Route) -> None:
    (capacity,) = struct.unpack_from(">H", bytes(node.info), 28)
    survey.ports[guid] = EndPort(guid, _KINDS.get(node.type, ADAPTER), capacity, _description(node))
    survey.routes[guid] = route


def _route_to(node: _Node) -> Route:
    return tuple(node.address.path.ports[1 : node.address.path.hops + 1])


def _description(node: _Node) -> str:
    return str(node.description.decode("utf-8", "replace"))


def _name(node: _Node) -> str:
    return f"{format_guid(node.guid)} {_description(node)!r}"
