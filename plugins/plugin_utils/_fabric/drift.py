"""Every way in which the fabric differs from git."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ...module_utils._model.errors import first_few
from ...module_utils._model.values import format_pkey
from .plan import Plan, unlisted_managers
from .proofs import breaches_on_the_ports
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
        *(item for view in plan.views for item in _files(plan, view)),
        *_ports(plan),
        *_rules(plan),
    ]
    return [{"kind": kind, "message": message} for kind, message in found]


def _managers(plan: Plan) -> Iterator[tuple[str, str]]:
    for manager in plan.data["managers"]:
        if manager["state"] not in ("master", "standby"):
            yield "manager-down", f"{manager['name']} is {manager['state']}."
    if plan.lead.state != "master":
        yield "no-master", "no manager of the inventory is master."
    for manager, state in unlisted_managers(plan.spec, plan.views).items():
        yield "unlisted-manager", f"the subnet manager on {manager} is {state}, and is not in the inventory."


def _files(plan: Plan, view: View) -> Iterator[tuple[str, str]]:
    if not view.live:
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

    master = plan.lead
    if view is not master and master.state == "master":
        keys = _differing_keys(view, master)
        # Keys of other owners are theirs to keep in step, unless that leaves a standby with no file at all.
        intent = plan.spec.request.intent()
        if intent and intent.managed_pkeys and not view.reading_before.is_open:
            owned = {
                *map(format_pkey, intent.managed_pkeys - {r.pkey for r in intent.requests if not r.members_managed})
            }
            keys = [key for key in keys if key in owned]
        own = {name for each in (view, master) for name in plan.spec.inventory.managers[each.name]["options"] or ()}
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
    master, name = plan.lead, plan.spec.selectors.name
    if master.state != "master":
        return
    if master.live["wrong_tables"]:
        yield "tables", f"the P_Key tables of {name(master.live['wrong_tables'])} differ from git."
    if master.live["silent"]:
        yield "tables", f"no answer from {first_few(master.live['silent'])}."
    options = master.options_after
    wanted = (
        set()
        if options.get("no_partition_enforcement")
        else _DIRECTIONS.get(options.get("part_enforce", "both"), set())
    )
    if unguarded := [port for port, directions in master.live["unenforced"] if wanted.intersection(directions)]:
        yield "enforcement", f"the switch ports of {name(unguarded)} can enforce partitions, and do not."


def _rules(plan: Plan) -> Iterator[tuple[str, str]]:
    broken = [f"{rule['name']}: {rule['violation']}" for rule in plan.data["rules"] if not rule["holds"]]
    if not broken and plan.lead.live.get("other_tables"):
        broken = breaches_on_the_ports(plan.spec, plan.lead, plan.after)
    yield from (("rule", message) for message in broken)
