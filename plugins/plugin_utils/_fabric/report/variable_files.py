"""Writes variables as YAML that people go on to edit."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from typing import Any


class Verbatim(str):
    """YAML that is written as it stands."""


def as_yaml(variables: Mapping[str, Any]) -> bytes:
    lines = ["---"]
    for name, value in variables.items():
        if value and isinstance(value, dict):
            lines += [f"{name}:", *(f"  {key}: {_flow(item)}" for key, item in value.items())]
        elif value and isinstance(value, list) and isinstance(value[0], dict):
            lines.append(f"{name}:")
            for entry in value:
                lines += [
                    f"  {'  ' if place else '- '}{key}: {_flow(item)}"
                    for place, (key, item) in enumerate(entry.items())
                ]
        elif value not in ({}, []):
            lines.append(f"{name}: {_flow(value)}")
    return "\n".join([*lines, ""]).encode()


def _flow(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_flow, value)) + "]"
    if isinstance(value, Verbatim):
        return value
    text = json.dumps(value, ensure_ascii=False)
    return f"!unsafe {text}" if isinstance(value, str) and re.search(r"\{[{%#]", value) else text


def as_inventory(groups: Mapping[str, Any]) -> bytes:
    """The groups as YAML in which no text is a template."""
    return f"{_flow(_with_quoted_keys(groups))}\n".encode()


def _with_quoted_keys(value: object) -> object:
    if isinstance(value, dict):
        return {json.dumps(key, ensure_ascii=False): _with_quoted_keys(item) for key, item in value.items()}
    return list(map(_with_quoted_keys, value)) if isinstance(value, list) else value
