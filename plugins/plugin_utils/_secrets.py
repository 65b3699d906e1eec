"""Moves the secrets among a task's arguments to the one parameter that is no_log, and nothing else."""

from __future__ import annotations

import json
from collections.abc import Collection, Mapping
from typing import Any

from ansible.module_utils.common.validation import check_type_dict

from ..module_utils._formats.opensm_conf import MASK
from ..module_utils._model.errors import FabricError
from ..module_utils._model.option_facts import is_secret


def with_secrets_apart(arguments: Mapping[str, Any], names: Collection[str] = ()) -> dict[str, Any]:
    """The arguments, with the keys among `options`, and the values under `names`, in `secrets`."""
    public = {name: value for name, value in arguments.items() if name not in names}
    hidden: dict[str, object] = {name: str(arguments[name]) for name in names if name in arguments}
    if arguments.get("options"):
        try:
            options = check_type_dict(arguments["options"])
        except TypeError:
            raise FabricError("options must be a mapping of OpenSM's options to values.") from None
        keys = {name: value for name, value in options.items() if _may_be_secret(str(name))}
        # A key's name keeps its place, which is that of its line in a new file.
        public["options"] = {
            name: MASK if name in keys else options[name] for name in options if str(name).isidentifier()
        }
        if keys:
            hidden["options"] = keys
    if hidden:
        public["secrets"] = json.dumps(hidden, default=str)
    return public


def _may_be_secret(name: str) -> bool:
    """True also for a name that is no word, since `m_key 0x1234` without its colon holds the key itself."""
    return is_secret(name.lower()) or not name.isidentifier()
