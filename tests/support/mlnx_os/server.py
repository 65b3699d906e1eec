"""A switch's life, and its SSH server."""

import json
import logging
import socket
import threading
from contextlib import suppress
from copy import deepcopy

import paramiko

from support.mlnx_os.shell import Shell
from support.mlnx_os.state import HDR, Behaviour, Configuration, Faults

PASSWORD = "sw-Secret-7"
_SESSION_COMMANDS = ("no cli session paging enable", "enable")

logging.getLogger("paramiko").addHandler(logging.NullHandler())


class Switch:
    """Listens from the start. Unless `factory`, it has a host name, and `PASSWORD` for admin."""

    def __init__(self, name="sw1", model=HDR, split_ready=True, factory=False, cabled=(), manager=None, **behaviour):
        self.name, self.model, self.split_ready, self.cabled, self.manager = (
            name,
            model,
            split_ready,
            set(cabled),
            manager,
        )
        self.behaviour, self.faults = Behaviour(**behaviour), Faults()
        self.guid = manager.guid if manager else 0x0002C90200B000FF
        self.running = Configuration() if factory else Configuration(name, {"admin": PASSWORD}, asks_wizard=False)
        self.saved = deepcopy(self.running)
        self.logins, self.commands = [], []  # (user, password or "key", whether accepted), and lines as typed.
        self.on_event = lambda kind, text: None  # Called for each "login", "command", "done" and "reset".
        self.routing, self.sm_polls = None, 0  # The engine of the manager, while it runs.
        self.host_key = paramiko.ECDSAKey.generate()
        self.other_host_keys = []
        self._refusals, self._transports = 0, []
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    @property
    def has_unsaved_changes(self):
        return self.running != self.saved

    @property
    def writes(self):
        return [line for line in self.commands if not line.startswith("show ") and line not in _SESSION_COMMANDS]

    @property
    def known_hosts_line(self):
        return f"[127.0.0.1]:{self.port} {self.host_key.get_name()} {self.host_key.get_base64()}\n"

    def host_variables(self, known_hosts):
        return {
            "ansible_connection": "ibfabric.core.mlnx_os",
            "ansible_host": "127.0.0.1",
            "ansible_port": self.port,
            "ansible_user": "admin",
            "ansible_password": PASSWORD,
            "ansible_timeout": 60,
            "ansible_ssh_common_args": f"-F /dev/null -o UserKnownHostsFile={known_hosts}",
        }

    def invented(self, text):
        """Marks text that no source gives."""
        return "zzz" if self.behaviour.garbles_invented_text else text

    def record(self, line):
        self.commands.append(line)
        self.on_event("command", line)
        return len(self.commands) - 1

    def after_command(self):
        """Also for tests that have changed `running` themselves."""
        config = self.running
        if not config.sm_enabled:
            self.routing, self.sm_polls = None, 0
        elif not self.routing:
            self.routing = (config.routing_engines or ["minhop"])[0]
        if self.manager:
            self.manager.follow(config)
        self.on_event("done", "")

    def cut(self):
        self.faults.is_away = self.faults.stays_away
        raise EOFError

    def reboot(self):
        self._refusals = self.behaviour.boot_refusals
        self.running = Configuration()
        self.after_command()
        self.running = deepcopy(self.saved)
        self.after_command()
        self.drop_connections()

    def reset(self):
        self.on_event("reset", "")
        self.split_ready, self.saved = True, Configuration(asks_wizard=self.behaviour.reset_asks_wizard)
        if self.behaviour.reset_changes_host_key:
            self.host_key = paramiko.ECDSAKey.generate()
        self.reboot()

    def drop_connections(self):
        while self._transports:
            self._transports.pop().close()

    def stop(self):
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        self.drop_connections()
        if self.manager:
            self.manager.stop()

    def _accept(self):
        with suppress(OSError):
            while True:
                client = self._listener.accept()[0]
                if self._refusals or self.faults.is_away:
                    self._refusals = max(0, self._refusals - 1)
                    client.close()
                else:
                    threading.Thread(target=self._serve, args=[client], daemon=True).start()

    def _serve(self, client):
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with suppress(EOFError, OSError, paramiko.SSHException), paramiko.Transport(client) as transport:
            self._transports.append(transport)
            for key in (self.host_key, *self.other_host_keys):
                transport.add_server_key(key)
            if self.behaviour.old_algorithms:
                transport._preferred_kex = ("diffie-hellman-group14-sha1",)
            door = _Door(self)
            transport.start_server(server=door)
            channel = transport.accept(60)
            if channel and door.wants_shell.wait(60):
                Shell(self, channel, transport.get_username()).run()


class _Door(paramiko.ServerInterface):
    def __init__(self, switch):
        self.switch, self.wants_shell, self.user = switch, threading.Event(), None

    def get_allowed_auths(self, username):
        return "publickey," + ("keyboard-interactive" if self.switch.behaviour.keyboard_interactive else "password")

    def check_auth_password(self, username, password):
        if self.switch.behaviour.keyboard_interactive:
            return paramiko.AUTH_FAILED
        return self._judge(username, password, self.switch.running.passwords.get(username) == password)

    def check_auth_interactive(self, username, submethods):
        self.user = username
        return paramiko.InteractiveQuery("", "", ("Password: ", False))

    def check_auth_interactive_response(self, responses):
        return self._judge(self.user, responses[0], self.switch.running.passwords.get(self.user) == responses[0])

    def check_auth_publickey(self, username, key):
        return self._judge(username, "key", key.get_base64() in self.switch.running.authorized_keys)

    def check_channel_request(self, kind, chanid):
        return paramiko.OPEN_SUCCEEDED if kind == "session" else paramiko.OPEN_FAILED_ADMINISTRATIVELY_PROHIBITED

    def check_channel_pty_request(self, *arguments):
        return True

    def check_channel_shell_request(self, channel):
        self.wants_shell.set()
        return True

    def _judge(self, user, secret, is_accepted):
        self.switch.logins.append((user, secret, is_accepted))
        self.switch.on_event("login", f"{user} {'accepted' if is_accepted else 'rejected'}")
        return paramiko.AUTH_SUCCESSFUL if is_accepted else paramiko.AUTH_FAILED


def write_inventory(folder, switches, group="ib_switches"):
    """Writes known_hosts and switches.yml, and returns the latter."""
    known_hosts, inventory = folder / "known_hosts", folder / "switches.yml"
    known_hosts.write_text("".join(switch.known_hosts_line for switch in switches))
    hosts = {switch.name: switch.host_variables(known_hosts) for switch in switches}
    inventory.write_text(json.dumps({group: {"hosts": hosts}}, indent=2))
    return inventory
