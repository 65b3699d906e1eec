"""How two commits' topologies differ, as sentences."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._model.topology import Socket, Topology
from ....module_utils._model.values import format_guid
from ..intent.selectors import Selectors
from .wording import Item, shortened

_WIDTH = 120


def topology_differences(before: Selectors, after: Selectors) -> list[Item]:
    return [*_switches(before.topology, after.topology), *_ports(before, after), *_cables(before, after)]


def _switches(old: Topology, new: Topology) -> Iterator[Item]:
    had, has = ({guid: node for guid, node in side.nodes.items() if node.is_switch} for side in (old, new))
    for guid in sorted({*had, *has}):
        if guid not in had:
            yield Item("gain", f"The switch {has[guid].description} ({format_guid(guid)}) is new")
        elif guid not in has:
            yield Item("loss", f"The switch {had[guid].description} ({format_guid(guid)}) is removed")
        elif had[guid].description != has[guid].description:
            yield Item("change", f"The switch {had[guid].description} is now called {has[guid].description}")


def _ports(before: Selectors, after: Selectors) -> Iterator[Item]:
    old, new = before.topology, after.topology
    had, has = (
        {guid for node in side.nodes.values() if not node.is_switch for guid in node.port_guids.values()}
        for side in (old, new)
    )
    gone_by_name = {old.names[guid]: guid for guid in had - has if guid in old.names}
    replaced = {guid: gone_by_name[new.names[guid]] for guid in has - had if new.names.get(guid) in gone_by_name}
    if added := has - had - replaced.keys():
        yield Item("gain", f"New ports: {shortened(after.fold(added), _WIDTH)}")
    if removed := had - has - set(replaced.values()):
        yield Item("loss", f"Removed ports: {shortened(before.fold(removed), _WIDTH)}")
    for guid, earlier in sorted(replaced.items()):
        yield Item("change", f"{new.names[guid]} is now the port {format_guid(guid)}, not {format_guid(earlier)}")
    for guid in sorted(had & has):
        was, name = old.names.get(guid, "nameless"), new.names.get(guid, "nameless")
        if was != name:  # Its keys go with its name.
            yield Item("warning", f"The port {format_guid(guid)} was {was}, and is now {name}")


def _cables(before: Selectors, after: Selectors) -> Iterator[Item]:
    """Those between nodes that both have. A new or removed node's own go without saying."""
    old, new = before.topology, after.topology
    had, has = (
        {
            (min(link.a, link.b), max(link.a, link.b)): link.speed
            for link in side.links
            if link.a.node in other.nodes and link.b.node in other.nodes
        }
        for side, other in ((old, new), (new, old))
    )
    for ends in sorted(pair for pair in {*had, *has} if had.get(pair) != has.get(pair)):
        cable = "The cable from {} to {}".format(*(_end(new if ends in has else old, end) for end in ends))
        if ends not in had:
            yield Item("gain", f"{cable} is new")
        elif ends not in has:
            yield Item("loss", f"{cable} is removed")
        else:
            yield Item("change", f"{cable} is {has[ends] or 'of unknown speed'}, not {had[ends] or 'unknown'}")


def _end(topology: Topology, socket: Socket) -> str:
    node = topology.nodes[socket.node]
    name = None if node.is_switch else topology.names.get(node.guid_at(socket.number) or 0)
    return str(name or f"{node.description or format_guid(node.guid)} port {socket.number}")
