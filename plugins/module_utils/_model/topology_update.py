"""Merges what is on the fabric now into the committed topology. Names change only with consent."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace

from .naming import claimed_names, contested
from .topology import ADAPTER, SWITCH, UNKNOWN_CAPACITY, PortName, Topology
from .values import format_guid


@dataclass
class Update:
    topology: Topology
    added: list[int] = field(default_factory=list)
    absent: list[int] = field(default_factory=list)
    pruned: list[int] = field(default_factory=list)
    accepted: list[str] = field(default_factory=list)
    pending: list[str] = field(default_factory=list)


def update_topology(
    known: Topology,
    seen: Topology,
    from_git: Mapping[int, PortName],
    from_hosts: Mapping[int, PortName],
    accept: Collection[str | int],
    prunes: Callable[[int], bool],
) -> Update:
    """The new topology and what changed. `accept` holds hosts, `host:device` and GUIDs. `from_git` needs none."""
    present, earlier = seen.sockets(), known.sockets()
    update = Update(Topology(), added=sorted(present.keys() - earlier.keys()))
    names, replaced = _decide_names(known, seen, from_git, from_hosts, accept, update)
    for guid in sorted(earlier.keys() - present.keys() - replaced):
        (update.pruned if prunes(guid) else update.absent).append(guid)
    update.topology = _merged(known, seen, set(update.absent), drops_dead_cables=prunes)
    kept = update.topology.sockets()
    update.topology.names = {guid: name for guid, name in names.items() if guid in kept}
    return update


def _decide_names(
    known: Topology,
    seen: Topology,
    from_git: Mapping[int, PortName],
    from_hosts: Mapping[int, PortName],
    accept: Collection[str | int],
    update: Update,
) -> tuple[dict[int, PortName], set[int]]:
    present, earlier, described = seen.sockets(), known.sockets(), claimed_names(seen)
    claims = {**from_hosts, **described, **from_git}
    claims = {
        guid: name
        for guid, name in claims.items()
        if guid in present and seen.nodes[present[guid].node].kind == ADAPTER
    }
    rivals = contested(claims, seen)
    known_hosts = {_short(name.host) for name in known.names.values()}
    holders: dict[PortName, list[int]] = {}
    for guid, name in known.names.items():
        holders.setdefault(name, []).append(guid)

    names, replaced = dict(known.names), set[int]()
    for guid, claim in sorted(claims.items()):
        old = known.names.get(guid)
        if claim == old:
            continue
        others = [other for other in holders.get(claim, ()) if earlier[other].node != present[guid].node]
        if old:
            what = f"{format_guid(guid)}, known as {old}, now calls itself {claim}"
        else:
            instead = f" in place of {', '.join(map(format_guid, others))}" if others else ""
            what = f"{format_guid(guid)} calls itself {claim}{instead}"
        is_doubtful = guid in rivals or any(other in present and claims.get(other) in (None, claim) for other in others)
        is_harmless = (
            not old and _short(claim.host) not in known_hosts and (guid not in earlier or guid not in described)
        )
        if guid in accept or (not is_doubtful and (guid in from_git or claim.host in accept or str(claim) in accept)):
            update.accepted.append(what)
            replaced.update(other for other in others if other not in present)
            names = {other: name for other, name in names.items() if other not in others or name != claim}
        elif is_doubtful or not is_harmless:
            word = format_guid(guid) if is_doubtful else claim.host
            rivalry = ", as does another port that is on the fabric" if is_doubtful else ""
            update.pending.append(f"{what}{rivalry}. To take that, put {word} in fabric_discover_accept.")
            continue
        names[guid] = claim
    return names, replaced


def _short(host: str) -> str:
    """The name without its domain. An inventory's host matches by either, so a claim on one is a claim on both."""
    return host.split(".")[0].lower()


def _merged(known: Topology, seen: Topology, absent: set[int], drops_dead_cables: Callable[[int], bool]) -> Topology:
    merged = Topology({guid: replace(node, port_guids=dict(node.port_guids)) for guid, node in seen.nodes.items()})
    for guid, old in known.nodes.items():
        node = merged.nodes.get(guid)
        if node and node.pkey_capacity == UNKNOWN_CAPACITY:  # A dump does not say.
            node.pkey_capacity, node.enforced_pkey_capacity = old.pkey_capacity, old.enforced_pkey_capacity
        for number, port in old.port_guids.items():
            if port in absent:
                merged.nodes.setdefault(guid, replace(old, port_guids={})).port_guids[number] = port

    taken = seen.cables()
    merged.links = list(seen.links)
    for link in known.links:
        ends = [(merged.nodes.get(end.node), end) for end in (link.a, link.b)]
        is_free = all(
            node and (node.kind == SWITCH or end.number in node.port_guids) and end not in taken for node, end in ends
        )
        is_dead = link.a.node in seen.nodes and link.b.node in seen.nodes and drops_dead_cables(link.a.node)
        if is_free and not is_dead:
            merged.links.append(link)
    return merged
