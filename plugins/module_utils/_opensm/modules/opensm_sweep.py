"""The work of the module opensm_sweep."""

from __future__ import annotations

from ..._system.parameters import Parameters, Result, optional_guid, optional_path
from ..daemon.installation import Installation
from ..daemon.running_state import RunningState
from ..files.writing import lock_for
from ..sweep.applying import apply_files
from ..sweep.qos import QosExpectation, QosWatch
from ..sweep.qos_check import QosResult
from ..sweep.sweep import Sweep


def sweep_and_verify(params: Parameters, check_mode: bool) -> Result:
    opensm = Installation(params["executable"])
    config_file, port_guid = optional_path(params["config_file"]), optional_guid(params, "port_guid")
    state = opensm.daemon_using(config_file, port_guid)
    with lock_for([state.daemon.config_file, opensm.partitions_of(state)], params, check_mode):
        result = _sweep(opensm, opensm.daemon_using(config_file, port_guid), params, check_mode)
    mismatches = result["mismatches"]
    diff = {
        side: "".join(f"{port['port_guid']} {' '.join(port[table] or ['no answer'])}\n" for port in mismatches)
        for side, table in (("before", "actual"), ("after", "expected"))
    }
    return {"changed": True, "diff": diff, **vars(QosResult()), **result}


def _sweep(opensm: Installation, state: RunningState, params: Parameters, check_mode: bool) -> Result:
    if not check_mode:
        return apply_files(opensm, state, params["timeout"], verifies=params["verify"], qos=QosExpectation())
    sweep = Sweep(opensm, state, params["timeout"])
    if not params["verify"]:
        return vars(sweep.result)
    result, qos = vars(sweep.look()), QosWatch(opensm, state, params["timeout"])
    return {**result, **vars(qos.look()[0])} if qos.is_on and result["sm_state"] == "master" else result
