"""Checks the fabric_* variables against the JSON Schema that editors can use too."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from ....module_utils._model.errors import FabricError, did_you_mean
from ..._libraries import library

_MOST_ERRORS = 10


@cache
def schema() -> dict[str, Any]:
    path = Path(__file__).parents[4] / "roles" / "fabric" / "files" / "fabric.schema.json"
    return dict(json.loads(path.read_text()))


def check_variables(variables: Mapping[str, Any]) -> None:
    problems = sorted(map(_explain, library("jsonschema").Draft7Validator(schema()).iter_errors(variables)))
    if problems:
        raise FabricError("\n".join(problems[:_MOST_ERRORS]))


def _explain(error: Any) -> str:
    """The path, the value and the mend. A schema's description says what belongs there."""
    path = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in error.absolute_path).lstrip(".")
    rules = error.schema if isinstance(error.schema, dict) else {}
    if error.validator == "additionalProperties" and isinstance(error.instance, dict):
        known = rules["properties"]
        field = next(name for name in error.instance if name not in known)
        hint = did_you_mean(field, known) or f" There are {' '.join(known)}."
        return f"{path}: there is no field {field!r}.{hint}"
    if error.validator in ("required", "dependencies"):
        return f"{path or 'variables'}: {error.message}. {rules.get('description', '')}".strip()
    value = "the value" if path.startswith("fabric_opensm") else json.dumps(error.instance)[:80]
    mend = rules.get("description", error.message)
    if "@group" in mend and (in_brackets := re.fullmatch(r'\["([\w.-]+)"\]', value)):
        mend += f' If {in_brackets[1]} is a group of the inventory, write "@{in_brackets[1]}".'
    return f"{path}: {value} does not fit. {mend}"
