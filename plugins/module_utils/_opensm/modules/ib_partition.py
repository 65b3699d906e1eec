"""The work of the module ib_partition."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from ..._formats.opensm_conf import read_options
from ..._model.errors import FabricError
from ..._model.requests import intent_of_task
from ..._model.values import format_pkey
from ..._system.diffs import diff_of
from ..._system.files import checksum, read_file, real_path
from ..._system.parameters import Parameters, Result, optional_path
from ..daemon.debts import SWEEP, TABLES
from ..daemon.installation import Installation
from ..daemon.qos_options import has_qos, policies_in_force, policy_path
from ..daemon.running_state import RunningState
from ..files.partitions import PartitionsPlan, plan_partitions_file
from ..files.qos_policy import guard_policy
from ..files.writing import lock_for, write_change
from ..sweep.unproved import note_partitions_before
from .loading import owed_sweep
from .readers import left_at_next_start, unread_file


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
        coming, warnings = _policies_at_next_start(opensm, path, readers, optional_path(params["config_file"]))
        for policy in sorted(set(map(real_path, [*policies_in_force(opensm, readers), *coming]))):
            warnings += guard_policy(policy, plan)
        if plan.change and not check_mode:
            note_partitions_before(readers, content)
        written = write_change(plan.change, readers, params["backup"] or plan.needs_backup, check_mode, _evidence(plan))
        if not plan.change:
            written.update(owed_sweep(opensm, readers, [path], check_mode))
    if not params["fragment"]:
        warnings += unread_file(opensm, path, opensm.partitions_of, optional_path(params["config_file"]))
    for state in readers:
        packaged = opensm.packaged_config_file.with_name("partitions.conf")
        warnings += left_at_next_start(state, "partition_config_file", path, packaged)
    return {
        **written,
        "diff": diff_of(plan.change),
        "partitions": [partition.describe() for partition in plan.after.partitions.values()],
        "checksum": checksum(plan.change.after),
        "restart_required": bool(plan.stale_groups),
        "restart_pkeys": [format_pkey(pkey) for pkey in plan.stale_groups],
        "warnings": [*plan.warnings, *warnings, *written.get("warnings", ())],
    }


def _evidence(plan: PartitionsPlan) -> list[str]:
    """Tables show members. They show a partition's groups and settings only by showing that it is new."""
    before, after = plan.rules[0].partitions, plan.after.partitions
    kept = [(before[pkey], after[pkey]) for pkey in before.keys() & after.keys()]
    if all((old.ipoib, old.settings, old.groups) == (new.ipoib, new.settings, new.groups) for old, new in kept):
        return [TABLES]
    return [TABLES, SWEEP]


def _policies_at_next_start(
    opensm: Installation, partitions_file: Path, readers: Sequence[RunningState], config_file: Path | None
) -> tuple[list[Path], list[str]]:
    """The QoS policies of the options files that go with these partitions, and warnings about unreadable ones."""
    usual = [config_file] if config_file else [partitions_file.with_name("opensm.conf"), opensm.packaged_config_file]
    policies, warnings = [], []
    for state in readers:
        options = {**read_options(read_file(state.daemon.config_file)), **state.daemon.flags}
        if has_qos(options):
            policies.append(policy_path(opensm, options, state))
    for file in [] if readers else usual:
        try:
            options = read_options(read_file(file))
        except FabricError as error:
            warnings.append(f"It was not checked whether a QoS policy needs these partitions: {error}")
            continue
        if has_qos(options) and real_path(opensm.default_partitions_file(file)) == real_path(partitions_file):
            policies.append(policy_path(opensm, options))
    return policies, warnings


def partitions_file_of(opensm: Installation, params: Parameters) -> Path:
    return optional_path(params["path"]) or opensm.default_partitions_file(optional_path(params["config_file"]))
