"""What one host has read for `explain`: the links, the managers, and all about the ports in question."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from .._model.shared_keys import best_first, joining_partitions, partitions_of
from .._model.topology import Socket
from .holds import ManagerHolds
from .links import LinkReading

BY_SA, BY_MASTER, BY_GIT = "sa", "master", "git"  # Who has told of a broadcast group.


class PortReading(NamedTuple):
    lid: int  # 0 while it has none.
    state: str
    mtu_cap: int | None
    slots: tuple[int, ...] | None  # Up to the last that is in use. None if the table was not read.
    is_filtered: bool = False  # Whether its switch port enforces partitions,
    passed: tuple[int, ...] | None = None  # and the partitions that this lets through. None if they were not read.

    def lets_through(self, pkey: int) -> bool:
        return self.passed is None or pkey in self.passed

    @property
    def partitions(self) -> list[int]:
        return partitions_of(self.slots or ())


def usable_partitions(a: PortReading, b: PortReading) -> list[int]:
    """Those that join the two and that neither's switch port drops, the best first."""
    own, other = a.slots or (), b.slots or ()
    passed = [pkey for pkey in joining_partitions(own, other) if a.lets_through(pkey) and b.lets_through(pkey)]
    return best_first(passed, own, other)


class Path(NamedTuple):
    rate_gbps: float | None
    mtu: int | None
    sl: int | None


class Broadcast(NamedTuple):
    """What is known of a partition's IPoIB broadcast group."""

    source: str
    exists: bool
    mtu: int | None = None
    rate_gbps: float | None = None


@dataclass(frozen=True)
class PathReading:
    links: LinkReading
    local_port: int
    runs_manager: bool  # Whether this host's own subnet manager runs.
    managers: Mapping[int, str | None]  # The state of each port that says that it has one. None: no answer.
    last_master: int | None  # The port that has configured the local one. None if it is not in sight, 0 if none has.
    sa_answers: bool | None  # None if it was not asked.
    ports: Mapping[int, PortReading]  # Those in question that were found.
    inactive: Collection[Socket] = ()  # They have a link that is not active.
    dead_ends: Collection[Socket] = ()  # Silent switch ports that carry no traffic: not active, or with no route.
    tables: Mapping[int, bytes] = field(default_factory=dict)  # Of the switches on the routes.
    mtus: Mapping[Socket, int] = field(default_factory=dict)  # Of their ports.
    paths: Mapping[tuple[int, int], Path | None] = field(default_factory=dict)  # None: the SA says that there is none.
    broadcasts: Mapping[int, Broadcast] = field(default_factory=dict)  # By partition.
    holds: ManagerHolds | None = None  # Only a manager has a record.

    def to_data(self) -> dict[str, Any]:
        """JSON has only text as keys, so mappings become pairs."""
        data = {**vars(self), "tables": {guid: table.hex() for guid, table in self.tables.items()}}
        return {name: list(value.items()) if isinstance(value, dict) else value for name, value in data.items()}

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> PathReading:
        return cls(
            LinkReading.from_data(data["links"]),
            data["local_port"],
            data["runs_manager"],
            dict(data["managers"]),
            data["last_master"],
            data["sa_answers"],
            {guid: _port(*fields) for guid, fields in data["ports"]},
            {Socket(*each) for each in data["inactive"]},
            {Socket(*each) for each in data["dead_ends"]},
            {guid: bytes.fromhex(table) for guid, table in data["tables"]},
            {Socket(*socket): mtu for socket, mtu in data["mtus"]},
            {(a, b): Path(*path) if path else None for (a, b), path in data["paths"]},
            {pkey: Broadcast(*group) for pkey, group in data["broadcasts"]},
            ManagerHolds.from_data(data["holds"]) if data["holds"] else None,
        )


def _port(
    lid: int, state: str, mtu_cap: int, slots: Sequence[int] | None, is_filtered: bool, passed: Sequence[int] | None
) -> PortReading:
    own, theirs = (None if keys is None else tuple(keys) for keys in (slots, passed))
    return PortReading(lid, state, mtu_cap, own, is_filtered, theirs)
