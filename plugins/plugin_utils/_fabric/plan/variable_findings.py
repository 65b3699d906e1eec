"""Findings about variables that ask for nothing, or for what cannot be had."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import replace

from ....module_utils._contract.host_plan import MASTER
from ....module_utils._model.errors import first_few
from ....module_utils._model.findings import ERROR, WARNING, Finding
from ....module_utils._model.qos.checks import validate_qos
from ..intent.resolving import FabricIntent
from ..state.fabric import FabricState


def variables_without_effect(intent: FabricIntent, state: FabricState) -> Iterator[Finding]:
    without_options = [manager for manager in state.managers if not manager.reported.options]
    leads = without_options == state.managers or any(manager.state == MASTER for manager in without_options)
    for variable in ("fabric_opensm", "fabric_qos", "fabric_route_around"):
        if without_options and intent.inventory.variables.get(variable):
            message = f"{variable} has no effect on {first_few(each.name for each in without_options)}, only on hosts."
            severity = ERROR if leads and variable != "fabric_opensm" else WARNING
            yield Finding("hosts-only", message, severity=severity, subject=variable)


def declarations(intent: FabricIntent, state: FabricState) -> Iterator[Finding]:
    request, variables = intent.request, intent.inventory.variables
    if not state.is_live or request.action == "adopt" or any(plan.is_declared for plan in state.plans.values()):
        return
    if request.intent or intent.rules or variables.get("fabric_opensm") or request.options_exclusive:
        return
    if not (request.qos or request.route_around):
        message = (
            f"no variable asks for anything, so there is nothing to verify. Are the group_vars of "
            f"{intent.inventory.group} beside the inventory?"
        )
        yield Finding("nothing-declared", message)


def qos(intent: FabricIntent, state: FabricState) -> Iterator[Finding]:
    request = intent.request
    if request.qos is None:
        return
    known_keys: Collection[int] | None = None
    if not state.has_baseline:
        known_keys = (request.intent.managed_pkeys if request.intent else None) or ()
    for finding in validate_qos(request.qos, state.master.after.partitions, known_keys):
        yield replace(finding, message=f"fabric_qos: {finding.message}")
