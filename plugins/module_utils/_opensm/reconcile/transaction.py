"""Merge, write, signal or restart, verify and undo: one run of the opensm role, under one lock."""

from __future__ import annotations

from ..._contract.change import RESTART, UNROUTED, Area, Stage
from ..._contract.host_plan import MASTER, UNKNOWN
from ..._contract.silent_ports import WITHOUT_VERDICT, SilentPorts
from ..._live.mad import open_channel
from ..._model.errors import FabricError
from ..._system.files import real_path
from ..._system.parameters import Result
from ..daemon.boot import failure_to_enable
from ..daemon.installation import Installation
from ..daemon.launcher import daemons_on, run_commands
from ..daemon.running_state import RunningState
from ..files.writing import note_coming_write, write_files
from ..sweep.applying import apply_files
from ..sweep.awaited import subnet_of_awaited
from ..sweep.qos_terms import QosExpectation
from ..sweep.routing import RouteProof
from ..sweep.unproved import note_partitions_before
from . import both_pkeys
from .key_steps import launch_with_keys, note_own_change
from .plan import RolePlan
from .preview import Preview
from .protection import close_key_files
from .request import PARTITIONS
from .undo import note_way_back, restore, undo


class Transaction(Preview):
    def __init__(self, opensm: Installation, plan: RolePlan) -> None:
        super().__init__(plan)
        self._opensm, self._params = opensm, plan.request.params
        self._route_proof: RouteProof | None = None

    @property
    def _restart_follows(self) -> bool:
        """Whether a later stage restarts the daemon. Until then it runs on old options, which may not work at all."""
        fabric = self._plan.request.fabric
        if not fabric or fabric.stage != Stage.WRITE or RESTART not in fabric.consent:
            return False
        return any(change.area == Area.RESTART for change in fabric.planned)

    @property
    def _may_change_routes(self) -> bool:
        plan = self._plan
        written = {change.path for change in (*self.writes, *plan.journal.way_back())}
        was_restarting = plan.journal.exists and not plan.journal.read()
        if self._launches or was_restarting or plan.unsignalled_options:
            return True
        return not written <= {plan.paths[PARTITIONS], plan.partitions_in_use}

    def run(self) -> Result:
        result = self.result()
        if result["changed"]:
            result["step"] = "apply"
        close_key_files(self._plan, self._plan.instance.running)
        if self.touches_daemon:
            self._route_proof = self._routes_before()
            self._write()
            swept = self._put_in_force(result)
            result = {**result, **swept, "warnings": [*result["warnings"], *swept.get("warnings", ())]}
        if self._launches and result["service"]:
            result["service"]["is_in_use"] = True
        if self._unit_to_enable and (command := failure_to_enable(self._unit_to_enable)):
            raise FabricError(f"`{command}` failed, so OpenSM does not start at boot.", **result)
        return result

    def _routes_before(self) -> RouteProof | None:
        """None where this transaction need not prove the routes."""
        running = self._plan.instance.running
        if not self._params["verify"] or not self._may_change_routes or self._restart_follows:
            return None
        manager = open_channel(self._plan.instance.access).manager() if running else None
        if not (running and manager and manager.state == MASTER):
            return RouteProof()
        fabric, instance = self._plan.request.fabric, self._plan.instance
        return RouteProof.before_change(
            instance.access, instance.config_file, bool(fabric and fabric.allows_route_gaps)
        )

    def _write(self) -> None:
        plan = self._plan
        if plan.instance.running:
            note_partitions_before([plan.instance.running], plan.partitions.change.before)
        note_own_change(plan)
        note_way_back(self._opensm, plan, self.writes, self._launches)
        plan.journal.record(self.writes)
        written = {real_path(write.path) for write in self.writes}
        readers = [other for other in plan.instance.others if real_path(other.daemon.config_file) in written]
        if plan.instance.running:
            readers.insert(0, plan.instance.running)
        try:
            write_files(self.writes, readers, self._params["backup"] or plan.needs_backup)
        except FabricError:
            restore(plan.journal, plan.journal.way_back())
            raise
        if plan.service and any(write.path in plan.service.files for write in self.writes):
            run_commands([["systemctl", "daemon-reload"]], self._params["timeout"])

    def _put_in_force(self, result: Result) -> Result:
        """What the sweep verified. A failure carries `result`, and says what became of the files."""
        plan, state, swept = self._plan, self._plan.instance.running, {}
        place = (plan.instance.config_file, plan.instance.port_guid)
        try:
            if self._launches:
                both_pkeys.sweep_before_turning_on(self._opensm, plan)
                state = launch_with_keys(self._opensm, plan, plan.launcher.forward)
                self._require_managed_partitions(state)
            if state:
                swept = self._sweep(state)
        except FabricError as error:
            if self._restart_follows and error.result.get("cause") in ("mismatch", "timeout"):
                return {}  # The restart may be the mend, and verifies all of it. Until then the journal stays.
            error.result = {**result, **error.result}
            if self._has_lost_manager(error):
                error.result["cause"] = UNROUTED
            if error.result.get("cause") in ("rejected", "died", UNROUTED) and (
                plan.journal.way_back() or self._launches
            ):
                undo(self._opensm, plan, self._with_keys_that_stay(error))
            plan.journal.close()
            note_coming_write(daemons_on(self._opensm, *place))
            raise FabricError(
                f"{error} The files stay as they are, and the next run tries again.", **error.result
            ) from None
        plan.journal.close()
        plan.key_change.close()
        return swept

    def _with_keys_that_stay(self, error: FabricError) -> FabricError:
        """The error, which says so if an earlier stage has handed out keys. Going back leaves those as they are."""
        fabric = self._plan.request.fabric
        if not fabric or not any(change.stage == Stage.KEYS for change in fabric.planned):
            return error
        return FabricError(f"{error} The keys that were handed out stay in force, so keep them in git.", **error.result)

    def _has_lost_manager(self, error: FabricError) -> bool:
        """Whether a restart has replaced the daemon with one that does not answer."""
        is_restart = self._launches and self._plan.instance.running is not None
        return is_restart and (error.result.get("cause"), error.result.get("sm_state")) == ("timeout", UNKNOWN)

    def _require_managed_partitions(self, state: RunningState) -> None:
        """A command of the site's own can give the new daemon another file, against which a sweep would pass."""
        state.signalled = state.options
        state.save()
        read, managed = self._opensm.partitions_of(state), self._plan.paths[PARTITIONS]
        if real_path(read) != real_path(managed):
            raise FabricError(
                f"the new OpenSM reads its partitions from {read}, not from {managed}, so the fabric may be open. "
                "Mend the flag -P where it is started, and restart it."
            )

    def _sweep(self, state: RunningState) -> Result:
        """The result of a sweep that is verified as far as the written files call for."""
        plan, written = self._plan, {undo.path for undo in self._plan.journal.way_back()}
        goes_beyond_partitions = self._launches or not written <= {plan.paths[PARTITIONS]}
        with_lanes = goes_beyond_partitions or not written or self._is_unfinished
        planned = plan.request.fabric.planned if plan.request.fabric else ()
        hints = [change.hints for change in planned if change.area == Area.PARTITIONS and change.hints]
        is_hung = self._restart_follows and not open_channel(plan.instance.access).manager()
        return apply_files(
            self._opensm,
            state,
            self._params["timeout"],
            verifies=self._params["verify"] and not is_hung,
            to_the_end=goes_beyond_partitions or self._route_proof is not None,
            awaited=subnet_of_awaited(hints[0]) if hints and not self._is_unfinished else None,
            routes=self._route_proof,
            qos=QosExpectation(True, written, with_lanes) if plan.policy and not self._restart_follows else None,
            own_files=plan.paths if goes_beyond_partitions else None,
            silent=SilentPorts.among(planned) if plan.request.fabric else WITHOUT_VERDICT,
        )
