"""Turning allow_both_pkeys on.

Under that option OpenSM 3.3.23 leaves slot 0 empty on a port that becomes a limited member of the default partition. A
port that already has the key there keeps it.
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
