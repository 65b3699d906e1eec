"""Runs every switch module's task in the worker, which saves packing it and starting a Python for each switch."""

from __future__ import annotations

import os
from typing import Any, ClassVar

from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ...module_utils._mlnx_os.shell import SwitchTask, through_socket
from ...module_utils._model.errors import FabricError
from ...module_utils._system.waiting import log_waits_to


class SwitchAction(ActionBase):
    arguments: ClassVar[dict[str, Any]] = {"argument_spec": {}}
    task: ClassVar[SwitchTask]

    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        params = self.validate_argument_spec(**self.arguments)[1]  # type: ignore[no-untyped-call]
        if params.get("backup_path"):
            params["backup_path"] = os.path.join(self._loader.get_basedir(), params["backup_path"])
        host = (task_vars or {}).get("inventory_hostname")
        log_waits_to(lambda text: Display().display(f"{host}: {text}"))
        try:
            result = through_socket(self._connection.socket_path, type(self).task)(params, self._task.check_mode)
        except FabricError as error:
            result = {**error.result, "failed": True, "msg": str(error)}
        if warnings := result.pop("warnings", ()):
            result["warnings"] = [f"{host}: {warning}" for warning in warnings]
        if not self._task.diff:
            result.pop("diff", None)
        return result
