"""Walks the fabric through libibnetdisc, which keeps many queries in flight."""

from __future__ import annotations

import ctypes

from .._formats.attributes import NodeReplies, PortReplies, Survey, survey_of
from .._model.topology import Socket
from .libraries import Address, library
from .mad import RETRIES, TIMEOUT_MS, Access

_ATTRIBUTE = ctypes.c_uint8 * 64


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


def survey_fabric(access: Access) -> Survey:
    survey = survey_of(*collect_replies(access), access.port.guid)
    return survey if survey.ports else Survey(silent=[f"the local port {access.port}"])


def collect_replies(access: Access) -> tuple[dict[int, NodeReplies], dict[Socket, PortReplies]]:
    discovery = library("libibnetdisc.so.5")
    discovery.ibnd_discover_fabric.restype = ctypes.c_void_p
    config = _Config(in_flight=4, timeout=TIMEOUT_MS, retries=RETRIES, m_key=access.m_key)
    fabric = ctypes.c_void_p(
        discovery.ibnd_discover_fabric(access.port.device.encode(), access.port.number, None, ctypes.byref(config))
    )
    nodes: dict[int, NodeReplies] = {}
    ports: dict[Socket, PortReplies] = {}
    if not fabric:
        return nodes, ports
    try:
        addresses: list[int] = []
        discovery.ibnd_iter_ports(fabric, _Visitor(lambda port, _context: addresses.append(port)), None)
        for port in map(_Port.from_address, addresses):
            node = port.node.contents
            if node.guid not in nodes:
                route = tuple(node.address.path.ports[1 : node.address.path.hops + 1])
                nodes[node.guid] = NodeReplies(bytes(node.info), bytes(node.switch_info), node.description, route)
            far = _Port.from_address(port.far) if port.far else None
            far_end = Socket(far.node.contents.guid, far.number) if far else None
            ports[Socket(node.guid, port.number)] = PortReplies(port.guid, bytes(port.info), far_end)
    finally:
        discovery.ibnd_destroy_fabric(fabric)
    return nodes, ports
