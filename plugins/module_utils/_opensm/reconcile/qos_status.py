"""What the fabric playbooks show of a manager's QoS and routing engine. It changes no file and no port."""

from __future__ import annotations

from typing import Any

from ..._system.files import checksum
from ..daemon.installation import access_of_daemon
from ..daemon.routing_engine import routing_status
from ..files.qos_policy import has_qos, options_in_force
from ..sweep.qos_check import QosCheck, QosResult
from .plan import RolePlan

_SECONDS = 30  # After the first mismatch.


def qos_status(plan: RolePlan, is_master: bool) -> dict[str, Any]:
    """Mismatches are against the plan, so a change that is yet to be applied shows as some."""
    running, policy = plan.instance.running, plan.policy
    result = QosResult()
    if is_master and running and policy:
        options = options_in_force(running, plan.options.after)
        if has_qos(options):
            check = QosCheck(access_of_daemon(running), options, _SECONDS)
            check.paths(policy.after, plan.partitions.after)
            check.lanes()
            result = check.result
        elif has_qos(plan.options.after):
            result.add("policy", "the option qos", "TRUE", "FALSE until OpenSM restarts")
    return {
        "policy": policy
        and {
            "path": str(policy.change.path),
            "changed": bool(policy.change),
            "before": checksum(policy.change.before),
            "after": checksum(policy.change.after),
            "changes": policy.summary,
        },
        **vars(result),
        "routing": routing_status(running) if is_master and running else None,
    }
