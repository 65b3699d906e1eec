"""The playbook `health`, and the same as a claim of `verify`."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import datetime, timezone
from pathlib import Path
from typing import Any, NamedTuple

from ....module_utils._contract.change import Drift
from ....module_utils._contract.links import LinkReading
from ....module_utils._model.errors import FabricError, located
from ....module_utils._model.route_targets import Target
from ....module_utils._model.topology import Socket, Topology
from ....module_utils._system.files import read_file
from ....module_utils._system.parameters import Result
from ....module_utils._system.topology_files import load_topology
from ..health.baseline import Baseline
from ..health.errors import ErrorLimits, parse_thresholds
from ..health.judging import Health, judge
from ..health.layout import Layout
from ..intent.cabling import load_cabling
from ..intent.route_around import resolve_route_around
from ..intent.selectors import Selectors
from ..report.files import write_outputs
from ..report.health import health_data
from ..report.health_csv import health_csv
from ..report.health_html import health_page
from ..report.health_metrics import health_metrics
from ..run import Run
from ..verdict.claims import NOT_PROVED, Claim, Evidence, Objection, Topic
from .command_line import playbook_command
from .inputs import refuse_to_replace_inputs
from .surveying import NO_READER, publish, surveys_of

_CSV, _PAGE, _BASELINE, _METRICS = "health.csv", "health.html", "health-counters.json", "health.prom"


class _Checked(NamedTuple):
    health: Health
    source: str | None = None
    layout: Layout | None = None


def health(run: Run) -> Result:
    inventory = run.inventory
    folder, metrics = inventory.path("fabric_output_dir"), _metrics_path(run)
    refuse_to_replace_inputs(run, inventory, "fabric_output_dir", [folder / name for name in (_CSV, _PAGE, _BASELINE)])
    refuse_to_replace_inputs(run, inventory, "fabric_health_metrics", [metrics])
    baseline = _baseline(run)
    try:
        found, source, layout = _check(run, baseline, "fabric_discover_from" in inventory.variables)
    except FabricError as error:  # The reports must say so too, or the last clean ones would stand.
        found, source, layout = _Checked(Health(unread=[str(error)]))
    time = datetime.now(timezone.utc).isoformat(timespec="seconds")
    data = {"time": time, **health_data(found, _plan_names(run), source, baseline.time)}
    files = {_CSV: health_csv(data), _PAGE: health_page(data, layout.whole if layout else Topology()).encode()}
    if layout and found.ports_with_counters:
        files[_BASELINE] = baseline.after(layout.reading, layout.known, time).render()
    try:
        write_outputs({metrics: health_metrics(data, metrics.stem)}, run.task.check_mode)
    except FabricError as error:
        run.task.warn([f"The metrics were not written: {error}"])
    return publish(run, data, None if found.passed else " ".join([data["headline"], *found.unread]), files)


def cabling_claim(run: Run) -> Claim:
    """From the live fabric. The counters' last reading stays, so that `health` still sees all that they have grown."""
    found = _check(run, _baseline(run), from_dump=False).health
    failing = [
        Objection(Topic.CABLING, Drift(each.kind, f"{each.message} {each.mend} Its name is {each.name}."))
        for each in found.open_problems
    ]
    failing += [Objection(Topic.CABLING, Drift("unread-links", why), None, NOT_PROVED) for why in found.unread]
    links = range(found.planned_links)
    return Claim.of(Topic.CABLING, Evidence(links, links), failing, [])


def _check(run: Run, baseline: Baseline, from_dump: bool) -> _Checked:
    inventory, variables = run.inventory, run.inventory.variables
    limits = ErrorLimits(parse_thresholds(variables.get("fabric_health_thresholds", {})), baseline)
    rows, path = load_cabling(inventory), inventory.path("fabric_topology")
    if not rows and not path.exists():
        raise FabricError(
            f"there is no plan: {path} does not exist, and fabric_cabling is not set. Set it, or run discover."
        )
    known = load_topology(path) if path.exists() else Topology()
    if from_dump:
        with located("fabric_discover_from"):
            reading = LinkReading(load_topology(inventory.path("fabric_discover_from")))
        source = str(variables["fabric_discover_from"])
    else:
        answers, failures = surveys_of(run)
        if not answers:
            return _Checked(Health(unread=[f"{host}: {why}" for host, why in failures.items()] or [NO_READER]))
        source = max(answers, key=lambda host: _extent(answers[host]))
        reading = LinkReading.from_data(answers[source])
    layout, command = Layout(reading, known, rows), playbook_command(run, "discover", from_dump)
    found = judge(layout, limits, variables.get("fabric_waive", ()), command, _drained(run, known))
    return _Checked(found, source, layout)


def _extent(answer: Mapping[str, Any]) -> tuple[int, int]:
    return len(answer["links"]), len(answer["counters"])


def _drained(run: Run, known: Topology) -> set[Socket]:
    """The switch ports that git routes around."""
    wanted = run.inventory.variables.get("fabric_route_around")
    targets = resolve_route_around(wanted, Selectors(known, run.inventory.groups)) if wanted and known.nodes else ()
    return {end for target in targets for end in Target.from_json(target).ends}


def _plan_names(run: Run) -> list[str]:
    names = run.inventory.variables.get("fabric_cabling") or run.inventory.required("fabric_topology")
    return [names] if isinstance(names, str) else list(names)


def _metrics_path(run: Run) -> Path:
    if "fabric_health_metrics" not in run.inventory.variables:
        return run.inventory.path("fabric_output_dir") / _METRICS
    path = run.inventory.path("fabric_health_metrics")
    return path if path.suffix == ".prom" else path / _METRICS


def _baseline(run: Run) -> Baseline:
    path = run.inventory.path("fabric_output_dir") / _BASELINE
    try:
        content = read_file(path)
    except FabricError:
        content = b""
    baseline = Baseline() if content is None else Baseline.parse(content)
    if baseline is None:
        run.task.warn([f"{path} is no reading that this release knows, so the counters are judged by their totals."])
    return baseline or Baseline()
