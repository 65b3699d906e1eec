"""Remembers what a daemon started with, which its files no longer show once they are edited.

The record is made before the first write under a daemon, and ends with that process.
"""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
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
from ..._system.files import own_file, read_file, write_own_file
from ..._system.processes import Process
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
        state.needs_sweep = is_lost or os.path.exists(state._wrong_ports_mark)
        return state

    @classmethod
    def _from_record(cls, daemon: Daemon) -> RunningState | None:
        content = read_file(_record_file(daemon))
        if content is None or (record := json.loads(content))["started"] != daemon.process.started:
            return None
        groups: GroupsByKey = {}
        for pkey, mgid, settings in record["groups"]:
            groups.setdefault(pkey, {})[mgid] = GroupSettings(**{**settings, "scope": frozenset(settings["scope"])})
        return cls(
            daemon, record["options"], groups, record["node_names"], record["needs_sweep"], record["partitions_copy"]
        )

    def save(self) -> None:
        record = {
            "started": self.daemon.process.started,
            "options": self.options,
            "groups": [[pkey, mgid, vars(group)] for pkey in self.groups for mgid, group in self.groups[pkey].items()],
            "node_names": self.node_names,
            "needs_sweep": self.needs_sweep,
            "partitions_copy": self.partitions_copy,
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

    def note_wrong_ports(self) -> None:
        """A restart mends neither a silent port nor a lost key, so this daemon's successors owe a sweep too."""
        self.needs_sweep = True
        self.save()
        write_own_file(self._wrong_ports_mark, b"")

    def note_sweep(self) -> None:
        self.needs_sweep = False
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

    def now(self, name: str) -> str | None:
        """The value of an option that SIGHUP applies, after the next one."""
        from_file = {} if self.options is None else read_options(read_file(self.daemon.config_file))
        return {**from_file, **self.daemon.flags}.get(name)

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
