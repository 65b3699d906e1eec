"""One reading of the fabric by our packet code, and the same questions put to infiniband-diags."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from .._formats import diags
from .._formats.ibnetdiscover import parse_dump
from .._formats.sa_records import (
    MEMBERS,
    PathQuery,
    describe_group,
    path_request,
    read_path,
    table_request,
)
from .._info.fabric import Fabric
from .._live.diags import ask_tool, directed
from .._live.keys import Keys
from .._live.local_ports import general_services_port, local_ports
from .._live.sa_client import SaClient, default_key_slot
from .._model.comparison import Fields, Readings
from .._model.errors import FabricError, located
from .._model.topology import Node, Socket, Topology
from .._model.values import format_guid

_MOST_PATHS = 8
# Other groups come and go with the hosts' programs.
_BROADCAST_GROUP = re.compile(r"ff1.:401b:\w+::ffff:ffff")


class NoWayError(Exception):
    """Why this fabric leaves a tool no way to answer."""


@dataclass
class SideBySide:
    fabric: Fabric
    sample: Sequence[int]  # Port GUIDs. Those that this walk has not found are passed over.

    def nodes(self) -> Readings:
        """Descriptions are compared as ibnetdiscover prints them: 63 bytes, with blanks for all but plain ASCII."""

        def fields(node: Node, description: bytes) -> Fields:
            printable = re.sub(rb"[^!-~]+", b" ", description[:63]).strip().decode()
            return {"kind": node.kind, "port_count": node.port_count, "description": printable}

        ours, replies = self.fabric.subnet.topology.nodes, self.fabric.nodes
        return Readings(
            {format_guid(guid): fields(node, replies[guid].description) for guid, node in ours.items()},
            {format_guid(guid): fields(node, node.description.encode()) for guid, node in self._dump().nodes.items()},
        )

    def ports(self) -> Readings:
        def ports_of(topology: Topology) -> dict[str, Fields]:
            return {
                _socket(end): {"port_guid": format_guid(topology.nodes[end.node].guid_at(end.number) or 0)}
                for end in topology.cables()
                if not topology.nodes[end.node].is_switch
            }

        return self._beside_dump(ports_of)

    def cables(self) -> Readings:
        return self._beside_dump(lambda topology: {cable: {"cabled": True} for cable in _speeds(topology)})

    def speeds(self) -> Readings:
        """Of the cables that both have found, and whose speed ibnetdiscover has a name for."""
        ours, theirs = _speeds(self.fabric.subnet.topology), _speeds(self._dump())
        both = [cable for cable in ours if theirs.get(cable)]
        if not both and ours.keys() & theirs.keys():
            raise FabricError("ibnetdiscover knows none of these speeds. Install a newer infiniband-diags.")
        return Readings(*({cable: {"speed": side[cable]} for cable in both} for side in (ours, theirs)))

    def node_info(self) -> Readings:
        """Shows that each route leads to the port that we take it for."""
        ours: dict[str, Fields] = {}
        theirs: dict[str, Fields] = {}
        for port in self._sampled:
            node, name = self.fabric.subnet.topology.nodes[self.fabric.sockets[port].node], format_guid(port)
            ours[name] = {
                "node_guid": format_guid(node.guid),
                "port_guid": name,
                "port_count": node.port_count,
                "pkey_capacity": node.pkey_capacity,
            }
            text = self._ask_port("smpquery", port, "nodeinfo")
            theirs[name] = None if text is None else diags.read_node_info(text)
        return Readings(ours, theirs)

    def port_info(self) -> Readings:
        """Of each sampled port, and of the switch port that it is cabled to."""
        fabric, nodes = self.fabric, self.fabric.subnet.topology.nodes
        asked = {fabric.sockets[port]: port for port in self._sampled}  # With the end port that answers for it.
        for socket in list(asked):
            far = fabric.ports[socket].far_end
            if far and far in fabric.ports and nodes[far.node].is_switch:
                asked[far] = fabric.ports[far].guid
        ours: dict[str, Fields] = {}
        theirs: dict[str, Fields] = {}
        for socket, port in asked.items():
            is_switch, is_cabled = nodes[socket.node].is_switch, fabric.ports[socket].far_end is not None
            is_end_port, described = not (is_switch and socket.number), fabric.info_at(socket).describe()
            own = {name: described[name] for name in diags.port_info_names(is_end_port, is_cabled)}
            text = self._ask_port("smpquery", port, "--extended", "portinfo", number=socket.number)
            printed = None if text is None else diags.read_port_info(text, is_end_port, is_cabled)
            has_speed = is_end_port and is_cabled and described["speed"] in diags.NAMED_SPEEDS
            if text and printed and has_speed and (speed := diags.read_speed(text)):
                own["speed"], printed["speed"] = described["speed"], speed
            ours[_socket(socket)], theirs[_socket(socket)] = own, printed
        return Readings(ours, theirs)

    def pkey_tables(self) -> Readings:
        ours: dict[str, Fields] = {}
        theirs: dict[str, Fields] = {}
        for port, table in self.fabric.channel.pkey_tables(self.fabric.subnet, self._sampled).items():
            text = self._ask_port("smpquery", port, "pkeys")
            ours[format_guid(port)] = None if table is None else {"pkeys": table.describe()}
            theirs[format_guid(port)] = None if text is None else {"pkeys": diags.read_pkeys(text).describe()}
        return Readings(ours, theirs)

    def managers(self) -> Readings:
        subnet = self.fabric.subnet
        ours: dict[str, Fields] = {}
        theirs: dict[str, Fields] = {}
        for port in (port for port in self._sampled if port in subnet.manager_ports):
            name, answer = format_guid(port), self.fabric.channel.manager(subnet.routes[port])
            ours[name] = {"port_guid": name, "priority": answer.priority, "state": answer.state} if answer else None
            text = self._ask_port("sminfo", port)
            theirs[name] = None if text is None else diags.read_manager(text)
        if not ours:
            raise NoWayError("no subnet manager runs.")
        return Readings(ours, theirs)

    def paths(self) -> Readings:
        client, fabric = self._sa_client(), self.fabric
        source = fabric.info_at(fabric.sockets[fabric.local_port]).lid
        lids = [lid for port in self._sampled if (lid := fabric.info_at(fabric.sockets[port]).lid)]
        ours: dict[str, Fields] = {}
        theirs: dict[str, Fields] = {}
        for lid in lids[:_MOST_PATHS]:
            name, reply = f"LID {source} to {lid}", client.ask(path_request(PathQuery(source, lid)))
            is_answered = reply is not None and not reply.status
            ours[name] = (
                _first([read_path(each)._asdict() for each in reply.records]) if reply and is_answered else None
            )
            text = self._ask_sa("PathRecord", "--slid", source, "--dlid", lid)
            theirs[name] = None if text is None else _first(diags.read_paths(text))
        return Readings(ours, theirs)

    def groups(self) -> Readings:
        """The SA's table of multicast groups, which on a large fabric is a reply of many packets."""

        def broadcast_groups(groups: Sequence[Mapping[str, object]]) -> Fields:
            return {str(each["mgid"]): each["mlid"] for each in groups if _BROADCAST_GROUP.fullmatch(str(each["mgid"]))}

        reply = self._sa_client().ask(table_request(MEMBERS))
        text = self._ask_sa("MCMemberRecord")
        ours = broadcast_groups(list(map(describe_group, reply.records))) if reply and not reply.status else None
        theirs = None if text is None else broadcast_groups(diags.read_groups(text))
        if not ours and not theirs:
            raise NoWayError("the SA shows no broadcast group to a query without its key.")
        return Readings({"broadcast groups": ours}, {"broadcast groups": theirs})

    @property
    def _sampled(self) -> list[int]:
        return [port for port in self.sample if port in self.fabric.subnet.ports]

    def _sa_client(self) -> SaClient:
        fabric = self.fabric
        if not fabric.sa_client or not fabric.subnet.manager_ports:
            raise NoWayError("no subnet manager runs, or none has brought this port up.")
        if default_key_slot(fabric.channel, fabric.subnet.ports[fabric.local_port].pkey_capacity):
            raise NoWayError("saquery sends with the P_Key at index 0, which on this port does not reach the SA.")
        return fabric.sa_client

    def _ask_port(self, tool: str, port: int, *query: str, number: int | None = None) -> str | None:
        access, route = self.fabric.local.access, directed(self.fabric.subnet.routes[port])
        arguments = ["--Direct", *query, route, *([] if number is None else [number])]
        key = self._keys.of_port(port)
        return None if key is None else ask_tool(tool, arguments, access.port, key)

    def _ask_sa(self, *query: object) -> str | None:
        return ask_tool("saquery", query, general_services_port(self.fabric.local.access.port, local_ports()))

    @cached_property
    def _keys(self) -> Keys:
        return self.fabric.local.access.keys()

    def _common_key(self) -> int:
        """The one key that ibnetdiscover sends to every port, silent ones too."""
        if self._keys.shared is not None:
            return self._keys.shared
        subnet = self.fabric.subnet
        key, *others = {self._keys.of_port(port) for port in subnet.ports}
        if key is None or others or subnet.silent:
            raise NoWayError("ibnetdiscover sends one M_Key to all ports, and these do not all have the same.")
        return key

    def _beside_dump(self, read: Callable[[Topology], dict[str, Fields]]) -> Readings:
        return Readings(read(self.fabric.subnet.topology), read(self._dump()))

    def _dump(self) -> Topology:
        if isinstance(self._dump_or_error, FabricError):
            raise self._dump_or_error
        return self._dump_or_error

    @cached_property
    def _dump_or_error(self) -> Topology | FabricError:
        """Four comparisons share one run of ibnetdiscover, whether it works or not."""
        access = self.fabric.local.access
        try:
            text = ask_tool("ibnetdiscover", ["--node-name-map", os.devnull], access.port, self._common_key()) or ""
            if not re.search(r"(?m)^\[\d+\]", text):
                return FabricError(f"ibnetdiscover found no cable. Check the link of {access.port}.")
            with located("the output of ibnetdiscover"):
                return parse_dump(text)
        except FabricError as error:
            return error


def _socket(socket: Socket) -> str:
    return f"{format_guid(socket.node)} port {socket.number}"


def _speeds(topology: Topology) -> dict[str, str]:
    """By cable."""
    return {" to ".join(map(_socket, sorted((link.a, link.b)))): link.speed for link in topology.links}


def _first(paths: Sequence[Mapping[str, object]]) -> Fields:
    return paths[0] if paths else {"path": "none"}
