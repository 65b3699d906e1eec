"""The playbook `rehearse`, which applies a plan to a simulated twin under real OpenSM, and judges that."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import cast

from ....module_utils._contract.change import RESTART, Stage
from ....module_utils._contract.host_plan import HostPlan
from ....module_utils._contract.port_tables import PortTables
from ....module_utils._contract.request import FabricRequest
from ....module_utils._lab.twin import Twin, TwinOptions, running_twin
from ....module_utils._model.errors import FabricError, count_of, first_few, located
from ....module_utils._model.findings import ERROR
from ....module_utils._model.qos.checks import validate_qos
from ....module_utils._model.security_profile import NO_PROFILE
from ....module_utils._model.tables import Table
from ....module_utils._system.parameters import Result
from ..intent.inventory import InventoryHost
from ..plan.building import Plan, make_plan
from ..run import Run
from ..state.fabric import live_state
from ..state.sight import sight_of
from ..verdict.claims import Topic
from ..verdict.judging import Terms, judge
from .concluding import conclude
from .emulating import Rehearsed, rehearse_on_emulators, warn_of_consent
from .plan import report
from .validate import presumed_fabric_plan


def rehearse(run: Run) -> Result:
    plan = presumed_fabric_plan(run, "rehearse")
    result = report(run, plan, writes=False)
    if run.task.check_mode:
        return result
    with located("The rehearsal failed"), TemporaryDirectory(prefix="ibfabric-") as folder:
        emulated = rehearse_on_emulators(run, plan, Path(folder))
        master = emulated.get(plan.state.master.name)
        if master and master.twin.manager_port:
            on_twin, skipped = _under_emulated_manager(plan, emulated)
        else:
            on_twin, skipped = _under_opensm(run, plan, emulated)
    count = _count_tables(run, on_twin)
    lead = f"Rehearsed on real OpenSM: the tables of {count_of(count, 'port')} are as planned."
    verdict = replace(judge(on_twin, Terms((), skipped, list(skipped))), emulated=list(emulated))
    return conclude(run, plan.intent.inventory, verdict, result, lead)


def _under_opensm(run: Run, plan: Plan, emulated: Mapping[str, Rehearsed]) -> tuple[Plan, dict[Topic, str]]:
    """The plan that is left where a host's OpenSM stands in for the first manager, and the claims that it skips."""
    intent, master = plan.intent, plan.state.master
    hosts = [port.guid for port in intent.topology.host_ports()]
    port = next(iter([*(port for port in master.ports if port in hosts), *hosts]), 0)
    variables = intent.inventory.hosts[master.name].routing_files
    options = TwinOptions.of(intent.inventory.options_of(master.name), variables)
    if options.unknown:
        run.task.warn([f"The twin runs without {first_few(options.unknown)}, which this machine's OpenSM refuses."])
    request, skipped = _what_to_rehearse(plan, options, port)

    topology = intent.inventory.path("fabric_topology")
    with running_twin(topology, port, master.before.content, options.options, variables) as twin:
        request = _apply(run, twin, request)
        left = HostPlan.from_json(twin.run("plan", replace(request, reads_routes=True))["plan"])
    stand_in = replace(intent.inventory.hosts[master.name], kind="opensm")
    name = f"a host for {master.name}" if master.name in emulated else master.name
    on_twin = _left_to_do(plan, replace(request, host=name), stand_in, left, emulated)
    planned = master.tables(intent.topology, master=port)
    _require_tables(on_twin, lambda guid, table: table.describe() == planned[guid].describe())
    return on_twin, skipped


def _under_emulated_manager(plan: Plan, emulated: Mapping[str, Rehearsed]) -> tuple[Plan, dict[Topic, str]]:
    """The same where the first manager's emulator runs OpenSM on its own port, and a host reads the ports."""
    intent, name = plan.intent, plan.state.master.name
    master, hosts = emulated[name], [port.guid for port in intent.topology.host_ports()]
    usable = intent.topology.port_cables().keys() - set(intent.request.quarantine)
    observer = min(hosts, key=lambda port: port not in usable, default=0)
    with (
        running_twin(intent.inventory.path("fabric_topology"), observer, None, {}, {}, starts_manager=False) as twin,
        master.twin.managing(twin.folder),
    ):
        read = twin.run("read_ports", FabricRequest(is_manager=False, reads_routes=True))["port_tables"]
    left = replace(master.left, port_tables=PortTables.from_data(json.loads(read)))
    request = replace(intent.request, host=name, route_around=None, security_profile=NO_PROFILE)
    on_twin = _left_to_do(plan, request, intent.inventory.hosts[name], left, emulated)

    # The plan that was shown is made for a file. Only that can claim index 0, or keep switches apart from hosts.
    source = on_twin if request.partitions is None else plan
    planned, adapters = source.state.master.tables(intent.topology, master=master.twin.manager_port), set(hosts)
    _require_tables(on_twin, lambda guid, table: guid not in adapters or table.keys == planned[guid].keys)
    why = master.twin.why_not_routed
    return on_twin, {Topic.ROUTES: f"since {why}"} if why else {}


def _what_to_rehearse(plan: Plan, options: TwinOptions, port: int) -> tuple[FabricRequest, dict[Topic, str]]:
    """The twin's request, and the claims that a twin cannot prove."""
    master, skipped = plan.state.master, {}
    request = replace(plan.intent.request, host=master.name, options_exclusive=False, run_id="twin")
    request = replace(request, security_profile=NO_PROFILE)  # No key leaves Vault for a twin.
    if not master.reported.options:
        request = replace(request, qos=None, route_around=None)
    if request.qos and any(each.severity == ERROR for each in validate_qos(request.qos, master.after.partitions, None)):
        request, skipped[Topic.QOS] = replace(request, qos=None), "since it names partitions that need fabric_baseline"
    if options.why_not_routed:
        request, skipped[Topic.ROUTES] = replace(request, route_around=None), f"since {options.why_not_routed}"
    if options.unknown:
        skipped[Topic.OPTIONS] = f"since the twin lacks {first_few(options.unknown)}"
    if port not in master.ports:
        skipped[Topic.RULES] = "since the twin's manager is on another port than the site's"
    return request, skipped


def _apply(run: Run, twin: Twin, request: FabricRequest) -> FabricRequest:
    """The request with the consent that the twin has taken."""
    request = replace(request, consent=[*request.consent, RESTART])
    for stage in (Stage.WRITE, Stage.RESTART, Stage.DRAIN):
        if stage != Stage.RESTART:  # How OpenSM drains shows once it runs its engine.
            planned = HostPlan.from_json(twin.run("plan", request)["plan"])
        if faults := [*planned.refusals, *(each.message for each in planned.findings if each.severity == ERROR)]:
            raise FabricError(" ".join(faults))
        own = [change for change in planned.changes if change.stage == stage]
        if words := sorted({change.consent.word for change in own if change.consent}.difference(request.consent)):
            warn_of_consent(run, words)
            request = replace(request, consent=[*request.consent, *words])
        if own:
            twin.run("apply", replace(request, stage=stage, planned=planned.changes))
        if stage == Stage.RESTART and request.route_around is None:
            break
    return request


def _left_to_do(
    plan: Plan, request: FabricRequest, manager: InventoryHost, left: HostPlan, emulated: Mapping[str, Rehearsed]
) -> Plan:
    """The plan that is left on the twins. Only the request's host runs a subnet manager among them."""
    name, inventory = request.host, plan.intent.inventory
    hosts = {**{other: replace(inventory.hosts[other], is_manager=False) for other in emulated}, name: manager}
    plans = {**{other: replace(each.left, manager=None) for other, each in emulated.items()}, name: left}
    request = replace(request, qos=plan.intent.request.qos)
    intent = replace(plan.intent, inventory=replace(inventory, hosts=hosts), request=request, links_down=frozenset())
    return make_plan(intent, live_state(intent, plans, {name: left.port_tables} if left.port_tables else {}, {}))


def _require_tables(on_twin: Plan, is_as_planned: Callable[[int, Table], bool]) -> None:
    """The tables must be those of the plan that was shown, in other owners' keys too."""
    if not (read := on_twin.state.port_tables):
        raise FabricError(f"the twin's manager is {on_twin.state.master.state}.")
    if wrong := [guid for guid, table in read.tables.items() if not table or not is_as_planned(guid, table)]:
        raise FabricError(f"real OpenSM's tables differ from the plan at {on_twin.intent.selectors.name(wrong)}.")


def _count_tables(run: Run, on_twin: Plan) -> int:
    """How many were read. It warns of the ports that could not be."""
    read, intent = cast(PortTables, on_twin.state.port_tables), on_twin.intent
    if uncabled := sight_of(intent.topology, read).off:
        run.task.warn([f"No cable leads from the twin's manager to {intent.selectors.name(uncabled)}."])
    return len(read.tables)
