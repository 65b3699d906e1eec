# Copyright (c) The ibfabric.core maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: mlnx_os
short_description: Reach the command shell of an MLNX-OS InfiniBand switch
version_added: 0.2.0
description:
  - Logs in over SSH with netmiko when a switch module first needs it, and keeps that session for the rest of the play.
  - Other modules, fact gathering included, run on the controller. C(become) is ignored.
  - A rejected password is not tried again in the same run, because failed logins lock the account.
  - Jump hosts and known hosts come from OpenSSH's configuration and from O(ssh_common_args).
author: The ibfabric.core maintainers (!UNKNOWN)
requirements:
  - netmiko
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
"""

import hashlib
import os
from contextlib import suppress
from functools import cached_property
from typing import Any

from ansible import constants
from ansible.errors import AnsibleConnectionFailure
from ansible.plugins.connection import ConnectionBase
from ansible.plugins.loader import connection_loader

from ..module_utils._mlnx_os.shell import RemoteShell
from ..module_utils._model.errors import FabricError
from ..plugin_utils._mlnx_os.keeper import ensure_keeper
from ..plugin_utils._mlnx_os.ssh_target import ADMIN, Settings


class Connection(ConnectionBase):
    transport = "ibfabric.core.mlnx_os"
    has_pipelining = True
    always_pipeline_modules = True
    _remote_is_local = True  # Modules run on the controller, under its Python.

    @property
    def socket_path(self) -> str:
        """Ansible hands this to each module, as the way to the session."""
        settings = self._settings()
        try:
            return ensure_keeper(_link_of(settings), settings, owner_pid=os.getppid())
        except FabricError as error:
            raise AnsibleConnectionFailure(str(error)) from None

    def set_become_plugin(self, plugin: object) -> None:
        """The session enters enable mode by itself, and nothing should run as root on the controller."""

    def exec_command(self, cmd: str, in_data: bytes | None = None, sudoable: bool = True) -> Any:
        return self._local.exec_command(cmd, in_data, sudoable=False)

    def put_file(self, in_path: str, out_path: str) -> None:
        self._local.put_file(in_path, out_path)

    def fetch_file(self, in_path: str, out_path: str) -> None:
        self._local.fetch_file(in_path, out_path)

    def reset(self) -> None:
        with suppress(FabricError), RemoteShell(os.path.realpath(_link_of(self._settings()))) as shell:
            shell.call("reset")

    def close(self) -> None:
        """Ansible calls this after every task, and the session outlives them."""

    def _connect(self) -> Connection:
        return self

    @cached_property
    def _local(self) -> Any:
        local = connection_loader.get("ansible.builtin.local", self._play_context.copy(), os.devnull)
        local.set_options()
        return local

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
            ssh_args=" ".join(filter(None, map(option, ("ssh_args", "ssh_common_args", "ssh_extra_args")))),
            host_key_checking=option("host_key_checking"),
            timeout=option("timeout"),
            command_timeout=option("persistent_command_timeout"),
            idle_timeout=option("persistent_connect_timeout"),
        )


def _link_of(settings: Settings) -> str:
    """In the run's private folder. Switches behind different jump hosts may share an address."""
    identity = f"{settings.user}@{settings.host}:{settings.port} {settings.ssh_args}"
    return os.path.join(settings.run_dir, hashlib.sha256(identity.encode()).hexdigest()[:12])
