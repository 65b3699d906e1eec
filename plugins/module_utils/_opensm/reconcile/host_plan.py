"""All that the controller needs to know of one OpenSM. It changes nothing, and walks the fabric at most once."""

from __future__ import annotations

import time
from collections.abc import Iterator
from dataclasses import replace

from ansible.module_utils.common.warnings import warn

from ..._contract.change import Area, Drift, digest, sweep
from ..._contract.host_plan import MASTER, STOPPED, UNRESPONSIVE, HostPlan, ManagerOptions, SubnetManager
from ..._contract.request import FabricRequest
from ..._formats.attributes import Subnet
from ..._formats.opensm_conf import MASK, read_options
from ..._live.discovery import collect_replies, discover_subnet
from ..._live.mad import open_channel
from ..._live.port_tables import read_port_tables
from ..._model.errors import first_few
from ..._model.findings import Finding
from ..._model.lineage import lineage_of
from ..._model.option_facts import is_secret
from ..._model.options import UNSET
from ..._system.files import can_write, real_path
from ..daemon.installation import Installation
from ..daemon.nvidia import priority_as_master
from ..daemon.qos_options import has_qos, options_in_force
from ..daemon.routing_engine import fall_back, routing_failure
from ..daemon.running_state import RunningState
from ..daemon.virtual_ports import virtual_ports
from ..files.options import inexpressible_lines, is_key, is_managers_own, non_default_options
from ..sweep.awaited import awaited_ports
from ..sweep.progress import SLOW_READING_SECONDS
from ..sweep.unproved import unproved_ports
from . import repacking
from .changes import changes_of, pending_restart
from .flags import changes_at_restart, flags_in_force, next_flags, overriding_flags, spelled
from .holds import holds_of
from .key_plan import manager_keys
from .plan import RolePlan
from .protection import protection_findings, protection_refusals
from .request import PARTITIONS

_QOS_SECONDS = 30  # After the first mismatch.


def host_plan(opensm: Installation, plan: RolePlan, fabric: FabricRequest) -> HostPlan:
    running, access = plan.instance.running, plan.instance.access
    state = STOPPED
    if running:
        answer = open_channel(access).manager()
        state = answer.state if answer else UNRESPONSIVE
    manager = _manager(plan, fabric, state)
    host = HostPlan(changes_of(plan, fabric), manager, warnings=plan.warnings, holds=holds_of(plan.instance))
    host.findings = [*_findings(plan), *protection_findings(plan)]
    host.refusals = [*_refusals(plan, fabric), *protection_refusals(plan, fabric)]
    host.drift = list(_drift(plan, fabric))
    shared_options = [name for name in plan.request.options if not is_managers_own(name, plan.request.build)]
    host.is_declared = bool(shared_options or any(plan.request.generated_files.values()))

    subnet = None
    if running and state == MASTER:
        started = time.monotonic()
        subnet = _walk_and_check_qos(plan, running, host)
        routes = None
        if fabric.reads_routes:
            from ..sweep.routing import settled_routes

            settled = settled_routes(access, plan.request.params["timeout"], running, subnet)
            subnet, routes = settled.subnet, settled.routes
        host.port_tables = read_port_tables(access, subnet, routes)
        host.manager = replace(manager, unproved_ports=unproved_ports(opensm, running, host.port_tables))
        is_slow = time.monotonic() - started > SLOW_READING_SECONDS  # The sweep must then see that for itself.
        if fabric.action == "apply" and plan.partitions.change and not plan.partitions_in_use and not is_slow:
            allows_both = running.at_start("allow_both_pkeys") == "TRUE"
            expected = plan.partitions.after.predict(subnet.ports.values(), access.port.guid, allows_both)
            awaited = awaited_ports(subnet, host.port_tables.tables, expected)
            host.changes = [
                replace(each, hints=awaited) if each.area == Area.PARTITIONS else each for each in host.changes
            ]
        if fabric.reads_routes and (engines := fall_back(running)):  # That can search the log, and signal.
            message = f"{fabric.host} has fallen back from {engines[0]} to {engines[1]}."
            if running.at_start("routing_engine"):
                host.drift.append(Drift("routing-engine", message))
            else:
                warn(f"{message} That is no drift, since no option names {engines[0]}: it is the build's default.")
    host.manager = replace(host.manager or manager, keys=manager_keys(plan, subnet))
    if fabric.route_around is not None:
        from .drains import plan_drains

        drains = plan_drains(opensm, plan, fabric, subnet)
        host.changes += drains.changes
        host.findings += drains.findings
        host.drift += drains.drift
    return host


def _manager(plan: RolePlan, fabric: FabricRequest, state: str) -> SubnetManager:
    build, running, written = plan.request.build, plan.instance.running, plan.options.change

    def comparable(content: bytes | None) -> dict[str, str]:
        configured, salt = read_options(content), plan.request.params["salt"]
        options = non_default_options({**configured, **flags_in_force(plan, configured)}, build)
        return {name: digest([salt, value]) if is_secret(name) else value for name, value in options.items()}

    inexpressible = inexpressible_lines(written.before, build) if fabric.action == "adopt" else []
    declared = [*plan.request.options, *(file.option for file in plan.request.generated_files)]
    before, after = comparable(written.before), comparable(written.after)
    return SubnetManager(
        state,
        [plan.instance.port_guid],
        *plan.partitions.rules,
        partitions_path=str(plan.partitions.change.path),
        options=ManagerOptions(before, after, str(written.path), inexpressible, declared),
        can_read_ports=True,
        verifies=plan.request.params["verify"],
        allows_both_pkeys=bool(running and running.at_start("allow_both_pkeys") == "TRUE"),
        restart_reasons=plan.restart_reasons,
        priority_as_master=priority_as_master(running) if running else 0,
        virtual_ports=virtual_ports(build, running),
        lineage=lineage_of(build),
    )


def _findings(plan: RolePlan) -> Iterator[Finding]:
    build, overriding = plan.request.build, overriding_flags(plan)
    flags = flags_in_force(plan, plan.options.after)
    yield from (_unmanaged(name, plan) for name in plan.unmanaged_options if name not in flags)
    for name in non_default_options(flags, build):
        if not (name in plan.request.options or name in overriding or is_managers_own(name, build)):
            message = f"the flag {spelled(name, flags[name], build)} sets {name}, which git does not name."
            yield Finding("unmanaged-option", f"{message} Add it to fabric_opensm, or drop the flag.", subject=name)
    for name, flag in overriding.items():
        message = f"the flag {flag} overrides git's {name}, so apply fails at its end. Start OpenSM without it."
        yield Finding("overridden-option", message, subject=name)
    if plan.policy and plan.policy.rejection:
        message = f"OpenSM rejects {plan.policy.change.path}, which this plan replaces: {plan.policy.rejection}"
        yield Finding("rejected-file", message, subject="qos")
    if repacking.loses_paths(plan.options.after, build):
        yield Finding("loses-paths", repacking.WARNING)
    for name, message in changes_at_restart(plan):
        yield Finding("restart-changes-flags", message, subject=name)


def _drift(plan: RolePlan, fabric: FabricRequest) -> Iterator[Drift]:
    """What differs from git, and no write mends."""
    if not plan.can_restart and (pending := pending_restart(plan, fabric)):
        yield pending
    for name, flag in overriding_flags(plan).items():
        yield Drift("overridden-option", f"on {fabric.host}, the flag {flag} overrides git's {name}.", name)
    if plan.reads_other_partitions:
        message = f"until it restarts, OpenSM on {fabric.host} reads {plan.partitions_in_use}, which differs from git."
        yield Drift("file", message)
    if names := plan.unsignalled_options:
        yield Drift("signal-pending", f"OpenSM on {fabric.host} is not known to have loaded {first_few(names)}.")
    elif plan.instance.running and plan.instance.config_file in (undo.path for undo in plan.journal.way_back()):
        yield Drift("signal-pending", f"an interrupted run wrote options on {fabric.host} that may not be in force.")


def _unmanaged(name: str, plan: RolePlan) -> Finding:
    if is_key(name):
        message = f"{name} is set, and git does not name it. A key is never cleared for that. Add it to fabric_opensm."
    else:
        value = MASK if is_secret(name) else plan.options.after[name]
        message = (
            f"{name} stays at {value}, though git does not name it. Add it to fabric_opensm, or set "
            "fabric_opensm_exclusive to return it to its default."
        )
    return Finding("unmanaged-option", message, subject=name)


def _refusals(plan: RolePlan, fabric: FabricRequest) -> Iterator[str]:
    if plan.new_restart_reasons and plan.launcher.obstacle:
        yield f"{fabric.host} needs a restart, but {plan.launcher.obstacle}"
    if plan.can_restart and plan.instance.running:
        coming = {**plan.options.after, **(next_flags(plan) or {})}.get(PARTITIONS)
        if coming not in (None, UNSET) and real_path(plan.instance.running.daemon.folder / str(coming)) != real_path(
            plan.paths[PARTITIONS]
        ):
            yield (
                f"after a restart {fabric.host} would read {coming}, but its partitions are in "
                f"{plan.paths[PARTITIONS]}. Make {PARTITIONS} and the flag -P agree."
            )
    for write in (*plan.writes, *plan.writes_at_restart):
        if not can_write(write.path):
            yield f"{fabric.host} cannot write {write.path}. Is its folder read-only, or does the run lack become?"


def _walk_and_check_qos(plan: RolePlan, running: RunningState, host: HostPlan) -> Subnet:
    """The subnet. QoS that is not as planned adds a sweep to the host's changes, unless its policy changes anyway."""
    access, options = plan.instance.access, options_in_force(running, plan.options.after)
    if not plan.policy or plan.policy.change or not has_qos(options):
        return discover_subnet(access)
    if plan.can_restart and routing_failure(running):  # Each path would cost a timeout, and the restart checks them.
        return discover_subnet(access)
    from ..sweep.qos_check import QosCheck

    check = QosCheck(access, collect_replies(access), options, _QOS_SECONDS)
    check.paths(plan.policy.after, plan.partitions.after)
    check.lanes()
    if check.result.qos_mismatches:
        host.changes.append(sweep("OpenSM sweeps, to put QoS in force.", Drift("qos", check.result.explain())))
    else:
        host.qos_verified = check.result.paths_verified + check.result.lanes_verified
    return check.subnet
