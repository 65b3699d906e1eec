"""Something in the configuration that is legal but probably not what was meant."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

ERROR, WARNING = "error", "warning"


@dataclass(frozen=True)
class Finding:
    """An error means that the intent cannot be carried out as written."""

    id: str
    message: str
    line: int | None = None
    severity: str = WARNING
    subject: str = ""  # What a waiver can name besides the id: a key, a GUID, a host or an option.

    def is_among(self, waivers: Collection[object]) -> bool:
        return self.id in waivers or f"{self.id}:{self.subject}" in waivers

    def __str__(self) -> str:
        return f"line {self.line}: {self.message}" if self.line else self.message
