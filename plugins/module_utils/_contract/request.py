"""What the fabric role asks of a host. Planning and applying take the same request."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from .._model.edits import owned_state
from .._model.errors import FabricError, located
from .._model.requests import Intent, parse_intent
from .._model.security_profile import NO_PROFILE
from .change import CHANGED_SINCE_PLAN, Area, Change, Stage, digest
from .partition_rules import PartitionRules


@dataclass(frozen=True)
class FabricRequest:
    """Members are GUIDs and keywords only. None leaves a thing unmanaged."""

    partitions: list[dict[str, Any]] | None = None
    managed_pkeys: Any = None
    quarantine: Sequence[int] = ()
    adapters: Sequence[int] = ()  # All adapter ports, where there is a quarantine.
    qos: dict[str, Any] | None = None
    route_around: list[dict[str, Any]] | None = None  # Resolved targets.
    options_exclusive: bool = False
    security_profile: str = NO_PROFILE
    manager_ports: Sequence[int] = ()  # For the profile: those of all managers, or none if one's are not known.
    allows_route_gaps: bool = False
    consent: Sequence[str] = ()
    action: str = "plan"  # The playbook. Some readings serve only one.
    host: str = ""  # Its name in the inventory, for messages.
    is_manager: bool = True
    reads_routes: bool = False
    known_ports: Sequence[int] = ()  # The topology's, for a host that is left to choose among its own.
    known_silent: Sequence[Sequence[int]] = ()  # The switch ports behind which a polling reader does not ask again.
    sources: Sequence[int] = ()  # The ports that `explain` is asked about,
    targets: Sequence[int] = ()  # and those that they should reach.
    # To apply:
    run_id: str = ""  # Tells this run's writes from those of others.
    routes_before: str = "{}"  # As the host that is to prove the routes has noted them.
    sealed_cache: str = ""  # The master's record of M_Keys, for the stage that copies it.
    disabled_links: Sequence[Sequence[int]] = ()  # By this run: each port, with its switch and port number there.
    stage: Stage | None = None
    planned: Sequence[Change] = ()
    plans_afterwards: bool = False  # No stage follows on any host, so the same call may take the last reading.

    @classmethod
    def of(cls, params: Mapping[str, Any]) -> FabricRequest | None:
        """The request among a module's parameters. None where the host's role runs by itself."""
        if not params["fabric"]:
            return None
        data = json.loads(params["fabric"])
        stage = Stage(data["stage"]) if data["stage"] else None
        return cls(**{**data, "stage": stage, "planned": [Change.from_data(change) for change in data["planned"]]})

    @cached_property
    def intent(self) -> Intent | None:
        if self.partitions is None and not self.quarantine:
            return None
        owns = self.partitions is not None
        intent = parse_intent(self.partitions or [], "exact", owns, self.managed_pkeys if owns else None)
        return replace(intent, quarantine=frozenset(self.quarantine), adapters=frozenset(self.adapters))

    def owned_digest(self, rules: PartitionRules) -> str:
        """A digest that leaves out what other owners may change at any time."""
        if rules.is_rejected:
            return digest(rules.text)
        return digest(owned_state(rules.partitions, self.intent or Intent([])))

    def partitions_change(
        self, target: str, summary: str, stage: Stage, before: PartitionRules, after: PartitionRules
    ) -> Change:
        new = digest([self.owned_digest(after), self.quarantine])
        return Change(Area.PARTITIONS, target, summary, stage, self.owned_digest(before), new)

    def partitions_result(self, before: PartitionRules, after: PartitionRules) -> dict[str, Any]:
        """What the roles for switches and UFM register of their partitions."""
        return {
            "partitions_before": [partition.describe() for partition in before.partitions.values()],
            "partitions_after": [partition.describe() for partition in after.partitions.values()],
            "planned_states": [self.owned_digest(before), self.owned_digest(after)],
        }

    def require_as_planned(self, changes: Iterable[Change]) -> None:
        """Refuses a change that the plan did not list."""
        planned = [change.identity for change in self.planned]
        for change in changes:
            if change.identity and change.identity not in planned:
                raise FabricError(
                    f"{change.target} on {self.host} has changed since it was planned. Nothing was written there. "
                    "Plan again.",
                    cause=CHANGED_SINCE_PLAN,
                )


def intent_of_role(role: str, params: Mapping[str, Any], fabric: FabricRequest | None) -> Intent | None:
    """The partitions that a role is to apply: the fabric's, or else its own."""
    if params["partitions"] is None:
        return fabric.intent if fabric else None
    with located(f"{role}_partitions"):
        own = parse_intent(params["partitions"], "exact", params["exclusive"], params["managed_pkeys"] or None)
    if fabric:
        return replace(own, quarantine=frozenset(fabric.quarantine), adapters=frozenset(fabric.adapters))
    return own


def refuse_own_variable(role: str, name: str, params: Mapping[str, Any]) -> None:
    """Refuses a role's variable whose place the fabric's takes."""
    if params[name] is not None:
        raise FabricError(f"{role}_{name}: the fabric playbooks take fabric_{name}. Move it there.", cause="variables")
