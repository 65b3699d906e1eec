"""Walks the fabric by directed route, one ring of nodes at a time."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence

from .._formats.attributes import NodeReplies, PortReplies, Route, Subnet, subnet_of
from .._formats.port_info import LINK_UP, PortInfo, physical_state
from .._model.topology import Socket
from .mad import NODE_DESCRIPTION, NODE_INFO, PORT_INFO, SWITCH_INFO, Access, Channel, open_channel
from .pipeline import MOST_HOPS

_SWITCH = 2
_KIND, _PORT_COUNT, _NODE_GUID, _PORT_GUID, _ARRIVAL_PORT = 2, 3, slice(12, 20), slice(20, 28), 36  # In NodeInfo.


def discover_subnet(access: Access, patient_until: float = math.inf, known_silent: Collection[Socket] = ()) -> Subnet:
    """The subnet. Past `patient_until`, what does not answer is not waited for, so more may be reported as silent.

    Nothing is asked behind the sockets in `known_silent`, which saves a caller that polls their timeouts.
    """
    subnet = subnet_of(*_Walk(open_channel(access), False, patient_until).run(known_silent), access.port.guid)
    return subnet if subnet.ports else Subnet(silent=[f"the local port {access.port}"])


def collect_replies(access: Access) -> tuple[dict[int, NodeReplies], dict[Socket, PortReplies]]:
    """Every port's own PortInfo, which is more than `discover_subnet` reads."""
    return _Walk(open_channel(access), True, math.inf).run()


class _Walk:
    """Collects the replies. A node or port that leaves a query unanswered is left out, and so reported as silent."""

    def __init__(self, channel: Channel, asks_both_ends: bool, patient_until: float) -> None:
        self._channel, self._asks_both_ends, self._patient_until = channel, asks_both_ends, patient_until
        self._nodes: dict[int, NodeReplies] = {}
        self._port_info: dict[Socket, bytes] = {}
        self._port_guids: dict[Socket, int] = {}
        self._cables: dict[Socket, Socket] = {}

    def run(self, known_silent: Collection[Socket] = ()) -> tuple[dict[int, NodeReplies], dict[Socket, PortReplies]]:
        exits: Mapping[Socket | None, Route] = {None: ()}
        while exits:
            exits = {socket: route for socket, route in self._cross(exits).items() if socket not in known_silent}
        ports = {
            socket: PortReplies(self._port_guids[socket], info, self._cables.get(socket))
            for socket, info in self._port_info.items()
        }
        answering = {socket.node for socket in ports}
        return {guid: node for guid, node in self._nodes.items() if guid in answering}, ports

    def _cross(self, exits: Mapping[Socket | None, Route]) -> dict[Socket | None, Route]:
        """Learn what is behind these sockets, and return the sockets that lead further."""
        arrivals = [
            (near, route, Socket(int.from_bytes(info[_NODE_GUID], "big"), info[_ARRIVAL_PORT]), info)
            for (near, route), info in zip(exits.items(), self._ask(NODE_INFO, [(way, 0) for way in exits.values()]))
            if info
        ]
        new: dict[int, tuple[Route, bytes]] = {}
        for _near, route, far, info in arrivals:
            if far.node not in self._nodes:
                new.setdefault(far.node, (route, info))
        self._add_nodes(new)

        adapter_ports: dict[Socket, Route] = {}
        for _near, route, far, info in arrivals:
            if far.node in self._nodes and info[_KIND] != _SWITCH:
                adapter_ports[far], self._port_guids[far] = route, int.from_bytes(info[_PORT_GUID], "big")
        self._read_ports(adapter_ports)
        # An adapter's first answer tells whether it has extended speeds. They are needed where no switch tells them.
        self._read_ports(
            {
                far: route
                for near, route, far, _info in arrivals
                if far in adapter_ports
                and self._modifier(far) != far.number
                and (self._asks_both_ends or not near or self._nodes[near.node].node_info[_KIND] != _SWITCH)
            }
        )

        for near, _route, far, info in arrivals:
            if near and far.node in self._nodes and (info[_KIND] == _SWITCH or far in self._port_info):
                self._cables[near], self._cables[far] = far, near
        onward = self._read_switch_ports([guid for guid in new if Socket(guid, 0) in self._port_info])
        # Adapters pass nothing on, except the one that the walk starts from.
        return self._unexplored({**onward, **adapter_ports} if None in exits else onward)

    def _add_nodes(self, new: Mapping[int, tuple[Route, bytes]]) -> None:
        descriptions = self._ask(NODE_DESCRIPTION, [(route, 0) for route, _info in new.values()])
        switches = {guid: (route, 0) for guid, (route, info) in new.items() if info[_KIND] == _SWITCH}
        switch_info = dict(zip(switches, self._ask(SWITCH_INFO, list(switches.values()))))
        own_ports = dict(zip(switches, self._ask(PORT_INFO, list(switches.values()))))
        for (guid, (route, info)), description in zip(new.items(), descriptions):
            as_switch, own_port = switch_info.get(guid, bytes(64)), own_ports.get(guid)
            if description and as_switch and (own_port or guid not in switches):
                self._nodes[guid] = NodeReplies(info, as_switch, description.partition(b"\0")[0], route)
                if own_port:
                    self._port_info[Socket(guid, 0)] = own_port
                    self._port_guids[Socket(guid, 0)] = int.from_bytes(info[_PORT_GUID], "big")

    def _read_switch_ports(self, switches: Sequence[int]) -> dict[Socket, Route]:
        """The ports that were asked. Both ends of a cable agree on state and speed, so between switches one is."""
        asked: dict[Socket, Route] = {}
        for guid in switches:
            node, port_guid = self._nodes[guid], self._port_guids[Socket(guid, 0)]
            for number in range(1, node.node_info[_PORT_COUNT] + 1):
                socket = Socket(guid, number)
                self._port_guids[socket] = port_guid
                far = None if self._asks_both_ends else self._cables.get(socket)
                if far and self._nodes[far.node].node_info[_KIND] == _SWITCH:
                    self._port_info[socket] = self._port_info[far]
                else:
                    asked[socket] = node.route
        self._read_ports(asked)
        return asked

    def _read_ports(self, routes: Mapping[Socket, Route]) -> None:
        answers = self._ask(PORT_INFO, [(route, self._modifier(socket)) for socket, route in routes.items()])
        self._port_info.update((socket, info) for socket, info in zip(routes, answers) if info)

    def _modifier(self, socket: Socket) -> int:
        """The modifier for the port's PortInfo, by the capabilities that it or its switch has shown so far."""
        known = self._port_info.get(Socket(socket.node, 0)) or self._port_info.get(socket)
        return PortInfo(known, known).modifier(socket.number) if known else socket.number

    def _unexplored(self, routes: Mapping[Socket, Route]) -> dict[Socket | None, Route]:
        return {
            socket: (*route, socket.number)
            for socket, route in routes.items()
            if socket in self._port_info
            and physical_state(self._port_info[socket]) == LINK_UP
            and socket not in self._cables
            and len(route) < MOST_HOPS
        }

    def _ask(self, attribute: int, targets: Sequence[tuple[Route, int]]) -> list[bytes | None]:
        queries = [(route, attribute, modifier) for route, modifier in targets]
        return self._channel.get_many(queries, self._patient_until)
