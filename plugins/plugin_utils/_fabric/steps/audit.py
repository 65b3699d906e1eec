"""The playbook `audit`."""

from __future__ import annotations

import json
from pathlib import Path

from ....module_utils._contract.audit import HostAudit
from ....module_utils._model.errors import FabricError
from ....module_utils._model.topology import Topology
from ....module_utils._model.values import format_guid, parse_guid
from ....module_utils._system.files import read_file
from ....module_utils._system.parameters import Result
from ....module_utils._system.topology_files import load_topology
from ..audit.evidence import EXPOSED, Evidence
from ..audit.judging import judge
from ..audit.ports import violations_to_remember
from ..intent.resolving import possible_ports
from ..intent.selectors import Selectors
from ..report.audit import audit_text, nvidia_keys
from ..run import Run
from .surveying import NO_READER, NVIDIA_FILE, publish, surveys_of


def audit(run: Run) -> Result:
    evidence = _evidence(run)
    checks, violations, unread = judge(evidence), violations_to_remember(evidence), _why_unread(evidence)
    report = {
        "reader": evidence.reader,
        "ports_read": len(evidence.reading.ports),
        "checks": list(map(vars, checks)),
        "m_key_violations": None if violations is None else {format_guid(port): n for port, n in violations.items()},
        "summary": audit_text(checks, evidence),
    }
    exposed = ", ".join(check.id for check in checks if check.status == EXPOSED)
    problem = unread or (f"Exposed: {exposed}. The mends are above." if exposed else None)
    return publish(run, report, problem, {NVIDIA_FILE: nvidia_keys(checks, evidence, run.inventory.group, unread)})


def _evidence(run: Run) -> Evidence:
    inventory, (answers, failures) = run.inventory, surveys_of(run)
    path = inventory.path("fabric_topology")
    names = Selectors(load_topology(path) if path.exists() else Topology(), inventory.groups)
    return Evidence(
        {name: HostAudit.from_data(answer) for name, answer in answers.items()},
        failures,
        {name: possible_ports(inventory, names, name) for name in inventory.managers},
        names,
        _earlier_violations(run, inventory.path("fabric_output_dir") / "audit.json"),
    )


def _earlier_violations(run: Run, path: Path) -> dict[int, int] | None:
    try:
        content = read_file(path)
        counts = None if content is None else json.loads(content)["m_key_violations"]
        return None if counts is None else {parse_guid(port): int(count) for port, count in counts.items()}
    except (FabricError, ValueError, LookupError, TypeError, AttributeError):
        run.task.warn([f"{path} is not a report of audit, so key violations are counted from this run on."])
        return None


def _why_unread(evidence: Evidence) -> str | None:
    if evidence.reader:
        return None
    reasons = [f"{name}: {evidence.why_unread(name, 'ports')}" for name in (*evidence.hosts, *evidence.failures)]
    return "The ports were not read: " + (" ".join(reasons) or NO_READER)
