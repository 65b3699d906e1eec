"""Carries out an intent in partitions.conf.user_ext: write, merge, check and undo, under one lock."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .._formats.partitions.findings import misreadings, rejection
from .._formats.partitions.reading import read
from .._model.errors import FabricError, located
from .._model.requests import Intent
from .._opensm.files.partitions import summarised
from .._opensm.files.ufm_guard import refuse_ufm_generated
from .._system.diffs import diff_of
from .._system.files import FileChange, commit, locked, own_file, read_file
from .._system.unfinished import UnfinishedChange
from .merging import WHOLE, Merge, plan_merge
from .outcome import Outcome, Precondition
from .sync_script import SyncScript


@dataclass(frozen=True)
class Unfinished:
    """On disk from before a write until its merge is confirmed, so that the next run can finish or undo it."""

    content: str  # The fragment to go back to, as Latin-1.
    keys: list[int]  # Those that the fragment has had since, which the generated file may still hold.
    written: str  # The digest of what replaced it. A fragment with another has edits that an undo must keep.


class ExtensionFile:
    def __init__(self, params: Mapping[str, Any]) -> None:
        self.fragment = Path(params["user_ext_file"]).absolute()
        self.generated = Path(params["generated_file"]).absolute()
        self.script = SyncScript(params["sync_command"], params["timeout"])
        record = own_file(self.fragment, f"{self.fragment.name}.unfinished")
        self.record = UnfinishedChange(record, f"Run {self.script}, and then remove that file.")
        self.backup, self.lock_timeout = params["backup"], params["lock_timeout"]

    def run(self, intent: Intent | None, precondition: Precondition, only_reads: bool) -> Outcome:
        with located(str(self.fragment)):
            refuse_ufm_generated(self.fragment, self.generated)
        with locked(() if only_reads else [self.fragment], self.lock_timeout):
            generated = read_file(self.generated)
            if generated is None:
                raise FabricError(
                    f"{self.generated} does not exist. Run this on UFM's host, or set ufm_generated_file."
                )
            conf = read(generated, WHOLE)
            outcome = Outcome(conf.partitions, conf.partitions)
            if finding := rejection(conf, generated):
                outcome.warnings.append(f"{self.generated}: {finding}")
            if intent is not None:
                self._converge(intent, generated, outcome, precondition, only_reads)
        return outcome

    def _converge(
        self, intent: Intent, generated: bytes, outcome: Outcome, precondition: Precondition, only_reads: bool
    ) -> None:
        content, unfinished = read_file(self.fragment), self._unfinished()
        with located(str(self.fragment)):
            merge = plan_merge(content, generated, intent, unfinished.keys if unfinished else ())
        change = FileChange(self.fragment, content, merge.edit.content)
        warnings = [*merge.edit.warnings, *summarised(misreadings(merge.edit.after))]
        outcome.warnings += [f"{self.fragment}: {warning}" for warning in warnings]
        if not (change or unfinished or merge.problem_with(generated)):
            return

        self.script.require_present()
        if change:
            outcome.commands, outcome.files = [f"write {self.fragment}"], [str(self.fragment)]
        outcome.commands.append(f"run {self.script}")
        outcome.after, outcome.details["diff"] = merge.expected, diff_of(change)
        precondition(outcome)
        if only_reads:
            return
        way_back = (content or b"").decode("latin-1")
        if unfinished and unfinished.written == _digest(content):
            way_back = unfinished.content
        record = Unfinished(way_back, sorted(merge.keys), _digest(change.after))
        self.record.write(vars(record))
        if change and (copy := commit(change, self.backup or merge.edit.discards_content)):
            outcome.details["backup_file"] = str(copy)
        try:
            outcome.after = read(self._sync(merge), WHOLE).partitions
        except FabricError as error:
            undone = self._undo(FileChange(self.fragment, change.after, way_back.encode("latin-1")))
            raise FabricError(f"{error} {undone}", changed=True, commands=outcome.commands) from None
        self.record.close()

    def _sync(self, merge: Merge) -> bytes | None:
        self.script.run()
        generated = read_file(self.generated)
        if problem := merge.problem_with(generated):
            raise FabricError(f"after {self.script}, {self.generated} is wrong: {problem}")
        return generated

    def _undo(self, undo: FileChange) -> str:
        """A sentence on the outcome. Unless this succeeds the record stays, so that the next run merges again."""
        try:
            if undo:
                commit(undo, backup=True)
        except FabricError as error:
            return f"The change COULD NOT BE UNDONE: {error}"
        try:
            self.script.run()
            if read(read_file(self.generated), WHOLE).is_open:
                raise FabricError(f"OpenSM rejects {self.generated}, so THE FABRIC RUNS OPEN.")
        except FabricError as error:
            return f"The previous {self.fragment} is back, but merging it failed too: {error}"
        self.record.close()
        return f"The previous {self.fragment} is back, and the script has run again."

    def _unfinished(self) -> Unfinished | None:
        record = self.record.read()
        try:
            return Unfinished(**record) if self.record.exists else None
        except TypeError:
            raise self.record.damaged() from None


def _digest(content: bytes | None) -> str:
    return hashlib.sha256(content or b"").hexdigest()
