"""The work of ufm_partition and of the ufm role."""

from __future__ import annotations

import json
from dataclasses import replace
from typing import Any

from .._contract.change import Area, Change, Drift, Stage, digest
from .._contract.host_plan import MASTER, HostPlan, SubnetManager
from .._contract.partition_rules import PartitionRules
from .._contract.request import FabricRequest, intent_of_role, refuse_own_variable
from .._contract.wire import to_json
from .._model.errors import FabricError, count_of, first_few
from .._model.requests import Intent, intent_of_task
from .._model.values import format_pkey
from .._system.parameters import Parameters, Result
from .api import through_api
from .client import Client
from .extension_file import ExtensionFile
from .outcome import Outcome

CONNECTION_OPTIONS: dict[str, Any] = {
    "url": {"type": "str"},
    "username": {"type": "str"},
    "password": {"type": "str", "no_log": True},
    "token": {"type": "str", "no_log": True},
    "client_cert": {"type": "path"},
    "client_key": {"type": "path", "no_log": False},
    "ca_path": {"type": "path"},
    "validate_certs": {"type": "bool", "default": True},
    "timeout": {"type": "int", "default": 60},
}


def edit_ufm_partitions(params: Parameters, check_mode: bool) -> Result:
    _require_timeout(params)
    outcome = through_api(Client(params), intent_of_task(params), lambda _outcome: None, check_mode)
    return {**_result(outcome), "partitions": [partition.describe() for partition in outcome.after.values()]}


def run_ufm_step(params: Parameters, check_mode: bool) -> Result:
    _require_timeout(params)
    fabric, only_plans = FabricRequest.of(params), params["step"] == "plan"
    if fabric:
        refuse_own_variable("ufm", "partitions", params)
    intent = intent_of_role("ufm", params, fabric)

    def require_as_planned(outcome: Outcome) -> None:
        if fabric and not only_plans:
            fabric.require_as_planned(_host_plan(fabric, outcome).changes)

    if params["method"] == "file":
        outcome = ExtensionFile(params).run(intent, require_as_planned, check_mode or only_plans)
    else:
        outcome = through_api(Client(params), intent or Intent([]), require_as_planned, check_mode or only_plans)
    result = {
        **_result(outcome),
        "step": params["step"],
        **(fabric or FabricRequest()).partitions_result(*_rules(outcome)),
    }
    if fabric and only_plans:
        result["plan"] = to_json(_host_plan(fabric, outcome))
    return result


def _rules(outcome: Outcome) -> tuple[PartitionRules, PartitionRules]:
    return PartitionRules.of_list(outcome.before), PartitionRules.of_list(outcome.after)


def _host_plan(fabric: FabricRequest, outcome: Outcome) -> HostPlan:
    rules, commands = _rules(outcome), outcome.commands
    stale_groups = [f"the groups of {format_pkey(pkey)}" for pkey in outcome.stale_groups]
    manager = SubnetManager(
        MASTER, [], *rules, restart_reasons=stale_groups, keeps_managers_full=outcome.keeps_managers_full
    )
    plan = HostPlan(manager=manager)
    if outcome.before != outcome.after:
        plan.changes.append(
            fabric.partitions_change("the partition list", "The partitions change.", Stage.WRITE, *rules)
        )
    if commands:
        summary = f"UFM gets {count_of(len(commands), 'request')}."
        drift = Drift("ufm", f"{fabric.host} differs from git, and needs: {first_few(commands, 4)}.")
        change = Change(Area.REQUESTS, "the partition list", summary, Stage.WRITE, after=digest(commands), drift=drift)
        plan.changes.append(replace(change, items=commands, files=outcome.files, serves=Area.PARTITIONS))
    return plan


def _require_timeout(params: Parameters) -> None:
    if params["timeout"] < 1:
        raise FabricError("timeout must be at least 1 second.")


def _result(outcome: Outcome) -> dict[str, Any]:
    changed = [
        pkey for pkey in {**outcome.before, **outcome.after} if outcome.before.get(pkey) != outcome.after.get(pkey)
    ]
    diff = {
        side: "".join(
            json.dumps(partitions[pkey].describe(), indent=2) + "\n" for pkey in changed if pkey in partitions
        )
        for side, partitions in (("before", outcome.before), ("after", outcome.after))
    }
    stale = list(map(format_pkey, outcome.stale_groups))
    warnings = list(outcome.warnings)
    if stale:
        warnings.append(f"The multicast groups of {first_few(stale)} keep their old settings until UFM restarts.")
    return {
        "changed": bool(outcome.commands),
        "commands": outcome.commands,
        "restart_required": bool(stale),
        "restart_pkeys": stale,
        "diff": diff,
        "warnings": warnings,
        **outcome.details,
    }
