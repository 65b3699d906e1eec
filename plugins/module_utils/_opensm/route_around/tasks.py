"""Checks and carries out a request, for the module and for the fabric playbooks."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from ..._system.files import locked, read_file, real_path
from ..._system.parameters import Result
from ..daemon.installation import Installation
from ..files.partitions import require_accepted
from .change import Rerouting
from .plan import DrainPlan, DrainRequest, weights_file
from .report import DrainReport


def carry_out(
    opensm: Installation,
    daemon: tuple[Path | None, int | None],
    request: DrainRequest,
    timeout: float,
    lock_timeout: float,
    backup: bool,
    precondition: Callable[[DrainReport], None] = lambda _report: None,
) -> Result:
    """The result of the change. `daemon` is its options file and its port, and `precondition` may refuse it."""
    state = opensm.daemon_using(*daemon)
    files = [state.daemon.config_file, opensm.partitions_of(state), weights_file(state)]
    with locked([path for path in files if real_path(path).parent.is_dir()], lock_timeout):
        report = checked(DrainReport(DrainPlan(opensm, opensm.daemon_using(*daemon), request)))
        precondition(report)
        return Rerouting(report, timeout, backup).run()


def checked(report: DrainReport) -> DrainReport:
    plan = report.plan
    plan.refuse_harm()
    if plan.change:  # The sweep would load them too.
        partitions = plan.opensm.partitions_of(plan.state)
        require_accepted(partitions, read_file(partitions), plan.opensm.dialect())
    return report
