"""Tells which port a packet is meant for. Whether it gets there is for ibsim to say."""

from __future__ import annotations

import struct
from typing import Any

from .agents import Device, EndPort
from .packets import CLASS, DATA, DIRECTED, HOPS, PATH, TO_PERMISSIVE_LID, destination_lid

_NODE_INFO = struct.Struct(">12xQ16xB")  # The node's GUID, and the port at which the query came in.
_PORT_INFO = struct.Struct(">16xH16xB")  # The LID, and the byte that ends in the LMC.


class Wiring:
    def __init__(self, nodes: list[list[Any]], cables: list[list[int]]) -> None:
        """The arguments are those that `describe_devices` gives."""
        self._by_guid: dict[int, Device] = {}
        for guid, ports, *fields in nodes:
            device = self._by_guid[guid] = Device(*fields)
            device.ports = {port[0]: EndPort(device, *port) for port in ports}
        for a, a_number, b, b_number in cables:
            _join(self._by_guid[a], a_number, self._by_guid[b], b_number)
        self.devices = {device.name: device for device in self._by_guid.values()}
        self._by_lid: dict[int, EndPort] = {}
        self._by_route: dict[tuple[EndPort, bytes], EndPort | None] = {}

    def target(self, sender: EndPort, request: bytes) -> EndPort | None:
        start = sender if request.startswith(TO_PERMISSIVE_LID) else self._by_lid.get(destination_lid(request))
        if start is None or request[CLASS] != DIRECTED:
            return start
        way = start, request[PATH : PATH + request[HOPS]]
        if way not in self._by_route:
            end = _follow(*way)
            self._by_route[way] = end and end[0].end_port(end[1])
        return self._by_route[way]

    def learn_node(self, sender: EndPort, request: bytes, expected: EndPort | None, node_info: bytes) -> EndPort | None:
        """The port that has answered. The console can move cables, and this is how the move becomes known."""
        guid, number = _NODE_INFO.unpack_from(node_info, DATA)
        device = self._by_guid.get(guid)
        if device is None or device.end_port(number) is expected:  # The console can also give a node another GUID.
            return expected
        route = request[PATH : PATH + request[HOPS]]
        if route and request.startswith(TO_PERMISSIVE_LID) and (before := _follow(sender, route[:-1])):
            _join(before[0], route[-1], device, number)
            self._by_route.clear()
        return device.end_port(number)

    def learn_lids(self, port: EndPort, port_info: bytes) -> None:
        first, lmc = _PORT_INFO.unpack_from(port_info, DATA)
        for lid in range(first, first + (1 << (lmc & 7))):
            self._by_lid[lid] = port


def _join(a: Device, a_number: int, b: Device, b_number: int) -> None:
    a.cables[a_number], b.cables[b_number] = (b, b_number), (a, a_number)


def _follow(start: EndPort, route: bytes) -> tuple[Device, int] | None:
    end = start.device, start.number
    try:
        for number in route:
            end = end[0].cables[number]
    except KeyError:
        return None
    return end
