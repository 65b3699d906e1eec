"""The steps of a site's Molecule scenario. Its plays see only the twin's inventory, so they reach no real host."""

from __future__ import annotations

import json
import os
import re
import subprocess
from collections.abc import Mapping
from itertools import product
from pathlib import Path
from typing import Any

from ....module_utils._contract.change import LINK_DOWN, MASS_CHANGE, RESTART, SWITCH_RESET
from ....module_utils._formats.c_numbers import whole_number
from ....module_utils._lab.switch_hardware import TopologySwitches
from ....module_utils._lab.switches import GROUP as SWITCHES_GROUP
from ....module_utils._lab.twin import TwinOptions
from ....module_utils._model.errors import FabricError, count_of, first_few, located
from ....module_utils._model.security_profile import KEYS, LEVEL
from ....module_utils._model.values import format_guid, parse_guid
from ....module_utils._system.files import read_file
from ....module_utils._system.parameters import Result
from ..._task import plain
from ..._without_vault import stand_in
from ..intent.consent import parse_consent
from ..intent.inventory import Inventory
from ..intent.resolving import FabricIntent, resolve
from ..intent.schema import check_variables
from ..report.files import write_outputs
from ..report.variable_files import as_inventory
from ..run import Run
from ..state.fabric import presumed_state
from .site import Site, group_names, inventory_sources, read_site

_LAB, _OBSERVER = "twin", "twin-observer"
_MODEL = "QM8700"
_MOST_PATHS = 1000
_KEY_SETTINGS = (LEVEL, "m_key_lease_period", "m_key_lookup")
# Any other variable of a manager says where the real one has its files, packages or service.
_CARRIED_OVER = ("opensm_priority", "opensm_node_names", "opensm_root_guids", "opensm_preloaded_routes")
_OF_THE_REAL_RUN = ("fabric_plan_digest", "fabric_require_digest", "fabric_lift_quarantine", "fabric_health_metrics")


def describe_twin(run: Run) -> Result:
    """The variables of the role `lab` for this site."""
    site = _site(run)
    intent = resolve(site.inventory)
    ports = _manager_ports(site, intent)
    if standing_in := [name for name in ports if not site.inventory.hosts[name].backend.can_read_ports]:
        run.task.warn([f"In the twin, OpenSM stands in for the subnet manager of {first_few(standing_in)}."])
    options = [_twin_options(site, name) for name in ports]
    if unknown := sorted({name for each in options for name in each.unknown}):
        run.task.warn([f"The twin runs without {first_few(unknown)}, which this machine's OpenSM refuses."])
    if options and options[0].why_not_routed:
        run.task.warn([f"The twin keeps the default routing engine, since {options[0].why_not_routed}."])
    return {
        "topology": str(site.inventory.path("fabric_topology")),
        "managers": list(map(format_guid, ports.values())) or 1,  # Where only switches manage, one host observes.
        "start_managers": bool(ports),
        "options": options[0].options if options else {},  # From their start, which spares the managers a restart.
        "partitions": (presumed_state(intent).master.before.content or b"").decode("utf-8", "replace"),
        "switches": _switches(run, intent),
    }


def write_twin(run: Run) -> Result:
    """Writes the site's groups and variables, as they are now, to Molecule's inventory, with the lab's connections."""
    site, folder = _site(run), _folder("MOLECULE_EPHEMERAL_DIRECTORY")
    ports, switches = _manager_ports(site, resolve(site.inventory)), site.inventory.switches
    lab_hosts, lab_switches = _lab_hosts()
    if (ports and set(ports.values()) != set(lab_hosts)) or set(switches) != set(lab_switches):
        raise FabricError("the managers or the switches have changed since the twin was made. Run `molecule destroy`.")
    hosts = {name: {**_manager(site, name), **lab_hosts[port]} for name, port in ports.items()}
    hosts.update({name: {**site.settings[name], **lab_switches[name]} for name in switches})
    shared = _shared_variables(site.inventory, folder)
    hosts = {name: {**shared, **own} if name in site.inventory.managers else own for name, own in hosts.items()}
    observers = {} if ports else {_OBSERVER: next(iter(lab_hosts.values()))}

    members = {"managers": site.inventory.managers, "ufm": [], "switches": switches, "observers": observers}
    groups = {**site.inventory.groups, **{name: members[kind] for kind, name in group_names(run).items()}}
    inventory: dict[str, Any] = {name: {"hosts": dict.fromkeys(names)} for name, names in groups.items()}
    inventory["all"]["hosts"].update({**hosts, **observers})
    # The other hosts are there for the selectors. No name under .invalid resolves.
    inventory["all"]["vars"] = {"ansible_host": "twin.invalid"}
    path = folder / "inventory" / "twin.yml"
    path.touch(0o600)  # It has the emulated switches' passwords.
    write_outputs({path: as_inventory(inventory)}, check_mode=False)
    return {}


def ask_twin(run: Run) -> Result:
    """Fails unless OpenSM's path records are as fabric_twin_paths says."""
    site = _site(run)
    given = plain(run.task.variables(["fabric_twin_paths"])).get("fabric_twin_paths")
    entries = given or site.inventory.variables.get("fabric_twin_paths", [])
    check_variables({"fabric_twin_paths": entries})
    selectors = resolve(site.inventory).selectors
    questions: list[tuple[int, int, bool]] = []
    for place, entry in enumerate(entries):
        with located(f"fabric_twin_paths[{place}]"):
            sides = [sorted(selectors.ports(entry[side])) for side in ("from", "to")]
            if len(questions) + len(sides[0]) * len(sides[1]) > _MOST_PATHS:
                raise FabricError(f"that makes over {_MOST_PATHS:,} pairs of ports. fabric_rules proves any number.")
            if not (pairs := [(a, b, entry["talk"]) for a, b in product(*sides) if a != b]):
                raise FabricError("it names no two ports.")
        questions += pairs
    # Only the master's own port is told of every path, and a switch may be the master.
    first = Path(next(iter(_lab_hosts()[0].values()))["lab_run"])
    lab_runs = sorted(first.parents[1].glob(f"*/{first.name}"))
    if wrong := [
        f"{selectors.name([a])} {'no' if talk else 'a'} path to {selectors.name([b])}"
        for a, b, talk in questions
        if any(_has_path(lab_run, a, b) for lab_run in lab_runs) != talk
    ]:
        raise FabricError(f"fabric_twin_paths: OpenSM gives {first_few(wrong)}.")
    summary = f"OpenSM's path records are as expected for {count_of(len(questions), 'pair')} of ports."
    return run.shown({"summary": summary}) if questions else {}


def _has_path(lab_run: Path, a: int, b: int) -> bool:
    gids = "-".join("fe80::" + ":".join(re.findall("....", f"{port:016x}")) for port in (a, b))
    answer = subprocess.run([lab_run, "saquery", "-p", "--sgid-to-dgid", gids], capture_output=True, check=False)
    if answer.returncode:
        raise FabricError(f"saquery failed: {answer.stderr.decode(errors='replace').strip()}")
    return b"PathRecord dump" in answer.stdout


def _folder(variable: str) -> Path:
    if not os.environ.get(variable):
        raise FabricError("this playbook is a step of a Molecule scenario. Run `molecule test`.")
    return Path(os.environ[variable])


def _site(run: Run) -> Site:
    own = (_folder("MOLECULE_EPHEMERAL_DIRECTORY") / "inventory").resolve()
    for source in run.task.task_vars.get("ansible_inventory_sources", ()):
        if not Path(source).resolve().is_relative_to(own):
            raise FabricError(
                f"the inventory {source} could lead to real hosts. Take it out of molecule.yml, and name it in "
                "fabric_inventory unless it is hosts.yml."
            )
    return read_site(run, inventory_sources(run, _folder("MOLECULE_PROJECT_DIRECTORY")))


def _lab_hosts() -> tuple[dict[int, dict[str, Any]], dict[str, dict[str, Any]]]:
    """The variables that lead to the lab's hosts, by port, and to its switches, by name."""
    content = read_file(_folder("MOLECULE_EPHEMERAL_DIRECTORY") / _LAB / "inventory.yml")
    if content is None:
        raise FabricError("the twin does not run. Run `molecule destroy`, and then `molecule converge`.")
    groups = json.loads(content)
    hosts = {parse_guid(each["opensm_port_guid"]): each for each in groups[_LAB]["hosts"].values()}
    return hosts, groups.get(SWITCHES_GROUP, {"hosts": {}})["hosts"]


def _manager_ports(site: Site, intent: FabricIntent) -> dict[str, int]:
    """The port of each manager that is no switch, from the highest priority down."""

    def priority(name: str) -> int:
        given = site.settings[name].get("opensm_priority", site.inventory.options_of(name).get("sm_priority", 0))
        return whole_number(str(given)) or 0

    on_hosts, cabled = {port.guid for port in intent.topology.host_ports()}, intent.topology.port_cables()
    ports = {}
    for name in sorted(site.inventory.managers, key=priority, reverse=True):
        if name in site.inventory.switches:
            continue
        own = [port for port in intent.possible_ports(name) if port in on_hosts and port in cabled]
        if not own:
            raise FabricError(
                f"the topology has no cabled port of a host {name}, on which the twin could run OpenSM. "
                "Give that manager an opensm_port_guid."
            )
        ports[name] = own[0]
    return ports


def _manager(site: Site, name: str) -> dict[str, Any]:
    """Its variables in the twin, without its real keys and paths, and without what this machine's OpenSM lacks."""
    asked = site.inventory.options_of(name)
    kept = {option: asked[option] for option in (*_KEY_SETTINGS, "sm_priority") if option in asked}
    carried = {variable: value for variable, value in site.settings[name].items() if variable in _CARRIED_OVER}
    return {**carried, "opensm_options": {**_twin_options(site, name).options, **kept, **_keys(asked)}}


def _twin_options(site: Site, name: str) -> TwinOptions:
    variables = {variable.removeprefix("opensm_"): value for variable, value in site.settings[name].items()}
    return TwinOptions.of(site.inventory.options_of(name), variables)


def _keys(options: Mapping[str, Any]) -> dict[str, object]:
    """Stand-ins for those that are not at a default."""
    return {
        name: value if value is None or whole_number(str(value)) in (0, 1) else stand_in(name)
        for name, value in options.items()
        if name in KEYS
    }


def _shared_variables(inventory: Inventory, folder: Path) -> dict[str, Any]:
    """The fabric_* variables, with the consent that a twin needs to get from OpenSM's defaults to the site's state."""
    variables = {name: value for name, value in inventory.variables.items() if name not in _OF_THE_REAL_RUN}
    consent = [*parse_consent(variables.get("fabric_allow")), MASS_CHANGE, RESTART]
    consent += [f"{word}:{name}" for name in inventory.switches for word in (LINK_DOWN, SWITCH_RESET)]
    return {**variables, "fabric_opensm": None, "fabric_allow": consent, "fabric_output_dir": str(folder / "plan")}


def _switches(run: Run, intent: FabricIntent) -> list[dict[str, str]]:
    """The entries of lab_switches."""
    known, entries = TopologySwitches(intent.topology), []
    for name in intent.inventory.switches:
        found = next(filter(None, (known.find(name, guid) for guid in (*intent.possible_ports(name), None))), None)
        if not found:
            raise FabricError(f"the topology has no switch {name}. Give that host its GUID as opensm_port_guid.")
        entries.append({"name": name, "guid": format_guid(found.guid)})
        if not found.model:
            run.task.warn([f"The topology shows no model of {name} that can be emulated. Its twin is a {_MODEL}."])
            entries[-1]["model"] = _MODEL
    return entries
