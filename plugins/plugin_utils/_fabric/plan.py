"""Everything that a change would do, as the data that plan.json holds."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ...module_utils._model.errors import FabricError, did_you_mean
from ...module_utils._model.findings import ERROR, Finding
from ...module_utils._model.reach import Tables
from ...module_utils._model.review import Review, option_findings
from ...module_utils._system.files import checksum
from .changes import partition_changes, quarantine_outcome, reach_changes, talking_ports
from .consent import LINK_DOWN, MASS_CHANGE, RESTART, SWITCH_RESET, UNREACHABLE_MANAGER
from .context_findings import context_findings
from .inventory import OPENSM, UFM
from .proofs import prove_rules
from .schema import schema
from .sight import Differences
from .situation import Situation
from .spec import Spec
from .traffic import traffic_changes, traffic_findings
from .views import View

FORMAT_VERSION = 1


@dataclass
class Plan:
    spec: Spec
    situation: Situation
    after: Tables
    differences: Differences  # Between the ports and `after`.
    data: dict[str, Any]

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


def make_plan(spec: Spec, now: Situation) -> Plan:
    views, lead = now.views, now.lead
    after = lead.tables(spec)
    before = lead.tables(spec, after=False) if lead.knows_before else after
    ports = talking_ports(spec)
    changed = {port for port in ports if before[port] != after[port]}
    differences = Differences()
    if now.sight and lead.state == "master":
        differences = now.sight.compare(spec, lead.reading_after, lead.ports[0], lead.allows_both_pkeys)
    switches = [_switch_changes(name, report) for name, report in now.switches.items() if report["commands"]]
    data: dict[str, Any] = {
        "format_version": FORMAT_VERSION,
        "has_baseline": lead.knows_before,
        "ports": {"total": len(ports), "changed": len(changed)},
        "partitions": partition_changes(spec, lead, before, after) if lead.knows_before else [],
        "reach": reach_changes(spec, lead, before, after),
        "quarantine": quarantine_outcome(spec, lead),
        "managers": [
            *map(_manager_changes, views),
            *({"name": name, "state": "unreachable"} for name in now.unreachable),
        ],
        "switches": switches,
        "rules": prove_rules(spec, views),
        "findings": _with_waivers(
            spec, [*_review(spec, now, after), *context_findings(spec, now), *traffic_findings(spec, now)]
        ),
        "consent_needed": _consent_needed(spec, now, len(changed.difference(spec.request.quarantine)), len(ports)),
        "changed": bool(switches) or any(view.changes for view in views),
        "tables_to_mend": spec.selectors.fold(differences.tables if lead.before == lead.after else ()),
    }
    substance = [view.substance(spec) for view in sorted(views, key=lambda view: view.name)]
    commands = sorted((switch["name"], switch["commands"]) for switch in switches)
    data["digest"] = checksum(json.dumps([substance, spec.request.quarantine, *commands]).encode())[:16]
    return Plan(spec, now, after, differences, data)


def _consent_needed(spec: Spec, now: Situation, changed_ports: int, all_ports: int) -> list[str]:
    """An emergency is not held up: quarantined ports do not count, and neither does a standby that is down."""
    lead = now.lead
    is_mass_change = 100 * changed_ports > float(spec.inventory.required("fabric_max_change_percent")) * all_ports
    is_emergency = (
        lead.state == "master" and bool(spec.request.quarantine) and (not lead.changes or _cuts_someone_off(spec, lead))
    )
    return [
        *[RESTART] * any(view.live.get("new_restart_reasons") for view in now.views),
        *[MASS_CHANGE] * is_mass_change,
        *[UNREACHABLE_MANAGER] * (bool(now.unreachable) and not is_emergency),
        *(f"{SWITCH_RESET}:{name}" for name, report in now.switches.items() if report["needs_reset"]),
        *(f"{LINK_DOWN}:{name}" for name, report in now.switches.items() if report["links_to_drop"]),
        *(f"{LINK_DOWN}:{name}" for name in lead.detours.get("needs_link_down", ()) if not spec.request.quarantine),
    ]


def _cuts_someone_off(spec: Spec, view: View) -> bool:
    ports = spec.request.quarantine
    before, after = (view.tables(spec, side, more_ports=ports) for side in (False, True))
    return any(before[port] != after[port] for port in ports)


def _manager_changes(view: View) -> dict[str, Any]:
    stale_groups = [f"the groups of {key}" for key in view.live.get("restart_pkeys", ()) if view.kind == UFM]
    return {
        "name": view.name,
        "kind": view.kind,
        "state": view.state,
        "writes_partitions": view.knows_before and view.before != view.after,
        "options": view.option_changes(),
        "restart_reasons": view.live.get("restart_reasons", []) + stale_groups,
        **traffic_changes(view),
        "requests": view.live.get("commands", []) if view.kind == UFM else [],
    }


def _switch_changes(name: str, report: Mapping[str, Any]) -> dict[str, Any]:
    return {"name": name, **{key: report[key] for key in ("commands", "needs_reset", "links_to_drop")}}


def _review(spec: Spec, now: Situation, after: Tables) -> Iterator[Finding]:
    manager_ports = {port for view in now.views for port in view.ports}
    isolates, lead = any(rule.isolates for rule in spec.rules), now.lead
    yield from Review(
        spec.topology, lead.reading_after.partitions, after, manager_ports, lead.options_after, spec.selectors.name
    ).findings()
    for view in now.views:
        if view.kind == OPENSM:
            yield from option_findings(view.options_after, isolates)


def _with_waivers(spec: Spec, findings: Sequence[Finding]) -> list[dict[str, Any]]:
    waivers, known = set(spec.inventory.variables.get("fabric_waive", ())), schema()["definitions"]["finding"]["enum"]
    for kind in {waiver.partition(":")[0] for waiver in waivers}.difference(known):
        raise FabricError(f"fabric_waive: there is no finding {kind!r}.{did_you_mean(kind, known)}")
    return [
        {
            "id": finding.id,
            "severity": finding.severity,
            "message": finding.message,
            "subject": finding.subject,
            "waived": not waivers.isdisjoint((finding.id, f"{finding.id}:{finding.subject}")),
        }
        for finding in dict.fromkeys(findings)
    ]
