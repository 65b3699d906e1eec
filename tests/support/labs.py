"""Labs for tests. Tables are read with infiniband-diags, not with the code under test."""

import json
import os
import re
import shlex
import signal
import subprocess
import threading
import time
from dataclasses import dataclass
from pathlib import Path

from ansible_collections.ibfabric.core.plugins.module_utils._lab.lab import manage_lab
from ansible_collections.ibfabric.core.plugins.module_utils._system.processes import Process
from support.modules import run_module, start_module

ISOLATING_DEFAULT = {"pkey": "0x7fff", "members": {"limited": ["ALL"], "full": ["SELF"]}}
DEFAULT_RULE = "Default=0x7fff, ipoib : ALL=limited, SELF=full;\n"
QUICK_TAKEOVER = {"sminfo_polling_timeout": 1000, "polling_retry_number": 4}


def host(number):
    """The port GUID of a host in a generated fat tree. The first manager is on host 0."""
    return f"0x{0x0002C90300A00001 + 0x10 * number:016x}"


def tenant(pkey, *hosts, **fields):
    return {"pkey": pkey, "members": {"full": [host(number) for number in hosts]}, **fields}


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)


@dataclass
class Manager:
    folder: Path
    variables: dict

    @property
    def options(self):
        return self.folder / "opensm.conf"

    @property
    def partitions(self):
        return self.folder / "partitions.conf"

    @property
    def log(self):
        return (self.folder / "opensm.log").read_text(errors="replace")

    @property
    def pid(self):
        return int((self.folder / "opensm.pid").read_text())

    def module(self, module, /, **arguments):
        return run_module(module, python=self.folder / "python", **arguments)

    def start_module(self, module, /, **arguments):
        return start_module(module, python=self.folder / "python", **arguments)

    def role_arguments(self, **arguments):
        own = {"port_guid": self.variables["opensm_port_guid"], "restart_command": [self.folder / "restart"]}
        return {"step": "apply", **own, **arguments}

    def apply(self, **arguments):
        """The role's transaction, without the seconds that a playbook costs."""
        return self.module("internal_opensm", **self.role_arguments(**arguments))

    def tool(self, *command):
        return subprocess.run([self.folder / "run", *command], capture_output=True, text=True, check=True).stdout

    @property
    def key_option(self):
        """What infiniband-diags need to send the M_Key of this manager's options."""
        keys = re.findall(r"(?m)^m_key\s+(0x[0-9a-fA-F]+|\d+)", self.options.read_text(errors="replace"))
        return ["-y", keys[-1]] if keys else []

    @property
    def has_swept(self):
        return (self.folder / "opensm-subnet.lst").exists()

    @property
    def state(self):
        """What the daemon says of itself, or None while it does not answer."""
        command = [self.folder / "run", "sminfo", *self.key_option, "-D", "0"]
        answer = subprocess.run(command, capture_output=True, text=True, check=False)
        state = re.search(r"SMINFO_(\w+)", answer.stdout)
        return state and state[1].lower()

    def stop(self, signal_name="TERM"):
        """With a standby in the lab, a plain kill can lose its query, for which it then waits for ever."""
        subprocess.run([self.folder / "stop", signal_name], check=True)

    def start_as_standby(self):
        subprocess.run([self.folder / "restart"], check=True)
        wait_until(lambda: self.state == "standby")

    def restart(self, waits=True):
        (self.folder / "opensm-subnet.lst").unlink(missing_ok=True)
        subprocess.run([self.folder / "restart"], check=True)
        wait_until(lambda: self.has_swept or not waits)

    def restart_with(self, *flags):
        """As an administrator would start it by hand. The lab's own `restart` has none of these flags."""
        script = self.folder.parent / "restart-by-hand"
        script.write_text(
            (self.folder / "restart").read_text().replace(" </dev/null", f" {shlex.join(flags)} </dev/null")
        )
        subprocess.run(["sh", script], check=True)
        wait_until(lambda: self.state in ("master", "standby"))

    def lids(self):
        rows = re.findall(r"(?m)^\w\w\s+(\d+)\s+\d+ (0x\w{16})", self.tool("ibnetdiscover", *self.key_option, "-p"))
        return {guid: lid for lid, guid in rows}

    def slots(self, *address):
        return re.findall(r"0x(\w{4})", self.tool("smpquery", *self.key_option, "pkeys", *address))

    def wait_for_signals(self):
        wait_until(lambda: Process.with_id(self.pid).catches(signal.SIGHUP))

    def tables(self, *hosts):
        """For each host: index 0, then the other keys in order of value."""
        lids = self.lids()
        tables = [self.slots(lids[host(number)]) for number in hosts]
        return [" ".join([first, *sorted(key for key in others if key != "0000")]) for first, *others in tables]


class Lab:
    def __init__(self, folder, packet_timeout=None, **parameters):
        """On a strict lab, a lost packet costs `packet_timeout` milliseconds for each try, not the program's own."""
        self.folder, self._console_lock = folder, threading.Lock()
        defaults = {"name": "lab", "topology": None, "hosts": 6, "managers": 1, "options": None, "partitions": None}
        self.parameters = {**defaults, "dir": str(folder), "group": "ib_subnet_managers", "timeout": 60}
        self.parameters.update({"start_managers": True, "strict": False, "agent_latency": 0, **parameters})
        self._started = []
        self.result = manage_lab({**self.parameters, "state": "present"}, False)
        self.managers = [
            Manager(Path(variables["opensm_config_file"]).parent, variables)
            for variables in self.result["managers"].values()
        ]
        self.master = self.managers[0]
        self.ports = json.loads((folder / "ports.json").read_text())
        if packet_timeout and self.parameters["strict"]:
            self.order(f"Timeout {packet_timeout}")

    def node_id(self, node):
        """The simulator's name for a host's number, or for the GUID of any end port, as text."""
        guid = host(node) if isinstance(node, int) else node
        return next(port["node_id"] for port in self.ports if port["guid"] == guid)

    def link_of(self, number):
        """A host's port, as the simulator names it."""
        return f'"{self.node_id(number)}"[1]'

    def uplink_of(self, description):
        """The simulator's name for a switch's first cable to another switch."""
        node = next(port["node_id"] for port in self.ports if port["description"] == description)
        cables = (self.folder / "fabric.net").read_text()
        number = re.search(rf'(?s)Switch\s+\d+ "{node}".*?\n(\[\d+\])\s*"S-', cables)[1]
        return f'"{node}"{number}'

    def console(self, command, number, *arguments):
        """Give the simulator a command about a host's port."""
        self.command(" ".join([command, self.link_of(number), *map(str, arguments)]))

    def command(self, line, prompts=1):
        """Returns what the simulator printed meanwhile."""
        with self._console_lock, (self.folder / "ibsim.log").open(errors="replace") as log:
            log.seek(0, os.SEEK_END)
            (self.folder / "console").write_text(line + "\n")
            printed = []
            wait_until(lambda: printed.append(log.read()) or "".join(printed).count("sim> ") >= prompts)
        return "".join(printed)

    def order(self, line, prompts=1):
        """Give one of the strict lab's own commands."""
        assert self.parameters["strict"]
        printed = self.command(line, prompts)
        assert "# done" in printed, printed

    def hang(self, node):
        """The node keeps its links and answers nothing."""
        self.order(f'Hang "{self.node_id(node)}"')

    def wake(self, node):
        self.order(f'Wake "{self.node_id(node)}"')

    def power_cycle(self, node):
        """The node loses its M_Key and its tables, and comes back with its links."""
        self.order(f'PowerCycle "{self.node_id(node)}"', prompts=3)

    def falsify(self, node, attribute, offset, value, **limits):
        """Put these bytes into the node's replies. Limits are `program` (a name's start), `modifier` and `times`."""
        words = [f"{name}={limit}" for name, limit in limits.items()]
        self.order(" ".join([f'Falsify "{self.node_id(node)}" {attribute} {offset} {value.hex()}', *words]))

    def wrong_keys(self):
        """For each packet so far: program, sender, target, method, attribute, had_key and is_violation."""
        return [json.loads(line) for line in (self.folder / "wrong-keys.log").read_text().split("\n")[:-1]]

    def tool_on(self, node, *command):
        """The finished process of a program on that host. It may have failed."""
        return subprocess.run(self._on(node, command), capture_output=True, text=True, check=False)

    def start_on(self, node, *command):
        """The running process of a program on that host, which ends with the lab. Its files go to `home_of(node)`."""
        with (self.home_of(node) / "output").open("ab") as output:
            self._started.append(subprocess.Popen(self._on(node, command), stdout=output, stderr=output))
        return self._started[-1]

    def start_opensm_on(self, node, **options):
        """A tenant's own OpenSM. Its log is opensm.log in `home_of(node)`."""
        home = self.home_of(node)
        own = {"log_file": home / "opensm.log", "dump_files_dir": home, "partition_config_file": home / "partitions"}
        lines = [f"{name} {value}\n" for name, value in {**own, "force_log_flush": "TRUE", **options}.items()]
        (home / "opensm.conf").write_text("".join(lines))
        return self.start_on(node, "opensm", "--config", home / "opensm.conf")

    def home_of(self, node):
        home = self.folder.with_name(f"{self.folder.name}-{self.node_id(node)}")
        home.mkdir(exist_ok=True)
        return home

    def _on(self, node, command):
        home = self.home_of(node)
        moved = [f"--chdir={home}", f"SIM_HOST={self.node_id(node)}", f"OSM_CACHE_DIR={home}", f"OSM_TMP_DIR={home}"]
        return [self.master.folder / "run", "env", *moved, *map(str, command)]

    def free_dead_clients(self):
        """The simulator has ten places for programs, and a killed one keeps its place."""
        for place, pid in re.findall(r"Client (\d+): pid (\d+)", self.command("Attached")):
            if not Process.with_id(int(pid)):
                self.command(f"X {place}")

    def stop(self):
        for process in self._started:
            process.kill()
            process.wait()
        manage_lab({**self.parameters, "state": "absent"}, False)
