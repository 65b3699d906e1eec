"""The work of the module opensm_config."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path

from ..._formats.opensm_conf import meaning, read_options
from ..._formats.partitions.reading import read
from ..._model.errors import FabricError
from ..._model.option_facts import is_reloaded
from ..._model.options import UNSET, Build, spell_options
from ..._system.diffs import diff_of
from ..._system.files import read_file
from ..._system.parameters import Parameters, Result, optional_path
from ..daemon.debts import PRIORITY, QOS, RELOAD, SWEEP
from ..daemon.installation import Installation
from ..daemon.running_state import RunningState
from ..files.options import OptionsPlan, plan_options_file
from ..files.writing import lock_for, write_change
from .loading import owed_sweep
from .readers import unread_file

_SHOWN_BY_LANES = r"qos|qos_(\w+_)?(sl2vl|vlarb_high|vlarb_low)"
_USED_BY_A_STANDBY = r"\w*key|sminfo_polling_timeout|polling_retry_number|sm_inactive|ignore_other_sm"


def edit_options_file(params: Parameters, check_mode: bool) -> Result:
    opensm = Installation(params["executable"])
    wanted = spell_options(params["options"], opensm.build)
    path = optional_path(params["path"]) or opensm.default_config_file("path")
    with lock_for([path], params, check_mode):
        readers = opensm.daemons(path)
        plan = plan_options_file(path, read_file(path), wanted, opensm.build, readers)
        written = write_change(plan.change, readers, params["backup"], check_mode, evidence_for(plan, opensm.build))
        if not plan.change:
            written.update(owed_sweep(opensm, readers, [path], check_mode))
    warnings = [*plan.warnings, *unread_file(opensm, path, lambda state: state.daemon.config_file)]
    if not plan.change:  # An edit says so itself.
        warnings += [
            f"{path}: OpenSM's {state.daemon} started without this file, and reads it only after a restart."
            for state in readers
            if state.options is None and plan.change.after is not None
        ]
    if "partition_config_file" in wanted:
        warnings += _open_after_restart(opensm, wanted["partition_config_file"], readers)
    return {
        **written,
        "diff": diff_of(plan.change, is_options_file=True),
        "restart_required": bool(plan.restart_options),
        "restart_options": plan.restart_options,
        "warnings": [*warnings, *written.get("warnings", ())],
    }


def evidence_for(plan: OptionsPlan, build: Build) -> list[str]:
    """What would show that a daemon has loaded the options that change."""
    before, after = read_options(plan.change.before), plan.after
    names = {*before, *after}.intersection(build.defaults)
    changed = [name for name in names if meaning(name, before, build) != meaning(name, after, build)]
    return sorted(set(map(_evidence_of, changed))) or [SWEEP]


def _evidence_of(name: str) -> str:
    if name == "sm_priority":
        return PRIORITY
    if re.fullmatch(_SHOWN_BY_LANES, name):
        return QOS
    return SWEEP if is_reloaded(name) and not re.fullmatch(_USED_BY_A_STANDBY, name) else RELOAD


def _open_after_restart(opensm: Installation, named: str, readers: Sequence[RunningState]) -> list[str]:
    """A warning if the partitions file of the next start is missing, or one that OpenSM rejects."""
    folder = readers[0].daemon.folder if readers else Path("/")
    file = opensm.packaged_config_file.with_name("partitions.conf") if named == UNSET else folder / named
    try:
        conf = read(read_file(file), opensm.dialect())
    except FabricError as error:
        return [f"It is not known whether a restart keeps the partitions: {error}"]
    if not conf.exists:
        return [f"{file} does not exist. Without it, a restart opens the whole fabric."]
    if conf.error:
        return [f"OpenSM rejects line {conf.error.line} of {file}, so a restart opens the whole fabric."]
    return []
