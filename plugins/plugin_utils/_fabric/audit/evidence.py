"""All that an audit has read, and the form of a check's result."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ....module_utils._contract.audit import DaemonReading, GuardedPort, HostAudit, PortReading
from ....module_utils._model.errors import first_few
from ....module_utils._model.members import ALL_SWITCHES
from ....module_utils._model.naming import AGGREGATION_NODES
from ..intent.selectors import Selectors

EXPOSED, UNKNOWN, NOT_OFFERED, GOOD = "exposed", "unknown", "not_offered", "good"
STATUSES = (EXPOSED, UNKNOWN, NOT_OFFERED, GOOD)  # From the worst on.
PROFILE_MEND = "Set fabric_security_profile: tenants, with m_key, sm_key and sa_key in fabric_opensm, and run apply."


class Fact(NamedTuple):
    status: str
    text: str


@dataclass(frozen=True)
class Check:
    id: str
    title: str
    status: str
    evidence: Sequence[str]  # The worst first.
    mend: str

    @classmethod
    def of(cls, check_id: str, title: str, facts: Iterable[Fact], mend: str) -> Check:
        """It has the status of its worst fact, so it is good only with a good fact and no other."""
        ranked = sorted(dict.fromkeys(facts), key=lambda fact: STATUSES.index(fact.status))
        ranked = ranked or [Fact(UNKNOWN, "Nothing was read.")]
        return cls(check_id, title, ranked[0].status, [fact.text for fact in ranked], mend)


@dataclass
class Evidence:
    hosts: Mapping[str, HostAudit]  # Those that have answered.
    failures: Mapping[str, str]  # Why the other hosts that were asked have not.
    managers: Mapping[str, Sequence[int]]  # Each manager of the inventory, with the ports that git knows it by.
    names: Selectors  # Of the topology file, or of nothing. It gives names, and is no evidence.
    earlier_violations: Mapping[int, int] | None = None  # At the last audit of this fabric with keys, where not 0.

    @cached_property
    def reader(self) -> str | None:
        """The host that has seen the most ports."""
        seen = {name: len(host.ports.ports) for name, host in self.hosts.items() if host.ports and host.ports.ports}
        return max(seen, key=seen.__getitem__, default=None)

    @property
    def reading(self) -> PortReading:
        return (self.hosts[self.reader].ports if self.reader else None) or PortReading((), (), ())

    @property
    def tenant_ports(self) -> list[GuardedPort]:
        """Only git can say that an adapter is one of SHARP's: a host may describe itself as one."""
        engines = self.names.keyword_ports[AGGREGATION_NODES]
        return [port for port in self.reading.ports if port.is_adapter and port.guid not in engines]

    @cached_property
    def daemons(self) -> dict[str, DaemonReading]:
        return {name: host.daemon for name, host in self.hosts.items() if host.daemon}

    def ports_of(self, manager: str) -> Sequence[int]:
        """Its own word, or else git's."""
        return [self.daemons[manager].port] if manager in self.daemons else self.managers[manager]

    @cached_property
    def managers_host_ports(self) -> set[int]:
        """The ports that managers use, and the other ports of their hosts."""
        known = [*self.managers.values(), *(daemon.local_ports for daemon in self.daemons.values())]
        return {port for ports in known for port in ports}

    @property
    def unplaced_managers(self) -> list[str]:
        return [name for name in self.managers if not self.ports_of(name)]

    def why_unread(self, host: str, part: str) -> str:
        """`part` is a field of HostAudit."""
        if host in self.hosts:
            return self.hosts[host].errors.get(part, "it has reported nothing.")
        return self.failures.get(host, "a switch or UFM does not show this.")

    def port_gaps(self, with_silent: bool = True) -> list[Fact]:
        """What keeps a check of the ports from being good."""
        if not self.reader:
            return [Fact(UNKNOWN, "No host has read the ports.")]
        gaps = []
        if with_silent and self.reading.silent:
            gaps.append(Fact(UNKNOWN, f"No answer from {first_few(self.reading.silent, 3)}."))
        if unseen := self.names.keyword_ports[ALL_SWITCHES] - {port.guid for port in self.reading.ports}:
            gaps.append(Fact(UNKNOWN, f"These switches of the topology are out of sight: {self.names.name(unseen)}."))
        return gaps

    def about(self, status: str, ports: Collection[GuardedPort], words: str) -> list[Fact]:
        """A fact that names these ports after the words, or none if there are no ports."""
        return [Fact(status, f"{words}: {self.names.name(port.guid for port in ports)}.")] if ports else []

    def weak(self, options: Collection[str]) -> list[Fact]:
        """The managers on which one of these options is weak. A standby would set it on taking over."""
        facts = []
        for name, daemon in self.daemons.items():
            if found := [f"{option} is {value}" for option, value in daemon.weak.items() if option in options]:
                facts.append(Fact(EXPOSED, f"On {name}, {', '.join(found)}."))
        return facts
