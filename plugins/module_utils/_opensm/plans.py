"""What a task would change in each of OpenSM's files. The modules and the role plan through here."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from .._formats.opensm_conf import edit_options, masked, meaning, misread_lines, read_options
from .._formats.partitions.editing import Edit, edit_partitions
from .._formats.partitions.findings import misreadings, rejection
from .._formats.partitions.reading import Dialect, Reading, read
from .._model.errors import FabricError, first_few, located
from .._model.findings import Finding
from .._model.multicast import GroupsByKey, keys_with_stale_groups
from .._model.option_facts import is_reloaded, is_secret
from .._model.options import Build
from .._model.requests import Intent
from .._system.files import FileChange
from .running_state import RunningState
from .ufm_guard import refuse_ufm_generated

_MOST_WARNINGS_OF_A_KIND = 5


@dataclass
class PartitionsPlan:
    change: FileChange
    after: Reading
    stale_groups: list[int]  # The keys whose multicast groups await a restart.
    warnings: list[str]
    needs_backup: bool


@dataclass
class OptionsPlan:
    change: FileChange
    after: dict[str, str] = field(repr=False)
    restart_options: list[str]
    warnings: list[str]


def plan_partitions_file(
    path: Path, content: bytes | None, intent: Intent | None, dialect: Dialect, readers: Sequence[RunningState]
) -> PartitionsPlan:
    """Without an intent the file stays as it is, and is only looked at."""
    with located(str(path)):
        if intent is None:
            reading = read(content, dialect)
            edit = Edit(content, reading, reading.multicast_groups())
        else:
            refuse_ufm_generated(path)
            edit = edit_partitions(content, intent, dialect, manager_ports(readers))
    for state in readers:
        state.note_groups(edit.groups_before)
    configured = edit.after.multicast_groups() if edit.content != content else edit.groups_before
    live: list[GroupsByKey] = [state.groups for state in readers] or [edit.groups_before]
    return PartitionsPlan(
        FileChange(path, content, edit.content),
        edit.after,
        sorted({pkey for groups in live for pkey in keys_with_stale_groups(groups, configured)}),
        [f"{path}: {warning}" for warning in (*edit.warnings, *summarised(findings_for(edit.after, readers)))],
        edit.discards_content,
    )


def require_accepted(path: Path, content: bytes | None, dialect: Dialect) -> Reading:
    return refuse_rejected(path, content, read(content, dialect))


def refuse_rejected(path: Path, content: bytes | None, reading: Reading) -> Reading:
    """Nothing that makes OpenSM load its partitions may go ahead while it would reject them."""
    if problem := rejection(reading, content or b""):
        raise FabricError(
            f"{path}: {problem} Any link event makes it load the file.", cause="rejected", line=problem.line
        )
    return reading


def manager_ports(readers: Sequence[RunningState]) -> list[int]:
    """The daemons' ports, if all of them are known."""
    ports = [state.port_guid for state in readers if state.port_guid]
    return ports if len(ports) == len(readers) else []


def findings_for(reading: Reading, readers: Sequence[RunningState]) -> list[Finding]:
    allow_both_pkeys = all(state.at_start("allow_both_pkeys") == "TRUE" for state in readers)
    qos = all(state.now("qos") == "TRUE" for state in readers)
    return misreadings(reading, manager_ports(readers), allow_both_pkeys, qos)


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


def plan_options_file(
    path: Path,
    content: bytes | None,
    wanted: Mapping[str, str],
    build: Build,
    readers: Sequence[RunningState],
    next_flags: Mapping[str, str] | None = None,
) -> OptionsPlan:
    with located(str(path)):
        edited = edit_options(content, wanted, build)
    after = read_options(edited)
    if readers:
        restart = {name for state in readers for name in state.options_awaiting_restart(after, build, next_flags)}
    else:
        before = read_options(content)
        changed = [name for name in wanted if meaning(name, before, build) != meaning(name, after, build)]
        restart = {name for name in changed if not is_reloaded(name)}

    warnings = misread_lines(edited, build)
    for state in readers:
        flags = state.daemon.flags if next_flags is None else next_flags
        warnings += [
            f"the command line of OpenSM's {state.daemon} sets {name}{'' if is_secret(name) else f' to {flags[name]}'}"
            ", which overrides this file at every start. Change it in the service's settings."
            for name in wanted
            if name in flags and meaning(name, flags, build) != meaning(name, wanted, build)
        ]
        if state.options is None and edited != content:
            warnings.append(f"OpenSM's {state.daemon} started without this file, and reads it only after a restart.")
    if wanted.get("part_enforce", "off") != "off" and meaning("no_partition_enforcement", after, build):
        warnings.append("no_partition_enforcement overrides part_enforce, so enforcement is off. Set it to false.")
    holds_secrets = any(map(is_secret, after))
    if edited != content and any(map(is_secret, wanted)) and path.exists() and path.stat().st_mode & 0o004:
        warnings.append("it holds keys, and every user can read it. Change its mode to 0600.")
    return OptionsPlan(
        FileChange(path, content, edited, holds_secrets),
        after,
        sorted(restart),
        [f"{path}: {text}" for text in warnings],
    )


def diff_of(change: FileChange, is_options_file: bool = False) -> dict[str, str]:
    if is_options_file:
        before, after = masked(change.before), masked(change.after, change.before or b"")
    else:
        before, after = ((content or b"").decode("utf-8", "replace") for content in (change.before, change.after))
    return {"before_header": str(change.path), "after_header": str(change.path), "before": before, "after": after}


def note_coming_write(readers: Sequence[RunningState]) -> None:
    """Record what each daemon runs with, and that it is owed a signal, in case this run gets no further."""
    for state in readers:
        state.needs_sweep = True
        state.save()
