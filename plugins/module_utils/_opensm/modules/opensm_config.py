"""The work of the module opensm_config."""

from __future__ import annotations

from ..._model.options import spell_options
from ..._system.diffs import diff_of
from ..._system.files import read_file
from ..._system.parameters import Parameters, Result, optional_path
from ..daemon.installation import Installation
from ..files.options import plan_options_file
from ..files.writing import lock_for, write_change


def edit_options_file(params: Parameters, check_mode: bool) -> Result:
    opensm = Installation(params["executable"])
    wanted = spell_options(params["options"], opensm.build)
    path = optional_path(params["path"]) or opensm.default_config_file("path")
    with lock_for([path], params, check_mode):
        readers = opensm.daemons(path)
        plan = plan_options_file(path, read_file(path), wanted, opensm.build, readers)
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
