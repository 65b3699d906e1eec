"""One task of the fabric role, as the steps see it."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ...module_utils._model.errors import FabricError, first_few
from ...module_utils._system.parameters import Result
from .inventory import OBSERVER, Inventory
from .spec import Spec
from .workspace import Workspace


@dataclass
class Run:
    workspace: Workspace
    arguments: Mapping[str, Any]
    task_vars: Mapping[str, Any]
    check_mode: bool
    run_module: Callable[[Mapping[str, Any]], Result]
    show: Callable[[str], None]

    @property
    def host(self) -> str:
        return str(self.task_vars["inventory_hostname"])

    @cached_property
    def inventory(self) -> Inventory:
        inventory: Inventory = self.workspace.load("inventory")
        return inventory

    @cached_property
    def spec(self) -> Spec:
        spec: Spec = self.workspace.load("spec")
        return spec

    def saved_by_hosts(self, kind: str) -> dict[str, Any]:
        members = self.inventory.members
        return {name: self.workspace.load(kind, name) for name in members if self.workspace.has(kind, name)}

    def require_all(self, managers: Iterable[str]) -> None:
        """An unreachable manager stays in the play. One that has failed does not."""
        active = set(self.task_vars["ansible_play_batch"]) & set(self.task_vars["ansible_play_hosts"])
        if left_out := [host for host in managers if host not in active]:
            raise FabricError(
                f"this run leaves out {first_few(left_out)}, by a failure above, --limit or serial. "
                "All managers must take part."
            )

    def on_host(self, step: str, **arguments: object) -> Result:
        inventory = self.inventory
        member = inventory.members[self.host]
        own = {name: value for name, value in member.opensm.items() if value not in (None, "")}
        general: Result = {"options": inventory.options_of(self.host), "salt": inventory.salt}
        general["is_observer"] = member.kind == OBSERVER
        return self.run_module({**own, **general, **arguments, "step": step})

    def shown(self, result: Result) -> Result:
        self.show(result["summary"])
        return result


def plain(value: object) -> Any:
    """Without Ansible's subclasses of the built-in types."""
    return json.loads(json.dumps(value, default=str))


def stats(**data: object) -> Result:
    """What set_stats would send. AWX keeps no files."""
    return {"ansible_stats": {"data": data, "per_host": False, "aggregate": False}}
