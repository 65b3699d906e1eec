"""The last reading of the counters, from which the next one's growth is counted."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

from ....module_utils._contract.links import LinkReading
from ....module_utils._model import limits
from ....module_utils._model.counters import COUNTERS, Counts
from ....module_utils._model.errors import FabricError
from ....module_utils._model.topology import Socket, Topology
from ....module_utils._model.values import format_guid

FORMAT = 1


@dataclass(frozen=True)
class Baseline:
    time: str | None = None
    counters: Mapping[str, Counts] = field(default_factory=dict)  # By `port_key`. A port that is left out had zeros.

    @classmethod
    def parse(cls, content: bytes) -> Baseline | None:
        """None for a file that is damaged, or of another format."""
        try:
            limits.REPORT_BRACKETS.check(content.count(b"[") + content.count(b"{"))
            data = json.loads(content)
            is_whole = data["format"] == FORMAT and all(map(_are_counts, data["counters"].values()))
            return cls(datetime.fromisoformat(data["time"]).isoformat(), data["counters"]) if is_whole else None
        except (FabricError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
            return None

    def after(self, reading: LinkReading, known: Topology, time: str) -> Baseline:
        """With this reading. A port that was not read keeps its values, as long as it is seen or in the topology."""
        guids = {format_guid(guid) for topology in (known, reading.topology) for guid in topology.sockets()}
        counters = {key: counts for key, counts in self.counters.items() if key.partition("/")[0] in guids}
        for socket, counts in reading.counters.items():
            counters[port_key(reading.topology, socket)] = counts
        return Baseline(time, {key: counts for key, counts in sorted(counters.items()) if any(counts)})

    def render(self) -> bytes:
        return (json.dumps({"format": FORMAT, "time": self.time, "counters": self.counters}) + "\n").encode()


def port_key(topology: Topology, socket: Socket) -> str:
    node = topology.nodes[socket.node]
    return f"{format_guid(node.guid_at(0 if node.is_switch else socket.number) or node.guid)}/{socket.number}"


def _are_counts(values: list[object]) -> bool:
    return len(values) == len(COUNTERS) and all(
        isinstance(value, int) and 0 <= value <= counter.most for value, counter in zip(values, COUNTERS)
    )
