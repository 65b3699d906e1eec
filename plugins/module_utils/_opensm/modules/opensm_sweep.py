"""The work of the module opensm_sweep."""

from __future__ import annotations

from contextlib import suppress

from ..._contract.silent_ports import WITHOUT_VERDICT
from ..._model.errors import FabricError
from ..._system.parameters import Parameters, Result, optional_guid, optional_path
from ..daemon.debts import QOS
from ..daemon.installation import Installation
from ..daemon.qos_options import options_in_force, policy_path
from ..daemon.running_state import RunningState
from ..files.writing import lock_for
from ..sweep.applying import apply_files
from ..sweep.qos import QosWatch
from ..sweep.qos_terms import QosExpectation, QosResult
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
        return _apply(opensm, state, params)
    sweep = Sweep(opensm, state, params["timeout"])
    if not params["verify"]:
        return vars(sweep.result)
    result, qos = vars(sweep.look()), QosWatch(opensm, state, params["timeout"])
    if result["sm_state"] in ("unknown", "discovering"):
        why = "does not answer" if result["sm_state"] == "unknown" else "is still discovering the fabric"
        result["warnings"].append(f"OpenSM's {state.daemon} {why}, so no port was compared with its files.")
    return {**result, **vars(qos.look()[0])} if qos.is_on and result["sm_state"] == "master" else result


def _apply(opensm: Installation, state: RunningState, params: Parameters) -> Result:
    try:
        return apply_files(
            opensm, state, params["timeout"], verifies=params["verify"], qos=QosExpectation(), silent=WITHOUT_VERDICT
        )
    except FabricError as error:
        if error.result.get("qos_mismatches"):  # The right tables have already settled the record.
            with suppress(FabricError):
                state.note_write(policy_path(opensm, options_in_force(state), state), [QOS])
        raise
