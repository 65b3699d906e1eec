"""The playbook `verify`."""

from __future__ import annotations

from ....module_utils._model.errors import FabricError, count_of
from ....module_utils._system.parameters import Result
from ..plan.drift import find_drift
from ..report.outcome import listed
from ..run import Run, stats
from .reading import live_plan


def verify(run: Run) -> Result:
    plan = live_plan(run)
    state, drift = plan.state, [each._asdict() for each in find_drift(plan)]
    found = {"drift": drift, **stats(fabric_drift=drift)}
    if drift:
        raise FabricError("\n".join(f"{each['kind']}: {each['message']}" for each in drift), **found)

    count = len(state.port_tables.ports) if state.port_tables else 0
    noun = "files" if all(manager.reported.options for manager in state.managers) else "settings"
    checked = [f"the {noun} of {count_of(len(state.managers), 'manager')}"]
    if switches := set(run.inventory.switches).difference(run.inventory.managers):
        checked.append(count_of(len(switches), "switch"))
    if count:
        checked.append(f"the tables of {count_of(count, 'port')}")
    summary = f"No drift: {listed(checked)} match git."
    if not count:
        summary += " No port was read: that needs an observer."
    warnings = [finding.message for finding in plan.findings if finding not in plan.waived]
    return run.shown({**found, "ports_verified": count, "summary": summary}, warnings)
