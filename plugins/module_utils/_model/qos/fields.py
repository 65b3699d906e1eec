"""Reads the mappings and lists of a QoS variable."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from typing import Any, TypeVar

from ..errors import FabricError, did_you_mean, located
from ..values import parse_number

_Value = TypeVar("_Value")


def fields_of(value: object, known: Collection[str], required: Collection[str] = ()) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise FabricError(f"must be a mapping, with some of {', '.join(known)}.")
    for name in value:
        if name not in known:
            hint = did_you_mean(str(name), known) or f" There are {', '.join(known)}."
            raise FabricError(f"there is no field {name!r}.{hint}")
    given = {name: item for name, item in value.items() if item is not None}
    for name in required:
        if name not in given:
            raise FabricError(f"{name} is missing.")
    return given


def optional_field(given: Mapping[str, Any], name: str, parse: Callable[[Any], _Value]) -> _Value | None:
    with located(name):
        return parse(given[name]) if name in given else None


def number_field(given: Mapping[str, Any], name: str, highest: int) -> int:
    with located(name):
        return parse_number(given[name], 0, highest)
