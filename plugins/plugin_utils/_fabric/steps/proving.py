"""The phase of `apply` in which a host watches the ports: a switch, UFM or a new master sweeps in its own time."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import replace

from ....module_utils._contract.change import UNROUTED
from ....module_utils._contract.host_plan import MASTER, STANDBY
from ....module_utils._contract.port_tables import PortTables
from ....module_utils._contract.silent_ports import LastingSilence
from ....module_utils._model.errors import FabricError, first_few, located
from ....module_utils._system.parameters import Result
from ....module_utils._system.waiting import wait_for
from ..intent.resolving import FabricIntent
from ..plan.proofs import breaches_seen
from ..run import Run
from ..state.managers import ManagerState
from ..state.ports import compare_tables
from ..state.sight import unread_switch_ports
from .reading import port_tables

_HANDOVER_SECONDS = 15  # OpenSM hands over at its next sweep. A build that never does is not waited for longer.


def note_routes(run: Run) -> Result:
    """The routes are compared across the whole run, since the master that has them now may not be the last."""
    if run.task.check_mode:
        return {}
    result = run.backend.run("note_routes", run.request)
    if not result.get("failed"):
        run.workspace.save("routes_before", str(result.pop("routes_before")))
    return result


def prove(run: Run, reads_routes: bool) -> Result:
    """The ports that were verified, or `unrouted` with the reason if routes were lost."""
    if run.task.check_mode:  # Nothing was written that the ports could show.
        return {}
    managers, timeout = run.workspace.load("managers"), float(run.backend.variables["timeout"])
    readings: list[PortTables] = []
    silence = LastingSilence()
    patient_until = time.monotonic() + min(_HANDOVER_SECONDS, timeout / 2)

    def is_in_line() -> bool:
        with located("The change was made"):
            readings[:] = [port_tables(run, replace(run.request, known_silent=sorted(silence.sockets)))]
        silence.note(readings[0].silent_sockets)
        if _is_unsettled(readings[0]) and time.monotonic() < patient_until:
            return False
        return not _what_is_amiss(run.intent, managers, readings[0])

    run.task.show(f"Waiting up to {timeout:g} s for the ports to take their keys, as seen from {run.host}.")
    wait_for(is_in_line, timeout, pause=1)
    if reads_routes:  # Also where the tables are wrong, since only this leads back.
        before = run.workspace.load("routes_before") if run.workspace.has("routes_before") else "{}"
        result = run.backend.run("prove_routes", replace(run.request, routes_before=before))
        if result.get("cause") == UNROUTED:
            return {"unrouted": str(result["msg"])}
        if result.get("failed"):
            return result
    if amiss := _what_is_amiss(run.intent, managers, readings[0]):
        raise FabricError(f"The change was made, but after {timeout:g} s {amiss}.")
    return {"ports_verified": len(readings[0].ports)}


def _is_unsettled(read: PortTables) -> bool:
    """Whether a manager has yet to find its place, or outranks the master. The lower GUID wins a tie."""
    if not read.managers:
        return False
    first = max(read.managers, key=lambda manager: (manager.priority, -manager.port))
    return first.state != MASTER or any(each.state != STANDBY for each in read.managers if each is not first)


def _what_is_amiss(intent: FabricIntent, managers: Sequence[ManagerState], read: PortTables) -> str | None:
    masters = [(manager, port) for manager in managers for port in manager.ports if read.state_on([port]) == MASTER]
    if not masters:
        return "no manager of the inventory is master"
    master, port = masters[0]
    if not master.reported.verifies:
        return None
    if wrong := compare_tables(intent.request, read, master, port).ours:
        return f"the tables of {intent.selectors.name(wrong)} still differ from git, with {master.name} as master"
    if not intent.request.quarantine and (breaches := breaches_seen(intent, master, managers, read)):
        return f"a rule is broken. {breaches[0].rstrip('.')}"
    places = unread_switch_ports(read)  # A hung host is not waited for: the verdict judges it.
    return f"there is no answer from {first_few(places)}" if places else None
