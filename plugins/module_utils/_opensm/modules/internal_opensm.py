"""The work of the module internal_opensm. A host compiles all that a call imports, so each part is imported on use."""

from __future__ import annotations

from ansible.module_utils.common.warnings import warn

from ..._system.parameters import Parameters, Result


def run_step(params: Parameters, check_mode: bool) -> Result:
    """The step's result. A record that comes with it is kept first, so that it is there however the step ends."""
    if params["record"]:
        from ..files.history import keep_record

        for warning in keep_record(*params["record"]):
            warn(warning)
    if params["step"] == "record":
        return {"changed": False}
    from .role_steps import run_role_step

    return run_role_step(params, check_mode)
