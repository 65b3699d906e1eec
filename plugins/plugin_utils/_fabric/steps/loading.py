"""The first steps of every playbook: collecting each host's variables, and resolving the names."""

from __future__ import annotations

import secrets
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime, timezone
from typing import Any

from ....module_utils._contract.request import FabricRequest
from ....module_utils._model.errors import FabricError, first_few
from ....module_utils._model.members import ALL
from ....module_utils._system.parameters import Result
from ..._backends.kinds import kind_of
from ..._provenance import operator
from ..._task import plain
from ..._typos.variables import refuse_near_misses
from ..intent.inventory import Inventory, InventoryHost
from ..intent.resolving import resolve
from ..intent.schema import check_variables, schema
from ..intent.selectors import split_outside_brackets
from ..run import Run
from .concluding import ACTIONS, open_verdict
from .typos import typos_of, warn_of_typos

_GROUPS = {kind: f"fabric_{kind}_group" for kind in ("managers", "switches", "ufm", "observers")}
_INTENT = (
    "fabric_partitions",
    "fabric_rules",
    "fabric_quarantine",
    "fabric_also_quarantine",
    "fabric_lift_quarantine",
    "fabric_opensm",
    "fabric_opensm_exclusive",
    "fabric_security_profile",
    "fabric_baseline",
    "fabric_qos",
    "fabric_route_around",
)
# By variable, the playbooks that read it from the inventory. Elsewhere a site may use such a plain name for itself.
_READ_ONLY_BY = {
    "fabric_from": ("explain", "history"),
    "fabric_to": ("explain",),
    "fabric_base": (),
    "fabric_inventory": (),
}


def collect(run: Run) -> Result:
    task, names = run.task, list(schema()["properties"])
    refuse_near_misses(task.task_vars)
    groups = _group_names(run)
    is_manager = any(groups[kind] in task.task_vars["group_names"] for kind in ("managers", "ufm"))
    own = plain(task.variables(["opensm_port_guid", "opensm_options"]))
    host = InventoryHost(kind_of(task, groups), is_manager, own.get("opensm_port_guid"), own.get("opensm_options"))
    if host.backend.has_switch_ports and task.arguments.get("for_twin"):
        run.workspace.save("for_emulator", host.backend(task).arguments(None), run.host)
    if is_manager and task.arguments.get("for_twin"):
        given = plain(task.variables(["opensm_root_guids", "opensm_preloaded_routes"]))
        host = replace(host, routing_files={name.removeprefix("opensm_"): given[name] or None for name in given})
    variables = plain(task.variables(names)) if is_manager else {}
    run.workspace.save("collected", (replace(host, typos=typos_of(task, variables)), variables), run.host)
    return {}


def resolve_names(run: Run) -> Result:
    inventory = checked_inventory(run, run.task.arguments["action"])
    run.workspace.save("inventory", inventory)
    for kind in ("new_ports", "holds"):
        run.workspace.forget(kind)
    if inventory.action == "discover":
        run.workspace.save("request", FabricRequest(action=inventory.action))
    else:
        intent = resolve(inventory)
        run.workspace.save("intent", intent)
        run.workspace.save("known_ports", intent.selectors.keyword_ports[ALL])
        run.workspace.save("request", replace(intent.request))  # A copy, without the parsed partitions.
    return {}


def checked_inventory(run: Run, action: str) -> Inventory:
    named = _group_names(run)
    groups = {name: list(map(str, hosts)) for name, hosts in plain(run.task.task_vars["groups"]).items()}
    members = {kind: groups.get(name, []) for kind, name in named.items()}
    managers = list(dict.fromkeys([*members["managers"], *members["ufm"]]))
    run.require_all(managers)
    if not managers:
        raise FabricError(f"the inventory has no host in the group {named['managers']} or {named['ufm']}.")
    active = run.active_hosts
    collected = {
        name: run.workspace.load("collected", name)
        for name in (*managers, *members["switches"], *members["observers"])
        if name in active
    }

    variables = _shared_variables({name: collected[name][1] for name in managers})
    unused = [name for name, readers in _READ_ONLY_BY.items() if action not in readers]
    if action in ("adopt", "discover"):
        unused += _INTENT
    variables = {name: value for name, value in variables.items() if name not in unused}
    hosts = {name: host for name, (host, _variables) in collected.items()}
    group = named["managers"] if members["managers"] else named["ufm"]
    left_out = [name for name in members["switches"] if name not in hosts]
    inventory = Inventory(action, variables, hosts, groups, group, secrets.token_hex(16), left_out)
    warn_of_typos(run.task, inventory)
    started = datetime.now(timezone.utc).isoformat(timespec="microseconds")
    inventory = replace(
        inventory, extra_variables=run.task.extra_variables, operator=operator(run.task.task_vars), started=started
    )
    if action in ACTIONS:
        open_verdict(run, inventory)
    check_variables(variables)
    return inventory


def _group_names(run: Run) -> dict[str, str]:
    names = plain(run.task.variables(_GROUPS.values()))
    return {kind: names[variable] for kind, variable in _GROUPS.items()}


def _shared_variables(by_manager: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
    """The variables that are set. All managers must have the same."""
    first, variables = next(iter(by_manager.items()))
    for host, theirs in by_manager.items():
        if differing := [name for name in {**variables, **theirs} if theirs.get(name) != variables.get(name)]:
            raise FabricError(f"{first} and {host} differ in {first_few(differing)}. Set those for the whole group.")
    is_set = {name: value for name, value in variables.items() if value not in (None, "")}
    if variables.get("fabric_plan_digest") == "":  # As from a shell variable that is unset.
        is_set["fabric_plan_digest"] = ""
    if isinstance(waivers := is_set.get("fabric_waive"), str):  # As -e gives it.
        is_set["fabric_waive"] = split_outside_brackets(waivers)
    return is_set
