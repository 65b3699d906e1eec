"""What a task would change in opensm.conf."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..._formats.opensm_conf import edit_options, meaning, misread_lines, read_options
from ..._model.errors import located
from ..._model.option_facts import is_reloaded, is_secret
from ..._model.options import Build
from ..._system.files import FileChange
from ..daemon.running_state import RunningState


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
        warnings += [
            f"the command line of OpenSM's {state.daemon} sets {name}{'' if is_secret(name) else f' to {flags[name]}'}"
            ", which overrides this file at every start. Change it in the service's settings."
            for name in wanted
            if name in flags and meaning(name, flags, build) != meaning(name, wanted, build)
        ]
        if state.options is None and edited != content:
            warnings.append(f"OpenSM's {state.daemon} started without this file, and reads it only after a restart.")
    if wanted.get("part_enforce", "off") != "off" and meaning("no_partition_enforcement", after, build):
        warnings.append("no_partition_enforcement overrides part_enforce, so enforcement is off. Set it to false.")
    holds_secrets = any(map(is_secret, after))
    if edited != content and any(map(is_secret, wanted)) and path.exists() and path.stat().st_mode & 0o004:
        warnings.append("it holds keys, and every user can read it. Change its mode to 0600.")
    return OptionsPlan(
        FileChange(path, content, edited, holds_secrets),
        after,
        sorted(restart),
        [f"{path}: {text}" for text in warnings],
    )
