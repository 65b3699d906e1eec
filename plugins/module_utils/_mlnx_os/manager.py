"""The embedded subnet manager's settings."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import Any

from .._model.errors import FabricError, located
from .._model.values import parse_number
from .._system.waiting import wait_for
from .output import not_understood
from .shell import Shell
from .writer import Writer

FACTORY = {"enabled": False, "priority": 0, "routing_engines": [], "sweep_interval": 10}
_UNSETTLED = "*unknown*"
_POLL_SECONDS = 0.25
_SETTLING_SECONDS = 60

# Setting: (its word in `ib sm` commands, what `show ib sm` prints for it)
_SETTINGS = {
    "enabled": ("", r"enable|disable"),
    "priority": ("sm-priority", r"\d+"),
    "routing_engines": ("routing-engines", r"[\w-]+(?:[ ,]+[\w-]+)*"),
    "sweep_interval": ("sweep-interval", r"\d+(?: seconds?)?"),
}


def parse_settings(options: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that a task gives, checked."""
    wanted = {name: options[name] for name in _SETTINGS if options.get(name) is not None}
    for name, highest in (("priority", 15), ("sweep_interval", 0xFFFFFFFF)):
        if name in wanted:
            with located(name):
                wanted[name] = parse_number(wanted[name], 0, highest)
    if "routing_engines" in wanted:
        wanted["routing_engines"] = _engines(" ".join(wanted["routing_engines"]))
        for engine in wanted["routing_engines"]:
            if not re.fullmatch(r"[a-z][a-z0-9_-]*", engine):
                raise FabricError(f"routing_engines: {engine!r} is not the name of an engine, such as ftree or updn.")
    return wanted


def read_settings(shell: Shell, names: Iterable[str] = tuple(FACTORY)) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for name in names:
        word, pattern = _SETTINGS[name]
        text = _show(shell, f"show ib sm {word}".strip(), pattern)
        if name == "enabled":
            settings[name] = text == "enable"
        elif name == "routing_engines":
            settings[name] = _engines(text)
        else:
            settings[name] = int(text.split()[0])
    return settings


def is_running(shell: Shell) -> bool:
    """Whether the manager runs, which an enabled one may not."""
    return _show(shell, f"show ib smnode {shell.about()['hostname']} sm-running", "active|not active") == "active"


def ha_state(shell: Shell) -> dict[str, Any]:
    """The SM-HA group and role, as the latest prompt gave them."""
    about = shell.about()
    if about["group"] in (None, "standalone"):
        return {"ha_group": None, "ha_role": "standalone"}
    return {"ha_group": about["group"], "ha_role": about["role"].strip("*")}


def require_master(shell: Shell) -> None:
    def has_settled() -> bool:
        if shell.about()["role"] == _UNSETTLED:
            shell.show("show version")  # For a fresh prompt.
        return bool(shell.about()["role"] != _UNSETTLED)

    wait_for(has_settled, _SETTLING_SECONDS, _POLL_SECONDS, lambda: "the switch's SM-HA role to settle")
    about = shell.about()
    if about["role"] not in (None, "master"):
        raise FabricError(
            f"this switch's role in the SM-HA group {about['group']} is {about['role'].strip('*')}, and the master "
            "would overwrite a change made here. Connect to the group's virtual IP address, which leads to the master."
        )


class ManagerChange:
    def __init__(self, shell: Shell, wanted: Mapping[str, Any], survives_reset: bool = False) -> None:
        """With `survives_reset`, settings that the task leaves out are put back after the reset."""
        self._shell = shell
        self.before = read_settings(
            shell, FACTORY if survives_reset else dict.fromkeys(["enabled", "priority", *wanted])
        )
        self.after = {**self.before, **wanted}
        self.running = self.before["enabled"] and is_running(shell)
        self._wanted = self.after if survives_reset else wanted
        start = FACTORY if survives_reset else self.before
        self._differing = {name: value for name, value in self._wanted.items() if value != start[name]}

    def first_commands(self) -> list[str]:
        return ["no ib sm"] if self._differing.get("enabled") is False else []

    def last_commands(self) -> list[str]:
        """The settings, and then the start, so that it never sweeps with anything that is about to change."""
        commands = [_command(name, value) for name, value in self._differing.items() if name != "enabled"]
        if self._differing.get("enabled"):
            commands.append("ib sm")
        return commands

    def verify(self, writer: Writer, timeout: float) -> None:
        enabled = self._wanted.get("enabled")

        def faults() -> list[str]:
            shown = read_settings(self._shell, self._differing)
            found = [f"{name} is {value}" for name, value in shown.items() if value != self._differing[name]]
            if enabled is not None:
                self.running = is_running(self._shell)
                if self.running != enabled:
                    found.append("it is enabled, but does not run" if enabled else "it still runs")
            return found

        is_as_wanted = not self._differing and enabled in (None, self.running)
        if not is_as_wanted and not wait_for(
            lambda: not faults(), timeout, _POLL_SECONDS, lambda: "its subnet manager"
        ):
            raise FabricError(
                f"after {timeout:g} s the subnet manager is not as asked: {', '.join(faults())}. "
                "`show ib sm log` on the switch may say why."
            )
        if self.running and self.before["enabled"] and (engines := self._differing.get("routing_engines")):
            in_use = self._shell.show("show ib sm routing-info").strip()
            if in_use != engines[0]:
                writer.warnings.append(
                    f"The subnet manager reports the routing {in_use!r}, not {engines[0]}. It may need a restart "
                    "(enabled: false, then true), or the engine may not suit the topology."
                )

    def states(self) -> tuple[dict[str, Any], ...]:
        return {"subnet manager": self.before}, {"subnet manager": self.after}


def _command(name: str, value: Any) -> str:
    word = _SETTINGS[name][0]
    if value == []:
        return f"no ib sm {word}"
    if isinstance(value, list):
        value = " ".join(value)
    return f"ib sm {word} {value}"


def _engines(text: str) -> list[str]:
    return [engine for engine in text.lower().replace(",", " ").split() if engine != "none"]


def _show(shell: Shell, command: str, pattern: str) -> str:
    text = shell.show(command).strip()
    if not re.fullmatch(pattern, text):
        raise not_understood(command, text)
    return text
