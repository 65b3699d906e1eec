"""The steps that ask the hosts: each for its plan, and some for the ports' tables."""

from __future__ import annotations

import json
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ....module_utils._contract.change import Stage
from ....module_utils._contract.host_plan import HostPlan
from ....module_utils._contract.port_tables import PortTables
from ....module_utils._contract.request import FabricRequest
from ....module_utils._model.errors import FabricError
from ....module_utils._model.wire_ports import NewPort
from ....module_utils._system.parameters import Result
from ..._task import plain
from ..plan.building import Plan, make_plan
from ..run import Run
from ..state.fabric import live_state
from .surveying import survey

# Who has read the ports, from the best source on: masters, others in the first task, and anyone in the second.
_READINGS = ("masters_tables", "tables", "late_tables")


def plan_host(run: Run) -> Result:
    request = replace(run.request, reads_routes=run.inventory.action == "verify")
    plan, result = ask_host(run, request)
    if not plan and run.workspace.load("request").quarantine:
        run.task.warn([f"{run.host} counts as unreachable, so as not to hold up the quarantine."])
    elif not plan and (not run.backend.may_be_unreadable or result.get("cause") == "variables"):
        return result

    passed_on: Result = {name: result.pop(name) for name in ("ansible_facts", "warnings") if name in result}
    if result and (run.backend.registers_plan or request.action == "apply"):
        passed_on.update(variable=f"{run.backend.role}_result", file=str(register(run, result)))
    return passed_on


def ask_host(run: Run, request: FabricRequest, sent: HostPlan | None = None) -> tuple[HostPlan | None, Result]:
    """The host's plan, or None, and its module's result. They take the place of all that it has said before.

    `sent` is its answer to the request, where that has come already.
    """
    for kind in ("plans", "last_plan", "failures", *_READINGS):
        run.workspace.forget(kind, run.host)
    run.workspace.save("requests", request, run.host)
    try:
        plan, result = (sent, Result()) if sent else run.backend.plan(request)
    except FabricError as error:
        plan, result = None, {**error.result, "failed": True, "msg": str(error)}
    if not plan:
        run.workspace.save("failures", str(result.get("msg")), run.host)
        return plan, result

    run.workspace.save("plans", replace(plan, port_tables=None), run.host)
    if plan.holds:
        run.workspace.save("holds", plan.holds.known, run.host)
    if plan.port_tables:
        _keep_reading(run, "masters_tables", plan.port_tables)
    elif _reads_at_once(run, plan):
        with suppress(FabricError):  # If nobody else has read them, the next task tries again and reports it.
            _keep_reading(run, "tables", port_tables(run, request))
    return plan, result


def complete_reading(run: Run) -> Result:
    """Plans again if held quarantines or new ports have changed the request, and reads the ports if nobody has."""
    workspace, inventory = run.workspace, run.inventory
    if not workspace.has("plans", run.host):
        return {}
    if inventory.action == "verify" and inventory.is_on("fabric_verify_cabling"):
        survey(run, "health")
    asked = workspace.load("requests", run.host)
    if (request := replace(run.request, reads_routes=asked.reads_routes)) != asked:
        if any(workspace.has(kind, run.host) for kind in _READINGS[:-1]):
            workspace.save("reads_again", True, run.host)  # Meanwhile it has no reading, and nobody need stand in.
        plan, result = ask_host(run, request)
        workspace.forget("reads_again", run.host)
        register(run, result)
        if not plan:
            return result
    if not run.backend.can_read_ports or not workspace.load("plans", run.host).is_complete:
        return {}
    has_reading = any(
        workspace.has(kind, name) for kind in (*_READINGS[:-1], "reads_again") for name in inventory.hosts
    )
    if not has_reading and run.host in _late_readers(run):
        _keep_reading(run, "late_tables", port_tables(run, request))
    return {}


def _late_readers(run: Run) -> list[str]:
    """The hosts that can be sure of the ports' keys, where no master has read them. An observer has only git's."""
    inventory = run.inventory
    keys = [plan.manager.keys for plan in run.saved_by_hosts("plans").values() if plan.manager and plan.manager.keys]
    if any(each.is_unfinished for each in keys):
        return []
    if inventory.observers and not any(each.is_per_port or each.changes_protection for each in keys):
        return list(inventory.observers)
    return list(inventory.managers)


def _reads_at_once(run: Run, plan: HostPlan) -> bool:
    """Whether the master may be unable to read the ports, or may have yet to start."""
    inventory = run.inventory
    if not run.backend.can_read_ports or not plan.is_complete:
        return False
    if plan.manager and (keys := plan.manager.keys) and (keys.is_unfinished or keys.changes_protection):
        return False  # The master may have other keys by now than this host knows.
    if all(inventory.hosts[name].backend.can_read_ports for name in inventory.managers):
        return any(change.stage == Stage.START for change in plan.changes)
    return run.host in inventory.observers or not inventory.observers


def _keep_reading(run: Run, kind: str, read: PortTables) -> None:
    """A new port counts for the rest of the run, even if it goes off again."""
    run.workspace.save(kind, read, run.host)
    known = run.workspace.load("known_ports")
    if not (new_ports := [port for port in read.ports if port.guid not in known]):
        return
    siblings = {read.adapters.get(port, port): port for port in read.tables if port in known}
    earlier = run.workspace.load("new_ports", run.host) if run.workspace.has("new_ports", run.host) else []
    nodes = [read.adapters.get(port.guid, port.guid) for port in new_ports]
    found = [NewPort(port, node, siblings.get(node)) for port, node in zip(new_ports, nodes)]
    run.workspace.save("new_ports", [*earlier, *found], run.host)


def port_tables(run: Run, request: FabricRequest) -> PortTables:
    result = run.backend.run("read_ports", request)
    if result.get("failed"):
        raise FabricError(f"the ports could not be read from {run.host}: {result.get('msg')}")
    return PortTables.from_data(json.loads(result["port_tables"]))


def register(run: Run, result: Result) -> Path:
    """The file with what the host's role registers, less what Ansible keeps to itself."""
    kept = {name: value for name, value in result.items() if not name.startswith(("_ansible", "ansible_"))}
    for name in ("invocation", "exception", "warnings", "deprecations"):
        kept.pop(name, None)
    return run.workspace.save_for_ansible({"changed": False, "failed": False, **plain(kept)}, run.host)


def live_plan(run: Run) -> Plan:
    run.require_all(run.inventory.managers)
    tables: dict[str, PortTables] = next(filter(None, map(run.saved_by_hosts, _READINGS)), {})
    plans, failures = run.saved_by_hosts("plans"), run.saved_by_hosts("failures")
    for name in run.inventory.switches:
        if name not in plans:
            failures.setdefault(name, "its task failed above.")
    return make_plan(run.intent, live_state(run.intent, plans, tables, failures))
