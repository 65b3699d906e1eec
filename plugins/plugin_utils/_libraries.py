"""The controller's libraries are imported on use, so that a missing one is a message and not a broken plugin."""

from __future__ import annotations

from importlib import import_module
from typing import Any

from ansible.module_utils.basic import missing_required_lib

from ..module_utils._model.errors import FabricError


def library(name: str) -> Any:
    try:
        return import_module(name)
    except ImportError:
        raise FabricError(missing_required_lib(name.partition(".")[0])) from None
