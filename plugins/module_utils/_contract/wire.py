"""The contract's types travel as one string of JSON, which Ansible neither templates nor walks."""

from __future__ import annotations

import json
from dataclasses import fields
from typing import Any


def to_json(value: object) -> str:
    return json.dumps(value, default=_as_data)


def _as_data(value: Any) -> object:
    if isinstance(value, (set, frozenset)):
        return list(value)
    if hasattr(value, "to_data"):
        return value.to_data()
    return {each.name: getattr(value, each.name) for each in fields(value)}
