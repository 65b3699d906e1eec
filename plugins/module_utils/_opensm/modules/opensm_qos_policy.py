"""The work of the module opensm_qos_policy."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from ..._formats.opensm_conf import read_options
from ..._model.errors import FabricError
from ..._model.options import spell_options
from ..._model.qos.request import QOS_FIELDS, QosRequest, parse_qos
from ..._system.diffs import diff_of
from ..._system.files import read_file, real_path
from ..._system.parameters import Parameters, Result, optional_path
from ..daemon.debts import QOS, SWEEP
from ..daemon.installation import Installation
from ..daemon.qos_options import POLICY, options_in_force, policy_path
from ..daemon.running_state import RunningState
from ..files.options import plan_options_file
from ..files.partitions import require_accepted
from ..files.qos_policy import plan_policy_file
from ..files.writing import lock_for, write_change
from .loading import owed_sweep
from .opensm_config import evidence_for
from .readers import unread_file


def edit_qos_policy(params: Parameters, check_mode: bool) -> Result:
    request = parse_qos({name: params[name] for name in QOS_FIELDS})
    opensm, asked_path = Installation(params["executable"]), optional_path(params["path"])
    config_file = optional_path(params["config_file"]) or _config_file_for(opensm, asked_path)
    if not config_file:
        return _edit_unread_file(opensm, Path(params["path"]).absolute(), request, params, check_mode)

    path = asked_path or _configured_path(opensm, config_file)
    partitions_file = opensm.default_partitions_file(config_file)
    with lock_for([config_file, path, *filter(Path.exists, [partitions_file])], params, check_mode):
        readers, dialect = opensm.daemons(config_file), opensm.dialect()
        partitions = require_accepted(partitions_file, read_file(partitions_file), dialect)
        policy = plan_policy_file(path, request.policy, partitions, dialect.highest_rate)
        is_moved = real_path(path) != real_path(_configured_path(opensm, config_file))
        wanted = spell_options({**request.options, **({POLICY: path} if is_moved else {})}, opensm.build)
        options = plan_options_file(config_file, read_file(config_file), wanted, opensm.build, readers)
        # A rule that is gone gets no probe, so paths prove only a first policy.
        evidence = [QOS] if policy.change.before is None else [QOS, SWEEP]
        backup, users = params["backup"] or policy.needs_backup, _with_other_readers(opensm, readers, path)
        written = write_change(policy.change, users, backup, check_mode, evidence)
        write_change(options.change, readers, params["backup"], check_mode, evidence_for(options, opensm.build))
        if policy.change or options.change:
            written.update(changed=True, sweep_required=True)
        else:
            written.update(owed_sweep(opensm, users, [path, config_file], check_mode))
    warnings = [*policy.warnings, *options.warnings, *written.get("warnings", ())]
    warnings += unread_file(opensm, path, partial(_policy_of, opensm), config_file)
    if not readers and opensm.daemons():
        warnings += unread_file(opensm, config_file, lambda state: state.daemon.config_file)
    restart_options = [name for name in options.restart_options if name in (*wanted, POLICY)]
    return {
        **written,
        "diff": [diff_of(change, change is options.change) for change in (policy.change, options.change) if change],
        "changes": policy.summary,
        "restart_required": bool(restart_options),
        "restart_options": restart_options,
        "warnings": warnings,
    }


def _policy_of(opensm: Installation, state: RunningState) -> Path:
    return policy_path(opensm, options_in_force(state), state)


def _with_other_readers(opensm: Installation, readers: list[RunningState], path: Path) -> list[RunningState]:
    """These daemons, and those that read the policy by way of another options file."""
    known = {state.daemon.process for state in readers}
    others = [state for state in opensm.daemons() if state.daemon.process not in known]
    return [*readers, *(state for state in others if real_path(_policy_of(opensm, state)) == real_path(path))]


def _configured_path(opensm: Installation, config_file: Path) -> Path:
    state = next(iter(opensm.daemons(config_file)), None)
    options = read_options(read_file(config_file))
    return policy_path(opensm, {**options, **(state.daemon.flags if state else {})}, state)


def _config_file_for(opensm: Installation, path: Path | None) -> Path | None:
    """None where no OpenSM of this host is known to read the policy file."""
    if path is None:
        return opensm.default_config_file("config_file")
    for state in opensm.daemons():
        if real_path(_policy_of(opensm, state)) == real_path(path):
            return state.daemon.config_file
    files = (path.with_name("opensm.conf"), opensm.packaged_config_file)
    return next((file for file in files if real_path(_configured_path(opensm, file)) == real_path(path)), None)


def _edit_unread_file(
    opensm: Installation, path: Path, request: QosRequest, params: Parameters, check_mode: bool
) -> Result:
    if request.options != {"qos": True}:
        raise FabricError(f"enabled and the tables go in an options file, and none names {path}. Give config_file.")
    with lock_for([path], params, check_mode):
        policy = plan_policy_file(path, request.policy, None, opensm.dialect().highest_rate)
        written = write_change(policy.change, [], params["backup"] or policy.needs_backup, check_mode, [QOS])
    warning = f"No options file names {path}, so QoS is not turned on, and keys are not checked. Give config_file."
    return {
        **written,
        "diff": [diff_of(policy.change)],
        "changes": policy.summary,
        "restart_required": False,
        "restart_options": [],
        "warnings": [*policy.warnings, warning, *unread_file(opensm, path, partial(_policy_of, opensm))],
    }
