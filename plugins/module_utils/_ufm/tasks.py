"""The work of ufm_partition and of the ufm role."""

from __future__ import annotations

import json
from typing import Any

from .._formats.fabric_request import FabricRequest
from .._model.errors import FabricError, first_few, located
from .._model.requests import Intent, intent_of_task, parse_intent
from .._model.values import format_pkey
from .._system.parameters import Parameters, Result
from .api_route import through_api
from .client import Client
from .file_route import FileRoute
from .outcome import Outcome, Partitions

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


def secret_options(params: Parameters) -> list[str]:
    return ["password", "token", *["url"] * ("@" in (params["url"] or ""))]


def edit_ufm_partitions(params: Parameters, check_mode: bool) -> Result:
    _require_timeout(params)
    outcome = through_api(Client(params), intent_of_task(params), lambda _where, _present: None, check_mode)
    return {**_result(outcome), "partitions": _described(outcome.after)}


def run_ufm_step(params: Parameters, check_mode: bool) -> Result:
    _require_timeout(params)
    request = FabricRequest.from_json(params["fabric"]) if params["fabric"] else FabricRequest()
    intent = request.intent()
    if params["partitions"] is not None:
        with located("ufm_partitions"):
            if params["fabric"]:
                raise FabricError("the fabric playbooks take fabric_partitions. Move these there.")
            intent = parse_intent(params["partitions"], "exact", params["exclusive"], params["managed_pkeys"])

    def as_planned(where: object, present: Partitions) -> None:
        request.require_as_planned(where, request.digest_of(present))

    only_reads = check_mode or params["step"] == "plan"
    if params["method"] == "file":
        outcome = FileRoute(params).run(intent, as_planned, only_reads)
    else:
        outcome = through_api(Client(params), intent or Intent([]), as_planned, only_reads)
    return {
        **_result(outcome),
        "step": params["step"],
        "partitions_before": _described(outcome.before),
        "partitions_after": _described(outcome.after),
        "planned_states": [request.digest_of(outcome.before), request.digest_of(outcome.after)],
    }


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
    restart = f"The multicast groups of {first_few(stale)} keep their old settings until UFM restarts."
    return {
        "changed": bool(outcome.commands),
        "commands": outcome.commands,
        "restart_required": bool(stale),
        "restart_pkeys": stale,
        "diff": diff,
        "warnings": outcome.warnings + [restart] * bool(stale),
        **outcome.details,
    }


def _described(partitions: Partitions) -> list[dict[str, Any]]:
    return [partition.describe() for partition in partitions.values()]
