"""A site's variables, read from its files by a play that has neither its hosts nor its Vault password."""

from __future__ import annotations

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ansible.module_utils.common.yaml import yaml_load

from ....module_utils._model.errors import FabricError
from ....module_utils._model.values import as_list
from ..._task import Task, plain
from ..._without_vault import OtherInventory
from ..intent.inventory import Inventory
from ..run import Run
from .loading import checked_inventory, collect

_KINDS = ("managers", "ufm", "switches", "observers")
_LOGINS = ("ufm_username", "ufm_password", "ufm_token", "ufm_client_cert", "ufm_client_key", "ufm_url")


@dataclass(frozen=True)
class Site:
    run: Run  # As its first manager would see it.
    inventory: Inventory
    settings: Mapping[str, Mapping[str, Any]]  # By host, the variables of its role that are set, without logins.
    encrypted_files: Sequence[Path]
    warnings: Sequence[str]


def inventory_sources(run: Run, folder: Path) -> list[Path]:
    """The paths in fabric_inventory, which start from the folder."""
    given = as_list(plain(run.task.variables(["fabric_inventory"])).get("fabric_inventory"))
    sources = [folder / Path(str(each)).expanduser() for each in given if each]
    if not sources:
        raise FabricError("fabric_inventory is empty. Give what you would give to -i.")
    for source in sources:
        if not source.exists():
            raise FabricError(f"fabric_inventory: {source} does not exist. Give what you would give to -i.")
    return sources


def group_names(run: Run) -> dict[str, str]:
    names = plain(run.task.variables(f"fabric_{kind}_group" for kind in _KINDS))
    return {kind: names[f"fabric_{kind}_group"] for kind in _KINDS}


def read_site(run: Run, sources: Sequence[Path]) -> Site:
    """The site, whose warnings have been shown."""
    if site := read_site_if_any(run, sources):
        run.task.warn(site.warnings)
        return site
    named = group_names(run)
    raise FabricError(f"{sources[0]} has no host in the group {named['managers']} or {named['ufm']}.")


def read_site_if_any(run: Run, sources: Sequence[Path]) -> Site | None:
    """The site, with its variables checked as by `validate`. None if the inventory has no manager."""
    other, named = OtherInventory(sources, run.task), group_names(run)
    members = {kind: other.groups.get(name, []) for kind, name in named.items()}
    if not members["managers"] + members["ufm"]:
        return None
    hosts = list(dict.fromkeys(host for kind in _KINDS for host in members[kind]))
    defaults = {name: value for name, value in _defaults_of("fabric").items() if name != "fabric_dir"}
    defaults.update({f"fabric_{kind}_group": name for kind, name in named.items()})
    defaults.update(fabric_action="validate", ansible_play_batch=hosts, ansible_play_hosts=hosts)
    folder = Path(tempfile.mkdtemp(dir=run.task.run_folder))
    runs = {host: Run(other.task_on(host, defaults, folder)) for host in hosts}
    for each in runs.values():
        collect(each)
    inventory = checked_inventory(runs[hosts[0]], "validate")
    settings = {name: _settings(runs[name].task, host.backend.role) for name, host in inventory.hosts.items()}
    return Site(runs[hosts[0]], inventory, settings, other.encrypted_files, other.warnings)


def _defaults_of(role: str) -> dict[str, Any]:
    return dict(yaml_load((Path(__file__).parents[4] / "roles" / role / "defaults" / "main.yml").read_text()))


def _settings(task: Task, role: str) -> dict[str, Any]:
    values = task.variables(name for name in _defaults_of(role) if name not in _LOGINS)
    if isinstance(names := values.get("opensm_node_names"), dict):  # JSON would spell a GUID in decimal.
        values["opensm_node_names"] = {f"{key:#018x}" if isinstance(key, int) else key: names[key] for key in names}
    return {name: value for name, value in plain(values).items() if value not in (None, "")}
