"""An emulated switch in the test's own process."""

import json
from copy import deepcopy

from ansible_collections.ibfabric.core.plugins.module_utils._lab.switch_hardware import HDR, Hardware, port_names
from ansible_collections.ibfabric.core.plugins.plugin_utils._emulator import manager
from ansible_collections.ibfabric.core.plugins.plugin_utils._emulator.server import SshSwitch
from ansible_collections.ibfabric.core.plugins.plugin_utils._emulator.state import Configuration
from support.mlnx_os.faults import Faults, FaultyTerminal, Quirks

PASSWORD = "sw-Secret-7"
_SESSION_COMMANDS = ("no cli session paging enable", "enable")


class EmbeddedManager(manager.EmbeddedManager):
    """On the lab's first switch."""

    def __init__(self, lab_folder):
        ports = json.loads((lab_folder / "ports.json").read_text())
        super().__init__(lab_folder, next(int(port["guid"], 16) for port in ports if port["kind"] == "switch"))


class Switch(SshSwitch):
    """Unless `factory`, it has a host name, and `PASSWORD` for admin. A small `port_count` makes a test quicker."""

    terminal = FaultyTerminal

    def __init__(
        self, name="sw1", model=HDR, split_ready=True, factory=False, cabled=(), manager=None, port_count=None, **quirks
    ):
        self.faults, self.other_host_keys = Faults(), []
        self.logins, self.commands = [], []  # (user, password or "key", whether accepted), and lines as typed.
        self.on_event = lambda kind, text: None  # Called for each "login", "command", "done" and "reset".
        guid = manager.guid if manager else 0x0002C90200B000FF
        hardware = Hardware(name, guid, model, port_names(model)[:port_count], split_ready, cabled=cabled)
        super().__init__(hardware, PASSWORD, Quirks(**quirks), manager)
        if factory:
            self.running = Configuration()
            self.saved = deepcopy(self.running)

    @property
    def writes(self):
        return [line for line in self.commands if not line.startswith("show ") and line not in _SESSION_COMMANDS]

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
        return "zzz" if self.behaviour.garbles_invented_text else text

    def note(self, kind, text):
        if kind == "command":
            self.commands.append(text)
        self.on_event(kind, text)

    def after_command(self):
        super().after_command()
        self.on_event("done", "")

    def admits_connection(self):
        return super().admits_connection() and not self.faults.is_away

    def prepare(self, transport):
        super().prepare(transport)
        for key in self.other_host_keys:
            transport.add_server_key(key)
        if self.behaviour.old_algorithms:
            transport._preferred_kex = ("diffie-hellman-group14-sha1",)

    def takes_password(self, user, password):
        self.logins.append((user, password, is_accepted := super().takes_password(user, password)))
        return is_accepted

    def takes_key(self, user, key):
        self.logins.append((user, "key", is_accepted := super().takes_key(user, key)))
        return is_accepted


def write_inventory(folder, switches, group="ib_switches"):
    """Writes known_hosts and switches.yml, and returns the latter."""
    known_hosts, inventory = folder / "known_hosts", folder / "switches.yml"
    known_hosts.write_text("".join(switch.known_hosts_line for switch in switches))
    hosts = {switch.name: switch.host_variables(known_hosts) for switch in switches}
    inventory.write_text(json.dumps({group: {"hosts": hosts}}, indent=2))
    return inventory
