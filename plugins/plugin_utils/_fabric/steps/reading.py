"""The steps that ask the hosts: each for its plan, and some for the ports' tables."""

from __future__ import annotations

import json
from dataclasses import replace
from pathlib import Path

from ....module_utils._contract.port_tables import PortTables
from ....module_utils._model.errors import FabricError
from ....module_utils._system.parameters import Result
from ..._task import plain
from ..plan.building import Plan, make_plan
from ..run import Run
from ..state.fabric import live_state


def plan_host(run: Run) -> Result:
    for kind in ("plans", "failures", "masters_tables", "tables"):
        run.workspace.forget(kind, run.host)
    backend, request = run.backend, run.request
    try:
        plan, result = backend.plan(request)
    except FabricError as error:
        plan, result = None, {**error.result, "failed": True, "msg": str(error)}

    if plan:
        if plan.port_tables:
            run.workspace.save("masters_tables", plan.port_tables, run.host)
        run.workspace.save("plans", replace(plan, port_tables=None), run.host)
    elif run.intent.request.quarantine:
        run.task.warn([f"{run.host} counts as unreachable, so as not to hold up the quarantine."])
    elif not backend.may_be_unreadable or result.get("cause") == "variables":
        return result
    if not plan:
        run.workspace.save("failures", str(result.get("msg")), run.host)

    passed_on: Result = {name: result.pop(name) for name in ("ansible_facts", "warnings") if name in result}
    passed_on["can_read_ports"] = backend.can_read_ports
    if result and (backend.registers_plan or request.action == "apply"):
        passed_on.update(variable=f"{backend.role}_result", file=str(register(run, result)))
    return passed_on


def read_ports(run: Run) -> Result:
    """Where no host is master, observers read the ports, or else the managers that can."""
    inventory, workspace = run.inventory, run.workspace
    if any(workspace.has("masters_tables", name) for name in inventory.managers):
        return {}
    if inventory.observers:
        if run.host not in inventory.observers:
            return {}
    elif not workspace.has("plans", run.host) or not workspace.load("plans", run.host).is_complete:
        return {}
    workspace.save("tables", port_tables(run), run.host)
    return {}


def port_tables(run: Run) -> PortTables:
    result = run.backend.run("read_ports", run.request)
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
    tables = run.saved_by_hosts("masters_tables") or run.saved_by_hosts("tables")
    plans, failures = run.saved_by_hosts("plans"), run.saved_by_hosts("failures")
    for name in run.inventory.switches:
        if name not in plans:
            failures.setdefault(name, "its task failed above.")
    return make_plan(run.intent, live_state(run.intent, plans, tables, failures))
