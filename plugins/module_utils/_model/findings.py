"""Something in the configuration that is legal but probably not what was meant."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    id: str
    message: str
    line: int | None = None
    severity: str = "warning"

    def __str__(self) -> str:
        return f"line {self.line}: {self.message}" if self.line else self.message
