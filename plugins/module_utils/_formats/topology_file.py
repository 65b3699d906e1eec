"""The committed topology: YAML with one port or cable a line, sorted, and without LIDs or dates."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from .._model import limits
from .._model.errors import FabricError, located
from .._model.naming import name_in
from .._model.topology import ADAPTER, MOST_PORTS, ROUTER, SWITCH, UNKNOWN_CAPACITY, Link, Node, Socket, Topology
from .._model.values import MTU_BYTES, as_list, format_guid, parse_guid, parse_number, printable
from .yaml_data import read_yaml

FORMAT_VERSION = 1
_UNKNOWN = "unknown"
_HEADER = "# Written by ibfabric.core.discover. Partitions and rules get their names from this file.\n"


def is_topology_file(text: str) -> bool:
    if "format_version" not in text and "switch_links" not in text:  # Spares a large dump the slow search.
        return False
    return re.search(r"""(?:^|[\r\n{,])[^\S\r\n]*["']?(format_version|switch_links)["']?\s*:""", text) is not None


def render_topology_file(topology: Topology) -> str:
    cables, sockets = topology.cables(), topology.sockets()
    mtus = topology.port_mtus()
    # Said once, so that a file gains few lines when it first gets MTUs.
    counts = Counter(mtus.get(guid) for guid, socket in sockets.items() if socket.number)
    usual_mtu = max(counts, key=lambda mtu: (counts[mtu], mtu or 0), default=None)

    def port_entry(guid: int) -> dict[str, Any]:
        socket = sockets[guid]
        node, cable = topology.nodes[socket.node], cables.get(socket)
        entry: dict[str, Any] = {"guid": format_guid(guid), "node": format_guid(node.guid), "port": socket.number}
        mtu = None if mtus.get(guid) == usual_mtu else mtus.get(guid, _UNKNOWN)
        return {**entry, "pkeys": _known(node.pkey_capacity), "mtu": mtu, **(_far_end(cable) if cable else {})}

    lines = [
        _HEADER + f"format_version: {FORMAT_VERSION}",
        *([f"usual_mtu: {usual_mtu}"] if usual_mtu else []),
        "hosts:",
    ]
    host = None
    for guid, name in sorted(topology.names.items(), key=lambda item: (item[1], item[0])):
        if name.host != host:
            lines.append(f'  "{(host := name.host)}":')
        lines.append(f"    - {_flow({'device': name.device, **port_entry(guid)})}")

    lines.append("unnamed_ports:")
    for guid, socket in sorted(sockets.items()):
        node = topology.nodes[socket.node]
        if node.kind != SWITCH and guid not in topology.names:
            kind = ROUTER if node.kind == ROUTER else None
            lines.append(f"  - {_flow({**port_entry(guid), 'kind': kind, 'description': node.description})}")

    lines += _plane_lines(topology, cables)
    lines.append("switches:")
    switches = {guid: node for guid, node in sorted(topology.nodes.items()) if node.kind == SWITCH}
    for guid, node in switches.items():
        sizes = {"pkeys": _known(node.pkey_capacity), "enforced_pkeys": _known(node.enforced_pkey_capacity)}
        entry = {"guid": format_guid(guid), "description": node.description, "ports": node.port_count, **sizes}
        lines.append(f"  - {_flow(entry)}")

    lines.append("switch_links:")
    for socket, cable in sorted(cables.items()):
        if socket <= cable.b and socket.node in switches and cable.b.node in switches:
            lines.append(f"  - {_flow({'from': format_guid(socket.node), 'port': socket.number, **_far_end(cable)})}")
    return "\n".join(lines) + "\n"


def _plane_lines(topology: Topology, cables: Mapping[Socket, Link]) -> list[str]:
    """The section with each XDR port's further planes. A fabric without any has none."""
    planes = [(guid, Socket(node.guid, n)) for node in topology.nodes.values() for n, guid in node.planes.items()]
    entries = [
        {"guid": format_guid(guid), "port": socket.number, **(_far_end(cables[socket]) if socket in cables else {})}
        for guid, socket in sorted(planes)
    ]
    return ["planes:", *(f"  - {_flow(entry)}" for entry in entries)] if entries else []


def parse_topology_file(text: str) -> Topology:
    limits.TOPOLOGY_FILE_LINES.check(limits.lines_in(text))
    return topology_in(read_yaml(text))


def topology_in(document: Any) -> Topology:
    version = document.get("format_version") if isinstance(document, dict) else None
    if str(version) != str(FORMAT_VERSION):
        mend = "Upgrade ibfabric.core." if str(version).isdigit() else "Restore that line from git."
        raise FabricError(f"format_version is {version!r:.60}, and this release reads {FORMAT_VERSION}. {mend}")

    with located("usual_mtu"):
        reader = _Reader(_parse_mtu(document.get("usual_mtu")))
    hosts = document.get("hosts") or {}
    if not isinstance(hosts, dict):
        raise FabricError("hosts must map each name to a list of ports.")
    sections: list[tuple[str, Any, str | None]] = [
        ("switches", document.get("switches"), None),
        ("switch_links", document.get("switch_links"), None),
        ("unnamed_ports", document.get("unnamed_ports"), None),
        *((f"hosts.{host}", entries, str(host)) for host, entries in hosts.items()),
        ("planes", document.get("planes"), None),
    ]
    for section, entries, host in sections:
        for position, entry in enumerate(as_list(entries or None)):
            try:
                reader.read(section, entry, host)
            except FabricError:
                with located(f"{section}[{position}]"):
                    raise
            except (KeyError, TypeError, AttributeError) as error:
                detail = f"it lacks {error}" if isinstance(error, KeyError) else "it is not a port, switch or cable"
                raise FabricError(
                    f"{section}[{position}]: {detail}. Restore the line from git, or run discover."
                ) from None
    return reader.finished()


class _Reader:
    def __init__(self, usual_mtu: int | None) -> None:
        self._topology, self._usual_mtu = Topology(), usual_mtu
        self._cables: dict[Socket, Link] = {}
        self._guids: set[int] = set()
        self._owners: dict[int, Node] = {}  # Of adapters' and routers' ports.
        # The same few values come up on line after line.
        remembered = lru_cache(maxsize=None, typed=True)
        self._node_guid, self._speed = remembered(parse_guid), remembered(_parse_speed)
        self._port = remembered(lambda value: parse_number(value, 1, MOST_PORTS))
        self._capacity = remembered(lambda value: UNKNOWN_CAPACITY if value is None else parse_number(value, 0, 0xFFFF))

    def read(self, section: str, entry: Any, host: str | None) -> None:
        if section == "switch_links":
            self._cable(Socket(self._node_guid(entry["from"]), self._port(entry["port"])), entry)
            return
        if section == "planes":
            self._plane(parse_guid(entry["guid"]), entry)
            return
        guid, description = parse_guid(entry["guid"]), str(entry.get("description", ""))
        if guid in self._guids:
            raise FabricError(f"{format_guid(guid)} is listed twice. Keep one entry.")
        self._guids.add(guid)
        capacity = self._capacity(entry.get("pkeys"))
        if section == "switches":
            ports, enforced = self._port(entry["ports"]), self._capacity(entry.get("enforced_pkeys"))
            self._topology.nodes[guid] = Node(guid, SWITCH, description, ports, {0: guid}, capacity, enforced)
            return
        if host is not None:
            description = f"{host} {entry['device']}"
            name = name_in(description)
            if not name or name != (host, str(entry["device"])):
                raise FabricError(f"{description!r} cannot be a name. Use letters, digits and . _ -")
            self._topology.names[guid] = name
        node_guid, number = parse_guid(entry["node"]), self._port(entry["port"])
        kind = ROUTER if entry.get("kind") == ROUTER else ADAPTER
        node = self._topology.nodes.setdefault(node_guid, Node(node_guid, kind, description, number, {}, capacity))
        if node.kind != kind:
            raise FabricError(f"the node {format_guid(node_guid)} is listed as a {node.kind} too. Mend one entry.")
        self._owners[guid] = node
        if mtu := _parse_mtu(entry["mtu"]) if "mtu" in entry else self._usual_mtu:
            node.port_mtus[guid] = mtu
        self._plug(node, number, guid, entry)

    def _plane(self, guid: int, entry: Mapping[str, Any]) -> None:
        if guid not in self._owners:
            raise FabricError(f"{format_guid(guid)} is not a listed port. Take its planes out too.")
        self._plug(self._owners[guid], self._port(entry["port"]), guid, entry)

    def _plug(self, node: Node, number: int, guid: int, entry: Mapping[str, Any]) -> None:
        if node.guid_at(number):
            raise FabricError(f"port {number} of {format_guid(node.guid)} is listed twice. Mend its node or port.")
        node.add_port(number, guid)
        if "to" in entry:
            self._cable(Socket(node.guid, number), entry)

    def _cable(self, near: Socket, entry: Mapping[str, Any]) -> None:
        far = Socket(self._node_guid(entry["to"]), self._port(entry["to_port"]))
        speed, cables = self._speed(entry.get("speed")), self._cables
        link = Link(near, far, speed) if near < far else Link(far, near, speed)
        if near not in cables and far not in cables:
            cables[near] = cables[far] = link
            self._topology.links.append(link)
            return
        for end in (near, far):
            if cables.get(end, link)[:2] != link[:2]:
                raise FabricError(f"port {end.number} of {format_guid(end.node)} already has a cable. Keep one.")

    def finished(self) -> Topology:
        nodes = self._topology.nodes
        limits.TOPOLOGY_NODES.check(len(nodes))
        for guid, number in self._cables:
            node = nodes.get(guid)
            if not node or (number > node.port_count if node.kind == SWITCH else not node.guid_at(number)):
                raise FabricError(f"a cable leads to port {number} of {format_guid(guid)}, which is not listed.")
        return self._topology


def _parse_speed(value: object) -> str:
    speed = "" if value is None else str(value)
    if not re.fullmatch(r"(\d{1,2}x\w{3,5})?", speed):
        raise FabricError(f"{speed!r} is not a speed like 4xHDR.")
    return speed


def _parse_mtu(value: object) -> int | None:
    if value in (None, _UNKNOWN):
        return None
    if str(value) not in map(str, MTU_BYTES.values()):
        raise FabricError(f"{value!r} is not an MTU. Use one of {', '.join(map(str, MTU_BYTES.values()))}.")
    return int(str(value))


def _far_end(cable: Link) -> dict[str, Any]:
    return {"to": format_guid(cable.b.node), "to_port": cable.b.number, "speed": cable.speed or None}


def _known(capacity: int) -> int | None:
    return None if capacity == UNKNOWN_CAPACITY else capacity


def _flow(entry: Mapping[str, Any]) -> str:
    def scalar(value: object) -> str:
        if isinstance(value, str):
            value = printable(value)
        return json.dumps(value, ensure_ascii=False)

    return "{" + ", ".join(f"{name}: {scalar(value)}" for name, value in entry.items() if value is not None) + "}"
