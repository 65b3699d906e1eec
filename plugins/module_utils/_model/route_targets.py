"""The switches and links to route around: from what users type to switch ports."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from .errors import FabricError, did_you_mean, first_few, located
from .naming import WORD, switch_name_in
from .topology import MOST_PORTS, SWITCH, Node, Socket, Topology
from .values import LOOKS_LIKE_GUID, as_list, format_guid, parse_guid, parse_number


@dataclass(frozen=True)
class Target:
    name: str  # spine1, or leaf3/21 for a link. A GUID stands in for a switch that has no name of its own.
    switch: int
    port: int | None  # None for the whole switch.
    ends: tuple[Socket, ...]  # The switch ports that no route may leave by.
    disabled: tuple[Socket, ...] = ()  # The ports that were disabled for it, and are to be enabled again.

    @property
    def address(self) -> str:
        return format_guid(self.switch) + (f"/{self.port}" if self.port else "")

    def is_same(self, other: Target) -> bool:
        """Whether both are one switch or link. A link can be named from either end."""
        if self.port and other.port:
            return Socket(self.switch, self.port) in other.ends or Socket(other.switch, other.port) in self.ends
        return self.address == other.address

    def to_json(self) -> dict[str, Any]:
        ends = [[format_guid(end.node), end.number] for end in self.ends]
        return {"name": self.name, "switch": format_guid(self.switch), "port": self.port, "ends": ends}

    @classmethod
    def from_json(cls, entry: Mapping[str, Any]) -> Target:
        ends = tuple(Socket(int(node, 16), number) for node, number in entry["ends"])
        return cls(entry["name"], int(entry["switch"], 16), entry["port"], ends)


class Mention(NamedTuple):
    """A target as it was typed."""

    switch: str | int  # A name or description, or a GUID.
    port: int | None

    def __str__(self) -> str:
        switch = self.switch if isinstance(self.switch, str) else format_guid(self.switch)
        return switch + (f"/{self.port}" if self.port else "")

    def means(self, target: Target) -> bool:
        """Whether this names the target. The fabric is not asked, since the target may be gone from it."""
        if isinstance(self.switch, str):
            return str(self).lower() == target.name.lower()
        if self.port and target.port:
            return Socket(self.switch, self.port) in target.ends
        return str(self) == target.address


class UnknownSwitchError(FabricError):
    pass


def mentions_in(item: object) -> Iterator[Mention]:
    """The targets in `SWITCH`, `SWITCH/PORT`, or a mapping with `switch` and perhaps `port`, which may be a list."""
    if isinstance(item, Mapping):
        if "switch" not in item or set(item) - {"switch", "port"}:
            raise FabricError(f"a mapping has switch and, for a link, port. This has {', '.join(map(str, item))}.")
        switch, ports = item["switch"], as_list(item.get("port"))
        if "port" in item and not ports:
            raise FabricError("port is empty. Give a number, or leave it out to mean the whole switch.")
    elif isinstance(item, str) and re.search(r"/\s*(\[[\d\s,-]+\]|\d+(\s*[,-]\s*\d+)+)\s*$", item):
        raise FabricError(f"{item!r} has several ports. List them as in {{switch: leaf7, port: [21, 22]}}.")
    else:
        link = re.fullmatch(r"(.*\S)\s*/\s*([0-9]+)", item.strip()) if isinstance(item, str) else None
        switch, ports = (link[1], [link[2]]) if link else (item, [])
    if not isinstance(switch, (str, int)) or isinstance(switch, bool) or not str(switch).strip():
        raise FabricError(f"{switch!r} is not the name or GUID of a switch.")
    switch = (
        parse_guid(switch) if isinstance(switch, int) or LOOKS_LIKE_GUID.fullmatch(switch.strip()) else switch.strip()
    )
    with located("port"):
        numbers: list[int | None] = [parse_number(port, 1, MOST_PORTS) for port in ports]
    return (Mention(switch, number) for number in numbers or [None])


class Switches:
    """Finds the switches of a topology, and names them."""

    def __init__(self, topology: Topology) -> None:
        self._topology, self.cables = topology, topology.cables()
        self._known: dict[str | int, dict[int, Node]] = {}
        for node in topology.nodes.values():
            if node.kind == SWITCH:
                host = switch_name_in(node.description).host
                for key in (node.guid, node.port_guids[0], node.description.strip().lower(), host.lower()):
                    self._known.setdefault(key, {})[node.guid] = node

    def target(self, mention: Mention) -> Target:
        node, port = self._find(mention.switch), mention.port
        if port is None:
            # Whatever passes through must leave, so its own ports are enough, however it is cabled later.
            ends = tuple(Socket(node.guid, number) for number in range(1, node.port_count + 1))
            return Target(self.name(node.guid), node.guid, None, ends)
        if port > node.port_count:
            raise FabricError(f"{self.name(node.guid)} has no port {port}. Its ports are 1 to {node.port_count}.")
        near = Socket(node.guid, port)
        far = self.cables[near].b if near in self.cables else None
        ends = (near, far) if far and self._topology.nodes[far.node].kind == SWITCH else (near,)
        return Target(self.port_name(near), node.guid, port, ends)

    def name(self, guid: int) -> str:
        short = switch_name_in(self._topology.nodes[guid].description).host if guid in self._topology.nodes else ""
        if re.fullmatch(WORD, short) and not LOOKS_LIKE_GUID.fullmatch(short) and len(self._called(short)) == 1:
            return short
        return format_guid(guid)

    def ports_called(self, switch: str | int) -> list[int]:
        """Port 0 of each switch with this name or GUID."""
        return [node.port_guids[0] for node in self._called(switch).values()]

    def port_name(self, socket: Socket) -> str:
        return f"{self.name(socket.node)}/{socket.number}"

    def _called(self, switch: str | int) -> dict[int, Node]:
        return self._known.get(switch.lower() if isinstance(switch, str) else switch, {})

    def _find(self, switch: str | int) -> Node:
        found = self._called(switch)
        if len(found) > 1:
            raise FabricError(
                f"{len(found)} switches are called {switch!r}: {first_few(map(format_guid, sorted(found)))}. "
                "Give the GUID of the one you mean."
            )
        if found:
            return next(iter(found.values()))
        for node in self._topology.nodes.values():
            if switch in (node.guid, *node.port_guids.values(), node.description, *node.description.split()[:1]):
                raise FabricError(f"{Mention(switch, None)} is no switch, and its own link cannot be routed around.")
        names = [key for key in self._known if isinstance(key, str)]
        hint = did_you_mean(switch, names) if isinstance(switch, str) else ""
        raise UnknownSwitchError(f"there is no switch {Mention(switch, None)}.{hint}")
