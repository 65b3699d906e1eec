"""The command that runs another playbook on this run's site."""

from __future__ import annotations

import json
import re

from ansible import constants, context

from ..run import Run

# Of the extra variables, only these are repeated. Any other could hold a key.
_PLACES = ("fabric_dir", "fabric_topology", "fabric_cabling", "fabric_node_name_map")
_GROUPS = tuple(f"fabric_{name}_group" for name in ("managers", "switches", "ufm", "observers"))
_SWITCHES = {"ask_vault_pass": "--ask-vault-pass", "ask_pass": "--ask-pass", "become_ask_pass": "--ask-become-pass"}
_LISTS = {"inventory": "-i", "vault_ids": "--vault-id", "vault_password_files": "--vault-password-file"}
_VALUES = {"remote_user": "-u", "private_key_file": "--private-key"}


def playbook_command(run: Run, playbook: str, from_dump: bool) -> list[str]:
    """Its words, for the folder that this run was started in."""
    given = dict(context.CLIARGS)
    if _values(given.get("inventory")) == vars(constants)["DEFAULT_HOST_LIST"]:
        del given["inventory"]
    words = ["ansible-playbook"]
    for name, option in _LISTS.items():
        words += [word for value in _values(given.get(name)) for word in (option, value)]
    words += [word for name, option in _VALUES.items() if given.get(name) for word in (option, given[name])]
    words += [option for name, option in _SWITCHES.items() if given.get(name)]
    words.append(f"ibfabric.core.{playbook}")
    extra = _values(given.get("extra_vars"))
    words += [word for file in extra if file.startswith("@") for word in ("-e", file)]
    typed = set(re.findall(r"\w+", " ".join(text for text in extra if not text.startswith("@"))))
    values = {**run.task.variables(typed.intersection(_GROUPS)), **run.inventory.variables}
    names = [name for name in (*_PLACES, *_GROUPS) if name in typed and name in values]
    if "fabric_discover_from" in values:
        values["fabric_discover_from"] = values["fabric_discover_from"] if from_dump else ""
        names.append("fabric_discover_from")
    for name in names:
        is_plain = isinstance(values[name], str) and re.fullmatch(r"[\w./~+-]*", values[name])
        words += ["-e", f"{name}={values[name]}" if is_plain else json.dumps({name: values[name]})]
    return words


def _values(given: object) -> list[str]:
    return list(map(str, given)) if isinstance(given, (list, tuple)) else []
