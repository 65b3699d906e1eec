"""How `rehearse` gets a stand-in for a host whose own software cannot run in a lab."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from .host_plan import HostPlan
from .partition_rules import PartitionRules
from .request import FabricRequest


@dataclass(frozen=True)
class Original:
    """All that is known of the host without asking it."""

    name: str
    variables: Mapping[str, Any]  # Its role's, by their names in its module.
    ports: Sequence[int] = ()  # Those that may be its own.
    partitions: PartitionRules | None = None  # From before the change, if it is a subnet manager.


class EmulatedHost(Protocol):
    """It takes the steps of the real one."""

    warnings: list[str]  # Where it may differ from the real one.

    @property
    def manager_port(self) -> int | None:
        """The port of the topology on which it now has a subnet manager enabled, if any."""

    @property
    def why_not_routed(self) -> str | None:
        """Why its manager would not route as the real one does."""

    def plan(self, request: FabricRequest) -> HostPlan: ...

    def apply(self, request: FabricRequest) -> None: ...

    def managing(self, lab: Path) -> AbstractContextManager[None]:
        """Runs its manager in a lab without one, which has then had its partitions from before and its present ones."""
