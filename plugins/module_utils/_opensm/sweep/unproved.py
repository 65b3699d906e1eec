"""Remembers which ports' tables have changed since they were last read, across runs and restarts.

The record holds the partitions of the last sweep, and the ports that this sweep could not prove.
"""

from __future__ import annotations

import json
from collections.abc import Iterable
from pathlib import Path

from ..._contract.port_tables import PortTables
from ..._contract.silent_ports import UNNAMED, named_ports
from ..._formats.partitions.reading import PartitionsConf, read
from ..._model.errors import FabricError
from ..._model.topology import EndPort
from ..._system.files import own_file, read_file, write_own_file
from ..daemon.installation import Installation
from ..daemon.running_state import RunningState


def record_file(state: RunningState, kind: str) -> Path:
    config_file = state.daemon.config_file
    return own_file(config_file, f"{kind}-{config_file.name}-{state.port_guid or 0:x}.json")


class UnprovedTables:
    def __init__(self, state: RunningState) -> None:
        self._state, self._path = state, record_file(state, "unproved-tables")
        self.exists = self._is_damaged = False
        self.ports: set[int] = set()
        self._partitions: bytes | None = None
        try:
            if (content := read_file(self._path)) is not None:
                record, self.exists = json.loads(content), True
                self.ports = set(map(int, record["ports"]))
                self._partitions = None if record["partitions"] is None else record["partitions"].encode("latin-1")
        except (FabricError, AttributeError, LookupError, TypeError, ValueError):
            self.exists = self._is_damaged = True

    def touched_by(self, content: bytes | None, conf: PartitionsConf) -> set[int]:
        """The ports whose tables under this partitions file are not known to be on them. UNNAMED may be one."""
        if self._is_damaged:
            return every_port(conf)
        if not self.exists or content == self._partitions:
            return set(self.ports)
        earlier = read(self._partitions, conf.dialect)
        ports = [EndPort(port) for port in every_port(earlier) | every_port(conf)]
        question = (ports, self._state.port_guid or 0, self._state.at_start("allow_both_pkeys") == "TRUE")
        before, after = earlier.predict(*question), conf.predict(*question)
        return self.ports | {port for port in after if before[port] != after[port]}

    def save(self, content: bytes | None, ports: Iterable[int]) -> None:
        ports = set(ports)
        if self.exists and not self._is_damaged and (content, ports) == (self._partitions, self.ports):
            return
        record = {"partitions": None if content is None else content.decode("latin-1"), "ports": sorted(ports)}
        write_own_file(self._path, json.dumps(record).encode())
        self.exists, self._is_damaged, self._partitions, self.ports = True, False, content, ports


def every_port(conf: PartitionsConf) -> set[int]:
    return {UNNAMED, *named_ports(conf.model_rules())}


def unproved_ports(opensm: Installation, state: RunningState, found: PortTables) -> list[int]:
    """The ports that are owed a reading. Edits that no sweep has followed count only while something is silent."""
    record = UnprovedTables(state)
    if not found.silent and all(found.tables.values()):
        return sorted(record.ports)
    content = read_file(opensm.partitions_of(state))
    return sorted(record.touched_by(content, read(content, opensm.dialect())))


def note_partitions_before(readers: Iterable[RunningState], content: bytes | None) -> None:
    """Call it before a write. Where no sweep is on record, the file as it is counts as the one on the ports."""
    for state in readers:
        if not (record := UnprovedTables(state)).exists:
            record.save(content, ())
