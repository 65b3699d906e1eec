"""Findings that come from the inventory and the live fabric, and not from the partitions themselves."""

from __future__ import annotations

from collections.abc import Iterator

from ...module_utils._formats.partitions.editing import lets_hosts_talk
from ...module_utils._model.errors import first_few
from ...module_utils._model.findings import ERROR, WARNING, Finding
from ...module_utils._model.members import ALL, ALL_CAS
from ...module_utils._model.values import DEFAULT_PKEY, format_guid, format_pkey
from .inventory import OPENSM
from .situation import Situation
from .spec import Spec
from .views import View


def context_findings(spec: Spec, now: Situation) -> Iterator[Finding]:
    for find in (_names, _quarantine, _managers, _open_standbys, _switches, _ports):
        yield from find(spec, now)


def _names(spec: Spec, now: Situation) -> Iterator[Finding]:
    for host in sorted(spec.selectors.missing_hosts):
        yield Finding("missing-host", f"the topology has no {host}, which is left out.", subject=host)
    for view in now.views:
        if spec.rules and not set(view.ports) & spec.selectors.keyword_ports[ALL]:
            message = (
                f"the port of {view.name} is not in the topology, so rules are proved without it. Set opensm_port_guid."
            )
            yield Finding("unknown-manager-port", message, subject=view.name)


def _quarantine(spec: Spec, now: Situation) -> Iterator[Finding]:
    for view in now.views:
        if len(view.ports) == 1 and view.ports[0] in spec.request.quarantine:
            message = f"{view.name} is quarantined, but reaches every port whenever it is master. Stop its OpenSM."
            yield Finding(
                "quarantined-manager", message, severity=WARNING if view.state != "master" else ERROR, subject=view.name
            )
    for pkey, partition in now.lead.reading_before.partitions.items() if spec.request.quarantine else ():
        if pkey != DEFAULT_PKEY and {ALL, ALL_CAS} & set(partition.members):
            message = (
                f"the keyword in {partition.label} gives way to a list of the topology's ports. Ports that it does "
                "not have lose the key, and another owner must put the keyword back later."
            )
            yield Finding("keyword-replaced", message, subject=format_pkey(pkey))


def _managers(spec: Spec, now: Situation) -> Iterator[Finding]:
    starts = [view.name for view in now.views if view.will_start(spec)]
    nameless = [view.name for view in now.views if view.kind != OPENSM and not view.ports]
    for manager, state in now.unlisted_managers(spec).items():
        message = f"the subnet manager on {manager} is {state}, and is not in the inventory. List it, or stop it."
        message += f" If it is {' or '.join(nameless)}, set opensm_port_guid there." * bool(nameless)
        harm = " It would ignore this change." * (state == "master")
        harm += f" {first_few(starts)} would compete with it." * bool(starts)
        yield Finding(
            "unlisted-manager", message + harm, severity=ERROR if harm else WARNING, subject=manager.split()[0]
        )

    running = [view for view in now.views if view.state in ("master", "standby")]
    if len(running) > 1 and any(change["name"] == "sm_key" for view in running for change in view.option_changes()):
        message = (
            "managers ignore each other while their sm_key differs, so there are two masters until all have the new "
            "one. Stop the standbys first."
        )
        yield Finding("sm-key-change", message)

    appliances = [view for view in now.views if view.kind != OPENSM]
    leads = len(appliances) == len(now.views) or any(view.state == "master" for view in appliances)
    for variable in ("fabric_opensm", "fabric_qos", "fabric_route_around") if appliances else ():
        if spec.inventory.variables.get(variable):
            message = f"{variable} has no effect on {first_few(view.name for view in appliances)}, only on hosts."
            severity = ERROR if leads and variable != "fabric_opensm" else WARNING
            yield Finding("hosts-only", message, severity=severity, subject=variable)


def _open_standbys(spec: Spec, now: Situation) -> Iterator[Finding]:
    """Where git does not own the default partition, a new manager comes with the one that lets all ports talk."""

    def is_open(view: View) -> bool:
        return lets_hosts_talk(view.reading_after.partitions[DEFAULT_PKEY])

    for view in now.views if not is_open(now.lead) else ():
        if is_open(view):
            message = (
                f"on {view.name} all ports are full members of the default partition, so the tenants could talk if it "
                "took over. Add 0x7fff to fabric_managed_pkeys and fabric_partitions."
            )
            yield Finding(
                "open-standby", message, severity=WARNING if view.kind == OPENSM else ERROR, subject=view.name
            )


def _switches(spec: Spec, now: Situation) -> Iterator[Finding]:
    inventory = spec.inventory
    for name, report in now.switches.items():
        if report["sm"]["enabled_after"] and name not in inventory.managers:
            message = (
                f"the subnet manager of {name} is enabled, and could take over with its own partitions. Add the "
                f"switch to {inventory.group}, or give it switch_sm: {{enabled: false}}."
            )
            yield Finding("unlisted-manager", message, severity=ERROR, subject=name)
    managers = [view.live["sm"] for view in now.views if view.name in now.switches]
    led_groups = {manager["ha_group"] for manager in managers if manager["ha_role"] == "master"}
    for group in sorted({manager["ha_group"] for manager in managers if manager["ha_role"] == "standby"} - led_groups):
        message = f"the SM-HA group {group} takes changes only through its master. Add that to {inventory.group}."
        yield Finding("unlisted-manager", message, severity=ERROR, subject=group)
    for name, reason in now.failures.items():
        is_tolerable = name in inventory.managers or bool(spec.request.quarantine)  # A manager needs consent.
        yield Finding(
            "unreadable", f"{name} was not read: {reason}", severity=WARNING if is_tolerable else ERROR, subject=name
        )
    if inventory.left_out_switches:
        message = f"this run leaves out {first_few(inventory.left_out_switches)}, which may run a subnet manager."
        yield Finding("switch-left-out", message)


def _ports(spec: Spec, now: Situation) -> Iterator[Finding]:
    if not now.sight or now.lead.state != "master":
        return
    present, known, name = set(now.sight.tables), spec.selectors.keyword_ports[ALL], spec.selectors.name
    for guid in sorted(set(spec.request.quarantine) - known - present):
        message = f"the quarantined {format_guid(guid)} is neither in the topology nor on the fabric."
        yield Finding("unknown-guid", message, severity=ERROR, subject=format_guid(guid))
    if known - present:
        yield Finding("port-off", f"{name(known - present)} is off, and gets its keys when it returns.")
    if present - known:
        yield Finding("new-port", f"{name(present - known)} is on the fabric but not in the topology.")
