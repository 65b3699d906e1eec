"""The ways in: the module's parameters, and the resolved list of the fabric playbooks."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from ..._model.errors import FabricError, located
from ..._model.route_targets import Mention, Target, mentions_in
from ..._system.files import locked, read_file, real_path
from ..._system.parameters import Parameters, Result, optional_guid, optional_path
from ..host import Host
from ..plans import require_accepted
from .change import Change
from .plan import Plan, Request, weights_file
from .report import Report

Resolved = Sequence[Mapping[str, Any]]  # Of Target.to_json().
_LOCK_SECONDS = 300


def route_around(params: Parameters, check_mode: bool) -> Result:
    mentions: list[Mention] = []
    for index, item in enumerate(params["targets"]):
        with located(f"targets[{index}]"):
            mentions += mentions_in(item)
    drains = params["state"] == "present"
    if params["exclusive"] and not drains:
        raise FabricError("exclusive lists what is to be drained. To put everything back, give it empty targets.")
    request = Request(
        drain=mentions if drains else (),
        put_back=() if drains else mentions,
        exclusive=params["exclusive"],
        may_disable=lambda _target: params["allow_link_down"],
        may_restart_link=lambda _target: params["rebalance"],
    )
    host, daemon = (
        Host(params["executable"]),
        (optional_path(params["config_file"]), optional_guid(params, "port_guid")),
    )
    if check_mode:
        return _checked(Report(Plan(host, host.daemon_using(*daemon), request))).preview()
    return _carry_out(host, daemon, request, params["timeout"], params["lock_timeout"], params["backup"])


def route_around_status(host: Host, config_file: Path | None, port_guid: int | None, targets: Resolved) -> Result:
    """Only reads. What would stop `apply_route_around` comes back as `obstacle`, with its `cause`."""
    status: Result = {**_nothing(), "obstacle": None, "cause": None}
    try:
        state = host.daemon_using(config_file, port_guid)
        if targets or state.at_start("hop_weights_file"):
            report = Report(Plan(host, state, _exclusive(targets, ())))
            status.update(report.preview(), file_changes=bool(report.plan.change))
            _checked(report)
    except FabricError as error:
        if targets or error.result.get("cause") != "no_daemon":
            status.update(obstacle=str(error), cause=error.result.get("cause"))
    return status


def apply_route_around(
    host: Host,
    config_file: Path | None,
    port_guid: int | None,
    targets: Resolved,
    allow_link_down: Collection[str],
    timeout: float,
) -> Result:
    """A name in `allow_link_down` lets that target be disabled or, when it is put back, one idle link be restarted."""
    if not targets and not any(state.at_start("hop_weights_file") for state in host.daemons(config_file)):
        return _nothing()
    request = _exclusive(targets, allow_link_down)
    return _carry_out(host, (config_file, port_guid), request, timeout, _LOCK_SECONDS, backup=False)


def _exclusive(targets: Resolved, consent: Collection[str]) -> Request:
    def is_allowed(target: Target) -> bool:
        named = [entry["name"] for entry in targets if target.is_same(Target.from_json(entry))]
        return any(name in consent for name in (target.name, target.address, *named))

    return Request(
        drain=list(map(Target.from_json, targets)),
        exclusive=True,
        may_disable=is_allowed,
        may_restart_link=is_allowed,
        how_to_consent=lambda left: f"add -e fabric_allow={','.join(f'link_down:{each.name}' for each in left)}",
    )


def _carry_out(
    host: Host, daemon: tuple[Path | None, int | None], request: Request, timeout: float, lock: float, backup: bool
) -> Result:
    state = host.daemon_using(*daemon)
    files = [state.daemon.config_file, host.partitions_of(state), weights_file(state)]
    with locked([path for path in files if real_path(path).parent.is_dir()], lock):
        report = _checked(Report(Plan(host, host.daemon_using(*daemon), request)))
        return Change(report, timeout, backup).run()


def _checked(report: Report) -> Report:
    plan = report.plan
    plan.refuse_harm()
    if plan.change:  # The sweep would load them too.
        partitions = plan.host.partitions_of(plan.state)
        require_accepted(partitions, read_file(partitions), plan.host.dialect())
    return report


def _nothing() -> Result:
    lists = ("drained", "put_back", "targets", "needs_link_down", "unused", "unreachable", "warnings")
    unset = {"path": None, "diff": None, "restarted_link": None, "sm_state": "unknown", "routes_verified": 0}
    return {"changed": False, "file_changes": False, **unset, **{name: [] for name in lists}}
