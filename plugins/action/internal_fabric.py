# Copyright (c) The ibfabric.core maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

import gc
from collections.abc import Mapping
from typing import Any

from ansible import constants
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ..module_utils._model.errors import FabricError
from ..plugin_utils._fabric.run import Run
from ..plugin_utils._fabric.steps import STEPS
from ..plugin_utils._fabric.workspace import Workspace


class ActionModule(ActionBase):
    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        gc.disable()  # This worker ends with the task, and collections would take longer than a large plan does.

        def run_module(arguments: Mapping[str, Any]) -> dict[str, Any]:
            return dict(self._execute_module("ibfabric.core.internal_fabric", dict(arguments), task_vars=task_vars))

        workspace = Workspace(vars(constants)["DEFAULT_LOCAL_TMP"])
        run = Run(workspace, self._task.args, task_vars or {}, self._task.check_mode, run_module, Display().display)
        try:
            result = STEPS[self._task.args["step"]](run)
        except FabricError as error:
            return {**error.result, "failed": True, "msg": str(error)}
        finally:
            self._remove_tmp_path(self._connection._shell.tmpdir)  # type: ignore[no-untyped-call]
        for notice in result.pop("notices", ()):
            Display().warning(notice)
        return {"changed": False, **result}
