"""Remembers what a daemon started with, which its files no longer show once they are edited.

The record is made before the first write under a daemon, and ends with that process.
"""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ansible.module_utils.common.warnings import warn

from ..._formats.c_numbers import whole_number
from ..._formats.opensm_conf import meaning, read_options
from ..._model.errors import FabricError
from ..._model.multicast import GroupsByKey, GroupSettings, groups_after_sweep
from ..._model.option_facts import is_reloaded
from ..._model.options import UNSET, Build
from ..._system.files import own_file, read_file, real_path, write_own_file
from ..._system.processes import Process
from .debts import RELOAD, TABLES, Debts
from .process import Daemon


@dataclass
class RunningState:
    daemon: Daemon
    options: dict[str, str] | None = field(repr=False)  # None: it found no options file, and will never look again.
    groups: GroupsByKey = field(default_factory=dict)
    node_names: str | None = None  # The checksum of the node name map, which is read once.
    needs_sweep: bool = False
    partitions_copy: str | None = None  # Where the role mirrors its partitions until a restart moves it there.
    has_lost_record: bool = False
    debts: Debts = field(default_factory=Debts)  # Why it needs the sweep.
    signalled: dict[str, str] | None = field(default=None, repr=False)  # Its options file at our last signal.
    has_repacked_tables: bool = False  # It has run with keep_pkey_indexes off.

    @classmethod
    def of(cls, daemon: Daemon) -> RunningState:
        """A record that cannot be read fails no task. All that is then known is that a sweep may be owed."""
        try:
            recorded, is_lost = cls._from_record(daemon), False
        except (FabricError, ValueError, LookupError, TypeError):
            recorded, is_lost = None, True
        if recorded:
            return recorded
        content = read_file(daemon.config_file)
        state = cls(daemon, None if content is None else read_options(content), has_lost_record=is_lost)
        if is_lost:
            state.debts.add(None, [RELOAD])
        if os.path.exists(state._wrong_ports_mark):
            state.debts.add(None, [TABLES])
        state.needs_sweep = bool(state.debts.by_file)
        return state

    @classmethod
    def _from_record(cls, daemon: Daemon) -> RunningState | None:
        content = read_file(_record_file(daemon))
        if content is None or (record := json.loads(content))["started"] != daemon.process.started:
            return None
        groups: GroupsByKey = {}
        for pkey, mgid, settings in record["groups"]:
            groups.setdefault(pkey, {})[mgid] = GroupSettings(**{**settings, "scope": frozenset(settings["scope"])})
        state = cls(
            daemon, record["options"], groups, record["node_names"], record["needs_sweep"], record["partitions_copy"]
        )
        state.signalled = record.get("signalled")
        state.has_repacked_tables = record.get("has_repacked_tables", False)
        if state.needs_sweep:
            state.debts = Debts(**record.get("debts", {}))
            if not state.debts.by_file:  # Release 0.2.0 did not record which file.
                state.debts.add(None, [RELOAD])
        return state

    def save(self) -> None:
        record = {
            "started": self.daemon.process.started,
            "options": self.options,
            "groups": [[pkey, mgid, vars(group)] for pkey in self.groups for mgid, group in self.groups[pkey].items()],
            "node_names": self.node_names,
            "needs_sweep": self.needs_sweep,
            "partitions_copy": self.partitions_copy,
            "debts": vars(self.debts),
            "signalled": self.signalled,
            "has_repacked_tables": self.has_repacked_tables,
        }
        path = _record_file(self.daemon)
        write_own_file(path, json.dumps(record, default=sorted).encode())
        if self.has_lost_record:
            self.has_lost_record = False
            warn(f"{path} could not be read and was replaced. A restart that was pending is no longer reported.")
        for other in path.parent.glob("daemon-[0-9]*.json"):
            with suppress(OSError, ValueError):
                if not Process.with_id(int(other.stem.removeprefix("daemon-"))):
                    other.unlink()

    def note_write(self, file: Path | None, evidence: Iterable[str]) -> None:
        """Record, before the write, that it is owed a sweep until there is this evidence. None is any file."""
        self.needs_sweep = True
        self.debts.add(file, evidence)
        self.debts.sweep_ends = [self.last_sweep_end]
        self.save()

    @property
    def dump_file(self) -> Path:
        """OpenSM writes it at the end of each heavy sweep."""
        return real_path((self.path_at_start("dump_files_dir") or Path("/var/log")) / "opensm-subnet.lst")

    @property
    def last_sweep_end(self) -> int:
        """In nanoseconds since the epoch, or 0 if none is known."""
        try:
            return self.dump_file.stat().st_mtime_ns
        except OSError:
            return 0

    def note_wrong_ports(self) -> None:
        """A restart mends neither a silent port nor a lost key, so this daemon's successors owe a sweep too."""
        self.note_write(None, [TABLES])
        write_own_file(self._wrong_ports_mark, b"")

    def note_sweep(self) -> None:
        self.needs_sweep, self.debts = False, Debts()
        self.signalled = read_options(read_file(self.daemon.config_file))
        self.save()
        self._wrong_ports_mark.unlink(missing_ok=True)

    @property
    def _wrong_ports_mark(self) -> Path:
        config_file = self.daemon.config_file
        return own_file(config_file, f"wrong-ports-{config_file.name}-{self.port_guid or 0:x}")

    def note_groups(self, configured: GroupsByKey) -> None:
        """Any link event starts a sweep, so the groups of a file that has been in place count as created."""
        self.groups = groups_after_sweep(self.groups, configured)

    def at_start(self, name: str) -> str | None:
        value = {**(self.options or {}), **self.daemon.flags}.get(name)
        return None if value == UNSET else value

    def at_start_or_default(self, name: str) -> str | None:
        """The value that it started with, for options whose default differs between builds."""
        given = {**(self.options or {}), **self.daemon.flags}
        return given[name] if name in given else self.daemon.default_of(name)

    def now(self, name: str) -> str | None:
        """The value of an option that SIGHUP applies, after the next one."""
        from_file = {} if self.options is None else read_options(read_file(self.daemon.config_file))
        return {**from_file, **self.daemon.flags}.get(name)

    def options_awaiting_signal(self, configured: Mapping[str, str], build: Build) -> list[str]:
        """The options that SIGHUP applies, and that have changed in the file since it is known to have been read."""
        if self.signalled is None:
            return []
        names = sorted({*configured, *self.signalled}.intersection(build.defaults))
        return [
            name
            for name in filter(is_reloaded, names)
            if meaning(name, configured, build) != meaning(name, self.signalled, build)
        ]

    def flags_in_force(self, configured: Mapping[str, str], build: Build) -> dict[str, str]:
        """The options that the command line decides, with this options file. SIGHUP applies a line that has changed."""
        return {
            name: value
            for name, value in self.daemon.flags.items()
            if name in build.defaults
            and not (
                self.options is not None
                and is_reloaded(name)
                and meaning(name, configured, build) != meaning(name, self.options, build)
            )
        }

    def path_at_start(self, name: str) -> Path | None:
        value = self.at_start(name)
        return self.daemon.folder / value if value else None

    @property
    def port_guid(self) -> int | None:
        """None when it was left to take the first connected port."""
        return whole_number((self.at_start("guid") or "").split(",")[0]) or None

    def options_awaiting_restart(
        self, configured: Mapping[str, str], build: Build, next_flags: Mapping[str, str] | None = None
    ) -> list[str]:
        """`next_flags` is the command line of the next start, where that differs from the last."""
        flags = self.daemon.flags
        running = {**(self.options or {}), **flags}
        after_restart = {**configured, **(flags if next_flags is None else next_flags)}

        def is_applied_by_sighup(name: str) -> bool:
            # A line beats the command line only when its value changes.
            return (
                self.options is not None
                and is_reloaded(name)
                and (name not in flags or meaning(name, configured, build) != meaning(name, self.options, build))
            )

        return [
            name
            for name in sorted({*running, *after_restart}.intersection(build.defaults))
            if meaning(name, running, build) != meaning(name, after_restart, build) and not is_applied_by_sighup(name)
        ]


def _record_file(daemon: Daemon) -> Path:
    return own_file(daemon.config_file, f"daemon-{daemon.process.pid}.json")
