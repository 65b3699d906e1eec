"""The process that keeps a switch's session from task to task.

Ansible's own helper for this starts a new Python for every task and host, which takes longer than splitting a whole
switch. This one is forked from the worker, with everything already imported.
"""

from __future__ import annotations

import fcntl
import json
import os
import shutil
import signal
import socket
import tempfile
import time
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ansible.module_utils.connection import recv_data, send_data

from ...module_utils._mlnx_os.shell import FAILED, REFUSED, RefusedError, RemoteShell
from ...module_utils._model.errors import FabricError
from .session import Session
from .ssh_target import Settings

_WATCH_SECONDS = 0.5
_METHODS = ("open", "about", "show", "configure", "wipe")


def ensure_keeper(link: str, settings: Settings, owner_pid: int) -> str:
    """Start one unless it runs, give it this task's settings, and return its socket. It ends with `owner_pid`.

    A socket's path holds only about 100 bytes. So the socket gets a short private folder, and `link` points to it.
    """
    with open(f"{link}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with suppress(FabricError), RemoteShell(os.path.realpath(link)) as shell:
            shell.call("settings", asdict(settings))
            return os.path.realpath(link)
        with socket.socket(socket.AF_UNIX) as listener:
            path = os.path.join(tempfile.mkdtemp(prefix="ibfabric-"), "switch")
            try:
                listener.bind(path)
            except OSError as error:
                os.rmdir(os.path.dirname(path))
                raise FabricError(f"cannot make the socket {path}: {error}. Shorten TMPDIR.") from None
            listener.listen(socket.SOMAXCONN)
            Path(link).unlink(missing_ok=True)
            os.symlink(path, link)
            if child := os.fork():
                os.waitpid(child, 0)
                return path
            try:
                os.setsid()
                if not os.fork():
                    _detach(listener.fileno())
                    _serve(listener, link, Session(settings), owner_pid)
            finally:
                os._exit(0)


def _detach(kept: int) -> None:
    """The worker's descriptors are covered, not closed, or its objects would write to whatever reuses the numbers."""
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGALRM):
        signal.signal(number, signal.SIG_DFL)
    null = os.open(os.devnull, os.O_RDWR)
    for descriptor in set(map(int, os.listdir("/dev/fd"))) - {kept, null}:
        os.dup2(null, descriptor, inheritable=descriptor <= 2)


def _serve(listener: socket.socket, link: str, session: Session, owner_pid: int) -> None:
    """One client at a time, so tasks that are delegated to one switch take turns.

    It outlasts an idle login, because it remembers which passwords were rejected.
    """
    listener.settimeout(_WATCH_SECONDS)
    last_used = time.monotonic()
    try:
        while os.path.exists(link):
            os.kill(owner_pid, 0)
            with suppress(OSError), listener.accept()[0] as client:
                while request := json.loads(recv_data(client) or "{}"):
                    answer = _answer(session, request["method"], *request["params"][0])
                    send_data(client, json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}).encode())
                last_used = time.monotonic()
            if time.monotonic() > last_used + session.settings.idle_timeout:
                session.close()
    finally:
        Path(link).unlink(missing_ok=True)  # First, so that it never points to a name that someone else could take.
        shutil.rmtree(os.path.dirname(listener.getsockname()), ignore_errors=True)
        session.close()


def _answer(session: Session, method: str, *arguments: Any) -> dict[str, Any]:
    """In Ansible's JSON-RPC, because Ansible itself sends `reset`, at a play's end and for `meta: reset_connection`."""
    try:
        if method == "settings":
            session.settings = Settings(**arguments[0])
        elif method == "reset":
            session.close()
        return {"result": getattr(session, method)(*arguments) if method in _METHODS else None}
    except FabricError as error:
        code = REFUSED if isinstance(error, RefusedError) else FAILED
        return {"error": {"code": code, "message": str(error), "result": error.result}}
    except Exception as error:  # The keeper has no terminal, so the task must report its faults.
        session.close()
        return {"error": {"code": FAILED, "message": f"the connection plugin failed: {error!r}", "result": {}}}
