"""The record of a change of keys that one OpenSM takes part in. It lasts until that daemon runs with the new ones."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

from ..._model.values import format_guid
from ..._system.files import own_file
from ..._system.unfinished import UnfinishedChange

_FORMAT_VERSION = 1


@dataclass(frozen=True)
class KeyChangeNotes:
    cache: str  # The folder, which only a running daemon shows.
    m_keys: Sequence[int] = field(repr=False)  # Those that ports may have and the cache may lack, the likeliest first.
    leads: bool = False
    commands: Sequence[Sequence[str]] = ()  # To start the daemon as it ran.
    has_service: bool = True  # False where the site starts it in a way of its own.


class KeyChange(UnfinishedChange):
    @classmethod
    def of(cls, config_file: Path, port_guid: int) -> KeyChange:
        return cls(own_file(config_file, f"unfinished-keys-{format_guid(port_guid)}.json"))

    @property
    def notes(self) -> KeyChangeNotes | None:
        if not (record := self.read()):
            return None
        try:
            return KeyChangeNotes(**record["notes"])
        except (KeyError, TypeError):
            raise self.damaged() from None

    def note(self, notes: KeyChangeNotes) -> None:
        self.write({"format_version": _FORMAT_VERSION, "notes": asdict(notes)})
