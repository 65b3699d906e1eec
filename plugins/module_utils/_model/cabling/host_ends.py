"""Finds the adapters' ports that a plan's names and labels mean."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import NamedTuple

from ..host_names import HostNames
from ..naming import WORD, claimed_names, contested, name_in
from ..topology import PortName, Socket, Topology
from .plan import PlannedEnd

_DEVICE_AND_PORT = re.compile(rf"({WORD}?)(?:(?: ?[/:] ?p?| p| port ?| )([0-9]))?", re.I)
_COUNTED = re.compile(r"(?:(?:port|hca|p)[ _-]?)?([0-9]{1,3})", re.I)
_BY_DRIVER = re.compile(r"mlx[45]_([0-9]{1,3})", re.I)


class HostLabel(NamedTuple):
    host: str
    device: str
    port: int | None = None  # Of an adapter that has several.


def host_label_in(end: PlannedEnd) -> HostLabel:
    """The parts of `mlx5_0`, `gpu01 mlx5_0`, `HCA-2/1` or `mlx5_0 P1`. The number 1 is mlx5_0, and 2 is mlx5_1."""
    label, described = end.label, name_in(end.name) if " " in end.name else None
    if described and (number := _COUNTED.fullmatch(label)):
        return HostLabel(*described, int(number[1]))
    host, (first, _space, rest) = described.host if described else end.name, label.partition(" ")
    if first.lower().partition(".")[0] == host.lower().partition(".")[0]:
        label = rest or "hca"
    match = _DEVICE_AND_PORT.fullmatch(re.sub(r"(?i)^port ?(?=\d)|(?<=^hca) (?=\d)", "", label))
    device, port = (match[1], int(match[2]) if match[2] else None) if match else (label, None)
    if re.fullmatch(r"0*[1-9][0-9]{0,2}", device):
        device = f"mlx5_{int(device) - 1}"
    return HostLabel(host, device, port)


def position_of(device: str) -> int | None:
    """0 for mlx5_0 and for HCA-1, which is what NVIDIA's drivers call it. None for a name that tells no order."""
    if match := _BY_DRIVER.fullmatch(device):
        return int(match[1])
    match = _COUNTED.fullmatch(device)
    return int(match[1]) - 1 if match else None


def scheme_of(device: str) -> str:
    """What the names of one way of naming have in common: ib0 and ib1, or ibp11s0f0 and ibs2."""
    if position_of(device) is not None:
        return "counted"
    return "by slot" if re.match(r"(?i)ib[Ppso]\d", device) else re.sub(r"\d+", "", device.lower())


def port_names(known: Topology, seen: Topology) -> dict[int, PortName]:
    """The topology file's names, and descriptions only for the hosts and adapters of which it knows nothing."""
    claims, present, earlier = claimed_names(seen), seen.sockets(), known.sockets()
    hosts = {name.host.lower().partition(".")[0] for name in known.names.values()}
    adapters, doubtful = {earlier[guid].node for guid in known.names}, contested(claims, seen)
    new = {
        guid: name
        for guid, name in claims.items()
        if guid not in doubtful
        and present[guid].node not in adapters
        and name.host.lower().partition(".")[0] not in hosts
    }
    return {**new, **known.names}


class Hosts:
    def __init__(self, names: Mapping[int, PortName], sockets: Mapping[int, Socket]) -> None:
        self._sockets = sockets
        self.devices: dict[str, dict[str, list[int]]] = {}  # By host and device, the ports' GUIDs.
        self._spellings: dict[str, list[str]] = {}
        for guid, (host, device) in sorted(names.items(), key=lambda item: (item[1], sockets[item[0]])):
            self.devices.setdefault(host, {}).setdefault(device, []).append(guid)
        for host in self.devices:
            self._spellings.setdefault(host.lower(), []).append(host)
        self._names = HostNames(self._spellings)

    def candidates(self, name: str) -> list[str]:
        if name in self.devices:
            return [name]
        return [host for folded in self._names.candidates(name.lower()) for host in self._spellings[folded]]

    def ports(self, host: str, label: HostLabel) -> list[int]:
        """The GUIDs of the host's ports that fit the label."""
        devices, position = self.devices[host], position_of(label.device)
        fitting = [device for device in devices if device.lower() == label.device.lower()]
        if not fitting and position is not None:
            fitting = [device for device in devices if position_of(device) == position]
        guids = [guid for device in fitting for guid in devices[device]]
        return [guid for guid in guids if label.port in (None, self._sockets[guid].number)]

    def is_foreign(self, host: str, label: HostLabel) -> bool:
        """Whether the plan names the host's devices in another way than the host, as with ib0 and mlx5_0."""
        return scheme_of(label.device) not in map(scheme_of, self.devices[host])
