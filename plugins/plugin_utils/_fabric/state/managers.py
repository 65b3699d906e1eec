"""One subnet manager before and after the change, as read from it or as worked out without it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from ....module_utils._contract.change import Stage
from ....module_utils._contract.host_plan import MASTER, STANDBY, HostPlan, ManagerOptions, SubnetManager
from ....module_utils._contract.partition_rules import PartitionRules
from ....module_utils._model.errors import located
from ....module_utils._model.tables import Table
from ....module_utils._model.topology import EndPort, Topology
from ....module_utils._model.values import DEFAULT_PKEY
from ....module_utils._system.topology_files import read_bytes
from ..._backends.backend import presume_manager
from ..intent.resolving import FabricIntent

_WHEN_UNKNOWN = b"Default=0x7fff : ALL=limited, SELF=full;\n"


def is_per_manager(option: str) -> bool:
    """Whether managers of one fabric may differ in this option."""
    return (
        re.fullmatch(r"guid|(master_)?sm_priority|console.*|.*log.*|dump_files_dir|node_name_map_name|.*_file", option)
        is not None
    )


@dataclass(eq=False)
class ManagerState:
    name: str
    reported: SubnetManager
    state: str  # These two are its own word, or the fabric's where it cannot tell.
    ports: Sequence[int]
    _predicted: dict[tuple[int, int, bool], dict[int, Table]] = field(default_factory=dict)

    @property
    def before(self) -> PartitionRules:
        return self.reported.before

    @property
    def after(self) -> PartitionRules:
        return self.reported.after

    @property
    def options(self) -> ManagerOptions:
        return self.reported.options or ManagerOptions({}, {})

    def tables(self, topology: Topology, after: bool = True, master: int | None = None) -> dict[int, Table]:
        """What each port of the topology holds with this manager as the master, on its own port or on `master`."""
        question = self._question(after, master)
        if question not in self._predicted:  # A plan asks the same for its changes, its rules and its findings.
            self._predicted[question] = self.tables_of(topology.end_ports(), after, master)
        return self._predicted[question]

    def tables_of(self, ports: Iterable[EndPort], after: bool = True, master: int | None = None) -> dict[int, Table]:
        _rules, port, allow_both = self._question(after, master)
        tables = (self.after if after else self.before).predict(ports, port, allow_both)
        if allow_both and self.state in (MASTER, STANDBY) and not self.reported.allows_both_pkeys:
            return {guid: _with_default_key_kept(table) for guid, table in tables.items()}
        return tables

    def _question(self, after: bool, master: int | None) -> tuple[int, int, bool]:
        rules, options = (self.after, self.options.after) if after else (self.before, self.options.before)
        return id(rules), master or next(iter(self.ports), 0), options.get("allow_both_pkeys") == "TRUE"


def _with_default_key_kept(table: Table) -> Table:
    """The table once allow_both_pkeys is turned on. Slot 0 is left empty only on a port that is new."""
    return replace(table, index0=DEFAULT_PKEY) if table.index0 == 0 and DEFAULT_PKEY in table.keys else table


def presumed_plan(intent: FabricIntent, name: str) -> HostPlan:
    """A manager's plan, without asking it.

    Without a baseline, other owners' keys are unknown, and the default partition is taken to be limited.
    """
    inventory, request = intent.inventory, intent.request
    baseline, where = _WHEN_UNKNOWN, "fabric_partitions"
    if "fabric_baseline" in inventory.variables:
        baseline, where = read_bytes(inventory.path("fabric_baseline")), str(inventory.path("fabric_baseline"))
    backend, ports, options = inventory.hosts[name].backend, intent.possible_ports(name), inventory.options_of(name)
    with located(f"the options of {name}"):
        known_options = backend.presume_options(request, options)
    with located(where):
        manager = backend.with_own_members(presume_manager(request, ports, baseline, known_options))
    if "fabric_baseline" not in inventory.variables or manager.before == manager.after:
        return HostPlan(manager=manager)
    change = request.partitions_change(
        "the baseline", "The partitions change.", Stage.WRITE, manager.before, manager.after
    )
    return HostPlan([change], manager)
