"""What the fabric role asks of one manager. It travels as one JSON string, which Ansible does not template."""

from __future__ import annotations

import json
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from .._formats.partitions.reading import Dialect, read
from .._model.edits import owned_state
from .._model.errors import FabricError
from .._model.requests import Intent, parse_intent
from .files import checksum


@dataclass(frozen=True)
class FabricRequest:
    partitions: list[dict[str, Any]] | None = None  # With GUIDs and keywords only. None leaves them unmanaged.
    managed_pkeys: Any = None
    quarantine: list[int] = field(default_factory=list)
    adapters: list[int] = field(default_factory=list)
    planned_states: list[str] | None = None  # The digests of the managed keys before and after the plan.
    mends_tables: bool = False

    @classmethod
    def from_json(cls, text: str) -> FabricRequest:
        return cls(**json.loads(text))

    def to_json(self) -> str:
        return json.dumps(vars(self))

    def intent(self) -> Intent | None:
        if self.partitions is None and not self.quarantine:
            return None
        owns = self.partitions is not None
        intent = parse_intent(self.partitions or [], "exact", owns, self.managed_pkeys if owns else None)
        return replace(intent, quarantine=frozenset(self.quarantine), adapters=frozenset(self.adapters))

    def digest_of_managed_keys(self, content: bytes | None, dialect: Dialect) -> str:
        reading = read(content, dialect)
        if reading.error:
            return checksum(content)
        return checksum(json.dumps(owned_state(reading.partitions, self.intent() or Intent([]))).encode())

    def require_as_planned(self, path: Path, content: bytes | None, dialect: Dialect) -> None:
        if self.planned_states and self.digest_of_managed_keys(content, dialect) not in self.planned_states:
            raise FabricError(
                f"a managed key in {path} has changed since it was planned. Nothing was written. Plan again."
            )
