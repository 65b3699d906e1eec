"""The step of each playbook that runs once, on what was gathered."""

from __future__ import annotations

from dataclasses import replace

from ...module_utils._formats.topology_file import parse_topology_file
from ...module_utils._model.errors import FabricError, first_few
from ...module_utils._system.parameters import Result
from ...module_utils._system.topology_files import load_topology
from . import adopt as adoption
from . import discover as discovery
from . import rehearsal
from .drift import find_drift
from .outputs import write_files
from .plan import Plan, make_plan
from .reports import as_markdown, as_text, report_files
from .rollout import idle_results, phases, requests, require_go_ahead
from .run import Run, stats
from .situation import Situation, live_situation
from .views import offline_view


def validate(run: Run) -> Result:
    planned = _offline_plan(run)
    return _report(run, planned, writes=planned.data["has_baseline"])


def plan(run: Run) -> Result:
    return _report(run, _live_plan(run), writes=True)


def rehearse(run: Run) -> Result:
    planned = _offline_plan(run)
    result = _report(run, planned, writes=False)
    return result if run.check_mode else run.shown({**result, **rehearsal.rehearse(planned)})


def apply(run: Run) -> Result:
    planned = _live_plan(run)
    result = _report(run, planned, writes=False)
    require_go_ahead(planned)
    now = planned.situation
    steps = [step for step in phases(planned) if not (run.check_mode and step["step"] in ("route_around", "prove"))]
    if any(step["step"] == "prove" for step in steps):
        run.workspace.save("views", now.views)
    elif not now.sight and now.has_appliances:
        result["notices"].append("No port will be read. Put a host of this fabric in the group of observers.")
    rollout = {"phases": steps, "requests": requests(planned, steps), "idle_results": idle_results(planned)}
    return {**result, **rollout, "managers": run.inventory.managers}


def verify(run: Run) -> Result:
    planned = _live_plan(run)
    drift, now = find_drift(planned), planned.situation
    found = {"drift": drift, **stats(fabric_drift=drift)}
    if drift:
        raise FabricError("\n".join(f"{each['kind']}: {each['message']}" for each in drift), **found)
    notes = [each["message"] for each in planned.data["findings"] if not each["waived"]]
    count = len(now.sight.ports) if now.sight else 0
    switches = now.switches.keys() - run.inventory.managers
    checked = [
        f"the {'settings' if now.has_appliances else 'files'} of {len(now.views)} managers",
        *[f"{len(switches)} switches"] * bool(switches),
        *[f"the tables of {count} ports"] * bool(now.sight),
    ]
    summary = f"No drift: {' and '.join(checked)} match git." + " No port was read: that needs an observer." * (
        not count
    )
    return run.shown({**found, "ports_verified": count, "summary": summary, "notices": notes})


def adopt(run: Run) -> Result:
    planned = _live_plan(run)
    read = {view.name for view in planned.situation.views if view.live}
    if missing := [name for name in run.inventory.managers if name not in read]:
        raise FabricError(
            f"{first_few(missing)} is unreachable or has no OpenSM, so there is nothing to adopt from it."
        )
    return run.shown(adoption.adopt(planned, run.check_mode))


def discover(run: Run) -> Result:
    inventory, walks = run.inventory, list(run.saved_by_hosts("reports").values())
    if "fabric_discover_from" in inventory.variables:
        seen = load_topology(inventory.path("fabric_discover_from"))
    elif not walks or not (seen := parse_topology_file(max(walks, key=len))).links:
        raise FabricError("no subnet manager or observer could walk the fabric.")
    group, hostvars = run.arguments["hosts"], run.task_vars["hostvars"]
    if group and group not in inventory.groups:
        raise FabricError(f"fabric_discover_hosts: the inventory has no group {group}.")
    hosts_ports = {
        host: hostvars[host].get("__fabric_local", {}).get("local_ports", ())
        for host in inventory.groups.get(group, ())
    }
    return run.shown(discovery.discover(inventory, replace(seen, names={}), hosts_ports, run.check_mode))


def _offline_plan(run: Run) -> Plan:
    return make_plan(run.spec, Situation([offline_view(run.spec, name) for name in run.inventory.managers]))


def _live_plan(run: Run) -> Plan:
    run.require_all(run.inventory.managers)
    gathered = (run.saved_by_hosts(kind) for kind in ("reports", "observations", "failures"))
    return make_plan(run.spec, live_situation(run.spec, *gathered))


def _report(run: Run, planned: Plan, writes: bool) -> Result:
    """A plan that fails is shown and written too: that is when it is wanted most."""
    data = planned.data
    run.show(as_text(data))
    if writes:
        folder = run.inventory.path("fabric_output_dir")
        write_files({folder / name: content for name, content in report_files(planned).items()}, run.check_mode)
    planned.require_sound()
    return {
        "digest": data["digest"],
        "has_changes": data["changed"],
        "consent_needed": data["consent_needed"],
        "notices": [text for view in planned.situation.views for text in view.live.get("warnings", ())],
        **stats(fabric_plan_digest=data["digest"], fabric_plan_summary=as_markdown(data)),
    }
