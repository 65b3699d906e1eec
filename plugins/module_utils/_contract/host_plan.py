"""What every kind of host tells the controller: all that it would change, and its subnet manager if it has one."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from .._model.findings import Finding
from .._model.members import Member
from .change import Change, Drift
from .holds import ManagerHolds
from .keys import ManagerKeys
from .partition_rules import PartitionRules
from .port_tables import PortTables

MASTER, STANDBY, STOPPED, UNRESPONSIVE, UNKNOWN = "master", "standby", "stopped", "unresponsive", "unknown"


@dataclass(frozen=True)
class ManagerOptions:
    """The options of the file and the command line, where they are not the defaults. Keys are salted digests."""

    before: Mapping[str, str]
    after: Mapping[str, str]
    path: str = ""
    inexpressible: Sequence[str] = ()  # For `adopt`: the lines that no variable can say.
    declared: Sequence[str] = ()  # Those that git sets.


@dataclass(frozen=True)
class VirtualPorts:
    """What a manager that gives virtual ports their own tables knows of them."""

    places: Sequence[tuple[int, int]] = ()  # Pairs of a virtual port and its physical port.
    problem: str = ""  # Why it knows of none, where it should.


@dataclass(frozen=True)
class SubnetManager:
    state: str
    ports: Sequence[int]  # The port that is SELF, or all that may be. Empty where the host cannot tell.
    before: PartitionRules
    after: PartitionRules
    partitions_path: str = ""
    options: ManagerOptions | None = None  # None where it takes no options, QoS policy or drains from git.
    can_read_ports: bool = False  # It then knows its state, sweeps when asked, and verifies its own changes.
    verifies: bool = True  # False where the operator has turned that off.
    allows_both_pkeys: bool = False  # As it runs now.
    restart_reasons: Sequence[str] = ()
    priority: int = 0  # Counts only where no host can ask the fabric who is master.
    priority_as_master: int = 0  # NVIDIA's OpenSM raises its priority to this while it is master.
    is_wanted: bool = True  # False where git says that it is not to run.
    ha_group: str | None = None  # Such a group takes changes only through its master.
    is_ha_standby: bool = False
    lineage: str | None = None  # Whose OpenSM is installed, where a host was asked.
    unproved_ports: Sequence[int] = ()  # Their tables have changed since it last read them. UNNAMED may be one.
    virtual_ports: VirtualPorts | None = VirtualPorts()  # None only where it is known to give them no table.
    keys: ManagerKeys | None = None  # None where git does not give it its keys.
    keeps_managers_full: bool = False  # It may make the other managers full default members, beyond its rules.

    def with_full_default(self, members: Sequence[Member]) -> SubnetManager:
        """The manager as if it added these full members to the default partition, before and after."""
        before = self.before.with_full_default(members)
        after = before if self.after == self.before else self.after.with_full_default(members)
        return replace(self, before=before, after=after)

    def to_data(self) -> dict[str, Any]:
        return {**vars(self), "after": None if self.after == self.before else self.after}

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> SubnetManager:
        before = PartitionRules.from_data(data["before"])
        after = PartitionRules.from_data(data["after"]) if data["after"] else before
        options = ManagerOptions(**data["options"]) if data["options"] else None
        virtual = VirtualPorts(**data["virtual_ports"]) if data["virtual_ports"] else None
        keys = ManagerKeys(**data["keys"]) if data["keys"] else None
        typed = {"before": before, "after": after, "options": options, "virtual_ports": virtual, "keys": keys}
        return cls(**{**data, **typed})


@dataclass
class HostPlan:
    changes: list[Change] = field(default_factory=list)
    manager: SubnetManager | None = None  # Only where the inventory lists the host as a manager.
    findings: list[Finding] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)  # Why `apply` would refuse, whatever the consent.
    drift: list[Drift] = field(default_factory=list)  # What differs from git, and none of its changes mends.
    warnings: list[str] = field(default_factory=list)
    port_tables: PortTables | None = None
    enabled_ports: Sequence[int] = ()  # Where it has a subnet manager enabled, listed or not.
    stops_manager: bool = False
    is_declared: bool = False  # Whether the host's own variables ask for anything that can be verified.
    qos_verified: int = 0  # The paths and ports on which the master has found QoS as planned.
    is_complete: bool = True  # False where missing packages hide what must be checked.
    holds: ManagerHolds | None = None  # None where it keeps no record of quarantines.

    @classmethod
    def from_json(cls, text: str) -> HostPlan:
        data = json.loads(text)
        typed = {
            "changes": [Change.from_data(change) for change in data["changes"]],
            "manager": SubnetManager.from_data(data["manager"]) if data["manager"] else None,
            "findings": [Finding(**finding) for finding in data["findings"]],
            "drift": [Drift(*drift) for drift in data["drift"]],
            "port_tables": PortTables.from_data(data["port_tables"]) if data["port_tables"] else None,
            "holds": ManagerHolds.from_data(data["holds"]) if data["holds"] else None,
        }
        return cls(**{**data, **typed})
