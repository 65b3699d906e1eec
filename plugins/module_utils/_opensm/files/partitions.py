"""What a task would change in partitions.conf."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..._contract.partition_rules import PartitionRules
from ..._formats.partitions.editing import Edit, edit_partitions
from ..._formats.partitions.findings import misreadings, rejection
from ..._formats.partitions.reading import Dialect, PartitionsConf, read
from ..._model.errors import FabricError, first_few, located
from ..._model.findings import Finding
from ..._model.multicast import GroupsByKey, keys_with_stale_groups
from ..._model.requests import Intent
from ..._system.files import FileChange
from ..daemon.port_choice import certain_port_guid
from ..daemon.running_state import RunningState
from .ufm_guard import refuse_ufm_generated

_MOST_WARNINGS_OF_A_KIND = 5


@dataclass
class PartitionsPlan:
    change: FileChange
    rules: tuple[PartitionRules, PartitionRules]  # Before and after.
    after: PartitionsConf
    stale_groups: list[int]  # The keys whose multicast groups await a restart.
    stale_groups_before: list[int]
    warnings: list[str]
    needs_backup: bool


def plan_partitions_file(
    path: Path,
    content: bytes | None,
    intent: Intent | None,
    dialect: Dialect,
    readers: Sequence[RunningState],
    coming_port: int | None = None,
) -> PartitionsPlan:
    """The plan for the file. Without an intent the file stays as it is. The next daemon starts on `coming_port`."""
    ports = manager_ports(readers, coming_port)
    with located(str(path)):
        if intent is None:
            edit = Edit.none(content, read(content, dialect))
        else:
            refuse_ufm_generated(path)
            edit = edit_partitions(content, intent, dialect, ports)
    for state in readers:
        state.note_groups(edit.groups_before)
    configured = edit.after.multicast_groups() if edit.content != content else edit.groups_before
    live: list[GroupsByKey] = [state.groups for state in readers] or [edit.groups_before]

    def stale(configured: GroupsByKey) -> list[int]:
        return sorted({pkey for groups in live for pkey in keys_with_stale_groups(groups, configured)})

    findings = findings_for(edit.after, readers, coming_port)
    return PartitionsPlan(
        FileChange(path, content, edit.content),
        PartitionRules.of_edit(content, edit),
        edit.after,
        stale(configured),
        stale(edit.groups_before),
        [f"{path}: {warning}" for warning in (*edit.warnings, *summarised(findings))],
        edit.discards_content,
    )


def require_accepted(path: Path, content: bytes | None, dialect: Dialect) -> PartitionsConf:
    return refuse_rejected(path, content, read(content, dialect))


def refuse_rejected(path: Path, content: bytes | None, conf: PartitionsConf) -> PartitionsConf:
    """Returns `conf`. Nothing that makes OpenSM load its partitions may go ahead while it would reject them."""
    if problem := rejection(conf, content or b""):
        raise FabricError(
            f"{path}: {problem} Any link event makes it load the file.", cause="rejected", line=problem.line
        )
    return conf


def manager_ports(readers: Sequence[RunningState], coming_port: int | None = None) -> list[int]:
    """The daemons' ports, if all of them are known."""
    ports = [port for port in map(certain_port_guid, readers) if port]
    if len(ports) < len(readers):
        return []
    return [*ports, coming_port] if coming_port else ports


def findings_for(
    conf: PartitionsConf, readers: Sequence[RunningState], coming_port: int | None = None
) -> list[Finding]:
    allow_both_pkeys = all(state.at_start("allow_both_pkeys") == "TRUE" for state in readers)
    qos = all((state.now("qos") or state.daemon.default_of("qos")) == "TRUE" for state in readers)
    return misreadings(conf, manager_ports(readers, coming_port), allow_both_pkeys, qos)


def summarised(findings: Sequence[Finding]) -> list[str]:
    by_kind: dict[str, list[Finding]] = {}
    for finding in findings:
        by_kind.setdefault(finding.id, []).append(finding)
    warnings: list[str] = []
    for kind in by_kind.values():
        warnings += map(str, kind[:_MOST_WARNINGS_OF_A_KIND])
        if rest := kind[_MOST_WARNINGS_OF_A_KIND:]:
            warnings[-1] += f" There is more of this kind at line {first_few(str(finding.line) for finding in rest)}."
    return warnings
