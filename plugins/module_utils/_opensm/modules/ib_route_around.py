"""The work of the module ib_route_around."""

from __future__ import annotations

from ..._model.errors import FabricError, located
from ..._model.route_targets import Mention, mentions_in
from ..._system.files import real_path
from ..._system.parameters import Parameters, Result, optional_guid, optional_path
from ..daemon.installation import Installation
from ..daemon.running_state import RunningState
from ..files.generated import HOP_WEIGHTS
from ..files.writing import lock_for
from ..route_around.plan import DrainPlan, DrainRequest, weights_file
from ..route_around.report import DrainReport
from ..route_around.tasks import carry_out, checked
from ..sweep.applying import apply_files
from .loading import owed_sweep
from .readers import left_at_next_start


def route_around(params: Parameters, check_mode: bool) -> Result:
    mentions: list[Mention] = []
    for index, item in enumerate(params["targets"]):
        with located(f"targets[{index}]"):
            mentions += mentions_in(item)
    drains = params["state"] == "present"
    if params["exclusive"] and not drains:
        raise FabricError("exclusive lists what is to be drained. To put everything back, give it empty targets.")
    request = DrainRequest(
        drain=mentions if drains else (),
        put_back=() if drains else mentions,
        exclusive=params["exclusive"],
        may_disable=lambda _target: params["allow_link_down"],
        may_restart_link=lambda _target: params["rebalance"],
    )
    opensm, daemon = (
        Installation(params["executable"]),
        (optional_path(params["config_file"]), optional_guid(params, "port_guid")),
    )
    if check_mode:
        result = checked(DrainReport(DrainPlan(opensm, opensm.daemon_using(*daemon), request))).preview()
    else:
        result = carry_out(opensm, daemon, request, params["timeout"], params["lock_timeout"], params["backup"])

    state = opensm.daemon_using(*daemon)
    result["warnings"] += left_at_next_start(state, HOP_WEIGHTS, weights_file(state))
    if state.needs_sweep:
        files = [state.daemon.config_file, opensm.partitions_of(state)]
        with lock_for([path for path in files if real_path(path).parent.is_dir()], params, check_mode):
            result["changed"] |= _sweep_if_owed(opensm, opensm.daemon_using(*daemon), params["timeout"], check_mode)
    return result


def _sweep_if_owed(opensm: Installation, state: RunningState, timeout: float, check_mode: bool) -> bool:
    """Whether an earlier run wrote the weights and got no further. This module has no handler, so it sweeps itself."""
    path = weights_file(state)
    if (
        str(real_path(path)) not in state.debts.by_file
        or not owed_sweep(opensm, [state], [path], check_mode)["changed"]
    ):
        return False
    if not check_mode:
        apply_files(opensm, state, timeout, to_the_end=True)
    return True
