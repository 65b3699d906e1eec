"""Findings about the ports that git names, quarantines or lacks."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._contract.host_plan import MASTER
from ....module_utils._model.errors import first_few
from ....module_utils._model.findings import ERROR, WARNING, Finding
from ....module_utils._model.members import ALL, ALL_CAS, ALL_SWITCHES
from ....module_utils._model.values import DEFAULT_PKEY, format_guid, format_pkey
from ..intent.resolving import FabricIntent
from ..intent.selectors import is_one
from ..state.fabric import FabricState
from ..state.sight import sight_of
from .access import still_reached
from .virtual_ports import of_master


def names(intent: FabricIntent, state: FabricState) -> Iterator[Finding]:
    for host in sorted(intent.selectors.missing_hosts):
        message = f"the topology has no {host}, which is left out.{intent.selectors.group_hint(host)}"
        yield Finding("missing-host", message, subject=host)
    for manager in state.managers:
        if intent.rules and intent.selectors.keyword_ports[ALL].isdisjoint(manager.ports):
            message = (
                f"the port of {manager.name} is not in the topology, so rules are proved without it. "
                "Set opensm_port_guid."
            )
            yield Finding("unknown-manager-port", message, subject=manager.name)


def quarantine(intent: FabricIntent, state: FabricState) -> Iterator[Finding]:
    if not intent.request.quarantine:
        return
    for manager in state.managers:
        if len(manager.ports) == 1 and manager.ports[0] in intent.request.quarantine:
            message = f"{manager.name} is quarantined, but reaches every port whenever it is master. Stop its OpenSM."
            severity = ERROR if manager.state == MASTER else WARNING
            yield Finding("quarantined-manager", message, severity=severity, subject=manager.name)
    for pkey, partition in state.master.before.partitions.items():
        if pkey != DEFAULT_PKEY and {ALL, ALL_CAS} & set(partition.members):
            message = (
                f"the keyword in {partition.label} gives way to a list of the known ports. Ports that come later "
                "lack the key, and another owner must put the keyword back."
            )
            yield Finding("keyword-replaced", message, subject=format_pkey(pkey))


def reach_left_by_quarantine(intent: FabricIntent, state: FabricState) -> Iterator[Finding]:
    managers = {port for manager in state.managers for port in manager.ports}
    linked = set(intent.request.quarantine) - intent.links_down
    if linked and (reached := still_reached(intent, state.master, linked) - managers):
        message = (
            f"the default partition still joins {intent.selectors.name(linked)} to {intent.selectors.name(reached)}. "
            "Only a link that link_down has disabled is cut off."
        )
        yield Finding("incomplete-quarantine", message)


def ports(intent: FabricIntent, state: FabricState) -> Iterator[Finding]:
    if not state.port_tables or not state.has_master:
        return
    sight, fold = sight_of(intent.topology, state.port_tables), intent.selectors.fold
    known = intent.selectors.keyword_ports[ALL].union(*of_master(intent, state).placed.values())
    for guid in map(format_guid, sorted(set(intent.request.quarantine) - known - intent.holds.staying)):
        message = f"the quarantined {guid} is neither in the topology nor on the fabric."
        yield Finding("unknown-guid", message, severity=ERROR, subject=guid)
    for switch, hidden in sorted(sight.missing_switches.items()):
        name = intent.selectors.switches.name(switch)
        message = f"{state.master.name} does not see the switch {name}"
        if hidden:
            message += f", nor {intent.selectors.name(hidden)} behind it. Mend its links, or waive this if it is off"
        severity = ERROR if hidden and not intent.request.quarantine else WARNING
        yield Finding("missing-switch", f"{message}.", severity=severity, subject=name)
    if off := fold(sight.off - intent.selectors.keyword_ports[ALL_SWITCHES]):
        rest = (
            "is off, and gets the planned table when it returns"
            if is_one(off)
            else "are off, and get the planned tables when they return"
        )
        yield Finding("port-off", f"{first_few(off)} {rest}.")
    if new := fold(intent.new_ports):
        yield Finding(
            "new-port", f"{first_few(new)} {'is' if is_one(new) else 'are'} on the fabric but not in the topology."
        )
