"""The one way in which written files are put in force: signal, and verify as far as the caller asks."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from ..._contract.host_plan import MASTER
from ..._contract.silent_ports import BEFORE_VERDICT, SilentPorts
from ..._formats.attributes import Subnet
from ..._model.errors import FabricError
from ..._system.parameters import Result
from ..daemon.access import access_of_daemon
from ..daemon.installation import Installation
from ..daemon.running_state import RunningState
from .qos_terms import QosExpectation
from .sweep import Sweep

if TYPE_CHECKING:
    from .routing import RouteProof


def apply_files(
    opensm: Installation,
    state: RunningState,
    timeout: float,
    *,
    verifies: bool = True,
    to_the_end: bool = False,
    awaited: Subnet | None = None,
    routes: RouteProof | None = None,
    qos: QosExpectation | None = None,
    own_files: Mapping[str, Path] | None = None,
    silent: SilentPorts = BEFORE_VERDICT,
) -> Result:
    """The sweep's result. `own_files` are those, by option, that OpenSM must not complain about."""
    watch = None
    if qos and verifies:
        from .qos import QosWatch

        watch = QosWatch(opensm, state, timeout, silent)
    sweep = Sweep(opensm, state, timeout, silent)
    if awaited and not awaited.ports.keys().isdisjoint(silent.off):  # Its link has gone down since the plan.
        awaited = None
    if watch and watch.is_on:
        to_the_end = True
    result = vars(sweep.run(to_the_end, None if to_the_end else awaited) if verifies else sweep.signal_only())
    for option, path in (own_files or {}).items():
        if complaint := sweep.log.routing_file_error(option):
            raise FabricError(f"OpenSM rejected {path}: {complaint}.", cause="rejected")

    def sweep_again() -> None:
        again = Sweep(opensm, state, timeout, silent).run(to_the_end=True)
        result.update(vars(again), signals_sent=result["signals_sent"] + again.signals_sent)

    if routes and result["sm_state"] == MASTER:
        result.update(routes.confirm(access_of_daemon(state), timeout, state, sweep_again))
    return watch.confirm(result, qos) if watch and qos else result
