"""The subsets that come from the switches' forwarding tables."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from .._formats.port_info import FIRST_MULTICAST_LID
from .._live.forwarding import linear_table, multicast_table
from .._model.errors import FabricError, first_few, located
from .._model.routes import NO_PORT, Forwarding
from .._model.topology import SWITCH, Node
from .._model.values import format_guid, parse_guid, parse_number
from .equipment import Rows
from .fabric import Fabric

MOST_ENTRIES = 1_000_000


class Lid(NamedTuple):
    number: int


def parse_endpoint(value: object) -> int | Lid:
    """A port GUID, or a LID, which has at most five digits."""
    if re.fullmatch(r"-?[0-9]{1,5}|0x[0-9a-f]{1,4}", str(value).strip().lower()):
        with located("a LID"):
            return Lid(parse_number(value, 1, FIRST_MULTICAST_LID - 1))
    return parse_guid(value)


def route(fabric: Fabric, source: int | Lid | None, destination: int | Lid) -> dict[str, Any]:
    lids = _lids(fabric)
    with located("route_from"):
        start, _offset = _find(fabric, lids, source or fabric.local_port)
    with located("route_to"):
        end, offset = _find(fabric, lids, destination)

    # Only the switches on the way are read: a trace stops at the first one whose table it lacks.
    tables: dict[int, bytes] = {}
    forwarding = Forwarding(fabric.subnet.topology, lids, tables)
    while (trace := forwarding.trace(start, end, offset)).problem:
        last = fabric.subnet.topology.nodes[(trace.hops[-1].b if trace.hops else fabric.sockets[start]).node]
        if last.kind != SWITCH or last.guid in tables:
            break
        table = linear_table(fabric.channel, fabric.nodes[last.guid].route)
        if table is None:
            fabric.note_silence([fabric.name(last.port_guids[0])])
            break
        tables[last.guid] = table
    return {
        "source": format_guid(start),
        "destination": format_guid(end),
        "destination_lid": lids[end][offset] if lids[end] else None,
        "arrives": trace.problem is None,
        "problem": trace.problem,
        "hops": [
            {"from": fabric.describe_end(hop.a), "to": fabric.describe_end(hop.b), "speed": hop.speed or None}
            for hop in trace.hops
        ],
    }


def linear_forwarding(fabric: Fabric, wanted: Sequence[int]) -> Rows:
    switches = _switches(fabric, wanted)
    entries = len(switches) * sum(map(len, _lids(fabric).values()))
    if entries > MOST_ENTRIES:
        raise FabricError(
            f"the linear tables of {len(switches)} switches have {entries:,} entries, and the limit is "
            f"{MOST_ENTRIES:,}. Name some in switches, or leave the subset out."
        )
    rows = {}
    for switch in switches:
        if (table := linear_table(fabric.channel, fabric.nodes[switch.guid].route)) is not None:
            lids = defaultdict(list)
            for lid, port in enumerate(table[1:], 1):
                lids[port].append(lid)
            rows[switch.guid] = [{"port": port, "lids": lids[port]} for port in sorted(lids) if port != NO_PORT]
    return _by_switch(fabric, switches, rows)


def multicast_forwarding(fabric: Fabric, wanted: Sequence[int]) -> Rows:
    switches, rows = _switches(fabric, wanted), {}
    for switch in switches:
        if (table := multicast_table(fabric.channel, fabric.nodes[switch.guid].route, switch.port_count)) is not None:
            rows[switch.guid] = [{"mlid": mlid, "ports": ports} for mlid, ports in table.items()]
    return _by_switch(fabric, switches, rows)


def _by_switch(fabric: Fabric, switches: Sequence[Node], entries: dict[int, Rows]) -> Rows:
    fabric.note_silence(fabric.name(switch.port_guids[0]) for switch in switches if switch.guid not in entries)
    return [
        {"node_guid": format_guid(switch.guid), "description": switch.description, "entries": entries.get(switch.guid)}
        for switch in switches
    ]


def _switches(fabric: Fabric, wanted: Sequence[int]) -> list[Node]:
    switches = {guid: node for guid, node in fabric.subnet.topology.nodes.items() if node.kind == SWITCH}
    if unknown := [format_guid(guid) for guid in wanted if guid not in switches]:
        advice = _why_absent(fabric, "The subset nodes lists them.")
        raise FabricError(f"switches: the fabric has no switch {first_few(unknown)}. {advice}")
    return [switches[guid] for guid in sorted(set(wanted) or switches)]


def _lids(fabric: Fabric) -> dict[int, range]:
    return {guid: info.lids if (info := fabric.info_of(guid)) else range(0) for guid in fabric.subnet.ports}


def _find(fabric: Fabric, lids: dict[int, range], endpoint: int | Lid) -> tuple[int, int]:
    """The port, and which of its LIDs is meant."""
    if isinstance(endpoint, Lid):
        for guid, own in lids.items():
            if endpoint.number in own:
                return guid, own.index(endpoint.number)
        raise FabricError(f"no port on the fabric has LID {endpoint.number}. {_why_absent(fabric, 'Is its link up?')}")
    if endpoint in lids:
        return endpoint, 0
    node = fabric.subnet.topology.nodes.get(endpoint)
    hint = f"That is a node, with the ports {first_few(map(format_guid, node.port_guids.values()))}." if node else ""
    raise FabricError(
        f"the fabric has no port {format_guid(endpoint)}. {hint or _why_absent(fabric, 'Is its link up?')}"
    )


def _why_absent(fabric: Fabric, usual: str) -> str:
    silent = first_few(fabric.subnet.silent)
    return f"It may be behind what does not answer: {silent}." if silent else usual
