"""The files that this run or a later one reads, which no output may replace."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

from ansible import context
from ansible.errors import AnsibleError

from ....module_utils._model.errors import FabricError
from ....module_utils._system.files import real_path
from ..._local_opensm import local_opensm_files
from ..intent.inventory import Inventory
from ..run import Run

_FABRIC_FILES = ("fabric_baseline", "fabric_topology", "fabric_discover_from", "fabric_node_name_map")
_MANAGER_FILES = ("opensm_config_file", "opensm_partitions_file", "ufm_generated_file", "ufm_user_ext_file")

Input = tuple[Path, str]  # The file, and what it is in words.


def refuse_to_replace_inputs(run: Run, inventory: Inventory, variable: str, outputs: Collection[Path]) -> None:
    """Fails if an output is an input under any name. `variable` is the one that says where the outputs go."""
    inputs = [*_named_files(run, inventory, variable), *_inventory_sources(run), *_managers_files(run, inventory)]
    # discover and adopt write into the inventory on purpose, and themselves refuse a file that is not their own.
    if variable == "fabric_output_dir":
        inputs += _inventory_folders(run, inventory, {path.name for path in outputs})
    by_identity = {_identity(path): path for path in outputs}
    for path, what in inputs:
        if output := by_identity.get(_identity(path)):
            alias = "" if output == path else f" ({path})"
            raise FabricError(
                f"{variable}: writing {output} would replace {what}{alias}. "
                f"Point {variable} somewhere else. Nothing was written."
            )


def _identity(path: Path) -> tuple[int, int] | Path:
    """What all names of a file have in common: its inode or, while it does not exist, its real path."""
    try:
        status = path.stat()
    except OSError:
        path = real_path(path)  # This also passes a folder that is yet to be made, as in new/../file.
        if not os.path.exists(path):
            return path
        status = path.stat()
    return status.st_dev, status.st_ino


def _named_files(run: Run, inventory: Inventory, written: str) -> Iterator[Input]:
    # The inventory of adopt and discover lacks fabric_baseline, which later runs read all the same.
    _host, collected = run.workspace.load("collected", inventory.managers[0])
    whole = replace(inventory, variables={**collected, **inventory.variables})
    for name in _FABRIC_FILES:
        if name != written and whole.variables.get(name) and isinstance(whole.variables[name], str):
            yield whole.path(name), f"the input {name}"
    for path in whole.paths("fabric_cabling"):
        yield path, "a cabling plan in fabric_cabling"


def _inventory_sources(run: Run) -> Iterator[Input]:
    for source in run.task.task_vars.get("ansible_inventory_sources", ()):
        yield Path(source), "a file of the inventory"
    for argument in context.CLIARGS.get("extra_vars") or ():
        if argument.startswith("@"):
            yield Path(os.path.expanduser(argument[1:])), "a file of extra variables"


def _inventory_folders(run: Run, inventory: Inventory, output_names: Collection[str]) -> Iterator[Input]:
    """The files in the inventory's folders, group_vars and host_vars.

    fabric_output_dir may lie in a folder that is given with -i. An earlier output there is no input, unless it lists
    a manager.
    """
    variables = run.task.task_vars
    sources = [Path(source) for source in variables.get("ansible_inventory_sources", ())]
    folders = [source for source in sources if source.is_dir()]
    files = [file for folder in folders for file in _files_under(folder) if file.name not in output_names]
    for base in {*folders, *(source.parent for source in sources if source.is_file()), Path(variables["playbook_dir"])}:
        files += [*_files_under(base / "group_vars"), *_files_under(base / "host_vars")]
    for manager in inventory.managers:
        if source := variables["hostvars"][manager].get("inventory_file"):
            files.append(Path(source))
    return ((file, "a file of the inventory") for file in files)


def _files_under(folder: Path) -> Iterator[Path]:
    """The files that Ansible would find there. It follows links, and passes over hidden names."""
    walked = set()
    for parent, folders, files in os.walk(folder, followlinks=True):
        walked.add(real_path(parent))
        folders[:] = [name for name in folders if name[0] != "." and real_path(Path(parent, name)) not in walked]
        yield from (Path(parent, name) for name in files if name[0] != ".")


def _managers_files(run: Run, inventory: Inventory) -> Iterator[Input]:
    """The managers' files, whatever the connection: SSH may lead back to the controller, or a folder be shared."""
    config_files = []
    for name in inventory.managers:
        paths = {variable: _host_variable(run, name, variable) for variable in _MANAGER_FILES}
        paths["partition_config_file"] = inventory.options_of(name).get("partition_config_file")
        if run.workspace.has("plans", name) and (manager := run.workspace.load("plans", name).manager):
            paths["partitions file"] = manager.partitions_path
            paths["options file"] = manager.options and manager.options.path
        for what, text in paths.items():
            if isinstance(text, str) and text:
                path = Path(os.path.expanduser(text))
                if what == "opensm_config_file":
                    config_files.append(path)
                yield path, f"the {what} of the manager {name}"
    for path in sorted(local_opensm_files(config_files)):
        yield path, "a file of this machine's OpenSM"


def _host_variable(run: Run, host: str, name: str) -> object:
    """Its value, or None if it is unset or needs facts. A host that is asked for its plan reports its paths itself."""
    try:
        value = run.task.task_vars["hostvars"][host].get(name)
    except AnsibleError:
        return None
    return value if isinstance(value, str) else None
