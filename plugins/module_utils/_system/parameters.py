"""What a task takes and gives, and readers for the parameters that may be left out."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from .._model.errors import located
from .._model.values import parse_guid

Parameters = Mapping[str, Any]
Result = dict[str, Any]
Task = Callable[[Parameters, bool], Result]  # The second argument is check mode.


def optional_path(text: str | None) -> Path | None:
    return Path(text).absolute() if text else None


def optional_guid(params: Parameters, option: str) -> int | None:
    with located(option):
        return None if params[option] in (None, "") else parse_guid(params[option])
