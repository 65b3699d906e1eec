"""The sweeps of the opensm role, each verified as far as the files that were written call for."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from ..._model.errors import FabricError
from ..daemon.installation import Installation
from ..daemon.running_state import RunningState
from ..sweep.qos import QosWatch
from ..sweep.sweep import Sweep
from .plan import PARTITIONS, RolePlan


class RoleSweep:
    def __init__(self, opensm: Installation, plan: RolePlan, params: Mapping[str, Any]) -> None:
        self._opensm, self._plan, self._params = opensm, plan, params

    def new_files(self, state: RunningState, is_launched: bool, is_unfinished: bool) -> dict[str, Any]:
        plan, written = self._plan, {change.path for change in self._plan.journal.way_back()}
        goes_beyond_partitions = is_launched or not written <= {plan.paths[PARTITIONS]}
        qos = self._qos_watch(state)
        result = self._sweep(state, goes_beyond_partitions or bool(qos), plan.paths if goes_beyond_partitions else ())
        if not qos:
            return result
        with_lanes = goes_beyond_partitions or not written or is_unfinished
        return qos.confirm(result, is_asked_for=True, is_new=qos.path in written, with_lanes=with_lanes)

    def previous_files(self, state: RunningState) -> dict[str, Any]:
        qos = self._qos_watch(state)
        result = self._sweep(state, to_the_end=True)
        return qos.confirm(result) if qos else result

    def _qos_watch(self, state: RunningState) -> QosWatch | None:
        is_wanted = self._plan.policy and self._params["verify"]
        watch = QosWatch(self._opensm, state, self._params["timeout"]) if is_wanted else None
        return watch if watch and watch.is_on else None

    def _sweep(self, state: RunningState, to_the_end: bool, own_files: Iterable[str] = ()) -> dict[str, Any]:
        """`own_files` are the options whose files OpenSM must not complain about."""
        sweep = Sweep(self._opensm, state, self._params["timeout"])
        result = sweep.run(to_the_end) if self._params["verify"] else sweep.signal_only()
        for option in own_files:
            if complaint := sweep.log.routing_file_error(option):
                raise FabricError(f"OpenSM rejected {self._plan.paths[option]}: {complaint}.", cause="rejected")
        return vars(result)
