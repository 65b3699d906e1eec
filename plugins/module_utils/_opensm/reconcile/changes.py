"""The role's plan as the contract's changes. Planning lists these, and applying refuses any other."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from ..._contract.change import RESTART, Area, Change, Consent, Drift, Stage, start, sweep
from ..._contract.partition_rules import differing_keys
from ..._contract.request import FabricRequest
from ..._formats.opensm_conf import MASK, read_options
from ..._formats.partitions.findings import why_rejected
from ..._formats.partitions.reading import read
from ..._model.errors import first_few
from ..._model.option_facts import is_secret
from ..._system.files import FileChange, checksum
from ..files.generated import HOP_WEIGHTS
from ..files.options import non_default_options
from .plan import RolePlan
from .protection import closing_changes
from .request import PARTITIONS


def changes_of(plan: RolePlan, fabric: FabricRequest) -> list[Change]:
    stage = Stage.START if plan.starts else Stage.WRITE
    changes = [change for write in plan.writes for change in _file_changes(plan, fabric, write, stage)]
    if plan.open_key_files or not plan.key_change.exists:  # One that stopped for new keys keeps its cache and log.
        changes += closing_changes(plan, fabric, stage)
    if plan.unit_to_enable and (plan.starts or plan.service_is_in_use):
        changes.append(_enabling(plan.unit_to_enable, fabric, stage))
    if plan.owes_sweep and not plan.writes:
        changes.append(sweep("OpenSM sweeps, to apply what an earlier run or task wrote."))
    if plan.starts:
        changes.append(start("OpenSM starts.", stage))
    if plan.can_restart:
        changes += _restart(plan, fabric)
    return changes


def require_as_planned(plan: RolePlan, fabric: FabricRequest) -> None:
    """A planned stop and start take the place of any restart."""
    stops = any(change.stage == Stage.STOP for change in fabric.planned)
    fabric.require_as_planned(each for each in changes_of(plan, fabric) if not (stops and each.area == Area.RESTART))


def pending_restart(plan: RolePlan, fabric: FabricRequest) -> Drift | None:
    if pending := [reason for reason in plan.restart_reasons if reason not in plan.new_restart_reasons]:
        return Drift("restart-pending", f"{fabric.host} awaits a restart, for {first_few(pending)}.")
    return None


def _restart(plan: RolePlan, fabric: FabricRequest) -> list[Change]:
    """The restart, and what waits for it. One that was pending already holds up no run."""
    reasons = ", ".join(plan.new_restart_reasons or plan.restart_reasons)
    consent = Consent(RESTART, f"OpenSM must restart for {reasons}", is_optional=not plan.new_restart_reasons)
    summary = f"OpenSM restarts, for {', '.join(plan.restart_reasons)}."
    changes = [
        change for write in plan.writes_at_restart for change in _file_changes(plan, fabric, write, Stage.RESTART)
    ]
    if plan.unit_to_enable and not plan.service_is_in_use:
        changes.append(_enabling(plan.unit_to_enable, fabric, Stage.RESTART))
    changes.append(Change(Area.RESTART, "opensm", summary, Stage.RESTART, drift=pending_restart(plan, fabric)))
    return [replace(change, consent=consent) for change in changes]


def _enabling(unit: str, fabric: FabricRequest, stage: Stage) -> Change:
    drift = Drift("service", f"{unit} on {fabric.host} does not start at boot.")
    return Change(
        Area.SERVICE, unit, f"{unit} is enabled, to start at boot.", stage, "disabled", "enabled", drift=drift
    )


def _file_changes(plan: RolePlan, fabric: FabricRequest, write: FileChange, stage: Stage) -> list[Change]:
    if write.path == plan.instance.config_file:
        changes = _option_changes(plan, fabric, stage)
    elif write.path in (plan.paths[PARTITIONS], plan.partitions_in_use):
        changes = [_partitions_change(plan, fabric, write.path, stage)]
    else:
        changes = [_whole_file_change(plan, fabric, write, stage)]
    return [replace(change, files=[str(write.path)]) for change in changes]


def _partitions_change(plan: RolePlan, fabric: FabricRequest, path: Path, stage: Stage) -> Change:
    before, after = plan.partitions.rules
    if not plan.partitions.change:
        fault = "lacks the partitions in use"
    elif not before.is_rejected and (keys := differing_keys(before, after)):
        fault = f"differs from git in {first_few(keys)}"
    else:
        fault, content = "is one that OpenSM rejects or misreads", before.content
        if problem := why_rejected(read(content, plan.partitions.after.dialect), content or b""):
            fault += f", at line {problem.line}"
    change = fabric.partitions_change(str(path), f"{path} is written.", stage, before, after)
    return replace(change, drift=Drift("file", f"{path} on {fabric.host} {fault}."))


def _option_changes(plan: RolePlan, fabric: FabricRequest, stage: Stage) -> list[Change]:
    path, build = plan.instance.config_file, plan.request.build
    before = non_default_options(read_options(plan.options.change.before), build)
    after = non_default_options(plan.options.after, build)
    names = [name for name in sorted({*before, *after}) if before.get(name) != after.get(name)]
    fault = f"differs from git in {first_few(names)}" if names else "does not exist"
    drift = Drift("file", f"{path} on {fabric.host} {fault}.")

    changes = []
    if plan.instance.config_content is None:
        changes.append(Change(Area.OPTIONS, str(path), f"{path} is created.", stage, drift=drift))
    for name in names:
        old, new = _shown(name, before), _shown(name, after)
        if is_secret(name):
            summary = f"The option {name} gets a new value, which is not shown."
        elif name not in after:
            summary = f"The option {name} returns from {old} to its default."
        else:
            summary = f"The option {name} changes from {old if name in before else 'its default'} to {new}."
        changes.append(Change(Area.OPTIONS, name, summary, stage, old, new, drift=drift, items=[name]))
    return changes


def _shown(name: str, options: Mapping[str, str]) -> str:
    if name not in options:
        return "default"
    return MASK if is_secret(name) else options[name]


def _whole_file_change(plan: RolePlan, fabric: FabricRequest, write: FileChange, stage: Stage) -> Change:
    path, items = write.path, []
    area, summary, fault = Area.SERVICE, f"{path} is written, for OpenSM's service.", "differs from git"
    if plan.policy and write is plan.policy.change:
        area, items = Area.QOS, plan.policy.summary
        summary, fault = f"The QoS policy in {path} changes.", f"{fault}: {first_few(items, 4)}"
    elif path == plan.paths.get(HOP_WEIGHTS):
        area, summary = Area.ROUTING_FILES, f"{path} is created empty, so that links can be drained later."
    for file in plan.request.generated_files:
        if path == plan.paths.get(file.option):
            area, summary = file.area, f"{path} is written, with {file.title}."
    drift = Drift("file", f"{path} on {fabric.host} {fault}.")
    return Change(
        area, str(path), summary, stage, checksum(write.before), checksum(write.after), drift=drift, items=items
    )
