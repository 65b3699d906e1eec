"""The task of internal_survey: one host's share of a playbook that only reads."""

from __future__ import annotations

from collections.abc import Callable

from .._contract.request import FabricRequest
from .._contract.wire import to_json
from .._system.parameters import Parameters, Result
from . import audit, explain, health, history, selfcheck
from .host import Host

SURVEYS: dict[str, Callable[[Host], object]] = {  # By playbook.
    "selfcheck": selfcheck.survey,
    "audit": audit.survey,
    "health": health.survey,
    "history": history.survey,
    "explain": explain.survey,
}


def survey(params: Parameters, _check_mode: bool) -> Result:
    request = FabricRequest.of(params) or FabricRequest()
    host = Host(params, request)
    seen = SURVEYS[request.action](host)
    return {"changed": False, "survey": to_json(seen), "warnings": host.warnings}
