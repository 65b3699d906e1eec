"""The work of the module ib_partition."""

from __future__ import annotations

import os
from pathlib import Path

from ..._formats.opensm_conf import read_options
from ..._model.errors import FabricError
from ..._model.requests import intent_of_task
from ..._model.values import format_pkey
from ..._system.diffs import diff_of
from ..._system.files import checksum, read_file, real_path
from ..._system.parameters import Parameters, Result, optional_path
from ..daemon.installation import Installation
from ..files.partitions import plan_partitions_file
from ..files.qos_policy import guard_policy, has_qos, policies_in_force, policy_path
from ..files.writing import lock_for, write_change


def edit_partitions_file(params: Parameters, check_mode: bool) -> Result:
    intent = intent_of_task(params)
    opensm = Installation(params["executable"])
    path = partitions_file_of(opensm, params)
    daemon_files = [state.daemon.config_file for state in opensm.daemons_reading(path)]
    with lock_for([path, *daemon_files], params, check_mode):
        content = read_file(path)
        if params["if_checksum"] not in (None, checksum(content)):
            raise FabricError(f"{path} has changed since if_checksum was taken, and was not written. Read it again.")
        readers = opensm.daemons_reading(path)
        plan = plan_partitions_file(path, content, intent, opensm.dialect(params["fragment"]), readers)
        policies = policies_in_force(opensm, readers) if readers else _policy_at_next_start(opensm, path, params)
        for policy in sorted(set(map(real_path, policies))):
            plan.warnings += guard_policy(policy, plan)
        written = write_change(plan.change, readers, params["backup"] or plan.needs_backup, check_mode)
    return {
        **written,
        "diff": diff_of(plan.change),
        "partitions": [partition.describe() for partition in plan.after.partitions.values()],
        "checksum": checksum(plan.change.after),
        "restart_required": bool(plan.stale_groups),
        "restart_pkeys": [format_pkey(pkey) for pkey in plan.stale_groups],
        "warnings": plan.warnings,
    }


def _policy_at_next_start(opensm: Installation, partitions_file: Path, params: Parameters) -> list[Path]:
    """With no daemon to ask, the options files that name these partitions tell."""
    usual = [partitions_file.with_name("opensm.conf"), opensm.packaged_config_file]
    policies = []
    for config_file in [Path(params["config_file"])] if params["config_file"] else usual:
        options = read_options(read_file(config_file)) if os.access(config_file, os.R_OK) else {}
        if has_qos(options) and real_path(opensm.default_partitions_file(config_file)) == real_path(partitions_file):
            policies.append(policy_path(opensm, options))
    return policies


def partitions_file_of(opensm: Installation, params: Parameters) -> Path:
    return optional_path(params["path"]) or opensm.default_partitions_file(optional_path(params["config_file"]))
