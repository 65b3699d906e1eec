"""Merges what is on the fabric now into the committed topology. Names change only with consent."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from types import MappingProxyType

from .acceptance import Acceptance
from .naming import claimed_names, contested
from .topology import ADAPTER, SWITCH, UNKNOWN_CAPACITY, Node, PortName, Topology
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
    accept: Acceptance,
    prunes: Callable[[int], bool],
    from_cables: Mapping[int, PortName] = MappingProxyType({}),
) -> Update:
    """The new topology and what changed. The names in `from_git` need no acceptance."""
    present, earlier = seen.sockets(), known.sockets()
    claims = _claims(seen, from_git, {**from_cables, **from_hosts})
    accept.require_matches(_adapter_ports(known) | _adapter_ports(seen), [*known.names.values(), *claims.values()])
    update = Update(Topology(), added=sorted(present.keys() - earlier.keys()))
    names, replaced = _decide_names(known, seen, claims, from_git, from_cables, accept, update)
    for guid in sorted(earlier.keys() - present.keys() - replaced):
        (update.pruned if prunes(guid) else update.absent).append(guid)
    update.topology = _merged(known, seen, set(update.absent), drops_dead_cables=prunes)
    kept = update.topology.sockets()
    update.topology.names = {guid: name for guid, name in names.items() if guid in kept}
    return update


def _claims(
    seen: Topology, from_git: Mapping[int, PortName], from_hosts: Mapping[int, PortName]
) -> dict[int, PortName]:
    """The name that each adapter's port on the fabric would have, from the first source that gives it one."""
    ports = _adapter_ports(seen)
    return {guid: name for guid, name in {**from_hosts, **claimed_names(seen), **from_git}.items() if guid in ports}


def _adapter_ports(topology: Topology) -> set[int]:
    return {port.guid for port in topology.end_ports() if port.kind == ADAPTER}


def _decide_names(
    known: Topology,
    seen: Topology,
    claims: Mapping[int, PortName],
    from_git: Collection[int],
    from_cables: Collection[int],
    accept: Acceptance,
    update: Update,
) -> tuple[dict[int, PortName], set[int]]:
    """Each port's name, and the ports that are off and were replaced. What is taken or pending goes into `update`."""
    present, earlier, described = seen.sockets(), known.sockets(), claimed_names(seen)
    rivals, moves = contested(claims, seen), _moves(known, seen, claims)
    held_back = _moves_without_consent(known, claims, moves, accept) - {*from_git, *accept.guids}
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
        verb = "is cabled as" if guid in from_cables else "calls itself"
        what = _describe(guid, f"{verb} {claim}", old, moves.get(guid), others)
        is_doubtful = guid in rivals or any(other in present and claims.get(other) in (None, claim) for other in others)
        # A port that lost its name here would be nobody's in the next run, and the same value would then move it.
        frees_a_port = any(other in held_back and accept.covers(claims[other]) for other in others)
        is_accepted = guid in from_git or (accept.covers(claim) and guid not in held_back and not frees_a_port)
        is_new = not old and guid not in moves and _short(claim.host) not in known_hosts
        is_harmless = is_new and (guid not in earlier or guid not in described)
        if guid in accept.guids or (is_accepted and not is_doubtful):
            update.accepted.append(what)
            replaced.update(other for other in others if other not in present)
            names = {other: name for other, name in names.items() if other not in others or name != claim}
        elif is_doubtful or not is_harmless:
            words = format_guid(guid)
            if is_doubtful:
                what += f", {'the name of' if guid in from_cables else 'as does'} another port that is on the fabric"
            elif guid in held_back:
                what += ", which moves it to another host"
                words += f", or both {moves[guid].host} and {claim.host},"
            elif frees_a_port:
                what += ", while the port that has that name is still on the fabric"
            else:
                words = claim.host
            update.pending.append(f"{what}. To take that, put {words} in fabric_discover_accept.")
            continue
        names[guid] = claim
    return names, replaced


def _moves(known: Topology, seen: Topology, claims: Mapping[int, PortName]) -> dict[int, PortName]:
    """The known name of each port that claims another host. A port without one goes by its adapter's other ports.

    Hosts that differ only in case or domain are different here, since a selector tells them apart.
    """
    present, earlier = seen.sockets(), known.sockets()
    by_adapter: dict[int, list[PortName]] = {}
    for guid, name in sorted(known.names.items()):
        by_adapter.setdefault(earlier[guid].node, []).append(name)
    moves = {}
    for guid, claim in claims.items():
        owners = [known.names[guid]] if guid in known.names else by_adapter.get(present[guid].node, [])
        if owners and all(owner.host != claim.host for owner in owners):
            moves[guid] = owners[0]
    return moves


def _moves_without_consent(
    known: Topology, claims: Mapping[int, PortName], moves: Mapping[int, PortName], accept: Acceptance
) -> set[int]:
    """The moves for which a host's name is lacking. Ranges can rename hosts, but give no port to a known one."""
    hosts = {name.host for name in known.names.values()}
    lacking = set()
    for guid, owner in moves.items():
        is_named = accept.spells_out if claims[guid].host in hosts else accept.covers
        if not (is_named(owner) and is_named(claims[guid])):
            lacking.add(guid)
    return lacking


def _describe(guid: int, claim: str, old: PortName | None, owner: PortName | None, others: list[int]) -> str:
    if old:
        return f"{format_guid(guid)}, known as {old}, now {claim}"
    if owner:
        return f"{format_guid(guid)}, on the adapter known as {owner}, {claim}"
    instead = f" in place of {', '.join(map(format_guid, others))}" if others else ""
    return f"{format_guid(guid)} {claim}{instead}"


def _short(host: str) -> str:
    """The name without its domain. An inventory's host matches by either, so a claim on one is a claim on both."""
    return host.split(".")[0].lower()


def _merged(known: Topology, seen: Topology, absent: set[int], drops_dead_cables: Callable[[int], bool]) -> Topology:
    merged = Topology(deepcopy(seen.nodes))
    for guid, old in known.nodes.items():
        node = merged.nodes.get(guid)
        if node and node.pkey_capacity == UNKNOWN_CAPACITY:  # A dump does not say.
            node.pkey_capacity, node.enforced_pkey_capacity = old.pkey_capacity, old.enforced_pkey_capacity
        for number, port in {**old.port_guids, **old.planes}.items():
            if port in absent:
                merged.nodes.setdefault(guid, old.without_ports()).add_port(number, port)
            elif node and _keeps_plane(node, old, number, port) and not drops_dead_cables(port):
                node.add_port(number, port)
        if node := merged.nodes.get(guid):
            kept = {port: mtu for port, mtu in old.port_mtus.items() if port in node.port_guids.values()}
            node.port_mtus = {**kept, **node.port_mtus}

    taken = seen.cables()
    merged.links = list(seen.links)
    for link in known.links:
        ends = [(merged.nodes.get(end.node), end) for end in (link.a, link.b)]
        is_free = all(
            node and (node.kind == SWITCH or node.guid_at(end.number)) and end not in taken for node, end in ends
        )
        is_dead = link.a.node in seen.nodes and link.b.node in seen.nodes and drops_dead_cables(link.a.node)
        if is_free and not is_dead:
            merged.links.append(link)
    return merged


def _keeps_plane(node: Node, old: Node, number: int, port: int) -> bool:
    """Whether this is a plane that is down, of a port that is still there."""
    return port in old.planes.values() and port in node.port_guids.values() and not node.guid_at(number)
