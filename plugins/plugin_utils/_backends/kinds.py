"""The kinds of host, and which of them a host of the inventory is."""

from __future__ import annotations

from collections.abc import Mapping

from .._task import Task
from .backend import Backend
from .opensm import Observer, OpenSm
from .switch import MlnxOsSwitch
from .ufm import Ufm

BACKENDS: dict[str, type[Backend]] = {"opensm": OpenSm, "switch": MlnxOsSwitch, "ufm": Ufm, "observer": Observer}


def kind_of(task: Task, groups: Mapping[str, str]) -> str:
    """`groups` has the names of the fabric's groups in this inventory."""
    own = task.task_vars["group_names"]
    connection = task.variables(["ansible_connection"]).get("ansible_connection")
    if groups["switches"] in own or connection == "ibfabric.core.mlnx_os":
        return "switch"
    if groups["ufm"] in own:
        return "ufm"
    return "opensm" if groups["managers"] in own else "observer"
