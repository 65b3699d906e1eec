"""The argument specs that switch modules and their actions share."""

from __future__ import annotations

from .._module import PARTITION_LIST_OPTIONS, ROLE_STEP_OPTIONS, Spec

SAVE_OPTION: Spec = {"save": {"type": "bool", "default": False}}
MANAGER_OPTIONS: Spec = {
    "enabled": {"type": "bool"},
    "priority": {"type": "raw"},
    "routing_engines": {"type": "list", "elements": "str"},
    "sweep_interval": {"type": "raw"},
    "timeout": {"type": "int", "default": 120},
}
_SPLIT_OPTIONS: Spec = {
    **SAVE_OPTION,
    "allow_link_down": {"type": "bool", "default": False},
    "allow_reset": {"type": "bool", "default": False},
    "backup_path": {"type": "path"},
    "reset_timeout": {"type": "int", "default": 900},
}
_PORTS: Spec = {"type": "list", "elements": "str"}

PORT_SPLIT_ARGUMENTS: Spec = {
    "argument_spec": {
        **_SPLIT_OPTIONS,
        "ports": {**_PORTS, "required": True},
        "state": {"type": "str", "choices": ["split", "unsplit"], "default": "split"},
    },
    "required_if": [("allow_reset", True, ["backup_path"])],
}
WHOLE_SWITCH_ARGUMENTS: Spec = {
    "argument_spec": {
        **_SPLIT_OPTIONS,
        **PARTITION_LIST_OPTIONS,
        **ROLE_STEP_OPTIONS,
        "split_ports": _PORTS,
        "unsplit_ports": _PORTS,
        "sm": {"type": "dict", "options": MANAGER_OPTIONS},
    },
}
