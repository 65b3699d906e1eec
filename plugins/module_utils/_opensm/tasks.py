"""The work of the modules that edit, read and apply OpenSM's files."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import asdict
from pathlib import Path

from .._formats.opensm_conf import read_options
from .._formats.partitions.findings import rejection
from .._formats.partitions.reading import read
from .._live.local_ports import local_ports
from .._model.errors import FabricError
from .._model.options import spell_options
from .._model.requests import intent_of_task
from .._model.values import format_guid, format_pkey
from .._system.files import FileChange, checksum, commit, locked, read_file, real_path
from .._system.parameters import Parameters, Result, optional_guid, optional_path
from .host import Host
from .plans import diff_of, findings_for, note_coming_write, plan_options_file, plan_partitions_file, summarised
from .qos_check import QosResult
from .qos_plan import guard_policy, has_qos, policies_in_force, policy_path
from .qos_sweep import QosWatch
from .running_state import RunningState
from .sweep import Sweep


def edit_partitions_file(params: Parameters, check_mode: bool) -> Result:
    intent = intent_of_task(params)
    host = Host(params["executable"])
    path = _partitions_file(host, params)
    daemon_files = [state.daemon.config_file for state in host.daemons_reading(path)]
    with lock_for([path, *daemon_files], params, check_mode):
        content = read_file(path)
        if params["if_checksum"] not in (None, checksum(content)):
            raise FabricError(f"{path} has changed since if_checksum was taken, and was not written. Read it again.")
        readers = host.daemons_reading(path)
        plan = plan_partitions_file(path, content, intent, host.dialect(params["fragment"]), readers)
        policies = policies_in_force(host, readers) if readers else _policy_at_next_start(host, path, params)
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


def read_partitions_file(params: Parameters, _check_mode: bool) -> Result:
    host = Host(params["executable"])
    path = _partitions_file(host, params)
    content = read_file(path)
    reading = read(content, host.dialect(params["fragment"]))
    problem = rejection(reading, content or b"")
    findings = [problem] if problem else findings_for(reading, host.daemons_reading(path))
    return {
        "changed": False,
        "path": str(path),
        "exists": reading.exists,
        "rejected": problem is not None,
        "checksum": checksum(content),
        "partitions": [partition.describe() for partition in reading.partitions.values()],
        "findings": [asdict(finding) for finding in findings],
        "warnings": [f"{path}: {warning}" for warning in summarised(findings)],
    }


def edit_options_file(params: Parameters, check_mode: bool) -> Result:
    host = Host(params["executable"])
    wanted = spell_options(params["options"], host.build)
    path = optional_path(params["path"]) or host.default_config_file("path")
    with lock_for([path], params, check_mode):
        readers = host.daemons(path)
        plan = plan_options_file(path, read_file(path), wanted, host.build, readers)
        written = write_change(plan.change, readers, params["backup"], check_mode)
    partitions_file = optional_path(wanted.get("partition_config_file"))
    if plan.change and partitions_file and not partitions_file.exists():
        plan.warnings.append(f"{partitions_file} does not exist. Without it, a restart opens the whole fabric.")
    return {
        **written,
        "diff": diff_of(plan.change, is_options_file=True),
        "restart_required": bool(plan.restart_options),
        "restart_options": plan.restart_options,
        "warnings": plan.warnings,
    }


def sweep_and_verify(params: Parameters, check_mode: bool) -> Result:
    host = Host(params["executable"])
    config_file, port_guid = optional_path(params["config_file"]), optional_guid(params, "port_guid")
    state = host.daemon_using(config_file, port_guid)
    with lock_for([state.daemon.config_file, host.partitions_of(state)], params, check_mode):
        result = _sweep(host, host.daemon_using(config_file, port_guid), params, check_mode)
    mismatches = result["mismatches"]
    diff = {
        side: "".join(f"{port['port_guid']} {' '.join(port[table] or ['no answer'])}\n" for port in mismatches)
        for side, table in (("before", "actual"), ("after", "expected"))
    }
    return {"changed": True, "diff": diff, **vars(QosResult()), **result}


def describe_host(params: Parameters, _check_mode: bool) -> Result:
    host = Host(params["executable"])
    return {
        "changed": False,
        "local_ports": [{**asdict(port), "guid": format_guid(port.guid)} for port in local_ports()],
        "daemons": [
            {
                "pid": state.daemon.process.pid,
                "config_file": str(state.daemon.config_file),
                "partitions_file": str(host.partitions_of(state)),
                "port_guid": format_guid(state.port_guid) if state.port_guid else None,
                "unit": state.daemon.unit,
            }
            for state in host.daemons(optional_path(params["config_file"]))
        ],
    }


def _sweep(host: Host, state: RunningState, params: Parameters, check_mode: bool) -> Result:
    sweep = Sweep(host, state, params["timeout"])
    if not params["verify"]:
        return vars(sweep.result if check_mode else sweep.signal_only())
    qos = QosWatch(host, state, params["timeout"])
    if not check_mode:
        return qos.confirm(vars(sweep.run(to_the_end=qos.is_on)))
    result = vars(sweep.look())
    return {**result, **vars(qos.look()[0])} if qos.is_on and result["sm_state"] == "master" else result


def _policy_at_next_start(host: Host, partitions_file: Path, params: Parameters) -> list[Path]:
    """With no daemon to ask, the options files that name these partitions tell."""
    usual = [partitions_file.with_name("opensm.conf"), host.packaged_config_file]
    policies = []
    for config_file in [Path(params["config_file"])] if params["config_file"] else usual:
        options = read_options(read_file(config_file)) if os.access(config_file, os.R_OK) else {}
        if has_qos(options) and real_path(host.default_partitions_file(config_file)) == real_path(partitions_file):
            policies.append(policy_path(host, options))
    return policies


def _partitions_file(host: Host, params: Parameters) -> Path:
    return optional_path(params["path"]) or host.default_partitions_file(optional_path(params["config_file"]))


def lock_for(paths: Iterable[Path], params: Parameters, check_mode: bool) -> AbstractContextManager[None]:
    return locked(() if check_mode else paths, params["lock_timeout"])


def write_change(change: FileChange, readers: Sequence[RunningState], backup: bool, check_mode: bool) -> Result:
    if change and not real_path(change.path).parent.is_dir():
        raise FabricError(f"the folder of {change.path} does not exist.")
    result: Result = {"changed": bool(change), "path": str(change.path)}
    if change and not check_mode:
        note_coming_write(readers)
        if backup_file := commit(change, backup):
            result["backup_file"] = str(backup_file)
    result["sweep_required"] = bool(change) or any(state.needs_sweep for state in readers)
    return result
