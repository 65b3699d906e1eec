"""What the fabric role asks of one manager. It travels as one JSON string, which Ansible does not template."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

from .._model.edits import owned_state
from .._model.errors import FabricError
from .._model.partition import Partition
from .._model.requests import Intent, parse_intent
from .partitions.reading import Dialect, PartitionsConf, read


@dataclass(frozen=True)
class FabricRequest:
    partitions: list[dict[str, Any]] | None = None  # With GUIDs and keywords only. None leaves them unmanaged.
    managed_pkeys: Any = None
    quarantine: list[int] = field(default_factory=list)
    adapters: list[int] = field(default_factory=list)
    planned_states: list[str] | None = None  # The digests of the managed keys before and after the plan.
    mends_tables: bool = False
    qos: dict[str, Any] | None = None  # With GUIDs and keywords only.
    route_around: list[dict[str, Any]] | None = None  # Resolved targets. None leaves routing alone.

    @classmethod
    def from_json(cls, text: str) -> FabricRequest:
        return cls(**json.loads(text))

    def to_json(self) -> str:
        return json.dumps({each.name: getattr(self, each.name) for each in fields(self)})

    def intent(self) -> Intent | None:
        return self._intent

    @cached_property
    def _intent(self) -> Intent | None:
        if self.partitions is None and not self.quarantine:
            return None
        owns = self.partitions is not None
        intent = parse_intent(self.partitions or [], "exact", owns, self.managed_pkeys if owns else None)
        return replace(intent, quarantine=frozenset(self.quarantine), adapters=frozenset(self.adapters))

    def digest_of_managed_keys(self, content: bytes | None, dialect: Dialect) -> str:
        return self.digest_of_file(content, read(content, dialect))

    def digest_of_file(self, content: bytes | None, conf: PartitionsConf) -> str:
        return hashlib.sha256(content or b"").hexdigest() if conf.error else self.digest_of(conf.partitions)

    def digest_of(self, partitions: Mapping[int, Partition]) -> str:
        return hashlib.sha256(json.dumps(owned_state(partitions, self.intent() or Intent([]))).encode()).hexdigest()

    def require_as_planned(self, where: object, digest: str) -> None:
        if self.planned_states and digest not in self.planned_states:
            raise FabricError(
                f"a managed key in {where} has changed since it was planned. Nothing was written. Plan again."
            )
