"""Finds option names that no known build of OpenSM has, for runs that do not ask the installed one."""

from __future__ import annotations

from collections.abc import Iterator
from difflib import get_close_matches

from ...module_utils._model.findings import Finding
from ...module_utils._model.options import shown_name
from .option_names import KNOWN_OPTIONS

_MOST_FINDINGS = 20


def unknown_options(variable: str, options: object) -> Iterator[Finding]:
    unknown = [name for name in options if name not in KNOWN_OPTIONS] if isinstance(options, dict) else []
    for shown in map(shown_name, unknown[:_MOST_FINDINGS]):
        problem = f"no known build of OpenSM has the option {shown!r}."
        if shown in KNOWN_OPTIONS:
            problem = f"{shown} needs a colon and a space before its value."
        elif meant := get_close_matches(shown.lower(), KNOWN_OPTIONS, 1, 0.75):
            problem += f" Did you mean {meant[0]}?"
        else:
            problem += " `opensm -c FILE` lists those of yours."
        yield Finding("unknown-option", f"{variable}: {problem}", subject=shown)
