"""Gathers the fabric's findings. A new one is a function in `_CHECKS`, and an id in the schema and troubleshooting.md.

Findings about partitions and options alone are in the model's review.py, and a host adds its own to its plan.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ....module_utils._model.errors import FabricError, did_you_mean, first_few
from ....module_utils._model.findings import ERROR, WARNING, Finding
from ....module_utils._model.reach import Tables
from ....module_utils._model.review import Review
from ..intent.resolving import FabricIntent
from ..intent.schema import schema
from ..intent.selectors import fold_hosts
from ..state.fabric import FabricState
from . import (
    cabling_findings,
    enforcement,
    index0,
    key_steps,
    manager_findings,
    port_findings,
    security_findings,
    typo_findings,
    variable_findings,
    virtual_ports,
)


def all_findings(intent: FabricIntent, state: FabricState, tables: Tables) -> list[Finding]:
    master, ports = state.master, {port for manager in state.managers for port in manager.ports}
    virtual = set[int]().union(*virtual_ports.of_master(intent, state).placed.values())
    review = Review(
        intent.topology, master.after.partitions, tables, ports, master.options.after, intent.selectors.name, virtual
    )
    return list(dict.fromkeys([*review.findings(), *(found for check in _CHECKS for found in check(intent, state))]))


def waived_among(findings: Sequence[Finding], intent: FabricIntent) -> list[Finding]:
    waivers, known = intent.inventory.variables.get("fabric_waive", ()), schema()["definitions"]["finding"]["enum"]
    for waiver in waivers:
        if (kind := waiver.partition(":")[0]) not in known:
            raise FabricError(f"fabric_waive: there is no finding {kind!r}.{did_you_mean(kind, known)}")
    return [finding for finding in findings if finding.is_among(waivers)]


def _of_hosts(intent: FabricIntent, state: FabricState) -> Iterator[Finding]:
    """The hosts' own findings, those that are alike in one, and the hosts that could not be read."""
    alike: dict[Finding, list[str]] = {}
    for name, plan in state.plans.items():
        for finding in plan.findings:
            alike.setdefault(finding, []).append(name)
    for finding, names in alike.items():
        if finding.subject in names:
            yield finding
        else:
            yield replace(finding, message=f"on {', '.join(fold_hosts(names))}, {finding.message}")

    inventory = intent.inventory
    for name, reason in state.failures.items():
        severity = (
            WARNING if name in inventory.managers or intent.request.quarantine else ERROR
        )  # Managers need consent.
        yield Finding("unreadable", f"{name} was not read: {reason}", severity=severity, subject=name)
    if inventory.left_out_switches:
        names_left_out = first_few(fold_hosts(inventory.left_out_switches))
        yield Finding("switch-left-out", f"this run leaves out {names_left_out}, which may run a subnet manager.")


_CHECKS = (
    typo_findings.typos,
    typo_findings.rejected_files,
    cabling_findings.cabling_findings,
    manager_findings.options,
    key_steps.key_findings,
    security_findings.profile,
    port_findings.names,
    port_findings.quarantine,
    port_findings.reach_left_by_quarantine,
    manager_findings.unlisted_managers,
    variable_findings.variables_without_effect,
    manager_findings.open_standbys,
    manager_findings.takeover,
    _of_hosts,
    port_findings.ports,
    variable_findings.declarations,
    variable_findings.qos,
    enforcement.findings,
    index0.findings,
    virtual_ports.assumptions,
    virtual_ports.left_by_quarantine,
)
