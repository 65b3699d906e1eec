"""Names adapters that have no name of their own after the cables that the plan has for them."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from ..errors import first_few
from ..naming import name_in
from ..topology import ADAPTER, PortName, Topology
from ..values import format_guid
from .host_ends import Hosts, host_label_in, port_names
from .placing import place_cables
from .plan import PlannedCable


@dataclass
class CabledNames:
    names: dict[int, PortName] = field(default_factory=dict)  # By port GUID.
    faults: list[str] = field(default_factory=list)  # Why other ports get none.


def names_by_cables(
    cables: Iterable[PlannedCable], known: Topology, seen: Topology, named: Collection[int]
) -> CabledNames:
    """The names for ports that neither the topology file, their descriptions nor `named` have a name for."""
    links, sockets = seen.cables(), {**known.sockets(), **seen.sockets()}
    hosts, found = Hosts(port_names(known, seen), sockets), CabledNames()
    spellings: dict[str, str] = {}
    by_adapter: dict[int, dict[int, set[PortName]]] = {}
    for cable in place_cables(cables, known, seen):
        for end, far in ((cable.a, cable.b), (cable.b, cable.a)):
            if end.is_switch or not far.is_switch or far.socket is None or far.socket not in links:
                continue
            there = links[far.socket].b
            node = seen.nodes[there.node]
            guid = node.guid_at(there.number)
            is_nameless = node.kind == ADAPTER and not node.is_aggregation_node and not name_in(node.description)
            if not guid or not is_nameless or guid in known.names or guid in named:
                continue
            label = host_label_in(end.planned)
            host, *rivals = hosts.candidates(label.host) or [spellings.setdefault(label.host.lower(), label.host)]
            if rivals:
                found.faults.append(f"{cable.planned.where} names no port: {end.why}. Write out the one that you mean.")
            elif name := name_in(f"{host} {label.device}"):
                by_adapter.setdefault(node.guid, {}).setdefault(guid, set()).add(name)
            else:
                found.faults.append(
                    f"{cable.planned.where} names no port: {str(end.planned)[:70]!r} cannot be a host and a device. "
                    "Use letters, digits and . _ -, and no keyword, GUID or localhost."
                )
    for adapter, ports in by_adapter.items():
        owners = sorted({name.host for names in ports.values() for name in names})
        if len(owners) > 1:
            found.faults.append(
                f"The adapter {format_guid(adapter)} gets no name: its cables are planned for {first_few(owners)}. "
                "Mend the cables or the plan."
            )
        else:
            found.names.update({guid: min(names) for guid, names in ports.items()})
    return found
