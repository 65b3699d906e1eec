"""The playbook `rehearse`, which applies a plan to a simulated twin under real OpenSM, and judges that."""

from __future__ import annotations

from dataclasses import replace

from ....module_utils._contract.change import RESTART, Stage
from ....module_utils._contract.host_plan import HostPlan
from ....module_utils._contract.request import FabricRequest
from ....module_utils._lab.twin import Twin, TwinOptions, running_twin
from ....module_utils._model.errors import FabricError, count_of, first_few, located
from ....module_utils._model.findings import ERROR
from ....module_utils._model.qos.checks import validate_qos
from ....module_utils._model.security_profile import NO_PROFILE
from ....module_utils._system.parameters import Result
from ..plan.building import Plan, make_plan
from ..run import Run
from ..state.fabric import live_state
from ..state.sight import sight_of
from ..verdict.claims import Topic
from ..verdict.judging import Terms, judge
from .concluding import conclude
from .plan import report
from .validate import presumed_fabric_plan


def rehearse(run: Run) -> Result:
    plan = presumed_fabric_plan(run, "rehearse")
    result = report(run, plan, writes=False)
    if run.task.check_mode:
        return result
    intent, master = plan.intent, plan.state.master
    hosts = [port.guid for port in intent.topology.host_ports()]
    port = next(iter([*(port for port in master.ports if port in hosts), *hosts]), 0)
    variables = intent.inventory.hosts[master.name].routing_files
    options = TwinOptions.of(intent.inventory.options_of(master.name), variables)
    if options.unknown:
        run.task.warn([f"The twin runs without {first_few(options.unknown)}, which this machine's OpenSM refuses."])
    request, skipped = _what_to_rehearse(plan, options, port)

    topology = intent.inventory.path("fabric_topology")
    with (
        located("The rehearsal failed"),
        running_twin(topology, port, master.before.content, options.options, variables) as twin,
    ):
        request = _apply(run, twin, request)
        on_twin = _read(plan, twin, request)
        count = _require_planned_tables(run, plan, on_twin, port)
    lead = f"Rehearsed on real OpenSM: the tables of {count_of(count, 'port')} are as planned."
    return conclude(run, intent.inventory, judge(on_twin, Terms((), skipped, list(skipped))), result, lead)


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
            run.task.warn([f"The twin needed the consent {','.join(words)}, and so may apply."])
            request = replace(request, consent=[*request.consent, *words])
        if own:
            twin.run("apply", replace(request, stage=stage, planned=planned.changes))
        if stage == Stage.RESTART and request.route_around is None:
            break
    return request


def _read(plan: Plan, twin: Twin, request: FabricRequest) -> Plan:
    """The plan that is left on the twin, as the only host of the fabric."""
    name, inventory = request.host, plan.intent.inventory
    host = HostPlan.from_json(twin.run("plan", replace(request, reads_routes=True))["plan"])
    alone = replace(inventory, hosts={name: replace(inventory.hosts[name], kind="opensm")}, left_out_switches=())
    intent = replace(plan.intent, inventory=alone, request=replace(request, qos=plan.intent.request.qos))
    intent = replace(intent, links_down=frozenset())
    return make_plan(intent, live_state(intent, {name: host}, {name: host.port_tables} if host.port_tables else {}, {}))


def _require_planned_tables(run: Run, plan: Plan, on_twin: Plan, port: int) -> int:
    """How many tables were read. They must be those of the plan that was shown, in other owners' keys too."""
    read, name = on_twin.state.port_tables, plan.intent.selectors.name
    if not read:
        raise FabricError(f"the twin's manager is {on_twin.state.master.state}.")
    planned = plan.state.master.tables(plan.intent.topology, master=port)
    if wrong := [
        guid for guid, table in read.tables.items() if not table or table.describe() != planned[guid].describe()
    ]:
        raise FabricError(f"real OpenSM's tables differ from the plan at {name(wrong)}.")
    if uncabled := sight_of(plan.intent.topology, read).off:
        run.task.warn([f"No cable leads from the twin's manager to {name(uncabled)}."])
    return len(read.tables)
