"""The subsets that the nodes and ports themselves tell."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

from .._formats.attributes import describe_product
from .._model.members import BOTH, FULL, LIMITED
from .._model.topology import Link, Socket, Topology, total_gbps
from .._model.values import DEFAULT_PKEY, FULL_MEMBER_BIT, format_guid, format_pkey
from .fabric import Fabric

Rows = list[dict[str, Any]]


def nodes(fabric: Fabric) -> Rows:
    return [
        {
            "guid": format_guid(guid),
            "kind": node.kind,
            "description": node.description,
            "port_count": node.port_count,
            "port_guids": [format_guid(port) for _number, port in sorted(node.port_guids.items())],
            "pkey_capacity": node.pkey_capacity,
            **describe_product(fabric.nodes[guid].node_info),
        }
        for guid, node in sorted(fabric.subnet.topology.nodes.items())
    ]


def ports(fabric: Fabric) -> Rows:
    """A row for each port. That of an XDR port has the values of its first plane, and lists all planes."""
    topology, rows = fabric.subnet.topology, []
    cables = topology.cables()
    for socket in sorted(fabric.ports):
        node = topology.nodes[socket.node]
        if socket.number in node.planes:
            continue
        guid = node.guid_at(socket.number)
        ends = [socket, *(Socket(node.guid, number) for number, own in sorted(node.planes.items()) if own == guid)]
        rows.append(
            {
                **fabric.describe_end(socket),
                **fabric.info_at(socket).describe(),
                "rate_gbps": total_gbps(cables[end] for end in ends if end in cables),
                "planes": [_plane(fabric, end) for end in ends] if len(ends) > 1 else [],
            }
        )
    return rows


def _plane(fabric: Fabric, socket: Socket) -> dict[str, Any]:
    described = fabric.info_at(socket).describe()
    return {"port": socket.number, **{key: described[key] for key in ("state", "physical_state", "width", "speed")}}


def links(fabric: Fabric, committed: Topology | None) -> Rows:
    recorded = {_ends(link, committed): link.speed for link in committed.links} if committed else {}
    rows = []
    for link in sorted(fabric.subnet.topology.links):
        a, b = fabric.info_at(link.a), fabric.info_at(link.b)
        expected = link._replace(speed=recorded.get(_ends(link, fabric.subnet.topology)) or a.best_link_speed(b))
        rows.append(
            {
                "a": fabric.describe_end(link.a),
                "b": fabric.describe_end(link.b),
                "state": b.state if a.state == "active" else a.state,
                "speed": link.speed or None,
                "rate_gbps": link.gbps,
                "expected_speed": expected.speed or None,
                "degraded": bool(link.gbps and expected.gbps and link.gbps < expected.gbps),
            }
        )
    return rows


def subnet_managers(fabric: Fabric) -> Rows:
    answers = {guid: fabric.channel.manager(fabric.subnet.routes[guid]) for guid in sorted(fabric.subnet.manager_ports)}
    fabric.note_silence(f"the subnet manager on {fabric.name(guid)}" for guid, answer in answers.items() if not answer)
    return [
        {
            "port_guid": format_guid(guid),
            "description": fabric.subnet.ports[guid].description,
            "lid": fabric.info_at(fabric.sockets[guid]).lid,
            "state": answer.state if answer else None,
            "priority": answer.priority if answer else None,
            "activity_count": answer.packets_sent if answer else None,
        }
        for guid, answer in answers.items()
    ]


def partitions(fabric: Fabric) -> Rows:
    fabric.note_silence(fabric.name(guid) for guid, table in fabric.pkey_tables.items() if table is None)
    members: dict[int, dict[str, list[str]]] = defaultdict(lambda: {FULL: [], LIMITED: [], BOTH: []})
    index0: dict[int, list[str]] = defaultdict(list)
    for guid, table in fabric.pkey_tables.items():
        if table is None:
            continue
        index0[table.index0 & DEFAULT_PKEY].append(format_guid(guid))
        for pkey in {key & DEFAULT_PKEY for key in table.keys}:
            membership = LIMITED
            if pkey | FULL_MEMBER_BIT in table.keys:
                membership = BOTH if pkey in table.keys else FULL
            members[pkey][membership].append(format_guid(guid))
    return [{"pkey": format_pkey(pkey), "members": members[pkey], "index0": index0[pkey]} for pkey in sorted(members)]


def _ends(link: Link, topology: Topology) -> frozenset[int | Socket]:
    """The link's two ends. An adapter's goes by its port GUID, as members do."""
    return frozenset(topology.nodes[end.node].guid_at(end.number) or end for end in (link.a, link.b))
