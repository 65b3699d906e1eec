"""What git says of the ports: the partitions' names, the keys that each port should have, and the rules."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from typing import cast

from ....module_utils._contract.host_plan import SubnetManager
from ....module_utils._contract.paths import BY_GIT, Broadcast
from ....module_utils._model.holders import all_but_largest
from ....module_utils._model.members import BOTH, FULL
from ....module_utils._model.multicast import broadcast_gid, scope_of
from ....module_utils._model.partition import Partition
from ....module_utils._model.selection import Selection
from ....module_utils._model.shared_keys import joining_partitions, membership_in, partitions_of
from ....module_utils._model.tables import Table
from ....module_utils._model.values import DEFAULT_PKEY, MTU_BYTES, RATE_GBPS, format_pkey
from ..intent.resolving import FabricIntent
from ..state.managers import ManagerState, presumed_plan


class Git:
    """It knows nothing of a key that it does not own, or whose members it leaves to another owner."""

    def __init__(self, intent: FabricIntent | None, master_port: int = 0) -> None:
        self.master_port = master_port
        self.rules = intent.rules if intent else []
        self.partitions: dict[int, Partition] = {}
        self.tables: Mapping[int, Table] = {}
        self.owned: Collection[int] = ()  # The keys whose members it decides.
        self.first_for_all: Collection[int] = ()  # The keys with index0: true.
        self._of_any_membership: set[int] = set()  # The ports whose default membership their manager decides.
        self._joining: dict[tuple[frozenset[int], frozenset[int]], tuple[int, ...]] = {}
        if not intent or not (asked := intent.request.intent):
            return
        ports = {name: intent.possible_ports(name) for name in intent.inventory.managers}
        name = max(ports, key=lambda each: master_port in ports[each])
        reported = cast(SubnetManager, presumed_plan(intent, name).manager)
        manager = ManagerState(name, reported, reported.state, ports[name])
        self.tables = manager.tables(intent.topology, master=master_port)
        listed = {each.pkey for each in asked.requests}
        self.partitions = {pkey: each for pkey, each in manager.after.partitions.items() if pkey in listed}
        left_to_others = {each.pkey for each in asked.requests if not each.members_managed}
        self.owned = (asked.managed_pkeys or frozenset()) - left_to_others
        self.first_for_all = {each.pkey for each in asked.requests if each.index0 is True}
        if reported.keeps_managers_full or not master_port:
            self._of_any_membership = {port for own in ports.values() for port in own}

    def name(self, pkey: int) -> str | None:
        return self.partitions[pkey].name if pkey in self.partitions else None

    def label(self, pkey: int) -> str:
        return self.partitions[pkey].label if pkey in self.partitions else format_pkey(pkey)

    def keys_of(self, port: int) -> frozenset[int]:
        return self.tables[port].keys if port in self.tables else frozenset()

    def joining(self, a: int, b: int) -> tuple[int, ...]:
        """The partitions that join the two, once neither is in quarantine."""
        keys = self.keys_of(a), self.keys_of(b)
        if keys not in self._joining:
            self._joining[keys] = tuple(pkey for pkey in joining_partitions(*keys) if pkey in self.owned)
        return self._joining[keys]

    def rules_about(self, a: int, b: int) -> tuple[int, ...]:
        """The places of the rules that keep the two apart, or that want them joined."""
        found = []
        for place in sorted({*self._rules_by_port.get(a, ()), *self._rules_by_port.get(b, ())}):
            own, other = ({at for at, side in enumerate(self.sides[place]) if side.has(port)} for port in (a, b))
            if own and other and len(own | other) > 1:
                found.append(place)
        return tuple(found)

    @cached_property
    def sides(self) -> list[list[Selection]]:
        """Those of each rule."""
        return [rule.sides_with([self.master_port]) for rule in self.rules]

    @cached_property
    def _rules_by_port(self) -> dict[int, list[int]]:
        """A rule's largest side is left out, since one of two ports that the rule is about is on another."""
        found: dict[int, list[int]] = {}
        for place, sides in enumerate(self.sides):
            for port in set[int]().union(*all_but_largest(sides)[0]):
                found.setdefault(port, []).append(place)
        return found

    def broadcast(self, pkey: int) -> Broadcast | None:
        if not (partition := self.partitions.get(pkey)):
            return None
        settings = partition.settings
        if not partition.ipoib or scope_of(broadcast_gid(pkey)) not in settings.scope:
            return Broadcast(BY_GIT, False)
        return Broadcast(BY_GIT, True, MTU_BYTES.get(settings.mtu), RATE_GBPS.get(settings.rate))

    def differences(self, port: int, slots: tuple[int, ...]) -> Iterator[str]:
        """How the port's table differs from the one that git gives it."""
        if port not in self.tables:
            return
        expected = self.tables[port]
        for pkey in sorted(partitions_of([*slots, *expected.keys])):
            if pkey not in self.owned or (pkey == DEFAULT_PKEY and port in self._of_any_membership):
                continue
            has, wanted = (_strongest(membership_in(keys, pkey)) for keys in (slots, expected.keys))
            if has == wanted:
                continue
            if not has:
                yield f"not in {self.label(pkey)}, where git has it as a {wanted} member"
            elif not wanted:
                yield f"a {has} member of {self.label(pkey)}, where git does not have it"
            else:
                yield f"a {has} member of {self.label(pkey)}, where git has it as a {wanted} one"
        # Under allow_both_pkeys, an empty slot 0 stands for the limited default key.
        first, wanted_first = ((key & DEFAULT_PKEY) or DEFAULT_PKEY for key in (sum(slots[:1]), expected.index0))
        is_ours = first in self.owned or (first == DEFAULT_PKEY and wanted_first in self.owned)
        if first != wanted_first and is_ours and wanted_first in partitions_of(slots):
            yield f"slot 0 does not have {self.label(wanted_first)}, which git puts there"


def _strongest(membership: str | None) -> str | None:
    return FULL if membership == BOTH else membership
