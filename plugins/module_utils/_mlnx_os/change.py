"""Everything that one task changes on one switch, in a safe order."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from .._model.errors import FabricError, first_few
from .._model.requests import Intent
from .manager import ManagerChange, read_settings, require_master
from .output import read_has_unsaved_changes
from .partition_plan import require_supported
from .partitioning import PartitionChange
from .reset import NEEDS_CONSENT, RESET_COMMAND, reset_switch
from .shell import Shell
from .splitting import SplitChange
from .unfinished import unfinished_change
from .writer import Writer

_SAVE_COMMAND = "configuration write"


@dataclass(frozen=True)
class Request:
    split_ports: Sequence[object] = ()
    unsplit_ports: Sequence[object] = ()
    manager: Mapping[str, Any] | None = None  # Empty reads the manager's state, and leaves it alone.
    partitions: Intent | None = None
    save: bool = False
    allow_link_down: bool = False
    allow_reset: bool = False
    backup_path: str | None = None
    reset_timeout: float = 0
    manager_timeout: float = 0
    finishes_reset: bool = False  # Whether to put back what an interrupted run's reset wiped.


class SwitchChange:
    """Making one only reads. With `may_write` and consent to a reset, it also answers the first-login questions."""

    def __init__(self, shell: Shell, request: Request, may_write: bool) -> None:
        self._shell, self._request, self._writer = shell, request, Writer(shell)
        intent = request.partitions
        if intent:
            require_supported(intent)
        login = shell.open(may_write and request.allow_reset)
        self._writer.warnings, self._writer.has_changed = login["notices"], login["changed"]

        self.ports = self.manager = self.partitions = None
        with self._writer.reporting():
            if request.split_ports or request.unsplit_ports:
                self.ports = SplitChange(shell, request.split_ports, request.unsplit_ports)
            self.needs_reset = bool(self.ports and self.ports.needs_reset)
            self.links_to_drop = self.ports.links_to_drop if self.ports else []

            # A task that manages the manager puts it back after a reset, and never with the factory's open partition.
            self._manages, self._unfinished = bool(request.manager or intent), unfinished_change(shell, "reset")
            self.restores_manager = self.needs_reset and self._manages
            wiped = self._wiped_earlier()
            if request.manager is not None:
                wanted = {**wiped.get("manager", {}), **request.manager}
                self.manager = ManagerChange(shell, wanted, self.restores_manager)
            if intent or self.restores_manager or wiped:
                listing = wiped.get("partitions", "")
                self.partitions = PartitionChange(shell, intent or Intent([]), self.restores_manager, listing)
                self._writer.warnings += self.partitions.warnings
            self._saves = request.save and (bool(self._changes()) or self._has_unsaved_changes())

    @property
    def is_partitions_only(self) -> bool:
        return bool(self.partitions and self.partitions.commands and self.partitions.commands == self._changes())

    def require_consent(self) -> None:
        request, faults = self._request, []
        if self.needs_reset and not (request.allow_reset and request.backup_path):
            faults.append(NEEDS_CONSENT)
        elif self.needs_reset and (reason := self._shell.about()["why_no_reset"]):
            faults.append(f"the switch needs a reset, which would lock this connection out: {reason}.")
        if self.links_to_drop and not request.allow_link_down:
            faults.append(
                f"the live links on {first_few(self.links_to_drop)} would go down. To accept that, set allow_link_down."
            )
        with self._writer.reporting():
            if faults:
                raise FabricError(
                    " Also, ".join(faults), needs_reset=self.needs_reset, links_to_drop=self.links_to_drop
                )
            configures_manager = self.manager and (self.manager.first_commands() or self.manager.last_commands())
            if configures_manager or (self.partitions and self.partitions.commands):
                require_master(self._shell)

    def predicted(self) -> dict[str, Any]:
        commands = self._changes()
        if self._saves:
            commands.append(_SAVE_COMMAND)
        return {**self._result(), "changed": bool(commands), "commands": commands}

    def carry_out(self) -> dict[str, Any]:
        """Partitions precede ports, so that hosts on new links find the fabric already closed."""
        writer, request = self._writer, self._request
        with writer.reporting():
            if self.needs_reset:
                self._reset()
            if self.manager:
                writer.send(self.manager.first_commands())
            if self.partitions:
                self.partitions.carry_out(writer)
            if self.ports:
                self.ports.carry_out(writer)
            if self.manager:
                writer.send(self.manager.last_commands())
                self.manager.verify(writer, request.manager_timeout)
            if self._saves or (request.save and writer.commands):
                writer.send([_SAVE_COMMAND])
                if self._has_unsaved_changes():
                    raise FabricError(f"the switch took `{_SAVE_COMMAND}`, but still shows unsaved changes.")
            if self._manages:
                self._unfinished.close()
        return self._result()

    def _reset(self) -> None:
        if self.manager and self.partitions:
            self._unfinished.write({"manager": self.manager.before, "partitions": self.partitions.listing})
        reset_switch(self._writer, str(self._request.backup_path), self._request.reset_timeout)
        for part in (self.ports, self.partitions):
            if part:
                part.read_after_reset()

    def _wiped_earlier(self) -> dict[str, Any]:
        """What an earlier run's reset wiped. The manager is started last, so once it is enabled, all is back."""
        wiped = (
            self._unfinished.read() if self._request.finishes_reset and self._manages and not self.needs_reset else {}
        )
        if not wiped or read_settings(self._shell, ["enabled"])["enabled"]:
            return {}
        self._writer.warnings.append(
            "An earlier run stopped after resetting the switch. The subnet manager's settings and partitions from "
            f"before it are put back, where the variables are silent. To do without them, delete "
            f"{self._unfinished.path}."
        )
        return wiped

    def _has_unsaved_changes(self) -> bool:
        return read_has_unsaved_changes(self._shell.show("show configuration files"))

    def _changes(self) -> list[str]:
        return [
            *([RESET_COMMAND] if self.needs_reset else []),
            *(self.manager.first_commands() if self.manager else []),
            *(self.partitions.commands if self.partitions else []),
            *(self.ports.commands() if self.ports else []),
            *(self.manager.last_commands() if self.manager else []),
        ]

    def _result(self) -> dict[str, Any]:
        diff: dict[str, dict[str, Any]] = {"before": {}, "after": {}}
        for part in (self.ports, self.manager, self.partitions):
            if part:
                for side, state in zip(diff.values(), part.states()):
                    side.update(state)
        result = {**self._writer.result(), "diff": diff}
        if self.ports:
            result.update(self.ports.result(), warnings=result["warnings"] + self.ports.warnings())
        return result
