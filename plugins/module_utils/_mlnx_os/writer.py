"""Sends changes, and keeps the account of them that a result or a failure gives."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from .._model.errors import FabricError
from .shell import RefusedError, Shell


class Writer:
    def __init__(self, shell: Shell) -> None:
        self.shell = shell
        self.commands: list[str] = []
        self.warnings: list[str] = []
        self.extras: dict[str, Any] = {}
        self.has_changed = False

    def send(self, commands: Iterable[str]) -> None:
        for command in commands:
            with self.sending(command):
                self.shell.configure(command)

    @contextmanager
    def sending(self, command: str) -> Iterator[None]:
        try:
            yield
        except FabricError as error:
            if not isinstance(error, RefusedError):  # Without an answer, it may have been carried out.
                self.has_changed = True
            error.result["failed_command"] = command
            raise
        self.commands.append(command)
        self.has_changed = True

    def result(self) -> dict[str, Any]:
        return {"changed": self.has_changed, "commands": self.commands, "warnings": self.warnings, **self.extras}

    @contextmanager
    def reporting(self) -> Iterator[None]:
        try:
            yield
        except FabricError as error:
            error.result = {**self.result(), **error.result}
            if self.commands:
                error.args = (
                    f"{error} `commands` lists the {len(self.commands)} that were carried out, which may not be "
                    "saved. Run again to finish.",
                )
            raise
