"""A plan as the data of plan.json, from which every other report is made."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ....module_utils._contract.change import Area, Change, items_in
from ..plan.access import partition_changes, quarantine_outcome, reach_changes, talking_ports
from ..plan.building import Plan
from ..plan.holds import held_data, unread_records
from ..state.managers import ManagerState

FORMAT_VERSION = 1
Data = Mapping[str, Any]


def plan_data(plan: Plan) -> dict[str, Any]:
    intent, state, master = plan.intent, plan.state, plan.state.master
    partitions = partition_changes(intent, master) if state.has_baseline else []
    changes = [(name, change) for name, change in plan.changes if change.stage]
    return {
        "format_version": FORMAT_VERSION,
        "has_baseline": state.has_baseline,
        "ports": {"total": len(talking_ports(intent)), "changed": len(plan.changed_ports)},
        "partitions": partitions,
        "reach": reach_changes(intent, master, plan.before, plan.after),
        "quarantine": quarantine_outcome(intent, master),
        "held": held_data(intent, state),
        "holds_unread": unread_records(intent, state),
        "managers": [
            *(_manager(plan, manager, partitions) for manager in state.managers),
            *({"name": name, "state": "unreachable"} for name in state.unreachable),
        ],
        "switches": [
            _switch(name, host.changes) for name, host in state.plans.items() if items_in(host.changes, Area.COMMANDS)
        ],
        "changes": [_change(plan, name, change) for name, change in changes],
        "rules": [{"name": name, "holds": not violation, "violation": violation} for name, violation in plan.proofs],
        "findings": [
            {
                "id": each.id,
                "severity": each.severity,
                "message": each.message,
                "subject": each.subject,
                "waived": each in plan.waived,
            }
            for each in plan.findings
        ],
        "refusals": [refusal for host in state.plans.values() for refusal in host.refusals],
        "consent_needed": list(plan.consent_needed),
        "consent_missing": plan.consent_missing,
        "changed": any(plan.is_made(change) and change.area != Area.SWEEP for _name, change in changes),
        "tables_to_mend": intent.selectors.fold(
            port for port in plan.differences.ports if plan.before[port] == plan.after[port]
        ),
        "digest": plan.digest,
    }


def _change(plan: Plan, name: str, change: Change) -> dict[str, Any]:
    return {
        "host": name,
        "area": change.area.value,
        "target": change.target,
        "summary": change.summary,
        "items": list(change.items),
        "files": list(change.files),
        "stage": change.stage.value if change.stage else None,
        "consent": change.consent.word if change.consent else None,
        "left_out": not plan.is_made(change),
    }


def _manager(plan: Plan, manager: ManagerState, masters_partitions: Sequence[Data]) -> dict[str, Any]:
    changes = plan.state.plans[manager.name].changes
    return {
        "name": manager.name,
        "kind": plan.intent.inventory.hosts[manager.name].kind,
        "state": manager.state,
        "writes_partitions": any(change.area == Area.PARTITIONS for change in changes),
        "partitions": [change for change in _own_partition_changes(plan, manager) if change not in masters_partitions],
        "options": [
            {"name": change.target, "before": change.before, "after": change.after}
            for change in changes
            if change.area == Area.OPTIONS and change.items
        ],
        "restart_reasons": list(manager.reported.restart_reasons),
        "qos": items_in(changes, Area.QOS),
        "drains": items_in(changes, Area.DRAIN),
        "puts_back": items_in(changes, Area.PUT_BACK),
        "requests": items_in(changes, Area.REQUESTS),
    }


def _own_partition_changes(plan: Plan, manager: ManagerState) -> list[dict[str, Any]]:
    """Its changes with the master's port as SELF, so that they can be compared. Empty where they must be the same."""
    master = plan.state.master
    is_alike = (manager.before.partitions, manager.after.partitions) == (
        master.before.partitions,
        master.after.partitions,
    )
    if is_alike or manager.before == manager.after or not plan.state.has_baseline:
        return []
    return partition_changes(plan.intent, manager, next(iter(master.ports), None))


def _switch(name: str, changes: Sequence[Change]) -> dict[str, Any]:
    return {
        "name": name,
        "commands": items_in(changes, Area.COMMANDS),
        "needs_reset": any(change.area == Area.RESET for change in changes),
        "links_to_drop": items_in(changes, Area.LIVE_LINKS),
    }
