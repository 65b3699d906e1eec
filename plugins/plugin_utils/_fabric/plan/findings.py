"""The fabric's findings. A new one is a function in `_CHECKS`, and an id in the schema and in docs/fabric.md.

Findings about partitions and options alone are in the model's review.py, and a host adds its own to its plan.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from ....module_utils._contract.change import Stage
from ....module_utils._contract.host_plan import MASTER, STANDBY
from ....module_utils._contract.partition_rules import differing_keys
from ....module_utils._formats.partitions.editing import lets_hosts_talk
from ....module_utils._model.errors import FabricError, did_you_mean, first_few
from ....module_utils._model.findings import ERROR, WARNING, Finding
from ....module_utils._model.members import ALL, ALL_CAS, ALL_SWITCHES
from ....module_utils._model.qos.checks import validate_qos
from ....module_utils._model.reach import Tables
from ....module_utils._model.review import Review, option_findings
from ....module_utils._model.values import DEFAULT_PKEY, format_guid, format_pkey
from ..intent.resolving import FabricIntent
from ..intent.schema import schema
from ..intent.selectors import fold_hosts, is_one
from ..state.fabric import FabricState
from ..state.sight import sight_of


def all_findings(intent: FabricIntent, state: FabricState, tables: Tables) -> list[Finding]:
    master, ports = state.master, {port for manager in state.managers for port in manager.ports}
    review = Review(
        intent.topology, master.after.partitions, tables, ports, master.options.after, intent.selectors.name
    )
    return list(dict.fromkeys([*review.findings(), *(found for check in _CHECKS for found in check(intent, state))]))


def waived_among(findings: Sequence[Finding], intent: FabricIntent) -> list[Finding]:
    waivers, known = intent.inventory.variables.get("fabric_waive", ()), schema()["definitions"]["finding"]["enum"]
    for waiver in waivers:
        if (kind := waiver.partition(":")[0]) not in known:
            raise FabricError(f"fabric_waive: there is no finding {kind!r}.{did_you_mean(kind, known)}")
    return [finding for finding in findings if finding.id in waivers or f"{finding.id}:{finding.subject}" in waivers]


def _options(intent: FabricIntent, state: FabricState) -> Iterator[Finding]:
    for manager in state.managers:
        if manager.reported.options:
            yield from option_findings(manager.options.after, any(rule.isolates for rule in intent.rules))
    running = [manager for manager in state.managers if manager.state in (MASTER, STANDBY)]
    if len(running) > 1 and any(
        each.options.before.get("sm_key") != each.options.after.get("sm_key") for each in running
    ):
        message = (
            "managers ignore each other while their sm_key differs, so there are two masters until all have the new "
            "one. Stop the standbys first."
        )
        yield Finding("sm-key-change", message)


def _names(intent: FabricIntent, state: FabricState) -> Iterator[Finding]:
    for host in sorted(intent.selectors.missing_hosts):
        yield Finding("missing-host", f"the topology has no {host}, which is left out.", subject=host)
    for manager in state.managers:
        if intent.rules and intent.selectors.keyword_ports[ALL].isdisjoint(manager.ports):
            message = (
                f"the port of {manager.name} is not in the topology, so rules are proved without it. "
                "Set opensm_port_guid."
            )
            yield Finding("unknown-manager-port", message, subject=manager.name)


def _quarantine(intent: FabricIntent, state: FabricState) -> Iterator[Finding]:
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


def _unlisted_managers(intent: FabricIntent, state: FabricState) -> Iterator[Finding]:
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


def _variables_without_effect(intent: FabricIntent, state: FabricState) -> Iterator[Finding]:
    without_options = [manager for manager in state.managers if not manager.reported.options]
    leads = without_options == state.managers or any(manager.state == MASTER for manager in without_options)
    for variable in ("fabric_opensm", "fabric_qos", "fabric_route_around"):
        if without_options and intent.inventory.variables.get(variable):
            message = f"{variable} has no effect on {first_few(each.name for each in without_options)}, only on hosts."
            severity = ERROR if leads and variable != "fabric_opensm" else WARNING
            yield Finding("hosts-only", message, severity=severity, subject=variable)


def _open_standbys(intent: FabricIntent, state: FabricState) -> Iterator[Finding]:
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


def _takeover(intent: FabricIntent, state: FabricState) -> Iterator[Finding]:
    if not (successor := state.successor()):
        return
    message = f"{successor.name} will take over from {state.master.name}, and SELF moves with that."
    if keys := differing_keys(successor.after, state.master.after):
        message += f" Its partitions differ in {first_few(keys)}, and the ports will get those."
    yield Finding("takeover", message, subject=successor.name)


def _of_hosts(intent: FabricIntent, state: FabricState) -> Iterator[Finding]:
    """The hosts' own findings, those that are alike in one, and the hosts that could not be read."""
    alike: dict[Finding, list[str]] = {}
    for name, plan in state.plans.items():
        for finding in plan.findings:
            alike.setdefault(finding, []).append(name)
    for finding, names in alike.items():
        if finding.subject in names:
            yield finding
        else:
            yield replace(finding, message=f"on {', '.join(fold_hosts(names))}, {finding.message}")

    inventory = intent.inventory
    for name, reason in state.failures.items():
        severity = (
            WARNING if name in inventory.managers or intent.request.quarantine else ERROR
        )  # Managers need consent.
        yield Finding("unreadable", f"{name} was not read: {reason}", severity=severity, subject=name)
    if inventory.left_out_switches:
        names_left_out = first_few(fold_hosts(inventory.left_out_switches))
        yield Finding("switch-left-out", f"this run leaves out {names_left_out}, which may run a subnet manager.")


def _ports(intent: FabricIntent, state: FabricState) -> Iterator[Finding]:
    if not state.port_tables or not state.has_master:
        return
    sight, fold = sight_of(intent.topology, state.port_tables), intent.selectors.fold
    for guid in map(format_guid, sorted(set(intent.request.quarantine) - intent.selectors.keyword_ports[ALL])):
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
            "is off, and gets its keys when it returns"
            if is_one(off)
            else "are off, and get their keys when they return"
        )
        yield Finding("port-off", f"{first_few(off)} {rest}.")
    if new := fold(intent.new_ports):
        yield Finding(
            "new-port", f"{first_few(new)} {'is' if is_one(new) else 'are'} on the fabric but not in the topology."
        )


def _declarations(intent: FabricIntent, state: FabricState) -> Iterator[Finding]:
    request, variables = intent.request, intent.inventory.variables
    if not state.is_live or request.action == "adopt" or any(plan.is_declared for plan in state.plans.values()):
        return
    if request.intent or intent.rules or variables.get("fabric_opensm") or request.options_exclusive:
        return
    if not (request.qos or request.route_around):
        message = (
            f"no variable asks for anything, so there is nothing to verify. Are the group_vars of "
            f"{intent.inventory.group} beside the inventory?"
        )
        yield Finding("nothing-declared", message)


def _qos(intent: FabricIntent, state: FabricState) -> Iterator[Finding]:
    request = intent.request
    if request.qos is None:
        return
    known_keys: Collection[int] | None = None
    if not state.has_baseline:
        known_keys = (request.intent.managed_pkeys if request.intent else None) or ()
    for finding in validate_qos(request.qos, state.master.after.partitions, known_keys):
        yield replace(finding, message=f"fabric_qos: {finding.message}")


_CHECKS = (
    _options,
    _names,
    _quarantine,
    _unlisted_managers,
    _variables_without_effect,
    _open_standbys,
    _takeover,
    _of_hosts,
    _ports,
    _declarations,
    _qos,
)
