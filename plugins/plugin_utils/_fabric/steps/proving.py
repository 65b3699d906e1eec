"""The phase of `apply` in which a host watches the ports. A switch or UFM sweeps in its own time."""

from __future__ import annotations

from collections.abc import Sequence

from ....module_utils._contract.host_plan import MASTER
from ....module_utils._contract.port_tables import PortTables
from ....module_utils._model.errors import FabricError, first_few, located
from ....module_utils._system.parameters import Result
from ....module_utils._system.waiting import wait_for
from ..intent.resolving import FabricIntent
from ..plan.proofs import breaches_seen
from ..run import Run
from ..state.managers import ManagerState
from ..state.ports import compare_tables
from .reading import port_tables


def prove(run: Run) -> Result:
    if run.task.check_mode:  # Nothing was written that the ports could show.
        return {}
    managers, timeout = run.workspace.load("managers"), float(run.backend.variables["timeout"])
    readings: list[PortTables] = []

    def is_in_line() -> bool:
        with located("The change was made"):
            readings[:] = [port_tables(run)]
        return not _what_is_amiss(run.intent, managers, readings[0])

    run.task.show(f"Waiting up to {timeout:g} s for the ports to take their keys, as seen from {run.host}.")
    if not wait_for(is_in_line, timeout, pause=1):
        raise FabricError(
            f"The change was made, but after {timeout:g} s {_what_is_amiss(run.intent, managers, readings[0])}."
        )
    return {"ports_verified": len(readings[0].ports)}


def _what_is_amiss(intent: FabricIntent, managers: Sequence[ManagerState], read: PortTables) -> str | None:
    masters = [(manager, port) for manager in managers for port in manager.ports if read.state_on([port]) == MASTER]
    if not masters:
        return "no manager of the inventory is master"
    master, port = masters[0]
    if wrong := compare_tables(intent.request, read, master, port).ours:
        return f"the tables of {intent.selectors.name(wrong)} still differ from git"
    if not intent.request.quarantine and (breaches := breaches_seen(intent, master, read)):
        return f"a rule is broken. {breaches[0].rstrip('.')}"
    return f"there is no answer from {first_few(read.silent)}" if read.silent else None
