"""The playbook `review`, which plans a branch against its base. It asks no host, and opens no Vault."""

from __future__ import annotations

import os
import tempfile
from dataclasses import replace
from pathlib import Path

from ....module_utils._contract.host_plan import ManagerOptions
from ....module_utils._model.errors import FabricError, first_few, located
from ....module_utils._system.parameters import Result
from ..._base_commit import BaseCommit, base_commit
from ..._task import plain
from ..intent.resolving import FabricIntent, resolve
from ..plan.access import partition_changes
from ..plan.building import Plan, make_plan
from ..report.differences import Side, differences
from ..report.wording import Item, partition_sentences
from ..run import Run
from ..state.fabric import presumed_state
from ..state.managers import ManagerState
from .plan import report
from .site import Site, inventory_sources, read_site, read_site_if_any

_PATHS = ("fabric_topology", "fabric_baseline")


def review(run: Run) -> Result:
    sources = inventory_sources(run, Path.cwd())
    site = read_site(run, sources)
    intent = resolve(site.inventory)
    planned = make_plan(intent, presumed_state(intent))
    given = plain(run.task.variables(["fabric_base"])).get("fabric_base")
    if given is None:
        run.task.warn(item.text for item in _unread_files(site))
        return report(site.run, planned, writes=planned.state.has_baseline)

    with located("fabric_base"):
        if given == "":  # As from a variable that the pipeline did not set.
            raise FabricError("it is empty. Give the branch or commit that this one is to be merged into.")
        copy = Path(tempfile.mkdtemp(dir=run.task.run_folder), "base")
        base = base_commit(sources[0] if sources[0].is_dir() else sources[0].parent, str(given), copy)
    before, manager, notes = _read_base(run, base, sources)
    sections = differences(before, Side(intent, site.settings))
    sections["Secrets"] = [
        Item("warning", f"The encrypted values in {name} change. If a key does, apply may need a restart")
        for name in base.files_with_other_secrets()
    ]
    changes = [item for items in sections.values() for item in items]
    if not manager:
        declared = partition_changes(intent, planned.state.master)
        sections["Partitions, as if all were new"] = [
            item for change in declared for item in partition_sentences(change, width=120)
        ]
    sections["Not compared"] = notes + _unread_files(site)
    about = {
        "base": base.commit,
        "other_changes": len(changes),
        "sections": {title: [item._asdict() for item in items] for title, items in sections.items() if items},
    }
    if manager:
        planned = _planned_from(planned, manager, copy.with_name("partitions.conf"))
    # Only the fabric gives the digest that apply takes.
    result = report(site.run, planned, writes=True, more={"digest": None, "review": about})
    return {**result, "has_changes": result["has_changes"] or bool(changes) or not manager, "base": base.commit}


def _read_base(run: Run, base: BaseCommit, sources: list[Path]) -> tuple[Side | None, ManagerState | None, list[Item]]:
    """The base's variables, its master once they are applied, and notes on what it lacks.

    A base that cannot be read does not fail the review, since this branch may be the one that mends it.
    """
    try:
        present = [path for path in map(base.path_of, sources) if path.exists()]
        site = read_site_if_any(run, present) if present else None
        if not site or not base.path_of(site.inventory.path("fabric_topology")).exists():
            return None, None, [Item("warning", "The base has no fabric yet. What changes shows in the merge's plan")]
        given = site.inventory.variables.keys() & _PATHS
        paths = {name: str(base.path_of(site.inventory.path(name))) for name in given}
        intent = resolve(replace(site.inventory, variables={**site.inventory.variables, **paths}))
        inventory = replace(site.inventory, variables=base.as_in_checkout(site.inventory.variables))
        side = Side(replace(intent, inventory=inventory), base.as_in_checkout(site.settings))
        return side, *_master_of(intent)
    except FabricError as error:
        reason = " ".join(str(error).replace(f"{base.copy}/", "").split())
        return None, None, [Item("warning", f"The base's own variables are not valid: {reason}")]


def _master_of(intent: FabricIntent) -> tuple[ManagerState | None, list[Item]]:
    if intent.request.partitions is None and "fabric_baseline" not in intent.inventory.variables:
        return None, [Item("warning", "The base has no fabric_partitions, so only the fabric knows those from before")]
    return presumed_state(intent).master, []


def _planned_from(alone: Plan, before: ManagerState, baseline: Path) -> Plan:
    """The plan for managers that have what the base gives them. Its findings are those of `validate`."""
    baseline.write_bytes(before.after.content or b"")
    inventory = alone.intent.inventory
    with_baseline = replace(inventory, variables={**inventory.variables, "fabric_baseline": str(baseline)})
    state = presumed_state(replace(alone.intent, inventory=with_baseline))
    for manager in state.managers:
        if manager.reported.options:  # allow_both_pkeys shapes the tables.
            options = ManagerOptions(before.options.after, manager.options.after)
            manager.reported = replace(manager.reported, options=options)
    return replace(make_plan(alone.intent, state), findings=alone.findings, waived=alone.waived)


def _unread_files(site: Site) -> list[Item]:
    names = [os.path.relpath(path) for path in site.encrypted_files]
    return [Item("good", f"Encrypted, and not read: {first_few(names)}")] if names else []
