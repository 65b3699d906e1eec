"""One look at a fabric. What several subsets need is fetched once, when the first of them asks."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from .._formats.attributes import NodeReplies, PortReplies, Subnet, port_info, subnet_of
from .._formats.port_info import PortInfo
from .._live.discovery import collect_replies
from .._live.mad import Channel, open_channel
from .._live.sa_client import SaAddress, SaClient, default_key_slot, open_sa_client
from .._model.errors import FabricError, first_few
from .._model.tables import Table
from .._model.topology import Socket
from .._model.values import format_guid, guid_and_description
from .local_port import PortAndKeys

NO_ANSWER, CUT_SHORT, HIDDEN, REFUSED = "no_answer", "cut_short", "hidden", "refused"


class Gap(NamedTuple):
    reason: str
    message: str


@dataclass
class Fabric:
    local: PortAndKeys
    nodes: dict[int, NodeReplies] = field(repr=False)
    ports: dict[Socket, PortReplies] = field(repr=False)
    subnet: Subnet
    channel: Channel
    sa_timeout: float
    gaps: list[Gap] = field(default_factory=list)  # Why the subset that is being gathered may lack something.
    unanswered_keys: set[int] = field(default_factory=set, repr=False)  # So that the SA is waited for only once.

    @property
    def local_port(self) -> int:
        return self.local.access.port.guid

    @cached_property
    def sockets(self) -> dict[int, Socket]:
        return self.subnet.topology.sockets()

    def info_at(self, socket: Socket) -> PortInfo:
        return port_info(self.ports, socket)

    def info_of(self, port_guid: int) -> PortInfo | None:
        socket = self.sockets[port_guid]
        return self.info_at(socket) if socket in self.ports else None

    @cached_property
    def pkey_tables(self) -> dict[int, Table | None]:
        return self.channel.pkey_tables(self.subnet, sorted(self.subnet.ports))

    def pkey_table(self, port_guid: int) -> Table | None:
        return self.channel.pkey_table(self.subnet.routes[port_guid], self.subnet.ports[port_guid].pkey_capacity)

    @cached_property
    def sa_client(self) -> SaClient | None:
        """A client of the SA, or None until a subnet manager has brought the local port up."""
        info = self.info_of(self.local_port)
        if not info or info.state != "active" or not info.manager_lid:
            return None
        slot = default_key_slot(self.channel, self.subnet.ports[self.local_port].pkey_capacity)
        where = SaAddress(info.manager_lid, info.manager_sl, slot)
        return open_sa_client(self.local.access.port, where, self.sa_timeout)

    def describe_end(self, socket: Socket) -> dict[str, Any]:
        node = self.subnet.topology.nodes[socket.node]
        guid = node.guid_at(socket.number)
        return {
            "node_guid": format_guid(node.guid),
            "description": node.description,
            "kind": node.kind,
            "port": socket.number,
            "port_guid": format_guid(guid) if guid else None,
        }

    def name(self, port_guid: int) -> str:
        return guid_and_description(port_guid, self.subnet.ports[port_guid].description)

    def note_walk(self) -> None:
        """Add a gap for what the walk did not reach, which is missing from every subset."""
        self.note_silence(self.subnet.silent)
        if (local := self.info_of(self.local_port)) and local.state == "down":
            self.gaps.append(Gap(NO_ANSWER, f"the local port {format_guid(self.local_port)} has no link."))

    def note_silence(self, names: Iterable[str]) -> None:
        if listed := first_few(names):
            self.gaps.append(Gap(NO_ANSWER, f"no answer from {listed}. Check the links, the nodes and m_key."))


def open_fabric(local: PortAndKeys, sa_timeout: float) -> Fabric:
    access = local.access
    nodes, ports = collect_replies(access)
    subnet = subnet_of(nodes, ports, access.port.guid)
    if access.port.guid not in subnet.ports:
        raise FabricError(f"the local port {access.port} does not answer. Run as root, and check m_key.")
    return Fabric(local, nodes, ports, subnet, open_channel(access), sa_timeout)
