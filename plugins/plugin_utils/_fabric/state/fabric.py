"""The hosts' plans and the ports' tables, put together."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ....module_utils._contract.change import Stage
from ....module_utils._contract.host_plan import MASTER, STANDBY, STOPPED, UNRESPONSIVE, HostPlan
from ....module_utils._contract.port_tables import PortTables, SeenManager
from ....module_utils._formats.c_numbers import whole_number
from ....module_utils._model.errors import FabricError
from ....module_utils._model.values import DEFAULT_PKEY
from ..intent.resolving import FabricIntent
from .managers import ManagerState, presumed_plan


@dataclass
class FabricState:
    plans: Mapping[str, HostPlan]  # Of the hosts that could be read.
    managers: Sequence[ManagerState]
    has_baseline: bool = True  # Whether the partitions from before are known.
    is_live: bool = False
    port_tables: PortTables | None = None
    reader: str = ""  # The host that read the ports.
    unreachable: Sequence[str] = ()  # Managers.
    failures: Mapping[str, str] = field(default_factory=dict)  # Why a host could not be read, where it said why.

    @property
    def master(self) -> ManagerState:
        """The master, or else the first manager, which stands in for it. Of two, the one that sees more ports."""
        return min(self.managers, key=lambda manager: (manager.state != MASTER, not self._is_seen_as_master(manager)))

    def _is_seen_as_master(self, manager: ManagerState) -> bool:
        return bool(self.port_tables and self.port_tables.state_on(manager.ports) == MASTER)

    @property
    def has_master(self) -> bool:
        return self.master.state == MASTER

    def successor(self) -> ManagerState | None:
        """The host that outranks the master after a start, a restart or a new priority. The lower GUID wins a tie."""
        started = {*self.hosts_in(Stage.START), *self.hosts_in(Stage.RESTART)}
        running = [each for each in self.managers if each.state in (MASTER, STANDBY) or each.name in started]
        if not self.has_master or not all(each.reported.options and each.ports for each in running):
            return None
        if not started and all(
            each.options.before.get("sm_priority") == each.options.after.get("sm_priority") for each in running
        ):
            return None

        def priority(manager: ManagerState) -> int:
            own = whole_number(manager.options.after.get("sm_priority", "")) or 0
            stays_master = manager is self.master and manager.name not in started
            return max(own, manager.reported.priority_as_master) if stays_master else own

        first = max(running, key=lambda each: (priority(each), -each.ports[0]))
        return None if first is self.master else first

    def hosts_in(self, stage: Stage) -> list[str]:
        return [name for name, plan in self.plans.items() if any(change.stage == stage for change in plan.changes)]

    def displaced_managers(self) -> list[ManagerState]:
        """The managers that find no daemon of theirs, while another one answers on their port."""
        read = self.port_tables
        return [each for each in self.managers if read and each.state == STOPPED and read.state_on(each.ports)]

    def unlisted_managers(self, intent: FabricIntent) -> list[SeenManager]:
        """The subnet managers on the fabric that no host of the inventory accounts for."""
        if not self.port_tables:
            return []
        listed = {port for manager in self.managers for port in manager.ports}
        listed.update(port for name in self.unreachable for port in intent.possible_ports(name))
        listed.update(port for plan in self.plans.values() for port in plan.enabled_ports)
        return [manager for manager in self.port_tables.managers if manager.port not in listed]


def presumed_state(intent: FabricIntent) -> FabricState:
    plans = {name: presumed_plan(intent, name) for name in intent.inventory.managers}
    return FabricState(plans, _managers(intent, plans, None), "fabric_baseline" in intent.inventory.variables)


def live_state(
    intent: FabricIntent, plans: Mapping[str, HostPlan], tables: Mapping[str, PortTables], failures: Mapping[str, str]
) -> FabricState:
    """`tables` are by the host that read them. The one that saw the most counts."""
    unreachable = [name for name in intent.inventory.managers if name not in plans]
    if unreachable == intent.inventory.managers:
        reasons = [f"{name}: {failures[name]}" for name in unreachable if name in failures]
        raise FabricError("\n".join(reasons) or "no subnet manager is reachable.")
    reader = max(tables, key=lambda name: len(tables[name].ports), default="")
    managers = _managers(intent, plans, tables.get(reader))
    if not reader:  # Some managers say only that they run. With nobody to ask, the highest priority is master.
        running = [manager for manager in managers if manager.state == MASTER]
        for manager in sorted(running, key=lambda manager: -manager.reported.priority)[1:]:
            manager.state = STANDBY
    return FabricState(plans, managers, True, True, tables.get(reader), reader, unreachable, failures)


def _managers(intent: FabricIntent, plans: Mapping[str, HostPlan], tables: PortTables | None) -> list[ManagerState]:
    managers = []
    for name, plan in plans.items():
        if not plan.manager:
            continue
        state, ports = plan.manager.state, plan.manager.ports or intent.possible_ports(name)
        if tables and not plan.manager.can_read_ports:
            ports = [port for port in ports if tables.state_on([port])] or ports
            state = tables.state_on(ports) or (STOPPED if state == STOPPED else UNRESPONSIVE)
        managers.append(ManagerState(name, plan.manager, state, ports))
    for manager in managers:
        if manager.reported.keeps_managers_full:
            others = [port for other in managers if other is not manager for port in other.ports]
            manager.reported = manager.reported.with_full_default(_full_by_default(intent, others, tables))
    return managers


def _full_by_default(intent: FabricIntent, ports: Sequence[int], read: PortTables | None) -> list[int]:
    """The managers' ports, less those whose tables show that the master has not made them full default members."""
    limited = {port for port in ports if read and (table := read.tables.get(port)) and DEFAULT_PKEY in table.keys}
    return [port for port in ports if port not in limited and port not in intent.request.quarantine]
