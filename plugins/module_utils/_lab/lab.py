"""A simulated fabric under real OpenSM, which lives in one folder."""

from __future__ import annotations

import json
import re
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .._formats.ibsim import NetFile, render_net_file
from .._formats.opensm_conf import edit_options
from .._model.errors import FabricError, located
from .._model.fat_tree import fat_tree
from .._model.options import spell_options
from .._model.topology import ADAPTER, Topology
from .._model.values import as_list, format_guid, parse_guid
from .._opensm.daemon.build import installed_build
from .._system.files import checksum, read_file, real_path
from .._system.topology_files import load_topology
from . import switches
from .layout import Manager, render_inventory, simulator_library
from .simulator import (
    manager_process,
    relay_process,
    simulator_process,
    start_manager,
    start_relay,
    start_simulator,
    stop,
)
from .strict import relay
from .strict.devices import describe_devices
from .switch_choice import asks_for_switches, chosen_switches
from .switch_hardware import Hardware

_RECORD = "lab.json"
_OWN_FILES = ("fabric.net", "console", "ibsim.log", "ibsim.pid", "inventory.yml", "ports.json", _RECORD)
_RELAYS_FILES = ("relay.log", "relay.pid", relay.SETTINGS, relay.WRONG_KEYS, relay.SIMULATORS_CONSOLE)
_REBUILT = "The lab's variables have changed, so it is built anew, without its partitions, quarantines and history."
_MOST_LATENCY = 10_000
_MOST_MANAGERS = 4  # ibsim takes ten clients, and modules and tools need some.


def manage_lab(params: Mapping[str, Any], check_mode: bool) -> dict[str, Any]:
    folder = real_path(params["dir"])
    record = json.loads(read_file(folder / _RECORD) or "{}")
    if params["state"] == "absent":
        if record and not check_mode:
            remove_lab(folder)
        return {"changed": bool(record)}

    if not re.fullmatch(r"[\w./+@-]+", str(folder), re.ASCII) or not re.fullmatch(
        r"\w[\w-]*", params["name"], re.ASCII
    ):
        raise FabricError(f"a lab's name and folder ({folder}) may have only letters, digits and . _ - in them.")
    is_strict, latency = params["strict"], params["agent_latency"]
    _check_latency(latency, is_strict)
    topology = _topology(params, folder)
    ports = _manager_ports(topology, params["managers"])
    managers = [Manager(f"{params['name']}-sm{n}", folder / f"sm{n}", port) for n, port in enumerate(ports, 1)]
    net = render_net_file(topology, ports)
    inventory = render_inventory(params["group"], managers)
    options = params["options"] or {}
    hardware = (latency, describe_devices(net)) if is_strict else ()
    emulated = chosen_switches(topology, params.get("switches"), [manager.name for manager in managers])
    described = (net.text, inventory, sorted(options.items()), params["partitions"], *hardware, *emulated)
    digest = checksum(repr(described).encode())

    is_current = record.get("digest") == digest and _is_running(folder, is_strict, bool(emulated))
    to_run = managers if params["start_managers"] else []
    stopped = [manager for manager in to_run if not (is_current and manager_process(manager))]
    if not check_mode:
        if not is_current:
            _make_room(folder, has_lab=bool(record), has_switches=bool(emulated))
        try:
            if not is_current:
                _write_files(folder, digest, managers, net, params)
                (folder / "inventory.yml").write_text(inventory)
                (folder / "ports.json").write_text(json.dumps(_describe_ports(topology, net, ports), indent=1))
                _start_fabric(folder, net, params)
                _add_switches(folder, emulated, params)
            for manager in stopped:
                start_manager(manager, params["timeout"])
        except FabricError:
            if not is_current:
                remove_lab(folder)
            raise
    has_other_settings = bool(record) and record["digest"] != digest
    return {
        "changed": bool(stopped) or not is_current,
        "warnings": [_REBUILT] if has_other_settings else [],
        "inventory": str(folder / "inventory.yml"),
        "ports_file": str(folder / "ports.json"),
        "managers": {manager.name: manager.host_variables() for manager in managers},
        "switches": [switch.name for switch in emulated],
        "adapter_ports": sum(port.kind == ADAPTER for port in topology.end_ports()),
    }


def remove_lab(folder: Path) -> None:
    """Stop the lab and delete its files. Those that users have put beside them stay."""
    record = json.loads((folder / _RECORD).read_text())
    names = record["managers"]
    if record.get("has_switches"):
        stop(switches.emulator_process(folder))
        shutil.rmtree(folder / switches.FOLDER, ignore_errors=True)
        names = [*names, *switches.MANAGER_FOLDERS]
    managers = [Manager(name, folder / name, 0) for name in names]
    for manager in reversed(managers):  # Standbys first, or they would take over.
        stop(manager_process(manager))
    stop(relay_process(folder))
    stop(simulator_process(folder))
    for manager in managers:
        shutil.rmtree(manager.folder, ignore_errors=True)
    for name in _OWN_FILES + _RELAYS_FILES:
        (folder / name).unlink(missing_ok=True)
    if not any(folder.iterdir()):
        folder.rmdir()


def _is_running(folder: Path, is_strict: bool, has_switches: bool) -> bool:
    if (is_strict and not relay_process(folder)) or (has_switches and not switches.emulator_process(folder)):
        return False
    return simulator_process(folder) is not None


def _check_latency(latency: int, is_strict: bool) -> None:
    if not 0 <= latency <= _MOST_LATENCY:
        raise FabricError(f"lab_agent_latency: {latency} is not between 0 and {_MOST_LATENCY} milliseconds.")
    if latency and not is_strict:
        raise FabricError("lab_agent_latency: only the agents of a strict lab take time. Set lab_strict: true.")


def _manager_ports(topology: Topology, managers: object) -> list[int]:
    hosts = [port.guid for port in topology.host_ports()]
    cabled = topology.port_cables()
    hosts.sort(key=lambda guid: guid not in cabled)
    with located("lab_managers"):
        if not hosts:
            raise FabricError("the topology has no host on which a subnet manager could run.")
        count = int(str(managers)) if re.fullmatch("[0-9]{1,3}", str(managers)) else None
        ports = hosts[:count] if count is not None else list(dict.fromkeys(map(parse_guid, as_list(managers))))
        if not 1 <= len(ports) <= _MOST_MANAGERS or count not in (None, len(ports)):
            raise FabricError(f"this topology can have 1 to {min(len(hosts), _MOST_MANAGERS)} subnet managers.")
        if unknown := set(ports).difference(hosts):
            raise FabricError(f"{format_guid(min(unknown))} is not the port GUID of an adapter in the topology.")
    return ports


def _topology(params: Mapping[str, Any], folder: Path) -> Topology:
    if not params["topology"]:
        return fat_tree(params["hosts"])
    _refuse_own_file(Path(params["topology"]), folder)
    return load_topology(Path(params["topology"]), params.get("topology_data"))


def _refuse_own_file(topology: Path, folder: Path) -> None:
    """Refuses a topology that the lab would delete or rewrite when it is built again."""
    for path in (real_path(topology), real_path(topology.parent) / topology.name):
        entry = path.relative_to(folder).parts[0] if folder in path.parents else ""
        if _is_own(entry, (folder / switches.FOLDER / switches.SETTINGS).exists()):
            raise FabricError(
                f"lab_topology: {topology} is among the files that the lab in {folder} replaces. "
                "Copy it somewhere else, or choose another lab_dir. Nothing was changed."
            )


def _is_own(name: str, has_switches: bool) -> bool:
    """Whether a lab makes a file or folder of this name."""
    if name == switches.FOLDER:
        return has_switches
    return name in _OWN_FILES + _RELAYS_FILES or re.fullmatch(r"sm\d", name) is not None


def _make_room(folder: Path, has_lab: bool, has_switches: bool) -> None:
    simulator_library()
    if has_lab:
        remove_lab(folder)
    for entry in folder.glob("*"):
        if _is_own(entry.name, has_switches):
            raise FabricError(f"{entry} is in the way, and no lab made it. Choose another lab_dir.")
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise FabricError(f"cannot create {folder}: {error.strerror}.") from None


def _write_files(folder: Path, digest: str, managers: list[Manager], net: NetFile, params: Mapping[str, Any]) -> None:
    names, has_switches = [each.folder.name for each in managers], asks_for_switches(params.get("switches"))
    (folder / _RECORD).write_text(json.dumps({"digest": digest, "managers": names, "has_switches": has_switches}))
    build = installed_build()
    for rank, manager in enumerate(managers):
        manager.folder.mkdir()
        manager.write_scripts(net.node_ids[manager.port_guid], sys.executable, params["strict"])
        priority = len(managers) - 1 - rank
        options = spell_options({"sm_priority": priority, **(params["options"] or {}), **manager.own_options()}, build)
        manager.config_file.touch(0o600)
        manager.config_file.write_bytes(edit_options(None, options, build) or b"")
        if params["partitions"] is not None:
            (manager.folder / "partitions.conf").write_text(params["partitions"], encoding="utf-8")


def _start_fabric(folder: Path, net: NetFile, params: Mapping[str, Any]) -> None:
    start_simulator(folder, net, params["strict"], params["timeout"])
    if params["strict"]:
        start_relay(folder, net, params["agent_latency"], params["timeout"])


def _add_switches(folder: Path, emulated: list[Hardware], params: Mapping[str, Any]) -> None:
    """Starts them, and adds them to the inventory, which then holds passwords."""
    if not emulated:
        return
    hosts = switches.start_switches(folder, emulated, params["emulator"], params["start_managers"], params["timeout"])
    path = folder / "inventory.yml"
    inventory = json.loads(path.read_text())
    inventory.setdefault(switches.GROUP, {"hosts": {}})["hosts"].update(hosts)
    path.unlink()
    path.touch(0o600)
    path.write_text(json.dumps(inventory, indent=2))


def _describe_ports(topology: Topology, net: NetFile, manager_ports: list[int]) -> list[dict[str, Any]]:
    hosts = {port.guid for port in topology.host_ports()}
    other_kinds = {ADAPTER: "aggregation_node"}
    return [
        {
            "guid": format_guid(port.guid),
            "description": port.description,
            "kind": "host" if port.guid in hosts else other_kinds.get(port.kind, port.kind),
            "is_manager": port.guid in manager_ports,
            "node_id": net.node_ids[port.guid],
        }
        for port in sorted(topology.end_ports(), key=lambda port: (port.description, port.guid))
    ]
