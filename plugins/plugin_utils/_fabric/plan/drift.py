"""Every way in which the fabric differs from git."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ....module_utils._contract.change import Drift
from ....module_utils._contract.host_plan import MASTER, STANDBY
from ....module_utils._contract.partition_rules import differing_keys
from ....module_utils._model.errors import first_few
from ..state.managers import ManagerState
from .building import Plan
from .proofs import breaches_seen

_DIRECTIONS = {"both": {"in", "out"}, "in": {"in"}, "out": {"out"}}


def is_per_manager(option: str) -> bool:
    """Whether managers of one fabric may differ in this option."""
    return (
        re.fullmatch(r"guid|sm_priority|console.*|.*log.*|dump_files_dir|node_name_map_name|.*_file", option)
        is not None
    )


def find_drift(plan: Plan) -> list[Drift]:
    state = plan.state
    found = [
        *_managers(plan),
        *(change.drift for _name, change in plan.changes if change.drift),
        *(drift for host in state.plans.values() for drift in host.drift),
        *(drift for manager in state.managers for drift in _standby(plan, manager)),
        *(Drift("unreadable", f"{name} was not read: {reason}") for name, reason in state.failures.items()),
        *_ports(plan),
        *_rules(plan),
    ]
    return list(dict.fromkeys(found))


def _managers(plan: Plan) -> Iterator[Drift]:
    for manager in plan.state.managers:
        if manager.state not in (MASTER, STANDBY) and manager.reported.is_wanted:
            yield Drift("manager-down", f"{manager.name} is {manager.state}.")
    for name in plan.state.unreachable:
        yield Drift("manager-down", f"{name} is unreachable.")
    if not plan.state.has_master:
        yield Drift("no-master", "no manager of the inventory is master.")
    for seen in plan.state.unlisted_managers(plan.intent):
        yield Drift("unlisted-manager", f"{seen}, and is not in the inventory.")


def _standby(plan: Plan, standby: ManagerState) -> Iterator[Drift]:
    """How a standby's files differ from the master's. A manager without files of ours is compared with git alone."""
    master = plan.state.master
    if standby is master or not plan.state.has_master or not (standby.options.path and master.options.path):
        return
    keys, intent = differing_keys(standby.before, master.before), plan.intent.request.intent
    # Keys of other owners are theirs to keep in step, unless that leaves a standby with no file at all.
    if intent and intent.managed_pkeys and not standby.before.is_open:
        owned = intent.managed_pkeys - {request.pkey for request in intent.requests if not request.members_managed}
        keys = [key for key in keys if int(key, 16) in owned]
    hosts, ours, theirs = plan.intent.inventory.hosts, standby.options.before, master.options.before
    own = {name for manager in (standby, master) for name in hosts[manager.name].options or ()}
    options = [
        name
        for name in sorted({*ours, *theirs} - own)
        if ours.get(name) != theirs.get(name) and not is_per_manager(name)
    ]
    if keys or options:
        yield Drift(
            "standby", f"{standby.name} differs from the master, {master.name}, in {first_few([*keys, *options])}."
        )


def _ports(plan: Plan) -> Iterator[Drift]:
    read, name = plan.state.port_tables, plan.intent.selectors.name
    if not plan.state.has_master or not read:
        return
    if plan.differences.ours:
        yield Drift("tables", f"the P_Key tables of {name(plan.differences.ours)} differ from git.")
    if read.silent:
        yield Drift("tables", f"no answer from {first_few(read.silent)}.")
    options = plan.state.master.options.after
    if not options.get("no_partition_enforcement"):
        wanted = _DIRECTIONS.get(options.get("part_enforce", "both"), set())
        if unguarded := [port for port, directions in read.unenforced.items() if wanted.intersection(directions)]:
            yield Drift("enforcement", f"the switch ports of {name(unguarded)} can enforce partitions, and do not.")


def _rules(plan: Plan) -> list[Drift]:
    broken = [f"{proof.name}: {proof.violation}" for proof in plan.proofs if proof.violation]
    if not broken and plan.state.port_tables and plan.differences.ports:
        broken = breaches_seen(plan.intent, plan.state.master, plan.state.port_tables)
    return [Drift("rule", message) for message in broken]
