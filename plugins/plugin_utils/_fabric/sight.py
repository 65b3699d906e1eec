"""What a host saw on the fabric, and how that differs from a manager's files."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ...module_utils._formats.partitions.reading import PartitionsConf
from ...module_utils._model.tables import Table
from ...module_utils._model.topology import EndPort
from ...module_utils._model.values import DEFAULT_PKEY
from .spec import Spec


class SeenManager(NamedTuple):
    port: int
    state: str
    description: str


@dataclass(frozen=True)
class Differences:
    tables: Mapping[int, Table | None] = field(default_factory=dict)  # All that differ. None is no answer.
    ours: Sequence[int] = ()  # The ports that differ in what git owns.


@dataclass(frozen=True)
class Sight:
    witness: str
    ports: Sequence[EndPort]
    tables: Mapping[int, Table | None]
    managers: Sequence[SeenManager]
    silent: Sequence[str]
    unenforced: Mapping[int, Sequence[str]]

    @classmethod
    def of(cls, witness: str, observation: Mapping[str, Any]) -> Sight:
        ports: list[EndPort] = []
        tables: dict[int, Table | None] = {}
        for alike in observation["tables"]:
            table = Table(alike["table"][0], frozenset(alike["table"][1])) if alike["table"] else None
            ports += [EndPort(guid, alike["kind"], alike["capacity"]) for guid in alike["ports"]]
            tables.update(dict.fromkeys(alike["ports"], table))
        managers = [SeenManager(*manager) for manager in observation["managers"]]
        return cls(witness, ports, tables, managers, observation["silent"], dict(observation["unenforced"]))

    def state_on(self, ports: Sequence[int]) -> str | None:
        return next((manager.state for manager in self.managers if manager.port in ports), None)

    def compare(self, spec: Spec, reading: PartitionsConf, master: int, allow_both_pkeys: bool) -> Differences:
        """Another owner may have written and have yet to signal, which is no drift."""
        expected = reading.predict(self.ports, master, allow_both_pkeys)
        differing = {port: table for port, table in self.tables.items() if table != expected[port]}
        owned, quarantine = spec.intent.managed_pkeys if spec.intent else None, set(spec.request.quarantine)
        ours = [
            port
            for port, table in sorted(differing.items())
            if not (table and owned) or port in quarantine or _part(table, owned) != _part(expected[port], owned)
        ]
        return Differences(differing, ours)


def _part(table: Table, owned: frozenset[int]) -> tuple[int | None, set[int]]:
    """The default key is in slot 0 only until someone claims that."""
    pkey = table.index0 & DEFAULT_PKEY
    first = table.index0 if pkey == 0 or (pkey in owned and pkey != DEFAULT_PKEY) else None
    return first, {key for key in table.keys | table.overflow if key & DEFAULT_PKEY in owned}
