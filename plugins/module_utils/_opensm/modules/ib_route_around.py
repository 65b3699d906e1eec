"""The work of the module ib_route_around."""

from __future__ import annotations

from ..._model.errors import FabricError, located
from ..._model.route_targets import Mention, mentions_in
from ..._system.parameters import Parameters, Result, optional_guid, optional_path
from ..daemon.installation import Installation
from ..route_around.plan import DrainPlan, DrainRequest
from ..route_around.report import DrainReport
from ..route_around.tasks import carry_out, checked


def route_around(params: Parameters, check_mode: bool) -> Result:
    mentions: list[Mention] = []
    for index, item in enumerate(params["targets"]):
        with located(f"targets[{index}]"):
            mentions += mentions_in(item)
    drains = params["state"] == "present"
    if params["exclusive"] and not drains:
        raise FabricError("exclusive lists what is to be drained. To put everything back, give it empty targets.")
    request = DrainRequest(
        drain=mentions if drains else (),
        put_back=() if drains else mentions,
        exclusive=params["exclusive"],
        may_disable=lambda _target: params["allow_link_down"],
        may_restart_link=lambda _target: params["rebalance"],
    )
    opensm, daemon = (
        Installation(params["executable"]),
        (optional_path(params["config_file"]), optional_guid(params, "port_guid")),
    )
    if check_mode:
        return checked(DrainReport(DrainPlan(opensm, opensm.daemon_using(*daemon), request))).preview()
    return carry_out(opensm, daemon, request, params["timeout"], params["lock_timeout"], params["backup"])
