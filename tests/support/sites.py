"""A site in git, over a lab or over a topology alone."""

import json
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import yaml

from ansible_collections.ibfabric.core.plugins.module_utils._formats.topology_file import render_topology_file
from ansible_collections.ibfabric.core.plugins.module_utils._model.errors import FabricError
from ansible_collections.ibfabric.core.plugins.module_utils._model.fat_tree import fat_tree
from ansible_collections.ibfabric.core.plugins.module_utils._model.naming import named_by_descriptions
from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.run import Run
from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.steps import STEPS
from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.workspace import Workspace
from support.labs import host
from support.modules import ROOT, run_playbook

DEFAULT = {"pkey": 0x7FFF, "ipoib": True, "members": {"limited": ["ALL"], "full": ["SELF"]}}
GROUP = "ib_subnet_managers"
_DEFAULTS = yaml.safe_load((ROOT / "roles/fabric/defaults/main.yml").read_text())
_GROUPS = {kind: _DEFAULTS[f"fabric_{kind}_group"] for kind in ("managers", "switches", "ufm", "observers")}
_PER_MANAGER = ("options", "port_guid", "priority", "config_file", "partitions_file", "restart_command")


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

    kind: str
    groups: list
    variables: dict
    step: Callable = None  # The work of its role, for `Site.run`.


class Site:
    """`play` runs a playbook. `run` takes the role's steps in this process, which is several times faster."""

    def __init__(self, folder, lab=None, topology=None, **variables):
        self.folder, self.lab, self.variables = folder, lab, variables
        self.groups, self.others, self.environment, self.shown = {}, {}, {}, []
        self.managers = dict(zip(lab.result["managers"], lab.managers)) if lab else {}
        self.host_variables = {name: dict(each.variables) for name, each in self.managers.items()}
        self.host_variables = self.host_variables or {"sm": {"opensm_port_guid": host(0)}}
        folder.mkdir(exist_ok=True)
        if topology:
            self.topology_file.write_text(render_topology_file(topology))
        elif lab:
            self.run("discover")

    @property
    def topology_file(self):
        return self.folder / "topology.yml"

    def output(self, name):
        text = (self.folder / ".plan" / name).read_text()
        return json.loads(text) if name.endswith(".json") else text

    def add_observer(self, name, manager):
        """It looks at the fabric from that manager's port."""
        wanted = ("ansible_connection", "ansible_become", "ansible_python_interpreter")
        self.managers[name] = manager
        self.others[name] = Other("observer", ["ib_observers"], {key: manager.variables[key] for key in wanted})

    def add_switch(self, switch, is_manager=False, **own):
        def step(**arguments):
            defaults = {"save": True, "backup_path": str(self.folder / "backup")}
            options = {name.removeprefix("switch_"): value for name, value in variables.items() if "switch_" in name}
            result = switch.run("internal_switch", fails=None, **{**defaults, **options}, **arguments)
            if result.get("failed"):
                raise FabricError(result["msg"])
            return {**result, "warnings": []}

        variables = {**switch.host_variables(switch.known_hosts), **own}
        self.others[switch.name] = Other("switch", ["ib_switches", *[GROUP] * is_manager], variables, step)
        self.environment.update(ANSIBLE_HOME=str(self.folder / "home"), ANSIBLE_LOCAL_TEMP=tempfile.gettempdir())

    def write_inventory(self):
        inventory = {name: {"hosts": dict.fromkeys(hosts)} for name, hosts in self._all_groups().items()}
        inventory["all"] = {"hosts": self._all_host_variables()}
        inventory[GROUP if inventory[GROUP]["hosts"] else "ib_ufm"]["vars"] = self.variables
        (self.folder / "hosts.json").write_text(json.dumps(inventory))
        return self.folder / "hosts.json"

    def play(self, action, *arguments, fails=False, **extra_variables):
        command = ["-i", self.write_inventory(), f"ibfabric.core.{action}", "-e", json.dumps(extra_variables)]
        return run_playbook(*command, *arguments, fails=fails, **self.environment)

    def run(self, action, unreachable=(), before_writing=None, **extra_variables):
        variables = {**_DEFAULTS, "fabric_dir": str(self.folder), **self.variables, **extra_variables}
        names = list(self._all_host_variables())
        with tempfile.TemporaryDirectory() as folder:
            for name, given in self._all_host_variables().items():
                own = {key: given.get(f"opensm_{key}") for key in _PER_MANAGER}
                own["manage_service"] = given.get("opensm_manage_service", False)
                kind = self.others[name].kind if name in self.others else "opensm"
                self._step(folder, name, "collect", variables=variables, opensm=own, kind=kind, uses_whole_role=False)
            request = self._step(folder, names[0], "resolve", action=action, groups=_GROUPS).get("request")
            steps = {"validate": [], "rehearse": [], "discover": ["walk"]}.get(action, ["read", "observe"])
            for step, name in product(steps, (name for name in names if name not in unreachable)):
                self._step(folder, name, step, self._read(name, request) if step == "read" else {}, action=action)
            result = self._step(folder, names[0], action, hosts=None)
            if before_writing:
                before_writing()
            result["runs"] = [
                self._write(name, phase, result["requests"].get(name), variables)
                if phase["step"] == "write"
                else self._step(folder, name, phase["step"], timeout=variables.get("opensm_timeout", 60))
                for phase in result.get("phases", ())
                for name in phase["hosts"]
            ]
        return result

    def _all_host_variables(self):
        return {**self.host_variables, **{name: other.variables for name, other in self.others.items()}}

    def _all_groups(self):
        groups = {GROUP: list(self.host_variables), **self.groups}
        for name, other in self.others.items():
            for group in other.groups:
                groups[group] = [*groups.get(group, ()), name]
        return groups

    def _read(self, name, request):
        """What the role `switch` or `ufm` registers."""
        other = self.others.get(name)
        if not other or not other.step:
            return {}
        try:
            outcome = other.step(step="plan", fabric=request if {GROUP, "ib_ufm"} & set(other.groups) else None)
        except FabricError as error:
            outcome = {"failed": True, "msg": str(error)}
        return {f"{other.kind}_result": outcome}

    def _write(self, name, phase, request, variables):
        if name not in self.others:
            options = variables["fabric_opensm"]
            return self.managers[name].apply(fabric=request, options=options, allow_restart=phase["restart"])
        consent = {"allow_reset": name in phase["resets"], "allow_link_down": name in phase["links_down"]}
        return self.others[name].step(step="apply", fabric=request, **{key: True for key in consent if consent[key]})

    def _step(self, folder, name, step, registered=(), **arguments):
        hosts = list(self._all_host_variables())
        task_vars = {"inventory_hostname": name, "groups": self._all_groups(), "hostvars": {}, **dict(registered)}
        task_vars.update(ansible_play_batch=hosts, ansible_play_hosts=hosts)

        def run_module(module_arguments):
            return self.managers[name].module("internal_fabric", **module_arguments)

        return STEPS[step](Run(Workspace(folder), arguments, task_vars, False, run_module, self.shown.append))


def has_path(manager, a, b):
    """OpenSM's own verdict on whether two ports may talk."""
    gids = ["fe80::" + ":".join(guid[start : start + 4] for start in range(2, 18, 4)) for guid in (a, b)]
    return "PathRecord dump" in manager.tool("saquery", "-p", "--sgid-to-dgid", "-".join(gids))


def read_yaml(path):
    class Loader(yaml.SafeLoader):
        pass

    Loader.add_constructor("!unsafe", lambda loader, node: loader.construct_scalar(node))
    return yaml.load(Path(path).read_text(), Loader)
