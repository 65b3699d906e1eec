"""A switch's command shell as tasks see it, and the way to the one that the connection plugin keeps."""

from __future__ import annotations

import json
import socket
from collections.abc import Callable
from typing import Any, Protocol

from ansible.module_utils.connection import recv_data, request_builder, send_data

from .._model.errors import FabricError
from .._system.parameters import Parameters, Result, Task

FAILED, REFUSED = 1, 2  # The codes of JSON-RPC errors.
WIZARD_ANSWERED = (
    "The first-login questions were answered: admin has the inventory's password, monitor has a random one, and "
    "password hardening is off."
)


class RefusedError(FabricError):
    """The switch answered with a `%` line. The session goes on."""


class Shell(Protocol):
    def open(self, first_login: bool = False) -> list[str]: ...

    def about(self) -> dict[str, Any]: ...

    def show(self, command: str) -> str: ...

    def configure(self, command: str) -> str: ...

    def wipe(self, command: str, timeout: float) -> list[str]: ...


SwitchTask = Callable[[Shell, Parameters, bool], Result]  # The third argument is check mode.


class RemoteShell:
    """Unlike Ansible's client it stays connected, and has the session to itself until it leaves."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._socket = socket.socket(socket.AF_UNIX)

    def __enter__(self) -> RemoteShell:
        try:
            self._socket.connect(self._path)
        except OSError:
            self.__exit__()
            raise FabricError("the process that keeps the switch's session has ended. Run again.") from None
        return self

    def __exit__(self, *exception: object) -> None:
        self._socket.close()

    def call(self, method: str, *arguments: object) -> Any:
        try:
            send_data(self._socket, json.dumps(request_builder(method, *arguments)).encode())
            reply = json.loads(recv_data(self._socket) or "")
        except (OSError, ValueError):
            raise FabricError("the process that keeps the switch's session has ended. Run again.") from None
        if error := reply.get("error"):
            raise (RefusedError if error["code"] == REFUSED else FabricError)(error["message"], **error["result"])
        return reply["result"]

    def open(self, first_login: bool = False) -> list[str]:
        return list(self.call("open", first_login))

    def about(self) -> dict[str, Any]:
        return dict(self.call("about"))

    def show(self, command: str) -> str:
        return str(self.call("show", command))

    def configure(self, command: str) -> str:
        return str(self.call("configure", command))

    def wipe(self, command: str, timeout: float) -> list[str]:
        return list(self.call("wipe", command, timeout))


def through_socket(path: str | None, task: SwitchTask) -> Task:
    def connected(params: Parameters, check_mode: bool) -> Result:
        if not path:
            raise FabricError("a switch needs `ansible_connection: ibfabric.core.mlnx_os` in the inventory.")
        with RemoteShell(path) as shell:
            return task(shell, params, check_mode)

    return connected
