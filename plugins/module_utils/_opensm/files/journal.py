"""Keeps the previous files of a change until it is verified, so that even a later run can undo it."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from ..._model.values import format_guid
from ..._system.files import FileChange, checksum, own_file, read_file
from ..._system.unfinished import UnfinishedChange


class Journal(UnfinishedChange):
    @classmethod
    def of(cls, config_file: Path, port_guid: int) -> Journal:
        return cls(own_file(config_file, f"unfinished-{format_guid(port_guid)}.json"))

    def record(self, changes: Iterable[FileChange]) -> None:
        """Add changes that are about to be made. The way back stays that to the last verified files."""
        earlier = {undo.path: undo for undo in self.way_back()}
        entries = {path: (undo.after, undo.before) for path, undo in earlier.items()}
        for change in changes:
            entries[change.path] = (
                earlier[change.path].after if change.path in earlier else change.before,
                change.after,
            )
        record = {
            str(path): {
                "before": None if before is None else before.decode("latin-1"),
                "after": checksum(after),
                # An interrupted run's file is still ours if this one never gets to replace it.
                "meanwhile": checksum(earlier[path].before if path in earlier else after),
            }
            for path, (before, after) in entries.items()
        }
        self.write(record)

    def way_back(self) -> list[FileChange]:
        """The changes that restore the verified files. One that someone else has changed since is left out."""
        changes = []
        for name, entry in self.read().items():
            content = read_file(Path(name))
            if checksum(content) in (entry["after"], entry.get("meanwhile")):
                before = None if entry["before"] is None else entry["before"].encode("latin-1")
                changes.append(FileChange(Path(name), content, before, holds_secrets=True))
        return changes


class LastChange(Journal):
    """The files from before a fabric's run, over all of its stages. The next run that writes replaces it."""

    @classmethod
    def of_run(cls, config_file: Path, port_guid: int, run_id: str) -> LastChange:
        return cls(own_file(config_file, f"last-change-{format_guid(port_guid)}-{run_id}.json"))

    def record(self, changes: Iterable[FileChange]) -> None:
        super().record(changes)
        for other in self.path.parent.glob(f"{self.path.name.rpartition('-')[0]}-*.json"):
            if other != self.path:
                other.unlink(missing_ok=True)

    def replace_way_back(self, undo: FileChange) -> None:
        others = [change for change in self.way_back() if change.path != undo.path]
        self.close()
        self.record(FileChange(change.path, change.after, change.before) for change in (*others, undo))
