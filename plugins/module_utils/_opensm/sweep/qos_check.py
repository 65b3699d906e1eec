"""Compares the fabric's path records and lanes with a policy and options. It only reads."""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping, Sequence
from functools import cache

from ..._formats.attributes import NodeReplies, PortReplies, port_info, subnet_of
from ..._formats.partitions.reading import PartitionsConf
from ..._formats.qos.lane_options import configured_lanes
from ..._formats.qos.reading import PolicyConf
from ..._formats.sa_records import PathQuery, PathRecord
from ..._live.lane_tables import compare_lanes, lane_ports
from ..._live.mad import Access, open_channel
from ..._live.path_records import path_finder
from ..._live.sa_client import default_key_slot
from ..._model.errors import FabricError
from ..._model.qos.lanes import DROPPING_LANE, Lanes
from ..._model.qos.policy import DEFAULT_LEVEL, Level
from ..._model.qos.probes import Probe, Prober
from ..._model.topology import Socket
from ..._model.values import FULL_MEMBER_BIT, MTU_BYTES, RATE_GBPS, format_guid, format_pkey, guid_and_description
from ..daemon.routing_engine import engines_to_try
from .qos_terms import QosResult

_ENGINES_THAT_CHOOSE_SLS = {"lash", "dfsssp", "nue", "torus-2QoS"}
_ENGINE_THAT_CHOOSES_LANES = "torus-2QoS"
_MOST_MISMATCHES = 200  # The reading ends there, since a silent port costs a timeout.
_SILENT = "no answer"

Replies = tuple[dict[int, NodeReplies], dict[Socket, PortReplies]]


class QosCheck:
    """`options` are those in force."""

    def __init__(self, access: Access, replies: Replies, options: Mapping[str, str], seconds: float) -> None:
        self.result = QosResult()
        self._access, self._options, self._deadline = access, options, time.monotonic() + seconds
        self._engines = set(engines_to_try(options.get("routing_engine")))
        self._lanes = configured_lanes(options)
        self._nodes, self._ports = replies
        self.subnet = subnet_of(self._nodes, self._ports, access.port.guid)
        if access.port.guid not in self.subnet.ports:
            raise FabricError(f"the local port {access.port} does not answer, so QoS cannot be verified.")

    def paths(self, conf: PolicyConf, partitions: PartitionsConf) -> None:
        manager, allow_both = self._access.port.guid, self._options.get("allow_both_pkeys") == "TRUE"
        tables = partitions.predict(self.subnet.ports.values(), manager, allow_both)
        prober = Prober(self.subnet.topology, partitions.partitions, tables, manager)
        lacks = prober.lacks_on_fabric(conf.policy) if conf.policy else []
        if conf.error or lacks:
            cause = conf.error or f"{lacks[0]}. Only ports that are up count"
            self.result.add("policy", "the policy file", "that OpenSM loads it", f"that it cannot: {cause.rstrip('.')}")
            return

        sockets = self.subnet.topology.sockets()
        # OpenSM gives no path on an SL that a port drops. A rule may mean that, but not the default level.
        dropped = {sl for lanes in self._lanes.values() for sl, lane in enumerate(lanes.sl2vl) if lane == DROPPING_LANE}
        dropped.discard(conf.policy.levels[DEFAULT_LEVEL].sl if conf.policy else 0)

        def lid(guid: int) -> int:
            return port_info(self._ports, sockets[guid]).lid

        find = path_finder(self._access.port, lid(manager), self._default_key_slot())
        for probe, rule in prober.probes(conf.policy).items():
            ends = lid(probe.source), lid(probe.destination)
            record = find(PathQuery(*ends, probe.pkey | FULL_MEMBER_BIT, probe.service_id, probe.qos_class))
            wrong = list(self._differences(record, rule.level)) if record else [(f"SL {rule.level.sl}", "no path")]
            if not wrong:
                self.result.paths_verified += 1
            elif record or rule.level.sl not in dropped:
                self.result.add("path", _path_name(probe), f"{wrong[0][0]} from {rule.label}", wrong[0][1])
            if self._has_seen_enough:
                return

    def lanes(self) -> None:
        if _ENGINE_THAT_CHOOSES_LANES in self._engines:
            return

        @cache
        def expected_of(port_type: str, lane_count: int) -> Lanes:
            return self._lanes[port_type].on_port(lane_count)

        channel = open_channel(self._access)
        for port in lane_ports(self.subnet, self._nodes, self._ports):
            tables = list(compare_lanes(channel, port, expected_of(port.port_type, port.lane_count)))
            wrong = [(name, expected, actual) for name, expected, actual in tables if actual != expected]
            self.result.lanes_verified += bool(tables) and not wrong
            node = self.subnet.topology.nodes[port.socket.node]
            for name, expected, actual in wrong:
                where = f"{name} of port {port.socket.number} of {guid_and_description(node.guid, node.description)}"
                self.result.add(name, where, _table(name, expected), _table(name, actual))
            if self._has_seen_enough:
                return

    def _differences(self, record: PathRecord, level: Level) -> Iterator[tuple[str, str]]:
        if record.sl != level.sl and not self._engines & _ENGINES_THAT_CHOOSE_SLS:
            yield f"SL {level.sl}", f"SL {record.sl}"
        if level.mtu and record.mtu > level.mtu:
            yield f"an MTU of at most {MTU_BYTES[level.mtu]}", str(MTU_BYTES.get(record.mtu))
        if level.rate and RATE_GBPS.get(record.rate, float("inf")) > RATE_GBPS[level.rate]:
            yield f"at most {RATE_GBPS[level.rate]} Gb/s", str(RATE_GBPS.get(record.rate))
        if level.packet_life not in (None, record.packet_life):
            yield f"the packet life {level.packet_life}", str(record.packet_life)

    def _default_key_slot(self) -> int:
        return default_key_slot(open_channel(self._access), self.subnet.ports[self._access.port.guid].pkey_capacity)

    @property
    def _has_seen_enough(self) -> bool:
        mismatches = len(self.result.qos_mismatches)
        return mismatches >= _MOST_MISMATCHES or (mismatches > 0 and time.monotonic() > self._deadline)


def _path_name(probe: Probe) -> str:
    name = f"the path from {format_guid(probe.source)} to {format_guid(probe.destination)} on {format_pkey(probe.pkey)}"
    if probe.service_id is not None:
        name += f" for service {probe.service_id:#x}"
    if probe.qos_class is not None:
        name += f" of class {probe.qos_class}"
    return name


def _table(name: str, values: Sequence[int] | None) -> str:
    if not values:
        return _SILENT
    pairs = (f"{lane}:{weight}" for lane, weight in zip(values[::2], values[1::2]))
    return ",".join(map(str, values) if name == "sl2vl" else pairs)
