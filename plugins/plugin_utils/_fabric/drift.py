"""Every way in which the fabric differs from git."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ...module_utils._model.errors import first_few
from ...module_utils._model.values import format_pkey
from .inventory import OPENSM, UFM
from .plan import Plan
from .proofs import breaches_on_the_ports
from .traffic import traffic_drift
from .views import View

_DIRECTIONS = {"both": {"in", "out"}, "in": {"in"}, "out": {"out"}}


def is_per_manager(option: str) -> bool:
    return (
        re.fullmatch(r"guid|sm_priority|console.*|.*log.*|dump_files_dir|node_name_map_name|.*_file", option)
        is not None
    )


def find_drift(plan: Plan) -> list[dict[str, str]]:
    found = [
        *_managers(plan),
        *(item for view in plan.situation.views for item in _files(plan, view)),
        *(item for view in plan.situation.views for item in _standby(plan, view)),
        *(item for view in plan.situation.views for item in traffic_drift(view)),
        *_appliances(plan),
        *_ports(plan),
        *_rules(plan),
    ]
    return [{"kind": kind, "message": message} for kind, message in found]


def _managers(plan: Plan) -> Iterator[tuple[str, str]]:
    switched_off = [name for name, report in plan.situation.switches.items() if not report["sm"]["enabled_after"]]
    for manager in plan.data["managers"]:
        if manager["state"] not in ("master", "standby") and manager["name"] not in switched_off:
            yield "manager-down", f"{manager['name']} is {manager['state']}."
    if plan.situation.lead.state != "master":
        yield "no-master", "no manager of the inventory is master."
    for manager, state in plan.situation.unlisted_managers(plan.spec).items():
        yield "unlisted-manager", f"the subnet manager on {manager} is {state}, and is not in the inventory."


def _files(plan: Plan, view: View) -> Iterator[tuple[str, str]]:
    if not view.live or view.kind != OPENSM:
        return
    if view.before != view.after:
        what = "is one that OpenSM rejects or misreads"
        if keys := _differing_keys(view, view, after=True):
            what = what if view.reading_before.error else f"differs from git in {first_few(keys)}"
        yield "file", f"{view.live['partitions_file']} on {view.name} {what}."
    if changes := view.option_changes():
        yield (
            "file",
            f"{view.live['config_file']} on {view.name} differs from git in {first_few(c['name'] for c in changes)}.",
        )
    elif pending := [
        reason for reason in view.live["restart_reasons"] if reason not in view.live["new_restart_reasons"]
    ]:
        yield "restart-pending", f"{view.name} awaits a restart, for {first_few(pending)}."


def _appliances(plan: Plan) -> Iterator[tuple[str, str]]:
    now = plan.situation
    for name, report in now.switches.items():
        if report["commands"]:
            yield "switch", f"{name} differs from git, and needs: {first_few(report['commands'], 4)}."
        elif len(set(report.get("planned_states", ()))) > 1:
            yield "standby", f"the partitions of the SM-HA standby {name} differ from git."
        elif report["sm"]["enabled"] and name not in plan.spec.inventory.managers:
            yield "unlisted-manager", f"the subnet manager of {name} is enabled, and is not in the inventory."
    for view in now.views:
        if view.kind == UFM and view.changes:
            yield "ufm", f"{view.name} differs from git, and needs: {first_few(view.live['commands'], 4)}."
    for name, reason in now.failures.items():
        yield "unreadable", f"{name} was not read: {reason}"


def _standby(plan: Plan, view: View) -> Iterator[tuple[str, str]]:
    """Switches and UFM spell partitions in their own ways, so each is compared with git alone."""
    master = plan.situation.lead
    if view.live and view is not master and master.state == "master" and view.kind == master.kind == OPENSM:
        keys = _differing_keys(view, master)
        # Keys of other owners are theirs to keep in step, unless that leaves a standby with no file at all.
        intent = plan.spec.intent
        if intent and intent.managed_pkeys and not view.reading_before.is_open:
            owned = {
                *map(format_pkey, intent.managed_pkeys - {r.pkey for r in intent.requests if not r.members_managed})
            }
            keys = [key for key in keys if key in owned]
        members = plan.spec.inventory.members
        own = {name for each in (view, master) for name in members[each.name].opensm["options"] or ()}
        options = [
            name
            for name in sorted({*view.options_before, *master.options_before} - own)
            if view.options_before.get(name) != master.options_before.get(name) and not is_per_manager(name)
        ]
        if keys or options:
            yield "standby", f"{view.name} differs from the master, {master.name}, in {first_few([*keys, *options])}."


def _differing_keys(view: View, other: View, after: bool = False) -> list[str]:
    ours, theirs = view.reading_before.partitions, (other.reading_after if after else other.reading_before).partitions
    return [format_pkey(pkey) for pkey in sorted({*ours, *theirs}) if ours.get(pkey) != theirs.get(pkey)]


def _ports(plan: Plan) -> Iterator[tuple[str, str]]:
    master, sight, name = plan.situation.lead, plan.situation.sight, plan.spec.selectors.name
    if master.state != "master" or not sight:
        return
    if plan.differences.ours:
        yield "tables", f"the P_Key tables of {name(plan.differences.ours)} differ from git."
    if sight.silent:
        yield "tables", f"no answer from {first_few(sight.silent)}."
    options = master.options_after
    wanted = (
        set()
        if options.get("no_partition_enforcement")
        else _DIRECTIONS.get(options.get("part_enforce", "both"), set())
    )
    if unguarded := [port for port, directions in sight.unenforced.items() if wanted.intersection(directions)]:
        yield "enforcement", f"the switch ports of {name(unguarded)} can enforce partitions, and do not."


def _rules(plan: Plan) -> Iterator[tuple[str, str]]:
    broken = [f"{rule['name']}: {rule['violation']}" for rule in plan.data["rules"] if not rule["holds"]]
    if not broken and plan.differences.tables:
        seen = {port: table for port, table in plan.differences.tables.items() if table}
        broken = breaches_on_the_ports(plan.spec, plan.situation.lead, {**plan.after, **seen})
    yield from (("rule", message) for message in broken)
