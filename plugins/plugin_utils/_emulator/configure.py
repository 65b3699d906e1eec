"""The commands of config mode."""

from __future__ import annotations

import re
from collections.abc import Callable
from copy import deepcopy
from typing import Protocol

from ...module_utils._lab.switch_hardware import EDR, NDR
from .show import interfaces
from .state import ENGINES, Partition
from .switch import Switch

_Handler = Callable[..., None]  # It gets the login, its switch, and the groups of its pattern.
_COMMANDS: list[tuple[str, _Handler]] = []


class Login(Protocol):
    switch: Switch
    mode: str | None
    ask: Callable[[str], str]


class CommandError(Exception):
    """Its text is printed after a percent sign."""


def configure(login: Login, line: str) -> bool:
    """Whether there is such a command."""
    for pattern, handler in _COMMANDS:
        if match := re.fullmatch(pattern, line):
            handler(login, login.switch, *match.groups())
            return True
    return False


def command(pattern: str) -> Callable[[_Handler], _Handler]:
    def register(handler: _Handler) -> _Handler:
        _COMMANDS.append((pattern, handler))
        return handler

    return register


def require(switch: Switch, condition: bool, invented_text: str) -> None:
    if not condition:
        raise CommandError(switch.invented(invented_text))


@command(r"configuration write|write memory")
def _write(login: Login, switch: Switch) -> None:
    switch.saved = deepcopy(switch.running)


@command(r"reload noconfirm")
def _reload(login: Login, switch: Switch) -> None:
    switch.reboot()


@command(r"system profile ib split-ready")
def _profile(login: Login, switch: Switch) -> None:
    require(switch, switch.model != EDR, "Not supported on this system")
    if switch.split_ready:
        raise CommandError("The current profile is already in use")
    warning = "Warning - confirming will cause system reboot and all configuration will be deleted"
    if login.ask(f"{warning}\nType 'yes' to confirm profile change: ") == "yes":
        switch.reset()


@command(r"interface ib (\S+) (no )?shutdown")
def _shutdown(login: Login, switch: Switch, name: str, no: str | None) -> None:
    require(switch, name in interfaces(switch), f"Interface {name} does not exist")
    (switch.running.shut_down.discard if no else switch.running.shut_down.add)(name)


@command(r"(no )?interface ib (\S+) (module-type qsfp-split-2|module-type qsfp|port-type split-2|port-type)( force)?")
def _split(login: Login, switch: Switch, no: str | None, name: str, words: str, force: str | None) -> None:
    config, behaviour = switch.running, switch.behaviour
    splits = words.endswith("split-2")
    if (
        switch.model == EDR
        or words.startswith("port-type") != (switch.model == NDR)
        or bool(no) != (words == "port-type")
    ):
        raise CommandError(f'Unrecognized command "{words.split()[0]}".')
    require(switch, switch.split_ready, "The system profile does not allow splitting")
    require(switch, name in interfaces(switch), f"Interface {name} does not exist")
    require(switch, splits == (name in switch.ports), f"Interface {name} already has this type")
    port = name if splits else name.rpartition("/")[0]
    whole, halves = {port}, {f"{port}/1", f"{port}/2"}
    old, new = (whole, halves) if splits else (halves, whole)
    require(switch, not behaviour.split_needs_shutdown or old <= config.shut_down, "Shut the interface down first")
    if (
        not force
        and login.ask(f"{switch.invented(f'{name} will be unmapped')}\nType 'YES' to confirm split: ") != "YES"
    ):
        return
    config.split ^= whole
    config.shut_down = config.shut_down - old | (new if behaviour.new_ports_are_shut_down else set())
    config.descriptions = {key: text for key, text in config.descriptions.items() if key not in old}
    if behaviour.split_ends_in_interface_mode:
        login.mode = f"config interface ib {name}"


@command(r"(no )?ib sm")
def _sm(login: Login, switch: Switch, no: str | None) -> None:
    switch.running.sm_enabled = not no


@command(r"ib sm (sm-priority|sweep-interval) (\S+)")
def _sm_number(login: Login, switch: Switch, word: str, number: str) -> None:
    highest = 15 if word == "sm-priority" else 36000  # The second limit is invented.
    is_unlimited = word == "sweep-interval" and switch.behaviour.takes_any_sm_setting
    if not re.fullmatch("[0-9]{1,10}", number) or (int(number) > highest and not is_unlimited):
        raise CommandError(f"Please enter an integer between 0 and {highest}.")
    setattr(switch.running, word.replace("-", "_"), int(number))


@command(r"no ib sm routing-engines|ib sm routing-engines (.+)")
def _engines(login: Login, switch: Switch, names: str | None) -> None:
    engines = (names or "").split()
    require(switch, switch.behaviour.takes_any_sm_setting or ENGINES.issuperset(engines), "Unknown routing engine")
    switch.running.routing_engines = engines


@command(r"ib partition (\S+) pkey (0x[0-9a-fA-F]{1,4})(?: force)?")
def _create(login: Login, switch: Switch, name: str, key: str) -> None:
    partitions, pkey = switch.running.partitions, int(key, 16)
    require(switch, all(each.pkey != pkey for each in partitions.values()), "This PKey is in use")
    partitions.setdefault(name, Partition(pkey)).pkey = pkey


@command(r"ib partition (\S+) (?:(ipoib)|mtu (2K|4K)|member (\S+) type (full|limited|both))( force)?")
def _set(
    login: Login,
    switch: Switch,
    name: str,
    ipoib: str | None,
    mtu: str | None,
    member: str | None,
    membership: str,
    force: str | None,
) -> None:
    partition = _partition(switch, name)
    member = member and _member(member)
    if force or _confirmed(login, name):
        partition.ipoib |= bool(ipoib)
        partition.mtu = mtu or partition.mtu
        if member:
            partition.members[member] = membership


@command(r"no ib partition (\S+)(?: (ipoib)| member (\S+))?")
def _remove(login: Login, switch: Switch, name: str, ipoib: str | None, member: str | None) -> None:
    partition = _partition(switch, name)
    require(switch, not member or _member(member) in partition.members, "No such member")
    if not _confirmed(login, name):
        return
    if member:
        del partition.members[_member(member)]
    elif ipoib:
        partition.ipoib = False
    else:
        del switch.running.partitions[name]


def _partition(switch: Switch, name: str) -> Partition:
    require(switch, name in switch.running.partitions, f"No partition {name}")
    return switch.running.partitions[name]


def _member(word: str) -> str:
    if not re.fullmatch(r"all|([0-9a-f]{2}:){7}[0-9a-f]{2}", word.lower()):
        raise CommandError("Invalid port GUID")
    return "ALL" if word.lower() == "all" else word.lower()


def _confirmed(login: Login, name: str) -> bool:
    caution = login.switch.invented("This may cut hosts off.")
    return name != "Default" or login.ask(f"{caution}\nType 'yes' to continue: ") == "yes"
