"""What all modules share: argument specs, and the way from a library call to a result."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import Any

from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.common.parameters import env_fallback

from . import _compile_once  # noqa: F401  # pylint: disable=unused-import
from ._formats.opensm_conf import MASK
from ._model.errors import FabricError
from ._system.parameters import Task
from ._system.waiting import log_waits_to

Spec = dict[str, Any]

CONFIG_FILE_FALLBACK = (env_fallback, ["IBFABRIC_OPENSM_CONFIG"])
DAEMON_OPTIONS: Spec = {
    "config_file": {"type": "path", "fallback": CONFIG_FILE_FALLBACK},
    "executable": {"type": "path"},
}
LOCK_OPTIONS: Spec = {"lock_timeout": {"type": "int", "default": 300}}
WRITE_OPTIONS: Spec = {"backup": {"type": "bool", "default": False}, **LOCK_OPTIONS}

_GROUP_FIELDS: Spec = {
    **{name: {"type": "raw"} for name in ("mtu", "rate_gbps", "sl", "scope", "tclass", "flow_label")},
    "q_key": {"type": "raw", "no_log": False},
}
PARTITION_FIELDS: Spec = {
    "pkey": {"type": "raw", "no_log": False},
    "name": {"type": "str"},
    "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
    "members": {"type": "dict", "options": {name: {"type": "raw"} for name in ("full", "limited", "both")}},
    "members_mode": {"type": "str", "choices": ["exact", "add", "remove"]},
    "members_managed": {"type": "bool", "default": True},
    "ipoib": {"type": "bool"},
    "index0": {"type": "raw"},
    **_GROUP_FIELDS,
    "multicast_groups": {
        "type": "list",
        "elements": "dict",
        "options": {"mgid": {"type": "str", "required": True}, **_GROUP_FIELDS},
    },
}
PARTITION_LIST_OPTIONS: Spec = {
    "partitions": {
        "type": "list",
        "elements": "dict",
        "options": {**PARTITION_FIELDS, "pkey": {**PARTITION_FIELDS["pkey"], "required": True}},
    },
    "exclusive": {"type": "bool", "default": False},
    "managed_pkeys": {"type": "raw", "no_log": False},
}

# An action moves the secrets among a task's parameters here, as one string of JSON. Ansible blanks out each value of a
# no_log parameter wherever it occurs, so one such as 0x10 would be cut out of every GUID.
SECRETS_OPTION: Spec = {"secrets": {"type": "str", "no_log": True}}
ROLE_STEP_OPTIONS: Spec = {
    "step": {"type": "str", "choices": ["plan", "apply"], "required": True},
    "fabric": {"type": "json"},
}


def partition_arguments(own_options: Spec) -> Spec:
    """The options and constraints that the modules of all three kinds of subnet manager share."""
    return {
        "argument_spec": {
            **PARTITION_FIELDS,
            **PARTITION_LIST_OPTIONS,
            "members_mode": {**PARTITION_FIELDS["members_mode"], "default": "exact"},
            **own_options,
        },
        "required_one_of": [("pkey", "partitions")],
        "mutually_exclusive": [("partitions", field) for field in PARTITION_FIELDS if field != "members_mode"],
    }


def partition_module(own_options: Spec, **constraints: Any) -> AnsibleModule:
    return AnsibleModule(**partition_arguments(own_options), supports_check_mode=True, **constraints)


def run(module: AnsibleModule, task: Task) -> None:
    log_waits_to(module.log)
    parameters = dict(module.params)
    if parameters.get("options"):  # A misspelt name may hide a key from the action.
        module.params["options"] = dict.fromkeys(parameters["options"], MASK)
    for name, value in json.loads(parameters.get("secrets") or "{}").items():
        parameters[name] = {**parameters[name], **value} if isinstance(value, dict) else value
    try:
        result = task(parameters, module.check_mode)
    except FabricError as error:
        result = {**error.result, "failed": True, "msg": str(error)}
    for warning in result.pop("warnings", ()):
        module.warn(warning)
    if not module._diff:
        result.pop("diff", None)
    if result.pop("failed", False):
        module.fail_json(**result)
    module.exit_json(**result)


def hiding(module: AnsibleModule, names: Iterable[str], task: Task) -> Task:
    """The task, which alone gets the values of these parameters, and must keep them out of its result.

    With no_log alone, Ansible would blank out a key like 1 or a password like 0x10 in every GUID of the result.
    """
    secrets = {name: module.params[name] for name in names if module.params[name] not in (None, "")}
    module.params.update(dict.fromkeys(secrets, MASK))
    module.no_log_values.clear()
    return lambda params, check_mode: task({**params, **secrets}, check_mode)
