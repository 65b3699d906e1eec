"""The controller's share in running a module on a host that has only Python's standard library."""

from __future__ import annotations

import json
from typing import Any

from ansible.plugins.action import normal

from ..module_utils._formats.yaml_data import read_yaml
from ..module_utils._model.errors import FabricError, located
from ..module_utils._system.parameters import Result
from ._secrets import with_secrets_apart


class ModuleAction(normal.ActionModule):
    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        given = self._task.args
        try:
            self._task.args = with_secrets_apart(given)
            result: Result = super().run(tmp, task_vars)  # type: ignore[no-untyped-call]
            if "unread_yaml" in result:  # The host has no PyYAML to read its topology file with.
                with located(str(given["topology"])):
                    self._task.args["topology_data"] = json.dumps(read_yaml(result["unread_yaml"]), default=str)
                result = super().run(tmp, task_vars)  # type: ignore[no-untyped-call]
        except FabricError as error:
            result = {"failed": True, "msg": str(error)}
        finally:
            self._task.args = given  # For `until`.
        return result
