"""Plans the QoS policy file, and guards a policy against changes to the partitions that it names."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

from ..._formats.partitions.reading import PartitionsConf
from ..._formats.qos.reading import PolicyConf, read_policy
from ..._formats.qos.writing import render_policy
from ..._model.errors import FabricError, first_few, located
from ..._model.qos.checks import lacks, overridden_levels, require_partitions
from ..._model.qos.policy import Policy, describe_changes, means_the_same
from ..._system.files import FileChange, read_file
from .partitions import PartitionsPlan


@dataclass
class PolicyPlan:
    change: FileChange
    after: PolicyConf
    summary: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    needs_backup: bool = False
    rejection: str | None = None  # Why OpenSM cannot load the file that is replaced.


def plan_policy_file(
    path: Path, wanted: Policy | None, partitions: PartitionsConf | None, highest_rate: int
) -> PolicyPlan:
    """The plan for the file. What we write loads whatever the partitions are, so it can be written before them."""
    content = read_file(path)
    with located(str(path)):
        present = read_policy(content, highest_rate)
    warnings = []
    if wanted and partitions:
        require_partitions(wanted, partitions.partitions)
        warnings += overridden_levels(wanted, partitions.partitions)
    if _can_stay(present, wanted, partitions):
        return PolicyPlan(FileChange(path, content, content), present, warnings=warnings)

    is_foreign = content is not None and not present.is_ours
    if is_foreign:
        warning = f"{path} was written by other means. It is replaced whole, and backed up."
        if present.error:
            warning += f" OpenSM could not load it: {present.error}"
        warnings.append(warning)
    return PolicyPlan(
        FileChange(path, content, render_policy(wanted, highest_rate) if wanted else None),
        PolicyConf(wanted, is_ours=wanted is not None),
        describe_changes(present.policy, wanted) or ["rewrites the file, and no path changes"],
        warnings,
        is_foreign,
        str(present.error) if present.error else None,
    )


def guard_policy(path: Path, partitions: PartitionsPlan, may_drop: bool = False) -> list[str]:
    """Refuses partitions that take away what a policy needs. Returns warnings about what it lacked already."""
    dialect = partitions.after.dialect
    with located(str(path)):
        conf = read_policy(read_file(path), dialect.highest_rate)
    if conf.error:
        return [f"OpenSM drops the QoS policy {path}: {conf.error}"]
    if not conf.policy or not (found := lacks(conf.policy, partitions.after.partitions)):
        return []
    known = lacks(conf.policy, partitions.rules[0].partitions) if partitions.change else found
    earlier = {(lack.user, lack.partition, lack.is_missing) for lack in known}
    new = [lack for lack in found if (lack.user, lack.partition, lack.is_missing) not in earlier]
    if refused := [lack for lack in new if lack.is_missing or not may_drop]:
        raise FabricError(
            f"the QoS policy {path} depends on what this change removes. Afterwards, "
            f"{first_few(map(str, refused), 4)}. Nothing was written. Change the policy first."
        )
    return [f"{path}: {first_few(map(str, found), 4)}."]


def _can_stay(present: PolicyConf, wanted: Policy | None, partitions: PartitionsConf | None) -> bool:
    policy = present.policy
    if not (policy and wanted):
        return not (policy or wanted or present.error)
    if present.is_ours and (policy.levels, policy.port_groups) != (wanted.levels, wanted.port_groups):
        return False
    return means_the_same(policy, wanted) and not (partitions and lacks(policy, partitions.partitions))
