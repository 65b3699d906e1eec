"""Virtual ports in `isolate` rules. Their tables are never read, only predicted."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Collection, Iterable, Iterator, MutableMapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import cast

from ....module_utils._contract.host_plan import MASTER, VirtualPorts
from ....module_utils._model.errors import first_few
from ....module_utils._model.findings import Finding
from ....module_utils._model.holders import Holders, all_but_largest, keys_of
from ....module_utils._model.members import ALL, ALL_CAS, ALL_VCAS, Member, format_member
from ....module_utils._model.reach import Pair, pair_that_meets
from ....module_utils._model.selection import Selection
from ....module_utils._model.tables import Table
from ....module_utils._model.values import DEFAULT_PKEY, format_guid
from ....module_utils._model.virtual_ports import ANY_KEYWORD, ONLY_ALL_VCAS, port_that_bridges, predict_virtual_tables
from ..intent.resolving import FabricIntent
from ..state.fabric import FabricState
from ..state.managers import ManagerState
from .naming import partition_label, port_label

FINDING = "virtual-port"
_MOST_NAMED = 1000  # Of a larger set, one adapter is the example.
_UNNAMED = -1  # Stands for a virtual port that no rule names, which root can make on any host at any time.


@dataclass(frozen=True)
class Virtual:
    """The virtual ports with `manager` as the master. Only the present `master` knows where they are."""

    intent: FabricIntent
    manager: ManagerState
    master: ManagerState
    managers: Sequence[ManagerState]  # Their own ports are physical, even where the topology lacks them.

    @cached_property
    def _seen(self) -> VirtualPorts:
        return (self.master.reported.virtual_ports if self.master.state == MASTER else None) or VirtualPorts()

    @cached_property
    def placed(self) -> dict[int, list[int]]:
        """By physical port, its virtual ones. One that is moving is on two."""
        physical, placed = self.intent.selectors.keyword_ports[ALL], dict[int, list[int]]()
        for virtual, port in self._seen.places if self.manager.reported.virtual_ports else ():
            if port in physical and virtual not in physical:
                placed.setdefault(port, []).append(virtual)
        return placed

    @cached_property
    def unplaced(self) -> set[Member]:
        """ALL_VCAS, and the members that are neither physical nor placed. Node GUIDs have a finding of their own."""
        if not self.manager.reported.virtual_ports:
            return set()
        members = {member for rule in self.manager.after.rules for member, _grant in rule.mentions}
        members.difference_update(self.intent.selectors.keyword_ports[ALL], self.intent.topology.nodes)
        members.difference_update(*self.placed.values(), *(manager.ports for manager in self.managers))
        return {member for member in members if isinstance(member, int) or member == ALL_VCAS}

    @cached_property
    def tables(self) -> dict[int, Table]:
        ports = {member for member in self.unplaced if isinstance(member, int)}.union(*self.placed.values())
        return self._predict(ports, ANY_KEYWORD) if ports else {}

    @cached_property
    def by_all_vcas(self) -> Table:
        """The table of a virtual port that no rule names."""
        return self._predict([_UNNAMED], ONLY_ALL_VCAS)[_UNNAMED]

    @cached_property
    def _by_any_keyword(self) -> Table:
        return self._predict([_UNNAMED], ANY_KEYWORD)[_UNNAMED]

    @cached_property
    def _counted(self) -> set[Member]:
        """The unplaced members that are not waived."""
        waivers = set(self.intent.inventory.variables.get("fabric_waive", ()))
        return {member for member in self.unplaced if f"{FINDING}:{format_member(member)}" not in waivers}

    @cached_property
    def _unplaced_holders(self) -> Holders:
        return Holders({port: table for port, table in self.tables.items() if port in self._counted})

    @cached_property
    def _hosts(self) -> dict[int, list[int]]:
        """By placed virtual port, the physical ones that it is on."""
        hosts: dict[int, list[int]] = {}
        for host, ports in self.placed.items():
            for port in ports:
                hosts.setdefault(port, []).append(host)
        return hosts

    @cached_property
    def _placed_holders(self) -> Holders:
        return Holders({port: self.tables[port] for port in self._hosts})

    def violation(self, sets: Sequence[Selection], physical: Holders) -> str | None:
        """How virtual ports join sets whose physical ports are apart."""
        if not self.placed and not self.unplaced:
            return None
        tables = ChainMap({}, self.tables, cast("dict[int, Table]", physical.tables))
        wider, largest = all_but_largest(sets)
        for ports in wider:
            ports.update(*[self.placed[port] for port in ports if port in self.placed])
        if ALL_VCAS in self._counted:
            self._add_unnamed(sets, wider, tables, self.by_all_vcas)
        keys, unplaced = self._within_reach(keys_of(set[int]().union(*wider), tables))
        wider[largest] |= physical.witnesses(keys, sets[largest])
        for holders in self._placed_holders.partners(keys).values():
            wider[largest].update(islice((port for port in holders if sets[largest].has_any(self._hosts[port])), 1))
        if pair := pair_that_meets(wider, tables):
            return self._meeting(pair, sets)
        if bridge := port_that_bridges(wider, unplaced, tables):
            guid = format_guid(bridge.one.a)
            one, other = (f"{self._name(pair.b, sets)} through {self._partition(pair)}" for pair in bridge)
            return (
                f"{guid} can reach {one}, and {other}. It is no port of the topology, so it may be a virtual port of "
                f"either.{self.why_unplaced} Take it out, or waive {FINDING}:{guid} if it is no tenant's"
            )
        return None

    def doubt(self, sets: Sequence[Selection], physical: Holders) -> str | None:
        """How a new virtual port would join the sets, if ALL or ALL_CAS includes it."""
        if not self.manager.reported.virtual_ports or self._by_any_keyword == self.by_all_vcas:
            return None
        tables = ChainMap({}, cast("dict[int, Table]", physical.tables))
        wider, largest = all_but_largest(sets)
        keys = keys_of(set[int]().union(*wider), tables) | self._by_any_keyword.keys
        wider[largest] = physical.witnesses(keys, sets[largest])
        if pair_that_meets(wider, tables):
            return None
        self._add_unnamed(sets, wider, tables, self._by_any_keyword)
        pair = pair_that_meets(wider, tables)
        return self._meeting(pair, sets) if pair else None

    @property
    def why_unplaced(self) -> str:
        return f" On {self.master.name}, {self._seen.problem}" if self._seen.problem else ""

    def _predict(self, ports: Collection[int], readings: Sequence[Collection[str]]) -> dict[int, Table]:
        return predict_virtual_tables(self.manager.after.rules, ports, self.manager.after.is_open, readings)

    def _within_reach(self, keys: set[int]) -> tuple[set[int], set[int]]:
        """These keys with those of the unplaced ports that they reach, also through each other, and those ports."""
        ports: set[int] = set()
        new = keys
        while reached := set[int]().union(*self._unplaced_holders.partners(new).values()) - ports:
            ports |= reached
            new = keys_of(reached, self.tables) - keys
            keys = keys | new
        return keys, ports

    def _add_unnamed(
        self, sets: Sequence[Selection], wider: Sequence[set[int]], tables: MutableMapping[int, Table], table: Table
    ) -> None:
        """Adds one such port to `wider` for each set that has an adapter, numbered down from _UNNAMED."""
        for index, side in enumerate(sets):
            if side.has_any(self.intent.selectors.keyword_ports[ALL_CAS]):
                wider[index].add(_UNNAMED - index)
                tables[_UNNAMED - index] = table

    def _meeting(self, pair: Pair, sets: Sequence[Selection]) -> str:
        physical = self.intent.selectors.keyword_ports[ALL]
        a, b = (pair.b, pair.a) if pair.a in physical else (pair.a, pair.b)
        rules = [rule for rule in self.manager.after.rules if rule.pkey == pair.pkey]
        members = {member: grant.membership for rule in rules for member, grant in rule.mentions}
        text = f"{self._name(a, sets)} can reach {self._name(b, sets)} through {self._partition(pair)}"
        if member := next((each for each in (a, ALL_VCAS, ALL_CAS, ALL) if each in members), None):
            text += f", which has {format_member(member)} as a {members[member]} member"
        return text

    def _partition(self, pair: Pair) -> str:
        return partition_label(self.manager, pair.pkey or 0)

    def _name(self, port: int, sets: Sequence[Selection]) -> str:
        name = self.intent.selectors.name
        if port <= _UNNAMED:
            side, adapters = sets[_UNNAMED - port], self.intent.selectors.keyword_ports[ALL_CAS]
            some = islice(filter(adapters.__contains__, side.each()), 1)
            return f"any virtual port of {name(side.ports() if side.most <= _MOST_NAMED else some)}"
        if port in self._hosts:
            return f"the virtual port {format_guid(port)} of {name(self._hosts[port])}"
        return port_label(self.intent, port)


def of_master(intent: FabricIntent, state: FabricState) -> Virtual:
    return Virtual(intent, state.master, state.master, state.managers)


def assumptions(intent: FabricIntent, state: FabricState) -> Iterator[Finding]:
    """What the proofs of `isolate` rules take on trust."""
    rules, virtual = [rule for rule in intent.rules if rule.isolates], of_master(intent, state)
    if not rules:
        return
    waivers = set(intent.inventory.variables.get("fabric_waive", ()))
    members = sorted(map(format_member, virtual.unplaced))
    for member in members:
        if f"{FINDING}:{member}" in waivers:
            yield Finding(FINDING, f"the rules are proved without {member}.", subject=member)
    if guids := [member for member in members if member != ALL_VCAS and f"{FINDING}:{member}" not in waivers]:
        message = (
            f"nothing tells whose ports {first_few(guids)} are. The rules are proved as if each belonged to those "
            f"whom it can reach.{virtual.why_unplaced}"
        )
        yield Finding(FINDING, message)
    physical = Holders(state.master.tables(intent.topology))
    for rule in rules:
        if doubt := virtual.doubt(rule.sides, physical):
            message = (
                f"{rule.name}: if NVIDIA's OpenSM counts virtual ports in ALL or ALL_CAS, {doubt}. Make the keyword "
                "limited, and list the full members."
            )
            yield Finding(FINDING, message)


def left_by_quarantine(intent: FabricIntent, state: FabricState) -> Iterator[Finding]:
    """A quarantine names physical ports, and the keys of their virtual ports stay as long as the link is up."""
    virtual, name = of_master(intent, state), intent.selectors.name
    hosts = set(intent.request.quarantine) & intent.selectors.keyword_ports[ALL] - intent.links_down
    if not hosts:
        return

    def labels(keys: Iterable[int]) -> str:
        pkeys = sorted({key & DEFAULT_PKEY for key in keys if key != DEFAULT_PKEY})
        return first_few(partition_label(state.master, pkey) for pkey in pkeys)

    for host in sorted(hosts & virtual.placed.keys()):
        if ports := [port for port in virtual.placed[host] if labels(virtual.tables[port].keys)]:
            message = (
                f"the virtual ports of {name([host])} stay in "
                f"{labels(key for port in ports for key in virtual.tables[port].keys)}. Take its link down with "
                f"link_down, or quarantine {first_few(map(format_guid, ports))} too."
            )
            yield Finding("virtual-port-not-quarantined", message, subject=name([host]))
    if ALL_VCAS in virtual.unplaced and (kept := labels(virtual.by_all_vcas.keys)):
        message = f"{ALL_VCAS} keeps any virtual port of {name(hosts)} in {kept}. Only link_down cuts those off."
        yield Finding("virtual-port-not-quarantined", message, subject=ALL_VCAS)
