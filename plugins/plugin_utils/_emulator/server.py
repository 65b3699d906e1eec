"""An emulated switch behind an SSH server on loopback."""

from __future__ import annotations

import logging
import secrets
import socket
import threading
from contextlib import suppress
from functools import cache
from typing import Any, ClassVar

from ...module_utils._lab.switch_hardware import Hardware
from ...module_utils._lab.switches import ADDRESS
from .._libraries import library
from .manager import EmbeddedManager
from .state import Behaviour
from .switch import Switch
from .terminal import Terminal

_LOGIN_SECONDS = 60


class SshSwitch(Switch):
    terminal: ClassVar[type[Terminal]] = Terminal

    def __init__(
        self, hardware: Hardware, password: str, behaviour: Behaviour, manager: EmbeddedManager | None = None
    ) -> None:
        super().__init__(hardware, password, behaviour, manager)
        self.host_key = library("paramiko").ECDSAKey.generate()
        self._refusals = 0
        self._transports: set[Any] = set()
        self._listener = socket.create_server((ADDRESS, 0))
        self.port: int = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    @property
    def known_hosts_line(self) -> str:
        return f"[{ADDRESS}]:{self.port} {self.host_key.get_name()} {self.host_key.get_base64()}\n"

    def reboot(self) -> None:
        self._refusals = self.behaviour.boot_refusals
        super().reboot()
        self.drop_connections()

    def reset(self) -> None:
        if self.behaviour.reset_changes_host_key:
            self.host_key = library("paramiko").ECDSAKey.generate()
        super().reset()

    def drop_connections(self) -> None:
        for transport in list(self._transports):
            transport.close()

    def stop(self) -> None:
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        self.drop_connections()
        if self.manager:
            self.manager.stop()

    def admits_connection(self) -> bool:
        is_booting, self._refusals = self._refusals > 0, max(0, self._refusals - 1)
        return not is_booting

    def prepare(self, transport: Any) -> None:
        transport.add_server_key(self.host_key)

    def takes_password(self, user: str, password: str) -> bool:
        known = self.running.passwords.get(user)
        return isinstance(password, str) and bool(known and secrets.compare_digest(known.encode(), password.encode()))

    def takes_key(self, user: str, key: str) -> bool:
        return key in self.running.authorized_keys

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                client = self._listener.accept()[0]
                if self.admits_connection():
                    threading.Thread(target=self._serve, args=[client], daemon=True).start()
                else:
                    client.close()

    def _serve(self, client: socket.socket) -> None:
        paramiko, door = library("paramiko"), _door_class()(self)
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        transport = paramiko.Transport(client)
        self._transports.add(transport)
        with suppress(EOFError, OSError, paramiko.SSHException), transport:
            self.prepare(transport)
            transport.start_server(server=door)
            channel = transport.accept(_LOGIN_SECONDS)
            if channel and door.wants_shell.wait(_LOGIN_SECONDS):
                self.terminal(self, channel, transport.get_username()).run()
        self._transports.discard(transport)


@cache
def _door_class() -> type[_Door]:
    """The door with paramiko's defaults, which refuse all else: commands, forwarding and file transfer."""
    logging.getLogger("paramiko").addHandler(logging.NullHandler())
    return type("Door", (_Door, library("paramiko").ServerInterface), {})


class _Door:
    """What paramiko asks of a server."""

    def __init__(self, switch: SshSwitch) -> None:
        self.switch, self.wants_shell, self.user = switch, threading.Event(), ""
        self._paramiko = library("paramiko")

    def get_allowed_auths(self, username: str) -> str:
        return "publickey," + ("keyboard-interactive" if self.switch.behaviour.keyboard_interactive else "password")

    def check_auth_password(self, username: str, password: str) -> int:
        if self.switch.behaviour.keyboard_interactive:
            return int(self._paramiko.AUTH_FAILED)
        return self._judge(username, self.switch.takes_password(username, password))

    def check_auth_interactive(self, username: str, submethods: str) -> Any:
        self.user = username
        return self._paramiko.InteractiveQuery("", "", ("Password: ", False))

    def check_auth_interactive_response(self, responses: list[str]) -> int:
        return self._judge(self.user, self.switch.takes_password(self.user, "".join(responses)))

    def check_auth_publickey(self, username: str, key: Any) -> int:
        return self._judge(username, self.switch.takes_key(username, key.get_base64()))

    def check_channel_request(self, kind: str, chanid: int) -> int:
        paramiko = self._paramiko
        return int(paramiko.OPEN_SUCCEEDED if kind == "session" else paramiko.OPEN_FAILED_ADMINISTRATIVELY_PROHIBITED)

    def check_channel_pty_request(self, *arguments: object) -> bool:
        return True

    def check_channel_shell_request(self, channel: object) -> bool:
        self.wants_shell.set()
        return True

    def _judge(self, user: str, is_accepted: bool) -> int:
        self.switch.note("login", f"{user} {'accepted' if is_accepted else 'rejected'}")
        return int(self._paramiko.AUTH_SUCCESSFUL if is_accepted else self._paramiko.AUTH_FAILED)
