"""Findings about the subnet managers: their options, who runs, and who would take over."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._contract.change import Stage
from ....module_utils._contract.host_plan import MASTER
from ....module_utils._contract.partition_rules import differing_keys
from ....module_utils._formats.partitions.editing import lets_hosts_talk
from ....module_utils._model.errors import first_few
from ....module_utils._model.findings import ERROR, WARNING, Finding
from ....module_utils._model.review import option_findings
from ....module_utils._model.values import DEFAULT_PKEY, format_guid
from ..intent.resolving import FabricIntent
from ..state.fabric import FabricState


def options(intent: FabricIntent, state: FabricState) -> Iterator[Finding]:
    for manager in state.managers:
        if manager.reported.options:
            yield from option_findings(manager.options.after, any(rule.isolates for rule in intent.rules))


def unlisted_managers(intent: FabricIntent, state: FabricState) -> Iterator[Finding]:
    starting = state.hosts_in(Stage.START)
    portless = [manager.name for manager in state.managers if not manager.ports]
    for seen in state.unlisted_managers(intent):
        message = f"{seen}, and is not in the inventory. List it, or stop it."
        if portless:
            message += f" If it is {' or '.join(portless)}, set opensm_port_guid there."
        if seen.state == MASTER:
            message += " It would ignore this change."
        if starting:
            message += f" {first_few(starting)} would compete with it."
        severity = ERROR if seen.state == MASTER or starting else WARNING
        yield Finding("unlisted-manager", message, severity=severity, subject=format_guid(seen.port))

    for manager in state.displaced_managers():
        message = (
            f"the subnet manager on the port of {manager.name} does not use {manager.options.path}, and would ignore "
            "this change. Restart it with that file, or name its own in opensm_config_file."
        )
        severity = WARNING if intent.request.quarantine else ERROR
        yield Finding("unlisted-manager", message, severity=severity, subject=manager.name)

    in_groups = [manager.reported for manager in state.managers if manager.reported.ha_group]
    led = {manager.ha_group for manager in in_groups if not manager.is_ha_standby}
    for group in sorted({str(manager.ha_group) for manager in in_groups} - led):
        message = (
            f"the SM-HA group {group} takes changes only through its master. Add that to {intent.inventory.group}."
        )
        yield Finding("unlisted-manager", message, severity=ERROR, subject=group)


def open_standbys(intent: FabricIntent, state: FabricState) -> Iterator[Finding]:
    """Where git does not own the default partition, a new manager comes with the one that lets all ports talk."""
    open_ones = [each for each in state.managers if lets_hosts_talk(each.after.partitions[DEFAULT_PKEY])]
    if state.master in open_ones:
        return
    for manager in open_ones:
        message = (
            f"on {manager.name} all ports are full members of the default partition, so the tenants could talk if it "
            "took over. Add 0x7fff to fabric_managed_pkeys and fabric_partitions."
        )
        severity = WARNING if manager.reported.options else ERROR  # Without files of ours, it has the factory's.
        yield Finding("open-standby", message, severity=severity, subject=manager.name)


def takeover(intent: FabricIntent, state: FabricState) -> Iterator[Finding]:
    if not (successor := state.successor()):
        return
    message = f"{successor.name} will take over from {state.master.name}, and SELF moves with that."
    if keys := differing_keys(successor.after, state.master.after):
        message += f" Its partitions differ in {first_few(keys)}, and the ports will get those."
    yield Finding("takeover", message, subject=successor.name)
