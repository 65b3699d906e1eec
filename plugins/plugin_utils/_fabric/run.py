"""One task of the fabric role, with what the tasks before it have left in the workspace."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any, cast

from ...module_utils._contract.holds import Holds, merged
from ...module_utils._contract.request import FabricRequest
from ...module_utils._model.errors import FabricError, first_few
from ...module_utils._model.wire_ports import NewPort
from ...module_utils._system.parameters import Result
from .._backends.backend import Backend
from .._task import Task
from .intent.inventory import Inventory
from .intent.resolving import FabricIntent, request_for, widened
from .workspace import Workspace


class Run:
    def __init__(self, task: Task) -> None:
        self.task, self.host, self.workspace = task, task.host, Workspace(task.run_folder)

    @cached_property
    def inventory(self) -> Inventory:
        return cast(Inventory, self.workspace.load("inventory"))

    @cached_property
    def intent(self) -> FabricIntent:
        """With the quarantines that the managers hold, and the ports on the wire that the topology lacks."""
        intent = cast(FabricIntent, self.workspace.load("intent"))
        return widened(intent, self._new_ports, self._holds) if self._is_widened else intent

    @property
    def _is_widened(self) -> bool:
        return bool(self._new_ports or self._holds.held)

    @cached_property
    def _holds(self) -> Holds:
        return merged(self.saved_by_hosts("holds").values())

    @cached_property
    def _new_ports(self) -> list[NewPort]:
        return list({new.port.guid: new for seen in self.saved_by_hosts("new_ports").values() for new in seen}.values())

    @cached_property
    def request(self) -> FabricRequest:
        """This host's request. It is kept apart from the intent, whose topology takes far longer to load."""
        shared = replace(self.intent.request) if self._is_widened else self.workspace.load("request")
        request, host = request_for(self.host, self.inventory, shared), self.inventory.hosts[self.host]
        if host.backend.can_read_ports and not host.port_guid and self.workspace.has("known_ports"):
            return replace(request, known_ports=sorted(self.workspace.load("known_ports")))
        return request

    @cached_property
    def backend(self) -> Backend:
        inventory = self.inventory
        return inventory.hosts[self.host].backend(self.task, inventory.variables.get("fabric_opensm"), inventory.salt)

    @property
    def active_hosts(self) -> set[str]:
        """The hosts that have not failed. One that was unreachable while it was read is among them."""
        return set(self.task.task_vars["ansible_play_batch"]) & set(self.task.task_vars["ansible_play_hosts"])

    def saved_by_hosts(self, kind: str) -> dict[str, Any]:
        return {
            name: self.workspace.load(kind, name) for name in self.inventory.hosts if self.workspace.has(kind, name)
        }

    def require_all(self, managers: Iterable[str]) -> None:
        if left_out := [host for host in managers if host not in self.active_hosts]:
            raise FabricError(
                f"this run leaves out {first_few(left_out)}, by a failure above, --limit or serial. "
                "All managers must take part."
            )

    def shown(self, result: Result, warnings: Iterable[str] = ()) -> Result:
        self.task.show(result["summary"])
        self.task.warn(warnings)
        return result


def stats(**data: object) -> Result:
    """What set_stats would send. AWX keeps no files."""
    return {"ansible_stats": {"data": data, "per_host": False, "aggregate": False}}
