"""An emulated switch that stands in for a site's, and takes the steps of the role `switch`."""

from __future__ import annotations

import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import Any

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from ...module_utils._contract.emulation import Original
from ...module_utils._contract.host_plan import HostPlan
from ...module_utils._contract.partition_rules import PartitionRules
from ...module_utils._contract.request import FabricRequest
from ...module_utils._contract.wire import to_json
from ...module_utils._lab.switch_hardware import HDR, MODULAR, NDR, Hardware, TopologySwitches, port_names
from ...module_utils._mlnx_os.arguments import WHOLE_SWITCH_ARGUMENTS
from ...module_utils._mlnx_os.partition_steps import MTU_WORDS
from ...module_utils._mlnx_os.ports import select_ports
from ...module_utils._mlnx_os.role import manage_switch
from ...module_utils._model.errors import FabricError, first_few
from ...module_utils._model.members import ALL, SELF, Member, widest_first
from ...module_utils._model.tables import KEYWORD_OF_KIND
from ...module_utils._model.topology import Topology
from ...module_utils._system.parameters import Result
from .direct_shell import DirectShell
from .manager import EmbeddedManager
from .state import ENGINES, Behaviour, Configuration, Partition
from .switch import Switch

_UNKNOWN_GUID = 0x0200_0000_0000_0001  # Locally administered, so no device has it.
_MOST_LEAVES = 20
_LAB_ENGINES = ENGINES - {"file"}  # Its file is only on the switch.


def switch_twins(originals: Sequence[Original], topology: Topology, folder: Path) -> dict[str, SwitchTwin]:
    known = TopologySwitches(topology)
    return {original.name: SwitchTwin(original, known, topology, folder) for original in originals}


class SwitchTwin:
    def __init__(self, original: Original, known: TopologySwitches, topology: Topology, folder: Path) -> None:
        name, self._variables = original.name, original.variables
        self._folder, self.warnings = Path(tempfile.mkdtemp(dir=folder)), list[str]()
        found = next(filter(None, (known.find(name, guid) for guid in (*original.ports, None))), None)
        self._is_in_topology = found is not None
        hardware = found or Hardware(name, next(iter(original.ports), _UNKNOWN_GUID))
        if not hardware.model:
            hardware = self._presumed(hardware)

        self._switch = switch = Switch(hardware, "", Behaviour(sm_start_polls=0, takes_any_sm_setting=True))
        if original.partitions:
            switch.running.sm_enabled = True
            switch.running.partitions = _as_on_switch(original.partitions, switch.guid, topology)
            switch.saved = deepcopy(switch.running)
            switch.after_command()
        self._at_first = deepcopy(switch.running)

    @property
    def manager_port(self) -> int | None:
        return self._switch.guid if self._is_in_topology and self._switch.running.sm_enabled else None

    @property
    def why_not_routed(self) -> str | None:
        lacking = [engine for engine in self._switch.running.routing_engines if engine not in _LAB_ENGINES]
        return f"the emulated switch cannot route with {first_few(lacking)}" if lacking else None

    def plan(self, request: FabricRequest) -> HostPlan:
        return HostPlan.from_json(self._run("plan", request)["plan"])

    def apply(self, request: FabricRequest) -> None:
        self._run("apply", request)

    @contextmanager
    def managing(self, lab: Path) -> Iterator[None]:
        """A start returns once OpenSM has swept, and a signal does not. So the change comes with a second start."""
        manager, present = EmbeddedManager(lab, self._switch.guid), self._switch.running
        if self.why_not_routed:
            present = replace(present, routing_engines=[])
        earlier = [self._at_first, Configuration()] if self._at_first.partitions != present.partitions else []
        try:
            for config in (*earlier, present):
                manager.follow(config)
                if manager.problem:
                    raise FabricError(manager.problem)
            yield
        finally:
            manager.stop()

    def _run(self, step: str, request: FabricRequest) -> Result:
        own = {"step": step, "fabric": to_json(request), "backup_path": str(self._folder / "backup.cfg")}
        validated = ArgumentSpecValidator(**WHOLE_SWITCH_ARGUMENTS).validate({**self._variables, **own})
        if validated.error_messages:
            raise FabricError("\n".join(validated.error_messages))
        return manage_switch(DirectShell(self._switch, self._folder), validated.validated_parameters, False)

    def _presumed(self, unknown: Hardware) -> Hardware:
        """The first model that has the ports which the variables name. It is split-ready, and has no cables."""
        wanted = [*self._variables.get("split_ports", ()), *self._variables.get("unsplit_ports", ())]
        leaves = range(1, _MOST_LEAVES + 1)
        model = next((model for model in (HDR, NDR, MODULAR) if _has_ports(port_names(model, leaves), wanted)), HDR)
        if wanted:
            lack = "does not show the model of" if self._is_in_topology else "has no switch called"
            self.warnings.append(
                f"The topology {lack} {unknown.name}, so its twin is a split-ready {model} without cables. "
                "The real one may need a reset, or have live links on these ports."
            )
        return Hardware(unknown.name, unknown.guid, model, port_names(model, leaves), is_split_ready=True)


def _has_ports(names: Sequence[str], wanted: Sequence[str]) -> bool:
    ports: Mapping[tuple[int, ...], Any] = dict.fromkeys(tuple(map(int, name.split("/"))) for name in names)
    with suppress(FabricError):
        select_ports(wanted, ports)
        return True
    return False


def _as_on_switch(rules: PartitionRules, own_port: int, topology: Topology) -> dict[str, Partition]:
    """The partitions as a switch can hold them: with distinct names, and with GUIDs for all keywords but ALL."""
    ports_of: dict[Member, list[int]] = {SELF: [own_port]}
    for port in topology.end_ports():
        ports_of.setdefault(KEYWORD_OF_KIND[port.kind], []).append(port.guid)
    partitions: dict[str, Partition] = {}
    for pkey, partition in rules.partitions.items():
        members = {}
        for member in widest_first(partition.members):
            guids = [member] if isinstance(member, int) else ports_of.get(member, [])
            words = [ALL] if member == ALL else [guid.to_bytes(8, "big").hex(":") for guid in guids]
            members.update(dict.fromkeys(words, partition.members[member]))
        is_fit = re.fullmatch(r"[\w.-]{1,31}", partition.name, re.ASCII) and partition.name not in partitions
        name = partition.name if is_fit else f"pkey_{pkey:04x}"
        partitions[name] = Partition(pkey, partition.ipoib, MTU_WORDS.get(partition.settings.mtu), members)
    return partitions
