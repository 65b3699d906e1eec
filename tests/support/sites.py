"""A site in git, over a lab or over a topology alone."""

import fcntl
import json
import os
import re
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import yaml

from ansible_collections.ibfabric.core.plugins.module_utils._formats.topology_file import render_topology_file
from ansible_collections.ibfabric.core.plugins.module_utils._model.fat_tree import fat_tree
from ansible_collections.ibfabric.core.plugins.module_utils._model.naming import named_by_descriptions
from ansible_collections.ibfabric.core.plugins.module_utils._system.topology_files import load_topology
from support.labs import DEFAULT_RULE, host
from support.modules import COLLECTIONS

DEFAULT = {"pkey": 0x7FFF, "ipoib": True, "members": {"limited": ["ALL"], "full": ["SELF"]}}
GROUP = "ib_subnet_managers"
# The file for a lab that starts as `tenants()` would leave it.
TENANTS_FILE = (
    f"{DEFAULT_RULE}blue=0x0010, indx0 : {host(2)}=full, {host(3)}=full;\n"
    f"green=0x0020, indx0 : {host(4)}=full, {host(5)}=full;\n"
)
_PLAN = re.compile(r"(?m)^Plan \w+: .*\n(?:(?:[A-Z][\w ]*:|  .*)\n)*")


def partition(pkey, name, *full, **fields):
    return {"pkey": pkey, "name": name, "index0": True, "members": {"full": list(full)}, **fields}


def tenants(blue="node[0002-0003]", green="node[0004-0005]"):
    """Hosts 0 and 1 are left to the managers."""
    return {
        "fabric_managed_pkeys": ["0x1-0xfff", 0x7FFF],
        "fabric_partitions": [DEFAULT, partition(0x10, "blue", blue), partition(0x20, "green", green)],
        "fabric_rules": [{"name": "apart", "isolate": [blue, green]}],
        "fabric_waive": ["default-management-key"],
    }


def topology_of(hosts):
    return named_by_descriptions(fat_tree(hosts))


@dataclass
class Other:
    """A switch, a UFM or an observer."""

    groups: list
    variables: dict


@dataclass
class Run:
    """One run of a playbook."""

    output: str
    results: dict  # By variable, such as `opensm_result`, and then by host.
    errors: list  # The messages of the tasks that failed.
    changed: list  # The hosts that the recap counts as changed.

    @property
    def result(self):
        """`fabric_result`, which all hosts share."""
        return next(iter(self.results["fabric_result"].values()))

    @property
    def plan(self):
        """The plan as it was printed."""
        return _PLAN.search(self.output)[0]

    @property
    def words(self):
        """The output on one line, since Ansible wraps its warnings."""
        return " ".join(self.output.split())

    @property
    def tasks(self):
        return re.findall(r"(?m)^(?:TASK|RUNNING HANDLER) \[(.*)\]", self.output)


class Site:
    """Runs the playbooks through ansible-playbook, with Ansible's default settings."""

    def __init__(self, folder, lab=None, topology=None, **variables):
        self.folder, self.lab, self.variables = folder, lab, variables
        self.groups, self.others, self.switches, self.environment = {}, {}, {}, {}
        self.program = Path(sys.executable).with_name("ansible-playbook")
        managers = lab.result["managers"] if lab else {"sm": {"opensm_port_guid": host(0)}}
        self.host_variables = {name: dict(own) for name, own in managers.items()}
        folder.mkdir(exist_ok=True)
        if lab and not topology:
            dump = lab.parameters["topology"]
            topology = load_topology(Path(dump)) if dump else topology_of(lab.parameters["hosts"])
        if topology:
            self.topology_file.write_text(render_topology_file(topology))

    @property
    def topology_file(self):
        return self.folder / "topology.yml"

    def output(self, name):
        text = (self.folder / ".plan" / name).read_text()
        return json.loads(text) if name.endswith(".json") else text

    def claims(self):
        """The status of each claim in verdict.json."""
        return {claim["name"]: claim["status"] for claim in self.output("verdict.json")["claims"]}

    def findings(self):
        """The findings in plan.json, as they would be waived."""
        found = self.output("plan.json")["findings"]
        return {f"{each['id']}:{each['subject'] or ''}".rstrip(":"): each["message"] for each in found}

    def add_observer(self, name, manager):
        """It looks at the fabric from that manager's port."""
        wanted = ("ansible_connection", "ansible_become", "ansible_python_interpreter")
        self.others[name] = Other(["ib_observers"], {key: manager.variables[key] for key in wanted})

    def add_switch(self, switch, is_manager=False, **own):
        """After a run, the switch's `commands` and `logins` are those of that run alone."""
        variables = {**switch.host_variables(switch.known_hosts), "switch_backup_path": str(self.folder / "backup")}
        self.switches[switch.name] = switch
        self.others[switch.name] = Other(["ib_switches", GROUP] if is_manager else ["ib_switches"], variables | own)
        self.environment.update(ANSIBLE_HOME=str(self.folder / "home"), ANSIBLE_LOCAL_TEMP=tempfile.gettempdir())

    def add_ufm(self, options):
        """`options` are an emulator's `login` or `files`. It takes the place of the lab's manager."""
        variables = {f"ufm_{name}": value for name, value in options.items()}
        variables.update(ansible_connection="local", ansible_become=False, opensm_port_guid=host(0))
        variables.update(ansible_python_interpreter="{{ ansible_playbook_python }}")
        self.host_variables, self.others["ufm"] = {}, Other(["ib_ufm"], variables)

    def write_inventory(self, unreachable=()):
        hosts = {**self.host_variables, **{name: other.variables for name, other in self.others.items()}}
        for name in unreachable:
            hosts[name] = {**hosts[name], **self._ssh_that_fails()}
        groups = {GROUP: list(self.host_variables), **self.groups}
        for name, other in self.others.items():
            for group in other.groups:
                groups[group] = [*groups.get(group, ()), name]
        inventory = {name: {"hosts": dict.fromkeys(members)} for name, members in groups.items()}
        inventory["all"] = {"hosts": hosts}
        inventory[GROUP if groups[GROUP] else "ib_ufm"]["vars"] = self.variables
        (self.folder / "hosts.json").write_text(json.dumps(inventory))
        return self.folder / "hosts.json"

    def run(self, action, *arguments, fails=False, unreachable=(), before_writing=None, **extra_variables):
        """`action` is one of the collection's playbooks, or a path. With `fails=None` it may end either way.

        `before_writing` is called once the plan is printed, and under the managers' locks, which it must not ask for.
        """
        playbook = action if isinstance(action, Path) else f"ibfabric.core.{action}"
        command = ["-i", self.write_inventory(unreachable), playbook, "-e", json.dumps(extra_variables), *arguments]
        for switch in self.switches.values():
            switch.commands, switch.logins = [], []
        outcome = self.folder / "outcome.json"
        outcome.unlink(missing_ok=True)
        environment = {
            **os.environ,
            "ANSIBLE_COLLECTIONS_PATH": str(COLLECTIONS),
            "ANSIBLE_CALLBACK_PLUGINS": str(Path(__file__).with_name("callback_plugins")),
            "ANSIBLE_NOCOLOR": "1",
            "OUTCOME_FILE": str(outcome),
            "PYTHONUNBUFFERED": "1",
            **self.environment,
        }
        status, output = self._execute([self.program, *command], environment, before_writing)
        assert fails in (None, bool(status)), output
        assert outcome.exists(), output
        return Run(output, **json.loads(outcome.read_text()))

    def fail(self, action, pattern, *arguments, **keywords):
        """Like `run`, but a task must fail with a message in which the regular expression is found."""
        run = self.run(action, *arguments, fails=True, **keywords)
        assert any(re.search(pattern, error) for error in run.errors), (pattern, run.errors, run.output)
        return run

    def _execute(self, command, environment, before_writing):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        lines = []
        with ExitStack() as locks:
            for manager in self.lab.managers if before_writing else ():
                descriptor = os.open(manager.folder, os.O_RDONLY)
                locks.callback(os.close, descriptor)
                fcntl.flock(descriptor, fcntl.LOCK_EX)
            process = subprocess.Popen(command, env=environment, text=True, **pipes)
            try:
                for line in process.stdout:
                    lines.append(line)
                    if before_writing and _PLAN.match(line):
                        before_writing()
                        before_writing = None
                        locks.close()
            except BaseException:
                process.terminate()
                raise
            finally:
                process.stdout.close()
                process.wait()
        assert not before_writing, "no plan was printed:\n" + "".join(lines)
        return process.returncode, "".join(lines)

    def _ssh_that_fails(self):
        ssh = self.folder / "ssh"
        ssh.write_text("#!/bin/sh\nexit 255\n")  # What ssh does when a host is down.
        ssh.chmod(0o755)
        return {"ansible_connection": "ssh", "ansible_ssh_executable": str(ssh)}


def append(path, text):
    path.write_text(path.read_text() + text)


def git(folder, *words):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    subprocess.run(["git", *identity, *words], cwd=folder, check=True, capture_output=True)


def has_path(manager, a, b):
    """OpenSM's own verdict on whether two ports may talk."""
    gids = ["fe80::" + ":".join(guid[start : start + 4] for start in range(2, 18, 4)) for guid in (a, b)]
    return "PathRecord dump" in manager.tool("saquery", "-p", "--sgid-to-dgid", "-".join(gids))


def read_yaml(path):
    class Loader(yaml.SafeLoader):
        pass

    Loader.add_constructor("!unsafe", lambda loader, node: loader.construct_scalar(node))
    return yaml.load(Path(path).read_text(), Loader)
