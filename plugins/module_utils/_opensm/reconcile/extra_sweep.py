"""A sweep outside a transaction, for routes that a run has lost."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from ..._contract.host_plan import MASTER
from ..._live.mad import open_channel
from ..._model.errors import FabricError
from ..._system.files import locked
from ..daemon.installation import Installation
from ..daemon.running_state import RunningState
from ..sweep.sweep import Sweep
from .plan import empty_plan
from .request import RoleRequest

_LOCK_SECONDS = 3


def sweep_if_master(opensm: Installation, request: RoleRequest, files: Sequence[Path]) -> None:
    """Does nothing while another process holds the lock on `files`, since a sweep would load its unfinished change."""
    if not _running_master(opensm, request):
        return
    with ExitStack() as held:
        try:
            held.enter_context(locked(files, _LOCK_SECONDS))
        except FabricError:
            return
        if running := _running_master(opensm, request):  # The last holder may have restarted it.
            Sweep(opensm, running, request.params["timeout"]).run(to_the_end=True)


def _running_master(opensm: Installation, request: RoleRequest) -> RunningState | None:
    instance = empty_plan(opensm, request).instance
    manager = open_channel(instance.access).manager() if instance.running else None
    return instance.running if manager and manager.state == MASTER else None
