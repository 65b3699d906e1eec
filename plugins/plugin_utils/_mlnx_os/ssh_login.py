"""One SSH login, through netmiko."""

from __future__ import annotations

import codecs
import os
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Any

from ...module_utils._model.errors import FabricError
from .._libraries import library
from .ssh_target import Settings, SshTarget, UnreachedError
from .terminal import Screen

_KEEPALIVE_SECONDS = 30
# Host key algorithm: the type of its key in known_hosts
_KEY_TYPES = {
    "ssh-ed25519": "ssh-ed25519",
    "ecdsa-sha2-nistp256": "ecdsa-sha2-nistp256",
    "ecdsa-sha2-nistp384": "ecdsa-sha2-nistp384",
    "ecdsa-sha2-nistp521": "ecdsa-sha2-nistp521",
    "rsa-sha2-512": "ssh-rsa",
    "rsa-sha2-256": "ssh-rsa",
    "ssh-rsa": "ssh-rsa",
}


class RejectedError(FabricError):
    """The switch refused the credentials."""


class _NoCommonAlgorithmError(FabricError):
    pass


class SshLogin:
    def __init__(self, target: SshTarget, settings: Settings, password: str | None) -> None:
        self.fingerprint, self.address = "", target.address
        self._target = target
        self._known_keys = target.known_keys() if target.checks_host_key else set()
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        # A switch has keys of several types, and must show one that we know.
        unknown_types = self._unknown_key_algorithms()
        try:
            self._open(settings, password, unknown_types)
        except _NoCommonAlgorithmError:
            if not unknown_types:
                raise
            self._open(settings, password, [])  # It has none. The refusal of another key gives its fingerprint.

    @property
    def is_open(self) -> bool:
        channel = self._driver.remote_conn
        return not (channel.closed or channel.eof_received) and bool(channel.transport.is_active())

    def close(self) -> None:
        self._resources.close()

    def exchange(self, line: str | None, is_complete: Callable[[Screen], bool], silence: float) -> Screen:
        """The complete answer to a line. netmiko's own reads poll, and miss a closed channel."""
        screen, channel = Screen(), self._driver.remote_conn
        channel.settimeout(silence)
        try:
            if line is not None:
                self._driver.channel.read_channel()  # Whatever came unasked is no part of the answer.
                self._driver.channel.write_channel(line + "\n")
            while not is_complete(screen):
                received = channel.recv(65536)
                if not received:
                    raise EOFError
                screen.feed(self._decoder.decode(received))
                if key := screen.take_pager_key():
                    self._driver.channel.write_channel(key)
        except TimeoutError:
            last = next((text for text in reversed([*screen.lines, screen.last]) if text), "")
            raise UnreachedError(
                f"no prompt came within {silence:g} s, and the last output was {last!r}. "
                "If the switch is only slow, raise ansible_command_timeout."
            ) from None
        except (EOFError, OSError):
            raise UnreachedError("the connection to the switch was lost.") from None
        return screen

    def missing_host_key(self, client: object, hostname: str, key: Any) -> None:
        """Raises unless the key is known. paramiko asks this about each key, before it sends any credential."""
        self.fingerprint = key.fingerprint
        if self._target.checks_host_key and (key.get_name(), key.get_base64()) not in self._known_keys:
            fault = "differs from the one in known_hosts" if self._known_keys else "is not in known_hosts"
            raise FabricError(
                f"the host key of {self._target.name} {fault}, so no password was sent. It is {key.get_name()} "
                f"{key.fingerprint}. Compare that with the switch's console, put it in known_hosts, and run again."
            )

    def _unknown_key_algorithms(self) -> list[str]:
        """The host key algorithms for which known_hosts has no key of this switch, if it has any."""
        known = {key_type for key_type, _text in self._known_keys}
        if not known:
            return []
        return [algorithm for algorithm, key_type in _KEY_TYPES.items() if key_type not in known]

    def _open(self, settings: Settings, password: str | None, disabled_keys: list[str]) -> None:
        key_files = self._key_files(settings, password)
        with ExitStack() as resources:
            self._driver = library("netmiko").ConnectHandler(
                device_type="mellanox_mlnxos",
                host=self._target.host,
                port=self._target.port,
                username=settings.user,
                password=password,
                allow_agent=not password,
                disabled_algorithms={"keys": disabled_keys},
                sock=resources.enter_context(self._target.opened()),
                conn_timeout=settings.timeout,
                banner_timeout=settings.timeout,
                auth_timeout=settings.command_timeout,
                keepalive=_KEEPALIVE_SECONDS,
                auto_connect=False,
            )
            self._driver.key_file = key_files  # The constructor takes only one.
            self._driver.key_policy = self
            resources.callback(self._hang_up)
            self._log_in(settings)
            self._resources = resources.pop_all()

    def _hang_up(self) -> None:
        """netmiko's `disconnect` would type `exit`, even into a question."""
        with suppress(EOFError, OSError):  # A switch may close the connection between our last two messages.
            self._driver.paramiko_cleanup()

    def _key_files(self, settings: Settings, password: str | None) -> list[str]:
        if settings.private_key_file:
            if not os.path.isfile(settings.private_key_file):
                raise FabricError(f"the private key file {settings.private_key_file} does not exist.")
            return [settings.private_key_file]
        return [] if password else self._target.identity_files

    def _log_in(self, settings: Settings) -> None:
        errors, name = library("paramiko.ssh_exception"), self._target.name
        try:
            self._driver.establish_connection()
        except (errors.SSHException, EOFError, OSError) as wrapped:
            error = wrapped.__context__ or wrapped  # netmiko calls nearly everything a timeout.
            if isinstance(error, errors.IncompatiblePeer):
                raise _NoCommonAlgorithmError(
                    f"{name} offers only SSH algorithms that paramiko has dropped ({error}). Old firmware needs the "
                    "older ones: upgrade the switch, or `pip install 'netmiko[par4]'` on the controller."
                ) from None
            was_cut = any(word in str(error) for word in ("timeout", "EOF"))
            if isinstance(error, errors.AuthenticationException) and not was_cut:
                raise RejectedError(str(error)) from None
            if self.fingerprint and not (was_cut or settings.password) and isinstance(error, errors.SSHException):
                raise FabricError(
                    f"no key let {settings.user} in to {name} ({error}). "
                    "Set ansible_password or ansible_private_key_file."
                ) from None
            raise UnreachedError(f"no SSH session with {name} came about: {str(error) or 'it hung up'}.") from None
