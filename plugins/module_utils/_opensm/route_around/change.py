"""Carries a plan out under the caller's lock: write, sweep, and prove it from the forwarding tables."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NoReturn

from ..._formats.hop_weights import with_targets
from ..._live.discovery import discover_subnet
from ..._model.errors import FabricError, first_few, located
from ..._model.route_targets import Target
from ..._system.files import FileChange
from ..files.writing import write_files
from ..sweep.applying import apply_files
from . import links
from .plan import names
from .report import DrainReport
from .route_counts import RouteCounts, name_ports

_MOST_SWEEPS = 3  # OpenSM shows no end of its routing, but a later sweep starts only after it.


class Rerouting:
    def __init__(self, report: DrainReport, timeout: float, backup: bool) -> None:
        self._report, self._plan, self._timeout, self._backup = report, report.plan, timeout, backup
        self._content, self._targets = report.plan.content, report.plan.targets

    def run(self) -> dict[str, Any]:
        plan, report = self._plan, self._report
        try:
            # Before their record goes, so that an interrupted run leaves no port disabled and forgotten.
            self._enable(plan.put_back)
            self._write(plan.targets)
            if report.before:
                self._prove(report.before)
            elif plan.change:
                self._sweep(verifies=False)
        except FabricError as error:
            error.result = {**report.result(), **error.result}
            raise
        return report.result()

    def _prove(self, before: RouteCounts) -> None:
        plan = self._plan

        def is_done(counts: RouteCounts) -> bool:
            return not counts.in_use(plan.asked) and not counts.lost_since(before)

        counts = before
        if plan.change or before.silent or not is_done(before):
            counts = self._reroute(is_done, _MOST_SWEEPS - 1 if plan.why_weights_fail else _MOST_SWEEPS)
        stubborn = counts.in_use(plan.asked)
        allowed = list(filter(plan.request.may_disable, stubborn))
        if allowed and not counts.lost_since(before):
            plan.refuse_cut_off(allowed)
            self._disable(counts, allowed)
            counts = self._reroute(is_done)
        if counts.lost_since(before) and (plan.new or allowed):
            self._undo(counts)
        if stubborn := counts.in_use(plan.asked):
            self._fail_with_routes_left(counts, stubborn)
        counts = self._restore_use(counts)
        if lost := counts.lost_since(before):
            raise FabricError(
                f"after OpenSM routed afresh, some routes no longer arrive at {name_ports(counts.subnet, lost)}. "
                "Nothing was undone. See OpenSM's log.",
                cause="unreachable",
            )

    def _reroute(self, is_done: Callable[[RouteCounts], bool], most_sweeps: int = _MOST_SWEEPS) -> RouteCounts:
        for _sweep in range(most_sweeps):
            with located(f"{self._plan.path} is written, but the routes are not proved"):
                self._sweep()
            subnet = discover_subnet(self._plan.access)
            counts = self._report.now = RouteCounts.take(self._plan.access, subnet, self._plan.state)
            if is_done(counts) and not counts.silent:
                break
        counts.require_complete()
        return counts

    def _disable(self, counts: RouteCounts, targets: Sequence[Target]) -> None:
        for target in targets:
            ports = links.handles(counts.subnet, target, self._plan.targets)
            noted = replace(target, disabled=tuple(dict.fromkeys([*target.disabled, *ports])))
            self._write([noted if each.is_same(target) else each for each in self._targets])
            self._report.changed |= bool(ports)
            links.disable(self._plan.access, counts.subnet, ports, self._timeout)

    def _enable(self, targets: Sequence[Target]) -> None:
        ports = [socket for target in targets for socket in target.disabled]
        self._report.warnings += links.enable(self._plan.access, ports, self._timeout)

    def _restore_use(self, counts: RouteCounts) -> RouteCounts:
        """The counts after one idle link has restarted. Until a link comes up, OpenSM keeps its shortest routes."""
        plan, report = self._plan, self._report
        idle = report.idle_links(counts, filter(plan.request.may_restart_link, report.unused(counts)))
        if not idle:
            return counts
        socket, route = next(iter(idle.items()))
        report.changed, report.restarted_link = True, plan.switches.port_name(socket)
        if not links.restart(plan.access, socket, route, self._timeout):
            raise FabricError(f"the link of {report.restarted_link} has not come up again.", cause="timeout")
        return self._reroute(lambda now: not report.unused(now) and not now.lost_since(counts))

    def _undo(self, counts: RouteCounts) -> NoReturn:
        """The cables allow a way, but engines such as ftree and updn do not take every way."""
        plan = self._plan
        earlier = {socket for target in plan.earlier for socket in target.disabled}
        ports = [socket for target in self._targets for socket in target.disabled if socket not in earlier]
        self._report.warnings += links.enable(plan.access, ports, self._timeout)
        self._write([target for target in plan.targets if target not in plan.new])
        after = self._reroute(lambda now: not now.lost_routes)
        outcome = f"{after.lost_routes} routes are still lost" if after.lost_routes else "all hosts are reachable again"
        raise FabricError(
            f"without {names(plan.asked)}, {plan.engine} left {counts.lost_routes} routes that do not arrive, to "
            f"{name_ports(counts.subnet, counts.usage.unreachable)}. That was undone, and {outcome}.",
            cause="unreachable",
            drained=[],
            rolled_back=True,
        )

    def _fail_with_routes_left(self, counts: RouteCounts, targets: Sequence[Target]) -> NoReturn:
        plan = self._plan
        left = first_few(f"{target.name} ({counts.routes(target)})" for target in targets)
        why = plan.why_weights_fail or (
            "OpenSM did not move them. It may have started before hop_weights_file was set, which takes a restart, or "
            f"other weights in {plan.path} may bar the detours"
        )
        try:
            plan.refuse_cut_off(targets)
        except FabricError as error:
            raise FabricError(f"host-to-host routes are left on {left}: {error}", **error.result) from None
        offer = (
            "Their links were disabled as far as they could be reached."
            if all(map(plan.request.may_disable, targets))
            else "Disabling the ports takes them off, and drops the packets that are on the way. To allow that, "
            + plan.request.how_to_consent(targets)
        )
        raise FabricError(
            f"host-to-host routes are left on {left}: {why}. The weights stay in the file. {offer}", cause="routes_left"
        )

    def _write(self, targets: Sequence[Target]) -> None:
        change = FileChange(self._plan.path, self._content, with_targets(self._content, targets))
        if change:
            backup = self._backup and self._content == self._plan.content
            if backup_file := write_files([change], [self._plan.state], backup):
                self._report.backup_file = str(backup_file)
            self._report.changed = True
        self._content, self._targets = change.after, list(targets)
        self._report.content, self._report.targets = self._content, self._targets

    def _sweep(self, verifies: bool = True) -> None:
        apply_files(self._plan.opensm, self._plan.state, self._timeout, verifies=verifies, to_the_end=True)
