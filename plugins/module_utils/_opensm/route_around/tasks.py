"""The ways in: the module's parameters, and the resolved list of the fabric playbooks."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from ..._model.errors import FabricError
from ..._model.route_targets import Target
from ..._system.files import locked, read_file, real_path
from ..._system.parameters import Result
from ..daemon.installation import Installation
from ..files.partitions import require_accepted
from .change import Change
from .plan import Plan, Request, weights_file
from .report import Report

Resolved = Sequence[Mapping[str, Any]]  # Of Target.to_json().
_LOCK_SECONDS = 300


def route_around_status(
    opensm: Installation, config_file: Path | None, port_guid: int | None, targets: Resolved
) -> Result:
    """Only reads. What would stop `apply_route_around` comes back as `obstacle`, with its `cause`."""
    status: Result = {**_nothing(), "obstacle": None, "cause": None}
    try:
        state = opensm.daemon_using(config_file, port_guid)
        if targets or state.at_start("hop_weights_file"):
            report = Report(Plan(opensm, state, _exclusive(targets, ())))
            status.update(report.preview(), file_changes=bool(report.plan.change))
            checked(report)
    except FabricError as error:
        if targets or error.result.get("cause") != "no_daemon":
            status.update(obstacle=str(error), cause=error.result.get("cause"))
    return status


def apply_route_around(
    opensm: Installation,
    config_file: Path | None,
    port_guid: int | None,
    targets: Resolved,
    allow_link_down: Collection[str],
    timeout: float,
) -> Result:
    """A name in `allow_link_down` lets that target be disabled or, when it is put back, one idle link be restarted."""
    if not targets and not any(state.at_start("hop_weights_file") for state in opensm.daemons(config_file)):
        return _nothing()
    request = _exclusive(targets, allow_link_down)
    return carry_out(opensm, (config_file, port_guid), request, timeout, _LOCK_SECONDS, backup=False)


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


def carry_out(
    opensm: Installation,
    daemon: tuple[Path | None, int | None],
    request: Request,
    timeout: float,
    lock: float,
    backup: bool,
) -> Result:
    state = opensm.daemon_using(*daemon)
    files = [state.daemon.config_file, opensm.partitions_of(state), weights_file(state)]
    with locked([path for path in files if real_path(path).parent.is_dir()], lock):
        report = checked(Report(Plan(opensm, opensm.daemon_using(*daemon), request)))
        return Change(report, timeout, backup).run()


def checked(report: Report) -> Report:
    plan = report.plan
    plan.refuse_harm()
    if plan.change:  # The sweep would load them too.
        partitions = plan.opensm.partitions_of(plan.state)
        require_accepted(partitions, read_file(partitions), plan.opensm.dialect())
    return report


def _nothing() -> Result:
    lists = ("drained", "put_back", "targets", "needs_link_down", "unused", "unreachable", "warnings")
    unset = {"path": None, "diff": None, "restarted_link": None, "sm_state": "unknown", "routes_verified": 0}
    return {"changed": False, "file_changes": False, **unset, **{name: [] for name in lists}}
