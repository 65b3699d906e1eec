"""The steps before the plan: collecting variables, and reading managers, switches and the fabric."""

from __future__ import annotations

import secrets
from collections.abc import Mapping
from dataclasses import replace
from difflib import get_close_matches
from typing import Any

from ...module_utils._model.errors import FabricError, first_few
from ...module_utils._system.parameters import Result
from . import spec
from .inventory import OBSERVER, OPENSM, SWITCH, UFM, Inventory, Member
from .run import Run, plain
from .schema import check_variables, schema

_NOT_IN_SCHEMA = (
    "fabric_action",
    "fabric_managers_group",
    "fabric_switches_group",
    "fabric_ufm_group",
    "fabric_observers_group",
    "fabric_discover_hosts",
    "fabric_result",
)
_INTENT = (
    "fabric_partitions",
    "fabric_rules",
    "fabric_quarantine",
    "fabric_also_quarantine",
    "fabric_opensm",
    "fabric_baseline",
    "fabric_qos",
    "fabric_route_around",
)


def collect(run: Run) -> Result:
    known = [*schema()["properties"], *_NOT_IN_SCHEMA]
    for name in run.task_vars:
        if name.startswith("fabric_") and name not in known and (meant := get_close_matches(name, known, 1, 0.9)):
            raise FabricError(f"{name} is set, and has no effect. Did you mean {meant[0]}?")
    run.workspace.save("collected", plain(run.arguments), run.host)
    return {}


def resolve(run: Run) -> Result:
    action, named = run.arguments["action"], plain(run.arguments["groups"])
    groups = {name: [str(host) for host in hosts] for name, hosts in run.task_vars["groups"].items()}
    managers = list(dict.fromkeys([*groups.get(named["managers"], ()), *groups.get(named["ufm"], ())]))
    run.require_all(managers)
    if not managers:
        raise FabricError(f"the inventory has no host in the group {named['managers']} or {named['ufm']}.")
    switches = groups.get(named["switches"], [])
    collected = {
        host: run.workspace.load("collected", host)
        for host in (*managers, *switches, *groups.get(named["observers"], ()))
        if run.workspace.has("collected", host)
    }

    ignores_intent = action in ("adopt", "discover")
    variables = {
        name: value
        for name, value in _shared_variables({host: collected[host]["variables"] for host in managers}).items()
        if value not in (None, "") and not (ignores_intent and name in _INTENT)
    }
    check_variables(variables)
    members = {host: _member(own, host in managers, ignores_intent) for host, own in collected.items()}
    group = named["managers"] if groups.get(named["managers"]) else named["ufm"]
    left_out = [host for host in switches if host not in members]
    inventory = Inventory(variables, members, groups, group, secrets.token_hex(16), left_out)

    for kind in ("reports", "observations", "failures"):
        run.workspace.forget(kind)
    run.workspace.save("inventory", inventory)
    if action == "discover":
        return {}
    resolved = spec.resolve(inventory)
    run.workspace.save("spec", resolved)
    run.workspace.save("request", resolved.request.to_json())
    has_appliances = any(members[host].kind != OPENSM for host in managers)
    return {"request": resolved.request.to_json()} if has_appliances else {}


def read(run: Run) -> Result:
    kind = run.inventory.members[run.host].kind
    if kind != OPENSM:
        return {} if kind == OBSERVER else _keep(run, {SWITCH: "switch_result", UFM: "ufm_result"}[kind])
    result = run.on_host("read", fabric=run.workspace.load("request"), adopts=run.arguments["action"] == "adopt")
    if result.get("failed") and run.spec.request.quarantine and run.arguments["action"] == "apply":
        notice = f"{run.host} counts as unreachable, so as not to hold up the quarantine: {result.get('msg')}"
        return {"notices": [notice]}
    if not result.get("failed"):
        report = plain(result.pop("manager"))
        run.workspace.save("reports", report, run.host)
        if report and report["state"] == "master":
            run.workspace.save("observations", report, run.host)
    return result


def observe(run: Run) -> Result:
    """Where no host is master, observers look at the fabric, or else the host managers."""
    inventory = run.inventory
    reports = run.saved_by_hosts("reports")
    states = {name: reports[name]["state"] for name in inventory.of_kind(OPENSM) if reports.get(name)}
    if "master" in states.values() or run.host not in (inventory.of_kind(OBSERVER) or states):
        return {}
    result = run.on_host("observe")
    if not result.get("failed"):
        run.workspace.save("observations", plain(result.pop("observation")), run.host)
    return result


def walk(run: Run) -> Result:
    inventory = run.inventory
    if "fabric_discover_from" in inventory.variables or inventory.members[run.host].kind in (SWITCH, UFM):
        return {}
    result = run.on_host("walk")
    if not result.get("failed"):
        run.workspace.save("reports", plain(result.pop("topology")), run.host)
        result["notices"] = [f"No answer from {first_few(result['silent'])}."] * bool(result["silent"])
    return result


def _keep(run: Run, registered: str) -> Result:
    """Takes the outcome of the plan step of the role `switch` or `ufm`."""
    outcome = plain(run.task_vars[registered])
    if outcome.get("failed") or outcome.get("unreachable"):
        run.workspace.save("failures", str(outcome.get("msg")), run.host)
    else:
        run.workspace.save("reports", outcome, run.host)
    return {}


def _shared_variables(by_manager: Mapping[str, Mapping[str, Any]]) -> Mapping[str, Any]:
    first, variables = next(iter(by_manager.items()))
    for host, theirs in by_manager.items():
        if differing := [name for name in variables if theirs[name] != variables[name]]:
            raise FabricError(f"{first} and {host} differ in {first_few(differing)}. Set those for the whole group.")
    return variables


def _member(collected: Mapping[str, Any], is_manager: bool, ignores_intent: bool) -> Member:
    member = Member(collected["kind"], is_manager, collected["opensm"], bool(collected["uses_whole_role"]))
    if ignores_intent and is_manager:
        return replace(member, opensm={**member.opensm, "options": None, "priority": None, "partitions_file": None})
    return member
