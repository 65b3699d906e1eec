# Copyright (c) The ibfabric.core maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from typing import Any

from ..module_utils._lab.switch_choice import asks_for_switches
from ..module_utils._model.errors import FabricError, located
from ..plugin_utils._module_action import ModuleAction


class ActionModule(ModuleAction):
    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        given = self._task.args
        if asks_for_switches(given.get("switches")) and given.get("state") != "absent":
            from ..plugin_utils._emulator.daemon import emulator_command

            try:
                with located("lab_switches"):
                    if self._connection.transport != "local":
                        raise FabricError("emulated switches run on the controller. Run the role on localhost.")
                    self._task.args = {**given, "emulator": emulator_command()}
            except FabricError as error:
                return {"failed": True, "msg": str(error)}
        return super().run(tmp, task_vars)
