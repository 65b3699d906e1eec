"""The texts that a host's variables were read from, for what YAML does not keep."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from ansible import context
from ansible.errors import AnsibleError
from ansible.parsing.dataloader import DataLoader

_MOST_BYTES = 16 << 20


class Source(NamedTuple):
    path: Path | None  # None for text that follows -e.
    text: str


def sources_of(task_vars: Mapping[str, Any], more_files: Iterable[str] = ()) -> Iterator[Source]:
    """Extra variables, playbooks, the host's group_vars and host_vars, and the inventory. Vault files stay shut."""
    files = [Path(name) for name in more_files]
    for argument in context.CLIARGS.get("extra_vars") or ():
        if argument.startswith("@"):
            files.append(Path(argument[1:]).expanduser())
        else:
            yield Source(None, argument)
    inventories = [Path(source) for source in task_vars.get("ansible_inventory_sources", ())]
    folders = [source if source.is_dir() else source.parent for source in inventories]
    for folder in (Path(task_vars.get("playbook_dir", ".")), *folders):
        files += _variable_files(folder / "host_vars", [task_vars.get("inventory_hostname", "")])
        files += _variable_files(folder / "group_vars", [*task_vars.get("group_names", ()), "all"])
    for source in inventories:
        files += sorted(source.glob("[!.]*")) if source.is_dir() else [source]
    files += map(Path, context.CLIARGS.get("args") or ())
    for path in dict.fromkeys(files):
        with suppress(OSError):
            if path.is_file() and path.stat().st_size <= _MOST_BYTES:
                shown = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
                yield Source(shown, path.read_text("utf-8-sig", "replace"))


def _variable_files(folder: Path, names: Iterable[str]) -> list[Path]:
    with suppress(OSError, AnsibleError):
        if folder.is_dir():
            loader: Any = DataLoader
            found = [file for name in names for file in loader().find_vars_files(str(folder), str(name))]
            return [Path(os.fsdecode(file)) for file in found]
    return []
