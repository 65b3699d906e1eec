"""The commands from one set of partitions to another.

The manager may sweep after any command. So all that takes access away comes first, and all that grants it follows:
at each step a port has no more than it had before, or no more than it will have.
"""

from __future__ import annotations

import re
from collections.abc import Mapping

from .._model.errors import FabricError
from .._model.members import ALL, BOTH, FULL, LIMITED, Member, widest_first
from .._model.multicast import GroupSettings
from .._model.partition import Partition
from .._model.values import DEFAULT_PKEY, format_pkey
from .partition_text import Entry

MTU_WORDS = {4: "2K", 5: "4K"}
_RANK = {None: 0, LIMITED: 1, FULL: 2, BOTH: 3}
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,30}")


def overridden(members: Mapping[Member, str]) -> list[Member]:
    """The ports that are listed before ALL. They may not get their own type, since OpenSM lets the last mention win."""
    listed = list(members)
    return listed[: listed.index(ALL)] if ALL in members else []


def partition_commands(
    entries: Mapping[int, Entry], changed: Mapping[int, Partition | None], own_ports: frozenset[int]
) -> list[str]:
    """The commands that narrow access, then those that widen it. `changed` has None for a partition that goes."""
    narrowing, widening = [], []
    for pkey, target in sorted(changed.items()):
        if target is None:
            narrowing.append(f"no ib partition {_checked(entries[pkey].name)}")
        else:
            steps = _Steps(entries.get(pkey), target, own_ports)
            narrowing += steps.narrow()
            widening += steps.widen()
    return narrowing + widening


class _Steps:
    def __init__(self, entry: Entry | None, target: Partition, own_ports: frozenset[int]) -> None:
        self._is_new = entry is None
        self._entry = entry or Entry(target.name, target.pkey)
        self._target = target
        self._own_ports = own_ports
        self._prefix = f"ib partition {_checked(self._entry.name)}"
        self._members = dict(self._entry.members)
        self._ports = [member for member in widest_first(target.members) if member != ALL]

    def narrow(self) -> list[str]:
        wanted = self._target.members
        commands = [self._remove(port) for port in overridden(self._members)]
        if not self._is_new:
            # Ports that keep their access get an entry before ALL stops giving it to them.
            commands += self._set_all([port for port in self._ports if _RANK[wanted[port]] <= self._rank(port)])
        if ALL in self._members and _RANK[wanted.get(ALL)] < _RANK[self._members[ALL]]:
            commands += self._set_all([ALL]) if ALL in wanted else [self._remove(ALL)]
        commands += [self._remove(port) for port in self._unwanted() if self._rank(port) > _RANK[wanted.get(ALL)]]
        if self._entry.ipoib and not self._target.ipoib:
            commands.append(f"no {self._prefix} ipoib")
        return commands

    def widen(self) -> list[str]:
        target, commands = self._target, []
        if self._is_new:
            commands.append(f"{self._prefix} pkey {format_pkey(target.pkey)} force")
        if target.settings.mtu != (self._entry.mtu or GroupSettings().mtu):  # Before IPoIB: a group keeps its first.
            if target.settings.mtu not in MTU_WORDS:
                raise FabricError(f"the mtu of {target.label} could not be put back. Give it an mtu of 2048 or 4096.")
            commands.append(f"{self._prefix} mtu {MTU_WORDS[target.settings.mtu]} force")
        if target.ipoib and not self._entry.ipoib:
            commands.append(f"{self._prefix} ipoib force")
        if ALL in target.members and ALL not in self._members:
            # ALL must precede the ports, and can be full only once those that stay limited have followed it.
            commands.append(self._set(ALL, min(target.members.values(), key=_RANK.__getitem__)))
            commands += [self._remove(port) for port in overridden(self._members)]
        commands += self._set_all(self._ports)
        if ALL in target.members:
            commands += self._set_all([ALL])
        return commands + [self._remove(port) for port in self._unwanted()]

    def _rank(self, port: Member) -> int:
        implied = None
        if self._target.pkey == DEFAULT_PKEY:
            implied = FULL if port in self._own_ports else LIMITED
        return _RANK[self._members.get(port, self._members.get(ALL, implied))]

    def _unwanted(self) -> list[Member]:
        return [member for member in self._members if member not in self._target.members]

    def _set_all(self, members: list[Member]) -> list[str]:
        wanted = self._target.members
        return [self._set(member, wanted[member]) for member in members if self._members.get(member) != wanted[member]]

    def _set(self, member: Member, membership: str) -> str:
        self._members[member] = membership
        return f"{self._prefix} member {_spelled(member)} type {membership} force"

    def _remove(self, member: Member) -> str:
        del self._members[member]
        return f"no {self._prefix} member {_spelled(member)}"


def _spelled(member: Member) -> str:
    return member.to_bytes(8, "big").hex(":") if isinstance(member, int) else member


def _checked(name: str) -> str:
    if not _NAME.fullmatch(name):
        raise FabricError(
            f"name: {name!r} cannot be used in a switch's commands. Use up to 31 letters, digits and _ . - for it."
        )
    return name
