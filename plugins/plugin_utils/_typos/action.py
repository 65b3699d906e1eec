"""The warning about bare keys, for modules that take P_Keys. Only the controller can see how one was written."""

from __future__ import annotations

from typing import Any

from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from .bare_keys import bare_keys
from .sources import sources_of


class WarnsOfBareKeys(ActionBase):
    """Goes ahead of the action that does the work, among a class's bases."""

    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        task: Any = self._task
        task_file = task.get_path().rpartition(":")[0]
        for finding in bare_keys(task.args, sources_of(task_vars or {}, [task_file])):
            Display().warning(finding.message)
        return dict(super().run(tmp, task_vars))
