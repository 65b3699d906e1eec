"""What a task would change in opensm.conf."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..._formats.opensm_conf import edit_options, meaning, misread_lines, read_options
from ..._model.errors import FabricError, located
from ..._model.option_facts import is_reloaded, is_secret
from ..._model.options import Build, spell_options
from ..._system.files import FileChange
from ..daemon.running_state import RunningState

READABLE_KEYS = "it holds keys, and every user can read it. Change its mode to 0600."


@dataclass
class OptionsPlan:
    change: FileChange
    after: dict[str, str] = field(repr=False)
    restart_options: list[str]
    warnings: list[str]


def plan_options_file(
    path: Path,
    content: bytes | None,
    wanted: Mapping[str, str],
    build: Build,
    readers: Sequence[RunningState],
    next_flags: Mapping[str, str] | None = None,
) -> OptionsPlan:
    with located(str(path)):
        edited = edit_options(content, wanted, build)
    after = read_options(edited)
    if readers:
        restart = {name for state in readers for name in state.options_awaiting_restart(after, build, next_flags)}
    else:
        before = read_options(content)
        changed = [name for name in wanted if meaning(name, before, build) != meaning(name, after, build)]
        restart = {name for name in changed if not is_reloaded(name)}

    warnings = misread_lines(edited, build)
    for state in readers:
        flags = state.daemon.flags if next_flags is None else next_flags
        for name in wanted:
            if name in flags and meaning(name, flags, build) != meaning(name, wanted, build):
                setting = name if is_secret(name) else f"{name} to {flags[name]}"
                warnings.append(
                    f"the command line of OpenSM's {state.daemon} sets {setting}, which overrides this file at every "
                    "start. Change it in the service's settings."
                )
        if state.options is None and edited != content:
            warnings.append(f"OpenSM's {state.daemon} started without this file, and reads it only after a restart.")
    if wanted.get("part_enforce", "off") != "off" and meaning("no_partition_enforcement", after, build):
        warnings.append("no_partition_enforcement overrides part_enforce, so enforcement is off. Set it to false.")
    holds_secrets = any(map(is_secret, after))
    if edited != content and any(map(is_secret, wanted)) and path.exists() and path.stat().st_mode & 0o004:
        warnings.append(READABLE_KEYS)
    return OptionsPlan(
        FileChange(path, content, edited, holds_secrets),
        after,
        sorted(restart),
        [f"{path}: {text}" for text in warnings],
    )


def non_default_options(options: Mapping[str, str], build: Build) -> dict[str, str]:
    """The options that differ from the build's defaults, in one spelling."""
    spelled = {}
    for name in sorted(options.keys() & build.defaults.keys()):
        value = meaning(name, options, build)
        if value == meaning(name, {}, build):
            continue
        if isinstance(value, bool):
            spelled[name] = str(value).upper()
        elif isinstance(value, list):
            spelled[name] = ",".join(value)
        else:
            spelled[name] = str(value)
    return spelled


def is_managers_own(name: str, build: Build) -> bool:
    """Whether the option is a path, the port or the priority."""
    if re.fullmatch(r".*_(file|dir|path)|node_name_map_name|torus_config", name):
        return not build.is_boolean(name)
    return name == "guid" or name.endswith("sm_priority")


def is_key(name: str) -> bool:
    return is_secret(name) and name != "event_plugin_options"


def inexpressible_lines(content: bytes | None, build: Build) -> list[str]:
    """The lines whose values `opensm_config` would refuse."""
    options, problems = read_options(content), []
    lines = [line.split()[:1] for line in (content or b"").decode("utf-8", "replace").split("\n")]
    for name, value in non_default_options(options, build).items():
        try:
            if not is_secret(name) and name != "guid":
                given = options[name].split("\n") if "\n" in value else value
                is_number = build.is_number(name) and value.isdecimal()  # In decimal, a GUID can have sixteen digits.
                spell_options({name: hex(int(value)) if is_number and len(value) == 16 else given}, build)
        except FabricError as error:
            problems.append(f"line {len(lines) - lines[::-1].index([name])}: {error}")
    return problems
