"""The playbook `verify`."""

from __future__ import annotations

from dataclasses import replace

from ....module_utils._system.parameters import Result
from ..run import Run, stats
from ..verdict.judging import Terms, judge
from .concluding import conclude
from .reading import live_plan


def verify(run: Run) -> Result:
    plan = live_plan(run)
    verdict = judge(plan, Terms())
    if run.inventory.is_on("fabric_verify_cabling"):
        from .health import cabling_claim

        verdict = replace(verdict, claims=[*verdict.claims, cabling_claim(run)])
    drift = [{"kind": each.kind, "message": each.message} for each in verdict.drift]
    found = {"drift": drift, **stats(fabric_drift=drift)}
    if not verdict.passed:
        return conclude(run, run.inventory, verdict, found, "")
    warnings = [finding.message for finding in plan.findings if finding not in plan.waived]
    return conclude(run, run.inventory, verdict, found, "No drift.", warnings)
