"""The plan: all that is known about a change before it is made, as the data of plan.json."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ...module_utils._model.errors import FabricError, did_you_mean, first_few
from ...module_utils._model.members import ALL, ALL_CAS
from ...module_utils._model.reach import Tables
from ...module_utils._model.review import ERROR, WARNING, FabricFinding, Review, option_findings
from ...module_utils._model.values import DEFAULT_PKEY, format_guid, format_pkey
from ...module_utils._opensm.files import checksum
from .changes import partition_changes, quarantine_outcome, reach_changes, talking_ports
from .consent import MASS_CHANGE, RESTART, UNREACHABLE_MANAGER
from .proofs import prove_rules
from .schema import schema
from .spec import Spec
from .views import View

FORMAT_VERSION = 1


@dataclass
class Plan:
    spec: Spec
    views: Sequence[View]
    lead: View  # The master, or else the first manager.
    after: Tables
    data: dict[str, Any]

    def states_of(self, view: View) -> list[str]:
        return [self.spec.request.digest_of_managed_keys(text, view.dialect) for text in (view.before, view.after)]

    def require_sound(self) -> None:
        problems = [
            f"The rule {rule['name']!r} is broken: {rule['violation']}"
            for rule in self.data["rules"]
            if not rule["holds"]
        ]
        problems += [
            f"{finding['id']}: {finding['message']}"
            for finding in self.data["findings"]
            if finding["severity"] == ERROR and not finding["waived"]
        ]
        if problems:
            raise FabricError("\n".join(problems))


def make_plan(spec: Spec, views: Sequence[View], unreachable: Sequence[str] = ()) -> Plan:
    lead = min(views, key=lambda view: view.state != "master")
    after = lead.tables(spec)
    before = lead.tables(spec, after=False) if lead.knows_before else after
    ports = talking_ports(spec)
    changed = {port for port in ports if before[port] != after[port]}
    data: dict[str, Any] = {
        "format_version": FORMAT_VERSION,
        "has_baseline": lead.knows_before,
        "ports": {"total": len(ports), "changed": len(changed)},
        "partitions": partition_changes(spec, lead, before, after) if lead.knows_before else [],
        "reach": reach_changes(spec, lead, before, after),
        "quarantine": quarantine_outcome(spec, lead),
        "managers": [*map(_manager_changes, views), *({"name": name, "state": "unreachable"} for name in unreachable)],
        "rules": prove_rules(spec, views),
        "findings": _with_waivers(
            spec,
            [
                *_review(spec, views, lead, after),
                *_context_findings(spec, views, lead),
                *_live_findings(spec, views, lead),
            ],
        ),
    }
    plan = Plan(spec, views, lead, after, data)

    # An emergency is not held up: quarantined ports do not count, and neither does a standby that is down.
    quarantine = set(spec.request.quarantine)
    is_mass_change = 100 * len(changed - quarantine) > float(
        spec.inventory.variables["fabric_max_change_percent"]
    ) * len(ports)
    is_idle = lead.before == lead.after and not lead.option_changes()
    is_emergency = lead.state == "master" and bool(quarantine) and (is_idle or _cuts_someone_off(spec, lead))
    data["consent_needed"] = [
        *[RESTART] * any(view.live.get("new_restart_reasons") for view in views),
        *[MASS_CHANGE] * is_mass_change,
        *[UNREACHABLE_MANAGER] * (bool(unreachable) and not is_emergency),
    ]
    data["changed"] = any(view.knows_before and (view.before != view.after or view.option_changes()) for view in views)
    is_drift = lead.before == lead.after
    data["tables_to_mend"] = spec.selectors.fold(port for port, _keys in lead.live.get("other_tables", ()) if is_drift)
    substance = [
        (view.name, plan.states_of(view), view.option_changes()) for view in sorted(views, key=lambda view: view.name)
    ]
    data["digest"] = checksum(json.dumps([substance, sorted(quarantine)]).encode())[:16]
    return plan


def unlisted_managers(spec: Spec, views: Sequence[View]) -> dict[str, str]:
    """The state of each subnet manager on the fabric that the inventory does not account for."""
    listed = {port for view in views for port in view.ports}
    for name in spec.inventory.managers.keys() - {view.name for view in views}:
        listed.update(spec.possible_ports(name))
    return {
        f"{format_guid(port)} {description!r}": state
        for view in views
        for port, state, description in view.live.get("managers", ())
        if port not in listed
    }


def _cuts_someone_off(spec: Spec, view: View) -> bool:
    ports = spec.request.quarantine
    before, after = (view.tables(spec, side, more_ports=ports) for side in (False, True))
    return any(before[port] != after[port] for port in ports)


def _manager_changes(view: View) -> dict[str, Any]:
    return {
        "name": view.name,
        "state": view.state,
        "writes_partitions": view.knows_before and view.before != view.after,
        "options": view.option_changes(),
        "restart_reasons": view.live.get("restart_reasons", []),
    }


def _review(spec: Spec, views: Sequence[View], lead: View, after: Tables) -> Iterator[FabricFinding]:
    manager_ports = {port for view in views for port in view.ports}
    isolates = any(rule.isolates for rule in spec.rules)
    partitions = lead.reading_after.partitions
    yield from Review(
        spec.topology, partitions, after, manager_ports, lead.options_after, spec.selectors.name
    ).findings()
    for view in views:
        yield from option_findings(view.options_after, isolates)


def _context_findings(spec: Spec, views: Sequence[View], lead: View) -> Iterator[FabricFinding]:
    for host in sorted(spec.selectors.missing_hosts):
        yield FabricFinding("missing-host", WARNING, f"the topology has no {host}, which is left out.", host)
    for view in views:
        if spec.rules and not set(view.ports) & spec.selectors.keyword_ports[ALL]:
            message = (
                f"the port of {view.name} is not in the topology, so rules are proved without it. Set opensm_port_guid."
            )
            yield FabricFinding("unknown-manager-port", WARNING, message, view.name)
        if len(view.ports) == 1 and view.ports[0] in spec.request.quarantine:
            message = f"{view.name} is quarantined, but reaches every port whenever it is master. Stop its OpenSM."
            yield FabricFinding("quarantined-manager", WARNING if view.state != "master" else ERROR, message, view.name)
    for pkey, partition in lead.reading_before.partitions.items() if spec.request.quarantine else ():
        if pkey != DEFAULT_PKEY and {ALL, ALL_CAS} & set(partition.members):
            message = (
                f"the keyword in {partition.label} gives way to a list of the topology's ports. Ports that it does "
                "not have lose the key, and another owner must put the keyword back later."
            )
            yield FabricFinding("keyword-replaced", WARNING, message, format_pkey(pkey))


def _live_findings(spec: Spec, views: Sequence[View], lead: View) -> Iterator[FabricFinding]:
    name = spec.selectors.name
    starts = [
        view.name for view in views if view.state == "stopped" and spec.inventory.managers[view.name]["manage_service"]
    ]
    for manager, state in unlisted_managers(spec, views).items():
        message = f"the subnet manager on {manager} is {state}, and is not in the inventory. List it, or stop it."
        harm = " It would ignore this change." * (
            state == "master"
        ) + f" {first_few(starts)} would compete with it." * bool(starts)
        yield FabricFinding("unlisted-manager", ERROR if harm else WARNING, message + harm, manager.split()[0])
    if lead.state == "master":
        present, known = set(lead.live["ports"]), spec.selectors.keyword_ports[ALL]
        for guid in sorted(set(spec.request.quarantine) - known - present):
            message = f"the quarantined {format_guid(guid)} is neither in the topology nor on the fabric."
            yield FabricFinding("unknown-guid", ERROR, message, format_guid(guid))
        if known - present:
            yield FabricFinding(
                "port-off", WARNING, f"{name(known - present)} is off, and gets its keys when it returns."
            )
        if present - known:
            yield FabricFinding(
                "new-port", WARNING, f"{name(present - known)} is on the fabric but not in the topology."
            )


def _with_waivers(spec: Spec, findings: Sequence[FabricFinding]) -> list[dict[str, Any]]:
    waivers, known = set(spec.inventory.variables.get("fabric_waive", ())), schema()["definitions"]["finding"]["enum"]
    for kind in {waiver.partition(":")[0] for waiver in waivers}.difference(known):
        raise FabricError(f"fabric_waive: there is no finding {kind!r}.{did_you_mean(kind, known)}")
    return [
        {**finding._asdict(), "waived": not waivers.isdisjoint((finding.id, f"{finding.id}:{finding.subject}"))}
        for finding in dict.fromkeys(findings)
    ]
