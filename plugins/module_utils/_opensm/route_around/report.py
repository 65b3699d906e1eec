"""What a run has found and done so far, as a module's result."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from ..._formats.attributes import Route
from ..._model.errors import first_few
from ..._model.route_targets import Target
from ..._model.topology import Socket
from ..._model.values import format_guid
from ..._system.diffs import diff_of
from ..._system.files import FileChange
from . import links
from .plan import DrainPlan, names
from .route_counts import RouteCounts, name_ports


class DrainReport:
    def __init__(self, plan: DrainPlan) -> None:
        self.plan, self.content, self.targets = plan, plan.content, plan.targets
        concerns_routes = plan.sm_state == "master" and (plan.targets or plan.put_back or plan.named_to_put_back)
        self.before = self.now = RouteCounts.take(plan.access, plan.subnet, plan.state) if concerns_routes else None
        self.changed = False
        self.restarted_link: str | None = None
        self.backup_file: str | None = None
        self.warnings = list(plan.warnings)

    def unused(self, counts: RouteCounts) -> list[Target]:
        """The targets that are back and on the fabric, but carry no route."""
        back = {target.address: target for target in (*self.plan.named_to_put_back, *self.plan.put_back)}.values()
        return [target for target in back if not counts.routes(target) and self.idle_links(counts, [target])]

    def idle_links(self, counts: RouteCounts, targets: Iterable[Target]) -> dict[Socket, Route]:
        """Links of unused targets, other than those that stay drained anyway."""
        cables, ends = counts.subnet.topology.cables(), {end for target in self.targets for end in target.ends}
        return {
            socket: route
            for target in targets
            for socket, route in links.handles(counts.subnet, target, self.targets).items()
            if not ends & {socket, cables[socket].b}
        }

    def needs_link_down(self) -> list[Target]:
        """Before a run, a forecast: the targets whose routes the weights are not expected to move."""
        return self.now.in_use(self.plan.asked) if self.now and self.plan.why_weights_fail else []

    def preview(self) -> dict[str, Any]:
        plan, stubborn = self.plan, self.needs_link_down()
        refused = [target for target in stubborn if not plan.request.may_disable(target)]
        warnings = list(self.warnings)
        if self.now and self.now.silent:
            warnings.append(f"No answer from {first_few(self.now.silent)}, so the counts of routes may be too low.")
        if refused:
            warnings.append(
                f"{names(refused)} will keep routes, unless OpenSM has fallen back to minhop: {plan.why_weights_fail}. "
                f"To allow disabling the ports, {plan.request.how_to_consent(refused)}"
            )
        restarts_link = self.now is not None and any(map(plan.request.may_restart_link, self.unused(self.now)))
        sweeps = self.now is not None and bool(self.now.in_use(plan.asked)) and not plan.why_weights_fail
        return {
            **self._facts(),
            "changed": bool(plan.change) or len(refused) < len(stubborn) or restarts_link or sweeps,
            "diff": diff_of(plan.change),
            "needs_link_down": [target.name for target in stubborn],
            "warnings": warnings,
        }

    def result(self) -> dict[str, Any]:
        plan, now = self.plan, self.now
        has_moved = self.before and now and any(self.before.routes(each) != now.routes(each) for each in plan.asked)
        hung = [f"No answer from {first_few(now.subnet.silent)}."] if now and now.subnet.silent else []
        return {
            **self._facts(),
            **({"backup_file": self.backup_file} if self.backup_file else {}),
            "changed": self.changed or bool(has_moved),
            "diff": diff_of(FileChange(plan.path, plan.content, self.content)),
            "needs_link_down": [target.name for target in now.in_use(plan.asked)] if now else [],
            "warnings": [*self.warnings, *hung, *(self._advice(now) if now else self._standby_notice())],
        }

    def _facts(self) -> dict[str, Any]:
        plan, now = self.plan, self.now
        lost = list(map(format_guid, sorted(now.usage.unreachable))) if now else []
        return {
            "path": str(plan.path),
            "sm_state": plan.sm_state,
            "drained": [target.name for target in plan.new],
            "put_back": [target.name for target in plan.put_back],
            "targets": [
                {
                    "name": target.name,
                    "switch": format_guid(target.switch),
                    "port": target.port,
                    "routes_before": self.before.routes(target) if self.before else None,
                    "routes": now.routes(target) if now else None,
                    "disabled_ports": list(map(plan.switches.port_name, target.disabled)),
                }
                for target in self.targets
            ],
            "unused": [target.name for target in self.unused(now)] if now else [],
            "restarted_link": self.restarted_link,
            "routes_verified": now.usage.total - now.lost_routes if now else 0,
            "unreachable_ports": lost,
            **({} if lost else {"unreachable": []}),  # Ansible would take any other value to mean this host.
        }

    def _standby_notice(self) -> Iterator[str]:
        if self.changed and self.plan.sm_state != "master":
            yield (
                f"OpenSM is {self.plan.sm_state} here, so no route has moved. It uses {self.plan.path} when it takes "
                "over. Routes move once the master has the same change."
            )

    def _advice(self, counts: RouteCounts) -> Iterator[str]:
        plan = self.plan
        if counts.lost_routes:
            yield f"Some routes do not arrive at {name_ports(counts.subnet, counts.usage.unreachable)}."
        if others := [each for each in counts.in_use(self.targets) if not any(map(each.is_same, plan.asked))]:
            yield f"Host-to-host routes still use {names(others)}, which an earlier run was to drain."
        for target in self.targets:
            if any(map(target.is_same, plan.asked)) and not counts.routes(target):
                if groups := counts.multicast_groups(plan.access, target):
                    yield f"{target.name} still carries {groups} multicast groups, until its links go down."
                if plan.why_weights_fail and not target.disabled and not (self.before and self.before.routes(target)):
                    yield f"The tables show no route on {target.name}, but it may get traffic: {plan.why_weights_fail}."
        cables = counts.subnet.topology.cables()
        if dark := [each for each in plan.put_back if not each.disabled and cables.keys().isdisjoint(each.ends)]:
            yield (
                f"{names(dark)}: back in routing, but without a link. If another manager disabled the ports, only "
                "that one knows. Run the same task there, or enable them with ibportstate."
            )
        if unused := self.unused(counts):
            yield f"{names(unused)}: back in routing, but without a route. {self._how_to_restore_use(counts, unused)}"

    def _how_to_restore_use(self, counts: RouteCounts, unused: list[Target]) -> str:
        if self.restarted_link:
            return "OpenSM has routed afresh, and has no use for it."
        socket, route = next(iter(self.idle_links(counts, unused).items()))
        port = self.plan.access.port
        return (
            "OpenSM keeps its routes until it restarts or a link between switches comes up. To restart the idle link "
            f"{self.plan.switches.port_name(socket)}, run ib_route_around with state=absent and rebalance=true, or "
            f"on this host: ibportstate -C {port.device} -P {port.number} -D {','.join(map(str, (0, *route)))} "
            f"{socket.number} down"
        )
