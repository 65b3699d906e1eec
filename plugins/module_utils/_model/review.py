"""Findings about partitions and options on a known topology."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass

from .errors import first_few
from .findings import ERROR, Finding
from .members import ALL, ALL_CAS, ALL_VCAS, Member
from .partition import Partition
from .reach import Tables, classes_of, masks_by_key
from .security_profile import KEYS, LEVEL, key_protects
from .topology import ADAPTER, Topology
from .values import DEFAULT_PKEY, FULL_MEMBER_BIT, format_guid, format_pkey

_SHORTEST_FAILOVER_MS = 10_000  # A quarter of OpenSM's default.


@dataclass(frozen=True)
class Review:
    topology: Topology
    partitions: Mapping[int, Partition]
    tables: Tables
    manager_ports: Collection[int]
    options: Mapping[str, str]  # Those that differ from the defaults.
    name: Callable[[Iterable[int]], str]
    virtual_ports: Collection[int] = ()  # Those that the master has seen.

    def findings(self) -> list[Finding]:
        members: dict[int, dict[int, int]] = {}  # By partition, each port's key.
        for port, table in self.tables.items():
            for key in sorted(table.keys | table.overflow if table.overflow else table.keys):
                members.setdefault(key & DEFAULT_PKEY, {})[port] = key
        return [
            *self._strange_guids(),
            *self._partitions(members),
            *self._index0_conflicts(),
            *self._index0_dead_ends(),
            *self._table_sizes(),
        ]

    def _strange_guids(self) -> Iterator[Finding]:
        for partition in self.partitions.values():
            unknown = []
            for guid in [
                member for member in partition.members if isinstance(member, int) and member not in self.tables
            ]:
                node = self.topology.nodes.get(guid)
                if node:
                    ports = " or ".join(
                        f"{format_guid(port)} ({self.name([port])})" for port in node.port_guids.values()
                    )
                    message = f"{partition.label} lists {format_guid(guid)}, a node GUID. Use {ports}."
                    yield Finding("node-guid", message, severity=ERROR, subject=format_guid(guid))
                elif guid not in self.virtual_ports:
                    unknown.append(format_guid(guid))
            if unknown:
                message = f"{partition.label} lists GUIDs that the topology does not have: {first_few(unknown)}."
                yield Finding("unknown-guid", message, subject=format_pkey(partition.pkey))

    def _partitions(self, members: Mapping[int, Mapping[int, int]]) -> Iterator[Finding]:
        for pkey, partition in self.partitions.items():
            keys, subject = members.get(pkey, {}), format_pkey(pkey)
            is_silent = len(keys) == 1 or not any(key & FULL_MEMBER_BIT for key in keys.values())
            if keys and is_silent and not self._has_virtual_ports(partition):
                message = f"nobody can talk in {partition.label}. That takes two members, one of them full."
                yield Finding("silent-partition", message, subject=subject)
            groups = (partition.settings, *partition.groups.values())
            if any(group.sl for group in groups) and self.options.get("qos") != "TRUE":
                message = f"the sl of {partition.label} has no effect while the option qos is off."
                yield Finding("sl-without-qos", message, subject=subject)

    def _has_virtual_ports(self, partition: Partition) -> bool:
        return ALL_VCAS in partition.members or any(port in partition.members for port in self.virtual_ports)

    def _index0_conflicts(self) -> Iterator[Finding]:
        nodes = self.topology.nodes.values()
        adapters = [port for node in nodes if node.kind == ADAPTER for port in node.port_guids.values()]
        claims: dict[int, Partition] = {}
        for partition in self.partitions.values():
            first: Collection[Member] = partition.index0_members
            ports = [member for member in first if isinstance(member, int)]
            if ALL_CAS in first or (ALL in first and ALL_CAS not in partition.members):
                ports += [port for port in adapters if port not in partition.members]
            if twice := [port for port in ports if port in claims]:
                message = (
                    f"{self.name(twice)} would get index 0 from {claims[twice[0]].label} and from {partition.label}, "
                    "but a port has only one. Give one of them a list in index0. Programs at both ends must then ask "
                    "for that partition's key: a connect rule for its hosts tells what to set."
                )
                yield Finding("two-index0-keys", message, severity=ERROR, subject=format_pkey(partition.pkey))
            claims.update(dict.fromkeys(ports, partition))

    def _index0_dead_ends(self) -> Iterator[Finding]:
        """Findings on hosts whose index 0 reaches no partner. Managers do not count: every port reaches the master."""
        hosts = [port.guid for port in self.topology.host_ports() if port.guid not in self.manager_ports]
        classes = classes_of(hosts, self.tables)
        reached = masks_by_key(classes, self.tables)
        stuck: dict[int, list[int]] = {}
        for index, ports in enumerate(classes):
            itself = 1 << index if len(ports) == 1 else 0
            useful = {key for key in self.tables[ports[0]].keys if reached[key] & ~itself}
            for port in ports:
                if useful and self.tables[port].index0 not in useful:
                    stuck.setdefault(min(key & DEFAULT_PKEY for key in useful), []).append(port)
        for pkey, ports in sorted(stuck.items()):
            message = (
                f"index 0 of {self.name(ports)} reaches none of their partners, so programs that assume it, such as "
                f"NCCL, hang. Set index0 on {self.partitions[pkey].label}, for the ports at both ends. Where one "
                "needs another key there, programs must ask for this one: a connect rule tells what to set."
            )
            yield Finding("index0-reaches-nobody", message, subject=format_pkey(pkey))

    def _table_sizes(self) -> Iterator[Finding]:
        if full := [port for port, table in self.tables.items() if table.overflow]:
            message = f"{self.name(full)} would have more keys than their tables hold, and OpenSM drops the rest."
            yield Finding("too-many-keys", message, severity=ERROR)


def option_findings(options: Mapping[str, str], has_isolation_rules: bool) -> Iterator[Finding]:
    patience = int(options.get("sminfo_polling_timeout", 10_000)) * int(options.get("polling_retry_number", 4))
    if patience < _SHORTEST_FAILOVER_MS:
        message = (
            f"a standby takes over after {patience / 1000:g} s of silence, which a busy master can exceed, and "
            "the managers then flap. Raise sminfo_polling_timeout or polling_retry_number."
        )
        yield Finding("hasty-failover", message)
    if not has_isolation_rules:
        return
    if options.get("no_partition_enforcement") == "TRUE" or options.get("part_enforce") == "off":
        message = "switches do not enforce partitions, so isolation rests on every host's good will."
        yield Finding("enforcement-off", message)
    yield from _key_findings(options)


def _key_findings(options: Mapping[str, str]) -> Iterator[Finding]:
    """They share one id, so that a site that has waived the keys is not asked about their level."""
    for key in KEYS:
        if key not in options:
            message = f"{key} has its default, so root on any host can use management traffic to escape isolation."
            if key == "m_key":
                message += f" It also needs {LEVEL} 2, which fabric_security_profile: tenants sets."
            yield Finding("default-management-key", message, subject=key)
    if "m_key" in options and not key_protects(options):
        level = options.get(LEVEL, "0")
        exposure = "every port's tables and links" if level == "1" else "m_key from any port, and so escape isolation"
        message = (
            f"{LEVEL} is {level}, so root on any host can read {exposure}. Make it 2, as "
            "fabric_security_profile: tenants does."
        )
        yield Finding("default-management-key", message, subject=LEVEL)
