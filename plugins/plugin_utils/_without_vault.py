"""An inventory other than the play's, read without Vault. Keys and passwords get stand-ins."""

from __future__ import annotations

import copy
import hashlib
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleError
from ansible.inventory.manager import InventoryManager
from ansible.parsing.dataloader import DataLoader
from ansible.template import Templar
from ansible.vars.hostvars import HostVars
from ansible.vars.manager import VariableManager

from ..module_utils._model.errors import FabricError, located
from ..module_utils._model.option_facts import is_secret
from ._task import Task, plain

VAULT_HEADER = b"$ANSIBLE_VAULT;"
_STAND_IN = "0x5afe5afe"
_INLINE_VAULT = ("AnsibleVaultEncryptedUnicode", "EncryptedString")  # Its class before ansible-core 2.19, and since.
_OPTIONS = ("fabric_opensm", "opensm_options")


def stand_in(source: str) -> str:
    """A valid key, which is the same for the same source."""
    return _STAND_IN + hashlib.sha256(source.encode()).hexdigest()[:8]


class _Loader(DataLoader):
    """Takes an encrypted file for an empty one, whether or not a password is at hand."""

    def __init__(self) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.encrypted: set[Path] = set()

    def load_from_file(self, file_name: str, *args: Any, **kwargs: Any) -> Any:
        if _is_encrypted(Path(file_name)):
            self.encrypted.add(Path(file_name))
            return {}
        return _without_inline_vault(super().load_from_file(file_name, *args, **kwargs))


def _is_encrypted(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(VAULT_HEADER)) == VAULT_HEADER


def _without_inline_vault(data: Any) -> Any:
    """The data, changed in place so that it keeps Ansible's note of where each part is from."""
    if type(data).__name__ in _INLINE_VAULT:
        return stand_in("")
    if isinstance(data, (dict, list)):
        for key in list(data) if isinstance(data, dict) else range(len(data)):
            data[key] = _without_inline_vault(data[key])
    return data


class OtherInventory:
    def __init__(self, sources: Sequence[Path], task: Task) -> None:
        self._sources, self._task, self._loader = [str(source) for source in sources], task, _Loader()
        self.warnings: list[str] = []  # Those of its tasks, which show none.
        self._loader.set_basedir(str(task.task_vars["playbook_dir"]))  # Or the current folder's group_vars would win.
        self._inventory = InventoryManager(self._loader, self._sources, parse=False)
        for source in sources:
            if _is_encrypted(source):
                raise FabricError(f"{source} is encrypted. Keep the hosts in the open, and only secrets in Vault.")
            if not self._inventory.parse_source(str(source)):
                raise FabricError(f"Ansible cannot read the inventory {source}. Its warnings above say why.")
        self._inventory.reconcile_inventory()
        self._variables = VariableManager(self._loader, self._inventory)
        self._hostvars = HostVars(self._inventory, self._variables, self._loader)

    @property
    def groups(self) -> dict[str, list[str]]:
        return dict(plain(self._inventory.get_groups_dict()))

    @property
    def encrypted_files(self) -> list[Path]:
        """Those that would have given variables to the hosts that were asked for."""
        return sorted(self._loader.encrypted)

    def task_on(self, host: str, defaults: Mapping[str, Any], folder: Path) -> Task:
        """The task as that host of this inventory would see it, with its workspace in the folder."""
        try:
            own = self._variables.get_vars(host=self._inventory.get_host(host))
        except AnsibleError as error:
            raise FabricError(f"the variables of {host} cannot be read: {error}") from None
        variables = {"fabric_dir": own["inventory_dir"], **defaults, **own, "hostvars": self._hostvars}
        variables.update(ansible_inventory_sources=self._sources)
        for name in variables.keys() & _OPTIONS:
            variables[name] = _with_keys_standing_in(variables[name])
        return _TaskWithoutVault(self._task, self._loader, variables, folder, self.warnings)


def _with_keys_standing_in(options: object) -> object:
    """The options, in which no template of a key is left. It could lead to any store of secrets."""
    if not isinstance(options, dict):
        return options
    return {
        name: stand_in(value) if is_secret(str(name)) and isinstance(value, str) and "{" in value else value
        for name, value in options.items()
    }


class _TaskWithoutVault(Task):
    def __init__(
        self, task: Task, loader: DataLoader, variables: dict[str, Any], folder: Path, warnings: list[str]
    ) -> None:
        super().__init__(copy.copy(task._action), variables)
        self.run_folder, self._loader, self._variables, self._warnings = folder, loader, variables, warnings

    def warn(self, texts: Iterable[str]) -> None:
        self._warnings.extend(texts)

    def variables(self, names: Iterable[str]) -> dict[str, Any]:
        values = {}
        for name in filter(self._variables.__contains__, names):
            with located(f"{name} of {self.host}"):
                values.update(self._one(name))
                if _STAND_IN in str(plain(_without_keys(name, values.get(name)))):
                    raise FabricError("it takes a value from Vault, which is not opened here. Only keys may do that.")
        return values

    def _one(self, name: str) -> dict[str, Any]:
        """The variable, if it is set. Any vault_* variable that it lacks gets a stand-in."""
        while True:
            self._action._templar = Templar(loader=self._loader, variables=self._variables)
            try:
                return super().variables([name])
            except FabricError as error:
                missing = re.search(r"'(vault_\w+)' is undefined", str(error))
                if not missing or missing[1] in self._variables:
                    raise
                self._variables[missing[1]] = stand_in(missing[1])
            except AnsibleError as error:
                raise FabricError(str(error)) from None


def _without_keys(name: str, value: object) -> object:
    if name in _OPTIONS and isinstance(value, dict):
        return [item for option, item in value.items() if not is_secret(str(option))]
    return value
