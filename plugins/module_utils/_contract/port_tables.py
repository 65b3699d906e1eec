"""What a host has read from the fabric's ports. The controller judges it."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from .._model.tables import Table
from .._model.topology import EndPort, Socket
from .._model.values import guid_and_description


class SeenManager(NamedTuple):
    port: int
    state: str
    description: str
    priority: int = 0

    def __str__(self) -> str:
        return f"the subnet manager on {guid_and_description(self.port, self.description)} is {self.state}"


class Routes(NamedTuple):
    """Whether the hosts' ports and the master reach each other."""

    ports: Sequence[int]  # Those that were looked at.
    unreachable: Sequence[int]
    has_paths: bool  # Whether the master hands out path records, which it does only once it has routed.
    problem: str | None
    has_lost_keys: bool = False  # It answers, but knows no key of its own port, and so finds no path at all.


@dataclass(frozen=True)
class PortTables:
    local_port: int
    ports: Sequence[EndPort]
    tables: Mapping[int, Table | None]  # None is no answer.
    managers: Sequence[SeenManager]
    silent: Sequence[str]  # The places where something is connected and does not answer.
    unenforced: Mapping[int, Collection[str]]  # The directions that a port's switch could enforce, and does not.
    adapters: Mapping[int, int] = field(default_factory=dict)  # Each port's node GUID, where that is not its own.
    silent_sockets: Collection[Socket] = ()  # Those of the places in `silent` that are the end of a cable.
    routes: Routes | None = None  # Read only on request.
    disabled_sockets: Collection[Socket] = ()

    def state_on(self, ports: Collection[int]) -> str | None:
        """The state of the subnet manager on any of these ports."""
        return next((manager.state for manager in self.managers if manager.port in ports), None)

    def to_data(self) -> dict[str, Any]:
        """Ports that are alike share an entry."""
        alike: dict[tuple[str, int, Table | None], list[int]] = {}
        for port in self.ports:
            alike.setdefault((port.kind, port.pkey_capacity, self.tables[port.guid]), []).append(port.guid)
        return {
            "local_port": self.local_port,
            "alike": list(alike.items()),
            "managers": self.managers,
            "silent": self.silent,
            "unenforced": list(self.unenforced.items()),
            "adapters": list(self.adapters.items()),
            "silent_sockets": self.silent_sockets,
            "routes": self.routes,
            "disabled_sockets": self.disabled_sockets,
        }

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> PortTables:
        ports: list[EndPort] = []
        tables: dict[int, Table | None] = {}
        for (kind, capacity, table), guids in data["alike"]:
            ports += [EndPort(guid, kind, capacity) for guid in guids]
            tables.update(dict.fromkeys(guids, Table(table["index0"], frozenset(table["keys"])) if table else None))
        return cls(
            data["local_port"],
            ports,
            tables,
            [SeenManager(*manager) for manager in data["managers"]],
            data["silent"],
            dict(data["unenforced"]),
            dict(data["adapters"]),
            [Socket(*socket) for socket in data["silent_sockets"]],
            Routes(*data["routes"]) if data["routes"] else None,
            [Socket(*socket) for socket in data["disabled_sockets"]],
        )
