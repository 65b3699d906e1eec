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

from ....module_utils._contract.change import MASS_CHANGE, RESTART
from ....module_utils._formats.c_numbers import whole_number
from ....module_utils._lab.twin import TwinOptions
from ....module_utils._model.errors import FabricError, count_of, first_few, located
from ....module_utils._model.security_profile import KEYS, LEVEL
from ....module_utils._model.values import format_guid, parse_guid
from ....module_utils._system.files import read_file
from ....module_utils._system.parameters import Result
from ..._task import plain
from ..._without_vault import stand_in
from ..intent.consent import parse_consent
from ..intent.resolving import FabricIntent, resolve
from ..intent.schema import check_variables
from ..report.files import write_outputs
from ..report.variable_files import as_inventory
from ..run import Run
from .site import Site, group_names, inventory_sources, read_site

_LAB = "twin"
_MOST_PATHS = 1000
_KEY_SETTINGS = (LEVEL, "m_key_lease_period", "m_key_lookup")
# Any other variable of a manager says where the real one has its files, packages or service.
_CARRIED_OVER = ("opensm_priority", "opensm_node_names", "opensm_root_guids", "opensm_preloaded_routes")
_OF_THE_REAL_RUN = ("fabric_plan_digest", "fabric_require_digest", "fabric_health_metrics", "fabric_commit")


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
    if options[0].why_not_routed:
        run.task.warn([f"The twin keeps the default routing engine, since {options[0].why_not_routed}."])
    return {
        "options": options[0].options,  # From its start, which spares the managers a restart.
        "topology": str(site.inventory.path("fabric_topology")),
        "managers": list(map(format_guid, ports.values())),
    }


def write_twin(run: Run) -> Result:
    """Writes the site's groups and variables, as they are now, to Molecule's inventory, with the lab's connections."""
    site, folder = _site(run), _folder("MOLECULE_EPHEMERAL_DIRECTORY")
    ports, lab = _manager_ports(site, resolve(site.inventory)), _lab_managers()
    if set(ports.values()) != set(lab):
        raise FabricError("the managers or their ports have changed since the twin was made. Run `molecule destroy`.")
    shared = {name: value for name, value in site.inventory.variables.items() if name not in _OF_THE_REAL_RUN}
    consent = [*parse_consent(shared.get("fabric_allow")), MASS_CHANGE, RESTART]
    shared.update(fabric_opensm=None, fabric_allow=consent, fabric_output_dir=str(folder / "plan"))
    hosts = {name: {**shared, **_manager(site, name), **lab[port]} for name, port in ports.items()}

    named = group_names(run)
    groups = {**site.inventory.groups, **dict.fromkeys(named.values(), ()), named["managers"]: list(ports)}
    inventory: dict[str, Any] = {name: {"hosts": dict.fromkeys(members)} for name, members in groups.items()}
    # The other hosts are there for the selectors. No name under .invalid resolves.
    inventory["all"] = {"hosts": {**inventory["all"]["hosts"], **hosts}, "vars": {"ansible_host": "twin.invalid"}}
    write_outputs({folder / "inventory" / "twin.yml": as_inventory(inventory)}, check_mode=False)
    return {}


def ask_twin(run: Run) -> Result:
    """Fails unless OpenSM's path records are as fabric_twin_paths says."""
    site = _site(run)
    given = plain(run.task.variables(["fabric_twin_paths"])).get("fabric_twin_paths")
    entries = given or site.inventory.variables.get("fabric_twin_paths", [])
    check_variables({"fabric_twin_paths": entries})
    selectors, questions = resolve(site.inventory).selectors, []
    for place, entry in enumerate(entries):
        with located(f"fabric_twin_paths[{place}]"):
            sides = [sorted(selectors.ports(entry[side])) for side in ("from", "to")]
            if len(questions) + len(sides[0]) * len(sides[1]) > _MOST_PATHS:
                raise FabricError(f"that makes over {_MOST_PATHS:,} pairs of ports. fabric_rules proves any number.")
            if not (pairs := [(a, b, entry["talk"]) for a, b in product(*sides) if a != b]):
                raise FabricError("it names no two ports.")
        questions += pairs
    lab_run = next(iter(_lab_managers().values()))["lab_run"]
    if wrong := [
        f"{selectors.name([a])} {'no' if talk else 'a'} path to {selectors.name([b])}"
        for a, b, talk in questions
        if _has_path(lab_run, a, b) != talk
    ]:
        raise FabricError(f"fabric_twin_paths: OpenSM gives {first_few(wrong)}.")
    summary = f"OpenSM's path records are as expected for {count_of(len(questions), 'pair')} of ports."
    return run.shown({"summary": summary}) if questions else {}


def _has_path(lab_run: str, a: int, b: int) -> bool:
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


def _lab_managers() -> dict[int, dict[str, Any]]:
    """The variables that lead to each of the lab's managers, by its port."""
    content = read_file(_folder("MOLECULE_EPHEMERAL_DIRECTORY") / _LAB / "inventory.yml")
    if content is None:
        raise FabricError("the twin does not run. Run `molecule destroy`, and then `molecule converge`.")
    return {parse_guid(each["opensm_port_guid"]): each for each in json.loads(content)[_LAB]["hosts"].values()}


def _manager_ports(site: Site, intent: FabricIntent) -> dict[str, int]:
    """The port of each manager that has one on a host, from the highest priority down."""

    def priority(name: str) -> int:
        given = site.settings[name].get("opensm_priority", site.inventory.options_of(name).get("sm_priority", 0))
        return whole_number(str(given)) or 0

    on_hosts, cabled = {port.guid for port in intent.topology.host_ports()}, intent.topology.port_cables()
    ports = {}
    for name in sorted(site.inventory.managers, key=priority, reverse=True):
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
