"""Whether a running daemon has loaded a file. One that it has not is a change that is still owed."""

from __future__ import annotations

import os
import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from ..._formats.c_numbers import whole_number
from ..._formats.partitions.reading import read
from ..._live.mad import ManagerInfo, open_channel
from ..._model.errors import FabricError, first_few
from ..._system.files import read_file, real_path
from ..._system.parameters import Result
from ..daemon.access import access_of_daemon
from ..daemon.debts import ANY_FILE, PRIORITY, QOS, RELOAD, TABLES
from ..daemon.installation import Installation
from ..daemon.nvidia import priority_as_master
from ..daemon.running_state import RunningState
from ..sweep.qos import QosWatch
from ..sweep.unproved import UnprovedTables
from ..sweep.verification import Verification

_READING_SECONDS = 30


def owed_sweep(
    opensm: Installation, readers: Sequence[RunningState], files: Collection[Path], check_mode: bool
) -> Result:
    """`changed`, `sweep_required` and `warnings` for a task that found these files right. It holds their lock."""
    warnings: list[str] = []
    is_owed = False
    for state in readers:
        evidence = _Evidence(opensm, state)
        if state.needs_sweep:
            evidence.settle(saves=not check_mode)
        for file in files:
            if reason := evidence.why_owed(file):
                is_owed = True
                warnings.append(
                    f"{file} needs no edit, but OpenSM's {state.daemon} {reason}. The task reports a change until "
                    "ibfabric.core.opensm_sweep has run."
                )
        if evidence.problem:
            warnings.append(f"The ports cannot show what OpenSM's {state.daemon} has loaded: {evidence.problem}")
    sweep_required = is_owed or any(state.needs_sweep for state in readers)
    return {"changed": is_owed, "sweep_required": sweep_required, "warnings": warnings}


class _Evidence:
    """What the fabric shows of one daemon. Each reading is made once, and gives None where it cannot tell."""

    def __init__(self, opensm: Installation, state: RunningState) -> None:
        self._opensm, self._state = opensm, state
        self._partitions_file = opensm.partitions_of(state)
        self.problem: str | None = None

    def settle(self, saves: bool) -> None:
        """Strike out the debts for which there is evidence now."""
        state, debts = self._state, self._state.debts
        before = (debts.by_file, list(debts.sweep_ends))
        if sum(other.dump_file == state.dump_file for other in self._opensm.daemons()) == 1:
            debts.note_sweep_end(state.last_sweep_end)
        missing = {name: [kind for kind in kinds if not self._has(kind)] for name, kinds in debts.by_file.items()}
        debts.by_file = {name: kinds for name, kinds in missing.items() if kinds}
        state.needs_sweep = bool(debts.by_file)
        if saves and before != (debts.by_file, debts.sweep_ends):
            with suppress(FabricError):  # The next run then looks again.
                if state.needs_sweep:
                    state.save()
                else:
                    state.note_sweep()

    def why_owed(self, file: Path) -> str | None:
        debts = self._state.debts.by_file
        is_owed = ANY_FILE in debts
        if real_path(file) == real_path(self._partitions_file):
            if not self._state.needs_sweep and _is_older_than(file, self._state.daemon.process.start_time):
                return None
            # The tables also show what was written by other means, and so has no record.
            if self._tables_match is False:
                return "has not given the ports its tables"
            is_owed = is_owed and not self._has(TABLES)
        return "is not known to have loaded it" if is_owed or str(real_path(file)) in debts else None

    def _has(self, kind: str) -> bool:
        shown = None
        if kind == PRIORITY:
            shown = self._priority_matches()
        elif kind != RELOAD and self._manager and self._manager.state in ("standby", "inactive"):
            shown = True
        elif kind == TABLES:
            shown = self._tables_match
        elif kind == QOS:
            shown = self._qos_matches
        return self._state.debts.has_swept_since if shown is None else shown

    @cached_property
    def _manager(self) -> ManagerInfo | None:
        try:
            manager = open_channel(access_of_daemon(self._state)).manager()
        except FabricError as error:
            self.problem = str(error)
            return None
        if not manager or manager.state == "discovering":
            self.problem = "it is still discovering the fabric." if manager else "it does not answer."
        return manager

    @property
    def _is_master(self) -> bool:
        return self._manager is not None and self._manager.state == "master"

    @cached_property
    def _tables_match(self) -> bool | None:
        if not self._is_master:
            return None
        state, deadline = self._state, time.monotonic() + _READING_SECONDS
        try:
            content = read_file(self._partitions_file)
            conf = read(content, self._opensm.dialect())
            allow_both_pkeys = state.at_start("allow_both_pkeys") == "TRUE"
            tables = Verification.of_fabric(access_of_daemon(state), conf, allow_both_pkeys, deadline)
        except FabricError as error:
            self.problem = str(error)
            return None
        if tables.differing:
            return False
        if not tables.is_clean:
            self.problem = f"no answer from {tables.wrong_ports() or 'any port'}."
            return None
        touched = UnprovedTables(state).touched_by(content, conf) if tables.has_silence else None
        if touched and (places := tables.silence(state, touched, conf).owed_places):
            self.problem = f"no answer from {first_few(places)}."
            return None
        return True

    @cached_property
    def _qos_matches(self) -> bool | None:
        watch = QosWatch(self._opensm, self._state, _READING_SECONDS)
        if not self._is_master or not watch.is_on:
            return None
        try:
            result = watch.look()[0]
        except FabricError as error:
            self.problem = str(error)
            return None
        if result.qos_mismatches:
            return False
        return True if result.paths_verified and result.lanes_verified else None

    def _priority_matches(self) -> bool | None:
        if not self._manager or "sm_priority" in self._state.daemon.flags:
            return None
        if self._is_master and self._manager.priority == priority_as_master(self._state) != 0:
            return None  # It has raised its own.
        return self._manager.priority == (whole_number(self._state.now("sm_priority") or "0") or 0)


def _is_older_than(file: Path, moment: float) -> bool:
    """By the time of the last change to its inode, which neither a copy nor a rename can set back."""
    try:
        return max(os.lstat(file).st_ctime, os.stat(file).st_ctime) < moment
    except OSError:
        return False
