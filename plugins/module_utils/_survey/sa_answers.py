"""The master's own word on paths and on IPoIB's broadcast groups, for `explain`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from .._contract.paths import BY_MASTER, BY_SA, Broadcast, Path, PortReading, usable_partitions
from .._formats.partitions.reading import read
from .._formats.sa_records import MEMBERS, PathQuery, Request, describe_group, path_request, read_path, table_request
from .._info.fabric import Fabric
from .._model.errors import FabricError
from .._model.multicast import broadcast_gid, groups_after_sweep
from .._model.shared_keys import joining_partitions, partitions_of
from .._model.values import FULL_MEMBER_BIT, MTU_BYTES, RATE_GBPS, truth_of
from .._system.files import read_file
from .host import Host

MOST_PATHS = 1000


class Administrator:
    """The master's SA. It tells only of ports and partitions with which the asking port shares a key."""

    def __init__(self, fabric: Fabric) -> None:
        self._fabric = fabric
        table = fabric.pkey_table(fabric.local_port)
        self._own_keys = table.keys if table else frozenset()
        self.answers: bool | None = None

    def greet(self) -> None:
        if local := self._fabric.info_of(self._fabric.local_port):
            self._ask(path_request(PathQuery(local.lid, local.lid)))

    def paths(
        self, ports: Mapping[int, PortReading], sources: Sequence[int], targets: Sequence[int]
    ) -> dict[tuple[int, int], Path | None]:
        """The records of the first pairs that share a key, and that the SA may tell us of."""
        visible = {port for port, each in ports.items() if joining_partitions(self._own_keys, each.slots or ())}
        pairs = _spread(*([port for port in side if port in visible] for side in (sources, targets)))
        joined = ((a, b, pkeys[0]) for a, b in pairs if a != b and (pkeys := usable_partitions(ports[a], ports[b])))
        found: dict[tuple[int, int], Path | None] = {}
        for a, b, pkey in islice(joined, MOST_PATHS):
            query = PathQuery(ports[a].lid, ports[b].lid, pkey | FULL_MEMBER_BIT)
            records = self._ask(path_request(query))
            if records == []:  # A QoS policy may keep the pair to another partition.
                records = self._ask(path_request(query._replace(pkey=None)))
            if records is None:
                break
            found[a, b] = _path(records[0]) if records else None
        return found

    def broadcasts(self, host: Host, pkeys: Sequence[int], by_master: Mapping[int, Broadcast]) -> dict[int, Broadcast]:
        """By partition: the SA's answer where it gives one, and else what the master's host knows."""
        found = dict(by_master)
        for pkey in set(partitions_of(self._own_keys)).intersection(pkeys):
            records = self._ask(table_request(MEMBERS, 0, broadcast_gid(pkey).to_bytes(16, "big")))
            # With allow_both_pkeys, OpenSM hides the groups from a port that has only the full member's key.
            may_be_hidden = pkey not in self._own_keys and truth_of(host.options.get("allow_both_pkeys"))
            if records:
                group = describe_group(records[0])
                found[pkey] = Broadcast(BY_SA, True, group["mtu"], group["rate_gbps"])
            elif records is not None and not may_be_hidden:
                found.setdefault(pkey, Broadcast(BY_SA, False))
        return found

    def _ask(self, request: Request) -> list[bytes] | None:
        """The records. None for no answer or a refusal, after which nothing more is asked."""
        if self.answers is False:
            return None
        reply = self._fabric.sa_client.ask(request) if self._fabric.sa_client else None
        records = reply.records if reply and not reply.status and (reply.records or not reply.is_cut_short) else None
        self.answers = records is not None
        return records


def broadcasts_by_master(host: Host, pkeys: Sequence[int]) -> dict[int, Broadcast]:
    """By the daemon's partitions file, and by the record of the groups that it has created and cannot change."""
    if not (running := host.instance.running):
        return {}
    try:
        configured = read(read_file(host.opensm.partitions_of(running)), host.opensm.dialect()).multicast_groups()
    except FabricError:
        return {}
    groups, found = groups_after_sweep(running.groups, configured), {}
    for pkey in groups.keys() & pkeys:
        if group := groups[pkey].get(broadcast_gid(pkey)):
            found[pkey] = Broadcast(BY_MASTER, True, MTU_BYTES.get(group.mtu), RATE_GBPS.get(group.rate))
        else:
            found[pkey] = Broadcast(BY_MASTER, False)
    return found


def _path(record: bytes) -> Path:
    path = read_path(record)
    return Path(RATE_GBPS.get(path.rate), MTU_BYTES.get(path.mtu), path.sl)


def _spread(sources: Sequence[int], targets: Sequence[int]) -> Iterator[tuple[int, int]]:
    """All pairs, in an order that gives each port its turn early."""
    for shift in range(min(len(sources), len(targets))):
        for place in range(max(len(sources), len(targets))):
            if len(sources) >= len(targets):
                yield sources[place], targets[(place + shift) % len(targets)]
            else:
                yield sources[(place + shift) % len(sources)], targets[place]
