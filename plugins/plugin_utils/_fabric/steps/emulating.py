"""The part of `rehearse` that applies the hosts' changes to emulators. No real host is asked."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from ....module_utils._contract.emulation import EmulatedHost, Original
from ....module_utils._contract.host_plan import HostPlan
from ....module_utils._model.errors import FabricError, located
from ....module_utils._model.findings import ERROR
from ..._backends.backend import Backend
from ..intent.resolving import FabricIntent, request_for
from ..plan.building import Plan
from ..plan.findings import waived_among
from ..run import Run


@dataclass(frozen=True)
class Rehearsed:
    twin: EmulatedHost
    made: HostPlan
    left: HostPlan  # As it was read again afterwards.


def rehearse_on_emulators(run: Run, plan: Plan, folder: Path) -> dict[str, Rehearsed]:
    """The outcome for each host of a kind that has an emulator, which keeps its files in `folder`."""
    rehearsed = {}
    for name, twin in _twins(run, plan, folder).items():
        run.task.warn(twin.warnings)
        with located(f"the twin of {name}"):
            rehearsed[name] = _rehearse(plan.intent, name, twin)
    changes = [(name, change) for name, each in rehearsed.items() for change in each.made.changes]
    if lines := [f"  {name}: {change.summary}" for name, change in changes]:
        run.task.show("\n".join(["On emulated twins:", *lines]))
    needed = {change.consent.word for _name, change in changes if change.consent}
    warn_of_consent(run, needed.difference(plan.intent.request.consent))
    return rehearsed


def warn_of_consent(run: Run, words: Iterable[str]) -> None:
    if listed := ",".join(sorted(words)):
        run.task.warn([f"The twin needed the consent {listed}, and so may apply."])


def _twins(run: Run, plan: Plan, folder: Path) -> dict[str, EmulatedHost]:
    intent, managers = plan.intent, {manager.name: manager for manager in plan.state.managers}
    originals: dict[type[Backend], list[Original]] = {}
    for name, host in intent.inventory.hosts.items():
        if not host.backend.has_switch_ports:
            continue
        variables = run.workspace.load("for_emulator", name)
        before = managers[name].before if name in managers else None
        ports = intent.possible_ports(name) if before or host.port_guid else ()
        originals.setdefault(host.backend, []).append(Original(name, variables, ports, before))
    twins: dict[str, EmulatedHost] = {}
    for backend, hosts in originals.items():
        twins.update(backend.emulate(hosts, intent.topology, folder))
    return twins


def _rehearse(intent: FabricIntent, name: str, twin: EmulatedHost) -> Rehearsed:
    request = request_for(name, intent.inventory, intent.request)
    planned = twin.plan(request)
    waived = waived_among(planned.findings, intent)
    errors = [
        f"{each.id}: {each.message}" for each in planned.findings if each.severity == ERROR and each not in waived
    ]
    if faults := [*planned.refusals, *errors]:
        raise FabricError(" ".join(faults))
    consent = [change.consent.word for change in planned.changes if change.consent]
    for stage in dict.fromkeys(change.stage for change in planned.changes):
        twin.apply(replace(request, consent=consent, stage=stage, planned=planned.changes))
    return Rehearsed(twin, planned, twin.plan(request) if planned.changes else planned)
