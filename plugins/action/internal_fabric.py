# Copyright (c) The ibfabric.core maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

import gc
from typing import Any

from ansible.plugins.action import ActionBase

from ..module_utils._model.errors import FabricError
from ..plugin_utils._fabric.run import Run
from ..plugin_utils._fabric.steps.table import STEPS
from ..plugin_utils._task import Task


class ActionModule(ActionBase):
    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        gc.disable()  # This worker ends with the task, and collections would take longer than a large plan does.
        run = Run(Task(self, task_vars or {}))
        try:
            result = {"changed": False, **STEPS[run.task.arguments["step"]](run)}
        except FabricError as error:
            result = {**error.result, "failed": True, "msg": str(error)}
        finally:
            self._remove_tmp_path(self._connection._shell.tmpdir)  # type: ignore[no-untyped-call]
        if result.get("failed") and run.workspace.has("record"):  # For the history.
            run.workspace.save("errors", str(result.get("msg")), run.host)
        return result
