"""Warns of typos before anything else can fail because of them. A plan lists them again, for its reviewer."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress

from ansible.errors import AnsibleError

from ....module_utils._model.errors import FabricError
from ....module_utils._model.findings import Finding
from ....module_utils._model.values import as_list
from ..._task import Task, plain
from ..._typos.bare_keys import bare_keys
from ..._typos.sources import sources_of
from ..._typos.variables import misspelt_variables, our_variables
from ..intent.inventory import Inventory
from ..plan.typo_findings import typos_in

# The managers refuse an option that their own build lacks, or the playbook does not use git's options.
_NEED_NO_LIST_OF_OPTIONS = ("plan", "apply", "verify", "adopt", "discover")
_WITH_KEYS = ("_partitions", "_managed_pkeys", "_qos")


def typos_of(task: Task, fabric_variables: Mapping[str, object]) -> list[Finding]:
    """Those among the variables of the task's host. `fabric_variables` have been templated."""
    values = dict(fabric_variables)
    for name in our_variables():
        if name.endswith(_WITH_KEYS) and not name.startswith("fabric_") and task.task_vars.get(name):
            with suppress(FabricError, AnsibleError):  # The role says what is wrong with it, if it is used.
                values.update(plain(task.variables([name])))
    return [*misspelt_variables(task.task_vars, task.extra_variables), *bare_keys(values, sources_of(task.task_vars))]


def warn_of_typos(task: Task, inventory: Inventory) -> None:
    waivers = as_list(inventory.variables.get("fabric_waive"))
    found = typos_in(inventory, with_options=inventory.action not in _NEED_NO_LIST_OF_OPTIONS)
    task.warn(finding.message for finding in found if not finding.is_among(waivers))
