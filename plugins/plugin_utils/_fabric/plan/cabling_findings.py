"""What the cables rule out, whatever the keys: groups that a port cannot join, and ports without a path."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence

from ....module_utils._model.errors import count_of, first_few
from ....module_utils._model.findings import Finding
from ....module_utils._model.lineage import UPSTREAM, UPSTREAM_BEFORE_NDR
from ....module_utils._model.multicast import GroupSettings
from ....module_utils._model.topology import Link, total_gbps
from ....module_utils._model.values import FULL_MEMBER_BIT, MTU_BYTES, RATE_GBPS, format_pkey, guid_and_description
from ..intent.resolving import FabricIntent
from ..intent.selectors import fold_hosts
from ..state.fabric import FabricState

_NDR_TROUBLE = {
    UPSTREAM_BEFORE_NDR: "the OpenSM of {} is an upstream release before 3.3.24, which does not know that speed",
    UPSTREAM: "the OpenSM of {} is upstream's, whose releases up to 3.3.24 are reported to lose larger packets there",
    None: "upstream OpenSM up to 3.3.24 is reported to lose larger packets there. The build of {} was not read",
}


def cabling_findings(intent: FabricIntent, state: FabricState) -> Iterator[Finding]:
    yield from _members_that_cannot_join(intent, state)
    yield from _speeds_beyond_the_build(intent, state)


def why_no_path(intent: FabricIntent, sources: Collection[int], targets: Collection[int]) -> str | None:
    """The words for a source and a target that no cables join, or None if all have a path."""
    pair = intent.subnets.pair_without_path(sources, targets)
    if not pair:
        return None
    a, b = (intent.selectors.name([port]) for port in pair)
    if router := intent.subnets.router_between(*pair):
        name = guid_and_description(router, intent.topology.nodes[router].description)
        return f"{a} and {b} are in two subnets, and what the router {name} passes between them cannot be proved"
    return f"{a} cannot reach {b}: the topology has no path of cables and switches between them"


def _members_that_cannot_join(intent: FabricIntent, state: FabricState) -> Iterator[Finding]:
    cables, tables = intent.topology.all_port_cables(), state.master.tables(intent.topology)
    rates = _ports_by_value({port: total_gbps(own) for port, own in cables.items()})
    mtus = _ports_by_value(intent.topology.port_mtus())

    def members_below(needed: float, ports_by_value: Mapping[float, Sequence[int]], pkey: int) -> dict[int, float]:
        keys = (pkey, pkey | FULL_MEMBER_BIT)
        return {
            port: value
            for value, ports in ports_by_value.items()
            if value < needed
            for port in ports
            if not (tables[port].keys.isdisjoint(keys) and tables[port].overflow.isdisjoint(keys))
        }

    for pkey, partition in state.master.after.partitions.items():
        groups: list[GroupSettings] = [*partition.groups.values(), *([partition.settings] if partition.ipoib else [])]
        rate = max((RATE_GBPS.get(group.rate, 0) for group in groups), default=0)
        if slow := members_below(rate, rates, pkey):
            links = first_few(sorted({_spelled(cables[port]) for port in slow}))
            message = (
                f"{intent.selectors.name(slow)} cannot join the {rate} Gb/s multicast group of {partition.label} over "
                f"a {links} link. Mend the link, or lower rate_gbps."
            )
            yield Finding("slow-link", message, subject=format_pkey(pkey))
        mtu = max((MTU_BYTES.get(group.mtu, 0) for group in groups), default=0)
        if small := members_below(mtu, mtus, pkey):
            message = (
                f"{intent.selectors.name(small)} cannot join the multicast group of {partition.label}, whose MTU is "
                f"{mtu}, with an MtuCap of {min(small.values())}. Raise that and run discover, or lower mtu."
            )
            yield Finding("small-mtu", message, subject=format_pkey(pkey))


def _ports_by_value(values: Mapping[int, float | None]) -> dict[float, list[int]]:
    ports: dict[float, list[int]] = {}
    for port, value in values.items():
        if value:
            ports.setdefault(value, []).append(port)
    return ports


def _spelled(cables: Sequence[Link]) -> str:
    return "+".join(cable.speed for cable in cables)


def _speeds_beyond_the_build(intent: FabricIntent, state: FabricState) -> Iterator[Finding]:
    speeds = [link.speed for link in intent.topology.links if link.speed.endswith(("NDR", "XDR"))]
    if not speeds:
        return
    hosts = [manager for manager in state.managers if manager.reported.options]  # The others are NVIDIA's products.
    for lineage, trouble in _NDR_TROUBLE.items():
        if names := fold_hosts(manager.name for manager in hosts if manager.reported.lineage == lineage):
            message = (
                f"the topology has {count_of(len(speeds), 'link')} at {first_few(sorted(set(speeds)))}, and "
                f"{trouble.format(first_few(names))}. Use NVIDIA's OpenSM, or waive this once traffic has been tested."
            )
            yield Finding("ndr-on-upstream", message)
