"""Merge, write, signal or restart, verify and undo: one run of the opensm role, under one lock."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn

from ..._formats.partitions.reading import read
from ..._model.errors import FabricError
from ..._model.values import format_guid
from ..._system.files import FileChange, commit, locked, make_folders, read_file, real_path
from ..._system.waiting import wait_for
from ..daemon.build import find_executable
from ..daemon.installation import Installation, bound_port
from ..daemon.running_state import RunningState
from ..daemon.service import run_commands
from ..files.writing import diff_of, note_coming_write
from ..sweep.qos_check import QosResult
from .option_undo import options_as_at_start, undo_of_options
from .plan import PARTITIONS, RolePlan, RoleRequest, survey_instance
from .planning import files_of_role, plan_role
from .role_sweep import RoleSweep

_START_SECONDS = 10  # OpenSM is ready for signals long before its first sweep ends.


def run_role_step(params: Mapping[str, Any], check_mode: bool) -> dict[str, Any]:
    opensm = Installation(params["executable"])
    if params["step"] == "survey":
        plan = survey_instance(opensm, params)
        return {
            **_describe(plan),
            "changed": False,
            "priority": plan.priority,
            "executable": find_executable(opensm.executable),
            "has_own_files": not plan.instance.is_packaged,
        }

    request = RoleRequest(params, opensm.build)
    if params["step"] == "plan" or check_mode:
        return Transaction(opensm, plan_role(opensm, params, request), params).preview()
    files = files_of_role(opensm, request)
    if not all(map(_has_folder, files)):  # The lock is on folders. Only a plan tells which of them are needed.
        plan = plan_role(opensm, params, request)
        make_folders([plan.instance.config_file, *(change.path for change in plan.changes)])
    with locked(filter(_has_folder, files), params["lock_timeout"]):
        return Transaction(opensm, plan_role(opensm, params, request), params).run()


def _has_folder(path: Path) -> bool:
    return real_path(path).parent.is_dir()


class Transaction:
    def __init__(self, opensm: Installation, plan: RolePlan, params: Mapping[str, Any]) -> None:
        self._opensm, self._plan, self._params = opensm, plan, params
        self._sweep = RoleSweep(opensm, plan, params)
        running = plan.instance.running
        if running:
            self._launches = bool(plan.restart_reasons and params["allow_restart"] and not plan.launcher.obstacle)
        else:  # Someone else's daemon is started only to finish a restart that an interrupted run began.
            self._launches = not plan.launcher.obstacle and (params["manage_service"] or plan.journal.is_open)
        mends_tables = bool(plan.request.fabric and plan.request.fabric.mends_tables)
        self._is_unfinished = running is not None and (running.needs_sweep or plan.journal.is_open or mends_tables)

    def preview(self) -> dict[str, Any]:
        plan, running = self._plan, self._plan.instance.running
        pending = [] if self._launches else plan.restart_reasons
        warnings = list(plan.warnings)
        if pending:
            advice = (
                f"But {plan.launcher.obstacle}" if plan.launcher.obstacle else "Set opensm_allow_restart to allow it."
            )
            warnings.append(f"A restart of OpenSM is pending, for {', '.join(pending)}. {advice}")
        if not running and not self._launches:
            warnings.append(f"No OpenSM is running with {plan.instance.config_file}, so no port has been verified.")
        return {
            **_describe(plan),
            "step": self._params["step"],
            "changed": bool(plan.changes) or self._launches or self._is_unfinished,
            "changed_files": [str(change.path) for change in plan.changes],
            "diff": [
                diff_of(change, is_options_file=change.path == plan.instance.config_file) for change in plan.changes
            ],
            "restarted": self._launches and running is not None,
            "restart_pending": bool(pending),
            "restart_reasons": plan.restart_reasons,
            "sm_state": "unknown" if running else "stopped",
            "ports_verified": 0,
            **vars(QosResult()),
            "warnings": warnings,
        }

    def run(self) -> dict[str, Any]:
        plan, result = self._plan, {**self.preview(), "diff": [], "warnings": []}  # The plan step has shown those.
        if not result["changed"]:
            return result
        state = plan.instance.running
        self._write()
        try:
            if self._launches:
                state = self._launch(plan.launcher.forward, plan.instance.config_file, plan.instance.port_guid)
            if state:
                result.update(self._sweep.new_files(state, self._launches, self._is_unfinished))
        except FabricError as error:
            error.result = {**result, **error.result}
            if error.result.get("cause") in ("rejected", "died") and (plan.journal.way_back() or self._launches):
                self._undo(error)
            plan.journal.close()
            note_coming_write(self._daemons(plan.instance.config_file, plan.instance.port_guid))
            raise FabricError(
                f"{error} The files stay as they are, and the next run tries again.", **error.result
            ) from None
        plan.journal.close()
        return {**result, **_describe(plan, self._launches)}

    def _write(self) -> None:
        plan = self._plan
        plan.journal.record(plan.changes)
        written = {real_path(change.path) for change in plan.changes}
        sharers = [other for other in plan.instance.others if real_path(other.daemon.config_file) in written]
        note_coming_write([*filter(None, [plan.instance.running]), *sharers])
        try:
            for change in plan.changes:
                commit(change, self._params["backup"] or plan.needs_backup)
        except FabricError:
            self._restore(plan.journal.way_back())
            raise
        if plan.service and any(change.path in plan.service.files for change in plan.changes):
            run_commands([["systemctl", "daemon-reload"]], self._params["timeout"])

    def _daemons(self, config_file: Path, port_guid: int) -> list[RunningState]:
        return [state for state in self._opensm.daemons(config_file) if bound_port(state).guid == port_guid]

    def _launch(self, commands: Sequence[Sequence[str]], config_file: Path, port_guid: int) -> RunningState:
        earlier = {state.daemon.process for state in self._opensm.daemons()}
        run_commands(commands, self._params["timeout"])

        def new_daemons() -> list[RunningState]:
            found = self._daemons(config_file, port_guid)
            return [state for state in found if state.daemon.is_ready and state.daemon.process not in earlier]

        seconds, place = min(_START_SECONDS, self._params["timeout"]), f"{config_file} on port {format_guid(port_guid)}"
        started = wait_for(new_daemons, seconds, pause=0.1, what=lambda: f"OpenSM to start with {place}")
        if not started:
            raise FabricError(
                f"OpenSM did not come up with {place} within {seconds} s. Its log or the system journal may say why.",
                cause="died",
            )
        return started[0]

    def _undo(self, error: FabricError) -> NoReturn:
        result = {**error.result, "restarted": False, "rolled_back": True, "ports_verified": 0, "mismatches": []}
        try:
            outcome = self._return_to_previous_files(result)
        except FabricError as second_error:
            outcome = f"The previous files were put back, but that could not be verified: {second_error}"
        raise FabricError(f"{error} {outcome}", **result) from None

    def _return_to_previous_files(self, result: dict[str, Any]) -> str:
        plan, earlier = self._plan, self._plan.instance.running
        # Where the earlier partitions were rejected, going back would only open the fabric again.
        way_back = [
            undo
            for undo in plan.journal.way_back()
            if undo.path != plan.paths[PARTITIONS] or not read(undo.after, self._opensm.dialect()).error
        ]
        if earlier and earlier.daemon.process.is_alive:
            interim = [
                replace(undo, after=undo_of_options(self._opensm, undo))
                if undo.path == plan.instance.config_file
                else undo
                for undo in way_back
            ]
            self._restore(interim)
            try:
                result.update(self._sweep.previous_files(earlier))
            finally:
                self._restore(replace(undo, before=read_file(undo.path)) for undo in way_back)
        else:
            self._restore(way_back)
            if not earlier:
                run_commands(plan.launcher.back if self._params["manage_service"] else (), self._params["timeout"])
                return "The previous files are back. OpenSM was not running before either."
            if plan.launcher.obstacle:
                return f"The previous files are back, but no OpenSM is running: {plan.launcher.obstacle}"
            if undo := options_as_at_start(self._opensm, earlier):
                commit(undo, backup=True)
            plan.journal.record([])  # If this start fails too, the next run owes one.
            state = self._launch(plan.launcher.back, earlier.daemon.config_file, bound_port(earlier).guid)
            plan.journal.close()
            result.update(self._sweep.previous_files(state))
        return f"The previous files are back, and {result['ports_verified']} ports were verified against them."

    def _restore(self, way_back: Iterable[FileChange]) -> None:
        for undo in reversed(list(way_back)):
            if undo:
                commit(undo)
        self._plan.journal.close()


def _describe(plan: RolePlan, is_launched: bool = False) -> dict[str, Any]:
    """A unit that has yet to take over from another is not in use, and must not start beside it at boot."""
    service, running = plan.service, plan.instance.running
    is_in_use = is_launched or bool(service and running and running.daemon.unit == service.unit)
    return {
        "config_file": str(plan.instance.config_file),
        "port_guid": format_guid(plan.instance.port_guid),
        "service": service and {"kind": service.kind, "boot_unit": service.boot_unit, "is_in_use": is_in_use},
    }
