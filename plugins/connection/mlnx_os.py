# Copyright (c) The ibfabric.core maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: mlnx_os
short_description: Reach the command shell of an MLNX-OS InfiniBand switch
version_added: 0.2.0
description:
  - Logs in over SSH with netmiko when a switch module first needs it. Ansible's persistent connection keeps that
    session until the run ends, or until C(meta) resets the connection.
  - Other modules, fact gathering included, run on the controller. C(become) is ignored.
  - A rejected password is not tried again in the same run, because failed logins lock the account.
  - Jump hosts and known hosts come from OpenSSH's configuration and from O(ssh_common_args).
author: The ibfabric.core maintainers (!UNKNOWN)
requirements:
  - netmiko >= 4.8, < 5
  - OpenSSH's client
options:
  host:
    description: The switch's name or address.
    type: str
    vars:
      - name: inventory_hostname
      - name: ansible_host
  port:
    description: The SSH port, if not the one in OpenSSH's configuration or V(22).
    type: int
    ini:
      - {section: defaults, key: remote_port}
    env:
      - name: ANSIBLE_REMOTE_PORT
    vars:
      - name: ansible_port
      - name: ansible_ssh_port
    keyword:
      - name: port
  remote_user:
    description: The account, by default V(admin). Changes need the switch's admin role.
    type: str
    ini:
      - {section: defaults, key: remote_user}
    env:
      - name: ANSIBLE_REMOTE_USER
    vars:
      - name: ansible_user
      - name: ansible_ssh_user
    cli:
      - name: user
    keyword:
      - name: remote_user
  password:
    description: The account's password. After a reset, V(admin) is given this password again.
    type: str
    vars:
      - name: ansible_password
      - name: ansible_ssh_pass
      - name: ansible_ssh_password
  factory_password:
    description: The password of V(admin) on a switch without a configuration. Only a task that may reset tries it.
    type: str
    default: admin
    vars:
      - name: ansible_mlnx_os_factory_password
  private_key_file:
    description: The private key. With neither this nor a password, the agent and OpenSSH's identity files are tried.
    type: path
    ini:
      - {section: defaults, key: private_key_file}
    env:
      - name: ANSIBLE_PRIVATE_KEY_FILE
    vars:
      - name: ansible_private_key_file
      - name: ansible_ssh_private_key_file
    cli:
      - name: private_key_file
        option: --private-key
  host_key_checking:
    description: Whether the switch's key must be in a known_hosts file, after a reset too. No key is ever added there.
    type: bool
    default: true
    ini:
      - {section: defaults, key: host_key_checking}
      - {section: ssh_connection, key: host_key_checking}
    env:
      - name: ANSIBLE_HOST_KEY_CHECKING
      - name: ANSIBLE_SSH_HOST_KEY_CHECKING
    vars:
      - name: ansible_host_key_checking
      - name: ansible_ssh_host_key_checking
  ssh_common_args:
    description:
      - Arguments as for C(ssh). Those that count are C(-F), C(-J), C(ProxyJump), C(ProxyCommand), C(HostName),
        C(HostKeyAlias), C(IdentityFile), C(UserKnownHostsFile), C(GlobalKnownHostsFile) and
        C(StrictHostKeyChecking=no).
    type: str
    default: ""
    ini:
      - {section: ssh_connection, key: ssh_common_args}
    env:
      - name: ANSIBLE_SSH_COMMON_ARGS
    vars:
      - name: ansible_ssh_common_args
    cli:
      - name: ssh_common_args
  ssh_args:
    description: More arguments like O(ssh_common_args), which come before those.
    type: str
    ini:
      - {section: ssh_connection, key: ssh_args}
    env:
      - name: ANSIBLE_SSH_ARGS
    vars:
      - name: ansible_ssh_args
      - name: ansible_mlnx_os_ssh_args
  ssh_extra_args:
    description: More arguments like O(ssh_common_args), which come after those.
    type: str
    ini:
      - {section: ssh_connection, key: ssh_extra_args}
    env:
      - name: ANSIBLE_SSH_EXTRA_ARGS
    vars:
      - name: ansible_ssh_extra_args
    cli:
      - name: ssh_extra_args
  timeout:
    description: Seconds to wait for the switch's SSH server.
    type: int
    default: 10
    ini:
      - {section: defaults, key: timeout}
    env:
      - name: ANSIBLE_TIMEOUT
    vars:
      - name: ansible_timeout
      - name: ansible_ssh_timeout
    cli:
      - name: timeout
  persistent_command_timeout:
    description: Seconds for which the switch may be silent during a command or the login.
    type: int
    default: 60
    ini:
      - {section: persistent_connection, key: command_timeout}
    env:
      - name: ANSIBLE_PERSISTENT_COMMAND_TIMEOUT
    vars:
      - name: ansible_command_timeout
  persistent_connect_timeout:
    description: Seconds after which an unused session is closed. The next task logs in again.
    type: int
    default: 600
    ini:
      - {section: persistent_connection, key: connect_timeout}
    env:
      - name: ANSIBLE_PERSISTENT_CONNECT_TIMEOUT
    vars:
      - name: ansible_connect_timeout
  persistent_log_messages:
    description: Cannot be set, because Ansible's log of a persistent connection would hold the password.
    type: bool
    default: false
    version_added: 0.3.0
"""

import hashlib
import json
import os
import signal
import threading
import time
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any, cast

from ansible import constants
from ansible.errors import AnsibleConnectionFailure
from ansible.executor.task_executor import start_connection
from ansible.playbook.play_context import PlayContext
from ansible.plugins.connection import NetworkConnectionBase

from ..module_utils._mlnx_os.shell import RefusedError, RemoteShell
from ..module_utils._model.errors import FabricError
from ..plugin_utils._mlnx_os.session import Session
from ..plugin_utils._mlnx_os.ssh_target import ADMIN, Settings

_WATCH_SECONDS = 0.5


class Connection(NetworkConnectionBase):
    """Ansible makes one for each task, and one in the persistent process, which holds the session."""

    transport = "ibfabric.core.mlnx_os"
    has_pipelining = True
    always_pipeline_modules = True
    # `socket_path` starts the process. Ansible would start it for tasks that run no module too, and would give one
    # process to switches that have the same address behind different jump hosts.
    force_persistence = False

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._session: Session | None = None
        self._in_use = threading.Lock()
        self._last_used = time.monotonic()

    # In a task.

    @property
    def socket_path(self) -> str:
        """The socket of the switch's persistent process, which has been given this task's settings."""
        settings = self._settings()
        pointer = _socket_pointer(settings)
        if not pointer.exists():
            context = PlayContext()
            context.connection, context.remote_addr = self.transport, str(pointer)  # Ansible names the socket by these.
            # Ansible's clock would limit a whole call, even a reboot. The session limits only silence.
            path = start_connection(context, {"persistent_command_timeout": 0}, "mlnx_os")
            with suppress(FileExistsError):
                pointer.symlink_to(path)
        path = os.readlink(pointer)
        try:
            RemoteShell(path).request("use_settings", asdict(settings), os.getcwd())
        except FabricError as error:
            raise AnsibleConnectionFailure(str(error)) from None
        return path

    def set_become_plugin(self, plugin: object) -> None:
        """Does nothing. The session enters enable mode by itself, and nothing should run as root on the controller."""

    def reset(self) -> None:
        """Logs out. Ansible calls it in the persistent process when a play ends, and outside it for `meta`."""
        if self._session:
            self.call_session("close")
        else:
            with suppress(FabricError):
                RemoteShell(os.path.realpath(_socket_pointer(self._settings()))).request("reset")

    def _connect(self) -> Connection:
        return self

    def _settings(self) -> Settings:
        option: Any = self.get_option
        context, config = self._play_context, vars(constants)
        return Settings(
            host=option("host") or context.remote_addr,
            state_dir=os.path.join(os.path.expanduser(config["ANSIBLE_HOME"]), "ibfabric"),
            run_dir=config["DEFAULT_LOCAL_TMP"],
            port=option("port"),
            user=option("remote_user") or ADMIN,
            password=option("password") or context.password or None,
            factory_password=option("factory_password"),
            private_key_file=option("private_key_file"),
            ssh_args=" ".join(
                option(name) for name in ("ssh_args", "ssh_common_args", "ssh_extra_args") if option(name)
            ),
            host_key_checking=option("host_key_checking"),
            timeout=option("timeout"),
            command_timeout=option("persistent_command_timeout"),
            idle_timeout=option("persistent_connect_timeout"),
        )

    # In the persistent process.

    def use_settings(self, settings: dict[str, Any], folder: str) -> None:
        os.chdir(folder)  # SSH arguments may hold relative paths.
        if self._session:
            self._session.settings = Settings(**settings)
        else:
            self._session = Session(Settings(**settings))
            threading.Thread(target=self._watch, args=[self._session], daemon=True).start()
        # Ansible's clock would end an idle process, which must remember rejected passwords until the run ends.
        self.set_option("persistent_connect_timeout", 0)  # type: ignore[no-untyped-call]

    def call_session(self, method: str, *arguments: object) -> str:
        """JSON with the method's `value` or its `error`. Ansible would pass on only the text of an exception."""
        session = cast(Session, self._session)
        with self._in_use:
            try:
                return json.dumps({"value": getattr(session, method)(*arguments)})
            except FabricError as error:
                refused = isinstance(error, RefusedError)
                return json.dumps({"error": str(error), "refused": refused, "result": error.result})
            except Exception:
                session.close()  # A late answer would be taken for the next command's.
                raise
            finally:
                self._last_used = time.monotonic()

    def close(self) -> None:
        if self._session:
            self._session.close()
            Path(f"{self._socket_path}.lock").unlink(missing_ok=True)
        super().close()

    def _watch(self, session: Session) -> None:
        """Logs out of an idle session, and ends the process when the run has ended."""
        while self._is_run_alive(session.settings):
            if self._in_use.acquire(blocking=False):
                if time.monotonic() > self._last_used + session.settings.idle_timeout:
                    session.close()
                self._in_use.release()
            time.sleep(_WATCH_SECONDS)
        super().close()
        os.kill(os.getpid(), signal.SIGTERM)

    def _is_run_alive(self, settings: Settings) -> bool:
        try:
            os.kill(int(str(self._ansible_playbook_pid)), 0)
        except OSError:
            return False
        return os.path.isdir(settings.run_dir)


def _socket_pointer(settings: Settings) -> Path:
    """A symbolic link to the switch's socket, in the run's private folder. It saves later tasks a second each."""
    identity = f"{settings.user}@{settings.host}:{settings.port} {settings.ssh_args}"
    return Path(settings.run_dir, hashlib.sha256(identity.encode()).hexdigest()[:12])
