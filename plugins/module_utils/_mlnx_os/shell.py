"""A switch's command shell as tasks see it, and the way to the one that the connection plugin keeps."""

from __future__ import annotations

import fcntl
import json
from collections.abc import Callable
from typing import Any, Protocol

from ansible.module_utils.connection import Connection
from ansible.module_utils.connection import ConnectionError as RequestError

from .._model.errors import FabricError
from .._system.parameters import Parameters, Result, Task


class RefusedError(FabricError):
    """The switch answered with a `%` line. The session goes on."""


class Shell(Protocol):
    def open(self, first_login: bool = False) -> dict[str, Any]: ...

    def about(self) -> dict[str, Any]: ...

    def show(self, command: str) -> str: ...

    def configure(self, command: str) -> str: ...

    def wipe(self, command: str, timeout: float) -> list[str]: ...


SwitchTask = Callable[[Shell, Parameters, bool], Result]  # The third argument is check mode.


class RemoteShell:
    """The shell in Ansible's persistent process."""

    def __init__(self, path: str) -> None:
        self._connection = Connection(path)

    def request(self, method: str, *arguments: object) -> Any:
        """What that method of the connection plugin returns."""
        try:
            return getattr(self._connection, method)(*arguments)
        except RequestError as error:
            if hasattr(error, "code"):
                raise FabricError(f"the connection plugin failed: {error}") from None
            # Ansible's own message may quote the arguments, and so the password.
            raise FabricError("the process that keeps the switch's session has ended. Run again.") from None

    def _call(self, method: str, *arguments: object) -> Any:
        reply = json.loads(self.request("call_session", method, *arguments))
        if "value" in reply:
            return reply["value"]
        if reply["refused"]:
            raise RefusedError(reply["error"], **reply["result"])
        raise FabricError(reply["error"], **reply["result"])

    def open(self, first_login: bool = False) -> dict[str, Any]:
        return dict(self._call("open", first_login))

    def about(self) -> dict[str, Any]:
        return dict(self._call("about"))

    def show(self, command: str) -> str:
        return str(self._call("show", command))

    def configure(self, command: str) -> str:
        return str(self._call("configure", command))

    def wipe(self, command: str, timeout: float) -> list[str]:
        return list(self._call("wipe", command, timeout))


def through_socket(path: str | None, task: SwitchTask) -> Task:
    """The task, bound to the shell behind that socket."""

    def connected(params: Parameters, check_mode: bool) -> Result:
        if not path:
            raise FabricError("a switch needs `ansible_connection: ibfabric.core.mlnx_os` in the inventory.")
        with open(f"{path}.lock", "w") as lock:  # Tasks that are delegated to one switch take turns.
            fcntl.flock(lock, fcntl.LOCK_EX)
            return task(RemoteShell(path), params, check_mode)

    return connected
