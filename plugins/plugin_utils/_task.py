"""One Ansible task on one host, as the roles' steps see it. Ansible's private attributes are used only here."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ansible import constants
from ansible.errors import AnsibleActionFail, AnsibleUndefinedVariable
from ansible.utils.display import Display

from ..module_utils._model.errors import FabricError
from ..module_utils._system.parameters import Result

_OMITTED = "__omit_place_holder__"  # How `omit` starts before ansible-core 2.19, which drops it by itself.


class Task:
    def __init__(self, action: Any, task_vars: Mapping[str, Any]) -> None:
        self._action, self.task_vars = action, task_vars
        self.host = str(task_vars["inventory_hostname"])
        self.arguments = plain(action._task.args)
        self.check_mode: bool = action._task.check_mode
        self.run_folder = Path(vars(constants)["DEFAULT_LOCAL_TMP"])  # Private to this run, and removed after it.

    @property
    def extra_variables(self) -> list[str]:
        """The names of those that were given with -e."""
        return list(map(str, self._action._task.get_variable_manager().extra_vars))

    def variables(self, names: Iterable[str]) -> dict[str, Any]:
        """The templated values of those that are set, still in Ansible's types."""
        given = {name: self.task_vars[name] for name in names if name in self.task_vars}
        try:
            templated = self._action._templar.template(given)
        except AnsibleUndefinedVariable as error:
            raise FabricError(str(error), cause="variables") from None
        return {name: value for name, value in templated.items() if not _is_omitted(value)}

    def run(self, module: str, arguments: Mapping[str, Any], only_checks: bool = False) -> Result:
        """The result of a module on this task's host, through its action if it has one."""
        action, loader = self._action, self._action._shared_loader_obj.action_loader
        if not loader.has_plugin(module):
            return dict(action._execute_module(module, dict(arguments), task_vars=self.task_vars))
        task = action._task.copy()
        task.args, task.check_mode = dict(arguments), self.check_mode or only_checks
        handler = loader.get(
            module,
            task=task,
            connection=action._connection,
            play_context=action._play_context,
            loader=action._loader,
            templar=action._templar,
            shared_loader_obj=action._shared_loader_obj,
        )
        try:
            return dict(handler.run(task_vars=self.task_vars))
        except AnsibleActionFail as error:  # That is how an action refuses its arguments.
            return {"failed": True, "msg": str(error), "cause": "variables"}

    def show(self, text: str) -> None:
        Display().display(text)

    def warn(self, texts: Iterable[str]) -> None:
        for text in texts:
            Display().warning(text)


def plain(value: object) -> Any:
    """The value without Ansible's subclasses of the built-in types, and without what was omitted."""

    def without_omitted(mapping: dict[str, Any]) -> dict[str, Any]:
        return {name: item for name, item in mapping.items() if not _is_omitted(item)}

    return json.loads(json.dumps(value, default=str), object_hook=without_omitted)


def _is_omitted(value: object) -> bool:
    return isinstance(value, str) and value.startswith(_OMITTED)
