"""Goes back to the previous files: after OpenSM has rejected the new ones, died or not routed, or with the others."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NoReturn

from ..._contract.change import UNROUTED, Stage
from ..._contract.request import FabricRequest
from ..._formats.opensm_conf import edit_options, read_options
from ..._formats.partitions.reading import read
from ..._model.errors import FabricError
from ..._system.files import FileChange, commit, read_file
from ..._system.parameters import Result
from ..daemon.access import access_of_daemon
from ..daemon.installation import Installation
from ..daemon.launcher import launch, run_commands
from ..daemon.port_choice import bound_port
from ..daemon.routing_engine import routing_failure
from ..daemon.running_state import RunningState
from ..files.journal import Journal
from ..sweep.applying import apply_files
from ..sweep.qos_terms import QosExpectation
from ..sweep.routing import RouteProof
from .flags import options_to_keep
from .key_steps import mend_cache
from .plan import RolePlan
from .request import PARTITIONS


def note_way_back(opensm: Installation, plan: RolePlan, writes: Sequence[FileChange], launches: bool) -> None:
    """Records for the rest of a fabric's run what it takes to go back. A service's files are not part of that."""
    record, running, path = plan.last_change, plan.instance.running, plan.instance.config_file
    if not record or not (writes or launches):
        return
    previous = next((undo.after for undo in record.way_back() if undo.path == path), plan.instance.config_content)
    if launches and running and previous is not None:  # The old daemon's options are known only while it runs.
        as_at_start = edit_options(_as_at_start(opensm, running, previous), options_to_keep(plan), opensm.build)
        record.replace_way_back(FileChange(path, plan.instance.config_content, as_at_start))
    record.record(write for write in writes if not (plan.service and write.path in plan.service.files))


def undo(opensm: Installation, plan: RolePlan, error: FabricError) -> NoReturn:
    """Raises the error, with what became of the files."""
    result = {
        **error.result,
        "restarted": False,
        "rolled_back": True,
        "ports_verified": 0,
        "mismatches": [],
        "diff": [],
    }
    way_back, is_unrouted = plan.journal.way_back(), result["cause"] == UNROUTED
    if is_unrouted and plan.last_change:  # The cause may be in what an earlier stage wrote.
        way_back = list({change.path: change for change in (*way_back, *plan.last_change.way_back())}.values())
    try:
        outcome = _Return(opensm, plan, way_back, result, is_unrouted).after_own_failure()
    except FabricError as second_error:
        outcome = f"The previous files were put back, but that could not be verified: {second_error}"
    raise FabricError(f"{error} {outcome}", **result) from None


def go_back(opensm: Installation, plan: RolePlan, fabric: FabricRequest) -> Result:
    """The outcome, as `summary`, of taking back this run's stages up to the request's."""
    way_back = plan.last_change.way_back() if plan.last_change else []
    running, result = plan.instance.running, {"changed": bool(way_back), "ports_verified": 0}
    if not way_back:
        return {**result, "summary": "Its files have changed again since, and stay as they are."}
    reason = routing_failure(running) if running else None
    summary = _Return(opensm, plan, way_back, result, True).with_the_others(fabric.stage == Stage.RESTART)
    return {**result, "summary": f"OpenSM's log says: {reason}. {summary}" if reason else summary}


def restore(journal: Journal, way_back: Sequence[FileChange]) -> None:
    for change in reversed(way_back):
        if change:
            commit(change)
    journal.close()


class _Return:
    """One return to previous files. Each way gives a sentence on the outcome, and puts what it verified in `result`."""

    def __init__(
        self, opensm: Installation, plan: RolePlan, way_back: Sequence[FileChange], result: Result, proves_routes: bool
    ) -> None:
        self._opensm, self._plan, self._params, self._result = opensm, plan, plan.request.params, result
        self._routes = RouteProof() if proves_routes else None
        self._way_back = [change for change in way_back if not self._must_stay(change)]

    def after_own_failure(self) -> str:
        plan, earlier = self._plan, self._plan.instance.running
        if earlier and earlier.daemon.process.is_alive:
            return self._under(earlier)
        restore(plan.journal, self._way_back)
        if not earlier:
            if self._params["manage_service"]:
                run_commands(plan.launcher.back, self._params["timeout"])
            return "The previous files are back. OpenSM was not running before either."
        if plan.launcher.obstacle:
            return (
                f"The previous files are back, but no OpenSM is running: {plan.launcher.obstacle} Or start it yourself."
            )
        path = earlier.daemon.config_file
        content = read_file(path)
        as_at_start = edit_options(
            _as_at_start(self._opensm, earlier, content), options_to_keep(plan), self._opensm.build
        )
        if change := FileChange(path, content, as_at_start):
            commit(change, backup=True)
        return self._with_restart(earlier, plan.launcher.back)

    def with_the_others(self, has_restarted: bool) -> str:
        plan, running = self._plan, self._plan.instance.running
        if running and not has_restarted:
            return self._under(running)
        restore(plan.journal, self._way_back)
        if not running:
            return "The previous files are back."
        return self._with_restart(running, plan.launcher.forward)

    def _must_stay(self, change: FileChange) -> bool:
        """Going back to partitions that OpenSM rejected would open the fabric, and it must lift no quarantine."""
        plan = self._plan
        if change.path not in (plan.paths[PARTITIONS], plan.partitions_in_use):
            return False
        if self._routes and plan.request.intent and plan.request.intent.quarantine:
            return True
        return bool(read(change.after, self._opensm.dialect()).error)

    def _under(self, running: RunningState) -> str:
        interim = [
            replace(change, after=_older_values_written_out(self._opensm, change))
            if change.path == self._plan.instance.config_file
            else change
            for change in self._way_back
        ]
        restore(self._plan.journal, interim)
        try:
            return self._sweep(running)
        finally:
            restore(self._plan.journal, [replace(change, before=read_file(change.path)) for change in self._way_back])

    def _with_restart(self, earlier: RunningState, commands: Sequence[Sequence[str]]) -> str:
        self._plan.journal.record([])  # If this start fails too, the next run owes one.
        place = (earlier.daemon.config_file, bound_port(earlier).guid)
        mend_cache(self._plan)
        state = launch(self._opensm, commands, *place, self._params["timeout"])
        self._plan.journal.close()
        return self._sweep(state, has_restarted=True)

    def _sweep(self, state: RunningState, has_restarted: bool = False) -> str:
        swept = apply_files(
            self._opensm,
            state,
            self._params["timeout"],
            verifies=self._params["verify"],
            to_the_end=True,
            routes=self._routes,
            qos=QosExpectation() if self._plan.policy else None,
        )
        if self._routes and has_restarted and "ports_reachable" not in swept:  # Another may have yet to take over.
            swept.update(self._routes.confirm(access_of_daemon(state), self._params["timeout"], state))
        self._result.update(swept)
        text = "The previous files are back."
        if swept["ports_verified"]:
            text = f"The previous files are back, and {swept['ports_verified']} ports were verified against them."
        if "ports_reachable" in swept:
            text += f" The ports of {swept['ports_reachable']} hosts are reachable."
        return text


def _older_values_written_out(opensm: Installation, change: FileChange) -> bytes | None:
    """The newer options file with the older values written out, since SIGHUP does not undo a line that has gone."""
    older, defaults = read_options(change.after), opensm.build.defaults
    values = {
        name: older.get(name, defaults[name]) for name in {*read_options(change.before), *older} if name in defaults
    }
    return edit_options(change.before, values, opensm.build)


def _as_at_start(opensm: Installation, running: RunningState, content: bytes | None) -> bytes | None:
    """The options file without the changes that await a restart of this daemon, whoever wrote them."""
    build = opensm.build
    names = running.options_awaiting_restart(read_options(content), build)
    values = {name: (running.options or {}).get(name, build.defaults[name]) for name in names}
    return edit_options(content, values, build)
