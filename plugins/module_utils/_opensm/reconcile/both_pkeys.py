"""allow_both_pkeys, under which OpenSM 3.3.23 mishandles a port whose membership of the default partition changes.

It may leave slot 0 empty, keep the wrong form of the key there, or lose one form. With the option off it always puts
the default key right, and a restart that turns the option on keeps those slots.
"""

from __future__ import annotations

from contextlib import suppress

from ..._model.errors import FabricError
from ..daemon.installation import Installation
from ..sweep.applying import apply_files
from .plan import RolePlan

OPTION = "allow_both_pkeys"


def sweep_before_turning_on(opensm: Installation, plan: RolePlan) -> None:
    """Has the old daemon load new partitions, if the restart that follows turns the option on."""
    running, params = plan.instance.running, plan.request.params
    turns_on = OPTION in plan.options.restart_options and plan.options.after.get(OPTION) == "TRUE"
    if running and turns_on and plan.partitions.change:
        with suppress(FabricError):  # The restart may be the mend, and is verified in any case.
            apply_files(opensm, running, params["timeout"])
