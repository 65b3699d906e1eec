"""The way to a switch and the keys that it may show. OpenSSH works both out, so its settings mean the same here."""

from __future__ import annotations

import hashlib
import os
import re
import shlex
import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from ...module_utils._model.errors import FabricError

ADMIN = "admin"


class UnreachedError(FabricError):
    """Nothing was refused, so another try may succeed."""


@dataclass(frozen=True)
class Settings:
    host: str
    state_dir: str
    run_dir: str
    port: int | None = None
    user: str = ADMIN
    password: str | None = field(default=None, repr=False)
    factory_password: str = field(default=ADMIN, repr=False)
    private_key_file: str | None = None
    ssh_args: str = ""
    host_key_checking: bool = True
    timeout: float = 10
    command_timeout: float = 60
    idle_timeout: float = 600


class SshTarget:
    def __init__(self, settings: Settings) -> None:
        self._timeout = settings.timeout
        try:
            self._arguments = shlex.split(settings.ssh_args)
        except ValueError as error:
            raise FabricError(f"ansible_ssh_common_args cannot be read: {error}.") from None
        port = ["-p", str(settings.port)] if settings.port else []
        resolved = _run("ssh", "-G", *port, "-l", settings.user, *self._arguments, "--", settings.host)
        if resolved.returncode:
            raise FabricError(f"ssh does not accept the settings for {settings.host}: {resolved.stderr.strip()}")
        pairs = re.findall(r"(?m)^(\S+) (.*)$", resolved.stdout)
        self._options = dict(pairs)
        self.host, self.port = self._options["hostname"], int(self._options["port"])
        self.name = self.host if self.port == 22 else f"[{self.host}]:{self.port}"  # As in known_hosts.
        if alias := self._options.get("hostkeyalias"):
            self.name = alias
        self.checks_host_key = settings.host_key_checking and self._options["stricthostkeychecking"] != "false"
        identities = [os.path.expanduser(value) for name, value in pairs if name == "identityfile"]
        self.identity_files = list(filter(os.path.isfile, identities))

    @property
    def address(self) -> str:
        """A file name for the switch. Switches behind different jump hosts may have the same host and port."""
        address = f"{self.host}_{self.port}"
        if proxy := self._options.get("proxyjump") or self._options.get("proxycommand"):
            address += "_" + hashlib.sha256(proxy.encode()).hexdigest()[:8]
        return re.sub(r"[^\w.-]", "_", address)

    def known_keys(self) -> set[tuple[str, str]]:
        """Type and base64 text of each key that the known_hosts files hold for the switch."""
        files = f"{self._options['userknownhostsfile']} {self._options['globalknownhostsfile']}".split()
        entries = [
            line.split()
            for file in filter(os.path.isfile, map(os.path.expanduser, files))
            for line in _run("ssh-keygen", "-F", self.name, "-f", file).stdout.splitlines()
        ]
        revoked = {(entry[2], entry[3]) for entry in entries if entry[0] == "@revoked"}
        return {(entry[1], entry[2]) for entry in entries if entry[0][0] not in "#@"} - revoked

    @contextmanager
    def opened(self) -> Iterator[socket.socket]:
        command = self._proxy_command()
        if not command:
            try:
                direct = socket.create_connection((self.host, self.port), self._timeout)
            except OSError as error:
                raise UnreachedError(f"cannot reach {self.host} on port {self.port}: {error}.") from None
            with direct:
                direct.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                yield direct
            return
        ours, theirs = socket.socketpair()
        with ours:
            with theirs:
                proxy = subprocess.Popen(
                    f"exec {command}", shell=True, stdin=theirs.fileno(), stdout=theirs.fileno(), stderr=subprocess.PIPE
                )
            try:
                ours.settimeout(self._timeout)
                yield ours
            except UnreachedError as error:
                proxy.kill()
                with suppress(subprocess.TimeoutExpired):
                    if complaint := proxy.communicate(timeout=1)[1].decode(errors="replace").strip():
                        error.args = (f"{error} The jump host's command said: {complaint}",)
                raise
            finally:
                proxy.kill()
                proxy.wait()

    def answers(self) -> bool:
        """Whether an SSH server greets us. Nothing is sent to it."""
        try:
            with self.opened() as line:
                return bool(line.recv(1))
        except (UnreachedError, OSError):
            return False

    def _proxy_command(self) -> str:
        """The shell command that leads to the switch, or nothing if it is reached directly."""
        if jumps := self._options.get("proxyjump"):
            command = ["ssh", "-o", "BatchMode=yes"]
            if "-F" in self._arguments:
                command += ["-F", self._arguments[self._arguments.index("-F") + 1]]
            earlier, _comma, last = jumps.rpartition(",")
            if earlier:
                command += ["-J", earlier]
            last = re.sub(r"^ssh://|\[([\d.]+)\]", r"\1", last)
            return shlex.join([*command, "-W", f"[{self.host}]:{self.port}", f"ssh://{last}"])
        tokens = {"%h": shlex.quote(self.host), "%p": str(self.port), "%r": shlex.quote(self._options["user"])}
        return re.sub("%[hpr%]", lambda token: tokens.get(token[0], "%"), self._options.get("proxycommand", ""))


def _run(*command: str) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    except FileNotFoundError:
        raise FabricError(f"{command[0]} was not found. Install OpenSSH's client on the controller.") from None
