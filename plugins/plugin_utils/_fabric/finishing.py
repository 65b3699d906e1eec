"""The steps of `apply` that follow the writes."""

from __future__ import annotations

from collections.abc import Sequence

from ...module_utils._model.errors import FabricError, first_few
from ...module_utils._system.parameters import Result
from ...module_utils._system.waiting import wait_for
from .consent import LINK_DOWN
from .proofs import breaches_seen
from .run import Run, plain
from .sight import Sight
from .spec import Spec
from .views import View


def prove(run: Run) -> Result:
    """A switch or UFM sweeps in its own time, and so does a standby that takes over. A host watches the ports."""
    views, timeout = run.workspace.load("views"), float(run.arguments["timeout"])
    sights: list[Sight] = []

    def is_in_line() -> bool:
        result = run.on_host("observe")
        if result.get("failed"):
            raise FabricError(f"The change was made, but the ports could not be read: {result.get('msg')}")
        sights[:] = [Sight.of(run.host, plain(result["observation"]))]
        return not _what_is_amiss(run.spec, views, sights[0])

    run.show(f"Waiting up to {timeout:g} s for the ports to take their keys, as seen from {run.host}.")
    if not wait_for(is_in_line, timeout, pause=1):
        raise FabricError(f"The change was made, but after {timeout:g} s {_what_is_amiss(run.spec, views, sights[0])}.")
    count = len(sights[0].ports)
    return run.shown({"ports_verified": count, "summary": f"The tables of {count} ports match git."})


def route_around(run: Run) -> Result:
    arguments = {"allow_link_down": run.spec.consent.targets(LINK_DOWN), "timeout": run.arguments["timeout"]}
    return run.on_host("route_around", fabric=run.spec.request.to_json(), **arguments)


def take_links_down(run: Run) -> Result:
    result = run.on_host("link_down", ports=sorted(run.spec.links_down))
    if result.get("disabled"):
        run.show(f"Disabled {', '.join(result['disabled'])}. Enable them again with ibportstate.")
    return result


def _what_is_amiss(spec: Spec, views: Sequence[View], sight: Sight) -> str | None:
    masters = [manager.port for manager in sight.managers if manager.state == "master"]
    for view in views:
        for port in set(masters).intersection(view.ports):
            if wrong := sight.compare(spec, view.reading_after, port, view.allows_both_pkeys).ours:
                return f"the tables of {spec.selectors.name(wrong)} still differ from git"
            for breach in [] if spec.request.quarantine else breaches_seen(spec, view, sight):
                return f"a rule is broken. {breach.rstrip('.')}"
            return f"there is no answer from {first_few(sight.silent)}" if sight.silent else None
    return "no manager of the inventory is master"
