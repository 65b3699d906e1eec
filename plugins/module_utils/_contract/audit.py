"""What a host has found for the playbook `audit`. It holds no key, and the controller judges it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from .port_tables import SeenManager

ENFORCES, DOES_NOT_ENFORCE, CANNOT_ENFORCE = "enforces", "does_not", "cannot"


class GuardedPort(NamedTuple):
    """An end port. None stands for no answer."""

    guid: int
    is_adapter: bool
    has_secret_key: bool
    shares_key: bool  # With another port.
    level: int
    lease: int
    m_key_violations: int
    p_key_violations: int
    is_full_default_member: bool | None
    enforcement: str | None  # By the port that an adapter is cabled to, in both directions.


@dataclass(frozen=True)
class PortReading:
    ports: Sequence[GuardedPort]
    managers: Sequence[SeenManager]
    partitions: Sequence[int]  # The keys in the ports' tables, without the default one.
    silent: Sequence[str] = ()
    silent_are_enforced: bool = False  # Whether all those places are switch ports that enforce partitions.

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> PortReading:
        ports = [GuardedPort(*port) for port in data["ports"]]
        return cls(**{**data, "ports": ports, "managers": [SeenManager(*each) for each in data["managers"]]})


class Override(NamedTuple):
    option: str
    value: str
    hardened: str
    is_weaker: bool


@dataclass(frozen=True)
class DaemonReading:
    port: int
    local_ports: Sequence[int]  # All of its host's.
    offered: Sequence[str]  # The profile's options that its build has.
    weak: Mapping[str, str]  # The options that protect less than the profile's, as it runs or in its file.
    allowed_managers: Sequence[int] = ()
    overrides: Sequence[Override] = ()
    doubt: str | None = None  # Why its file may not show what it runs with.
    is_running: bool = True

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> DaemonReading:
        return cls(**{**data, "overrides": [Override(*each) for each in data["overrides"]]})


@dataclass(frozen=True)
class HostAudit:
    ports: PortReading | None = None
    daemon: DaemonReading | None = None
    open_keys: Sequence[str] | None = None  # The files and command lines in which other users can find a key.
    errors: Mapping[str, str] = field(default_factory=dict)  # Why one of those three is missing, by its name.

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> HostAudit:
        ports = PortReading.from_data(data["ports"]) if data["ports"] else None
        daemon = DaemonReading.from_data(data["daemon"]) if data["daemon"] else None
        return cls(**{**data, "ports": ports, "daemon": daemon})
