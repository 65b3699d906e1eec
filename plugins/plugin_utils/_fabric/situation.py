"""The managers, the switches and the ports as they were read, put together."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ...module_utils._model.errors import FabricError
from ...module_utils._model.values import guid_and_description
from .inventory import OPENSM, SWITCH
from .sight import Sight
from .spec import Spec
from .views import View, appliance_view, live_view, offline_view, ports_of

Reports = Mapping[str, Mapping[str, Any]]


@dataclass
class Situation:
    views: Sequence[View]
    switches: Reports = field(default_factory=dict)
    sight: Sight | None = None
    unreachable: Sequence[str] = ()  # Managers.
    failures: Mapping[str, str] = field(default_factory=dict)  # Why a switch or UFM could not be read.

    @property
    def lead(self) -> View:
        """The master, or else the first manager."""
        return min(self.views, key=lambda view: view.state != "master")

    @property
    def has_appliances(self) -> bool:
        return any(view.kind != OPENSM for view in self.views)

    @property
    def retiring(self) -> list[str]:
        """The switches whose managers this run disables."""
        return [
            name
            for name, report in self.switches.items()
            if report["sm"]["enabled"] and not report["sm"]["enabled_after"]
        ]

    def unlisted_managers(self, spec: Spec) -> dict[str, str]:
        """The state of each subnet manager on the fabric that the inventory does not account for."""
        listed = {port for view in self.views for port in view.ports}
        listed.update(port for name in self.unreachable for port in spec.possible_ports(name))
        for name, report in self.switches.items():
            if report["sm"]["enabled"]:  # Switches have a finding of their own.
                listed.update(ports_of(spec, name, report))
        return {
            guid_and_description(manager.port, manager.description): manager.state
            for manager in (self.sight.managers if self.sight else ())
            if manager.port not in listed
        }


def live_situation(spec: Spec, reports: Reports, observations: Reports, failures: Mapping[str, str]) -> Situation:
    inventory = spec.inventory
    reached = [name for name in inventory.managers if name in reports]
    if not reached:
        reasons = [f"{name}: {failures[name]}" for name in inventory.managers if name in failures]
        raise FabricError("\n".join(reasons) or "no subnet manager is reachable.")
    sights = [Sight.of(name, observation) for name, observation in observations.items()]
    sight = max(sights, key=lambda each: len(each.ports), default=None)

    views = []
    for name in reached:
        if inventory.members[name].kind != OPENSM:
            views.append(appliance_view(spec, name, reports[name], sight))
        else:
            views.append(live_view(name, reports[name]) if reports[name] else offline_view(spec, name, "stopped"))
    if not sight:
        _presume_one_master(views)
    switches = {name: reports[name] for name in inventory.of_kind(SWITCH) if name in reports}
    return Situation(views, switches, sight, [name for name in inventory.managers if name not in reports], failures)


def _presume_one_master(views: Sequence[View]) -> None:
    """Switches say only that their manager runs. With nobody to ask the fabric, the highest priority is master."""
    running = [view for view in views if view.state == "master"]
    for view in sorted(running, key=lambda view: -view.live.get("sm", {}).get("priority", 0))[1:]:
        view.state = "standby"
