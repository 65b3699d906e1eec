"""The switch ports that do not, or would not, check their hosts' P_Keys."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from ....module_utils._model.findings import ERROR, WARNING, Finding
from ....module_utils._model.topology import UNKNOWN_CAPACITY
from ....module_utils._model.values import DEFAULT_PKEY
from ..intent.resolving import FabricIntent
from ..state.fabric import FabricState
from .virtual_ports import of_master

FULL_TABLE, SEEN_OFF = "too-many-keys-for-switch", "enforcement-off"
SWITCH_PORTS = "switch-ports"  # The subject of SEEN_OFF where the switches say so, and not the options.
_USUAL_CAPACITY = 32
_DIRECTIONS = {"both": {"in", "out"}, "in": {"in"}, "out": {"out"}}


def _directions(options: Mapping[str, str]) -> set[str]:
    """Those in which these options have the switches enforce."""
    if options.get("no_partition_enforcement") == "TRUE":
        return set()
    return _DIRECTIONS.get(options.get("part_enforce", "both"), set())


def unenforced_ports(state: FabricState) -> set[int]:
    """The ports whose switch ports were read, and enforce less than the master's options ask."""
    if not state.port_tables or not state.has_master:
        return set()
    wanted = _directions(state.master.options.after)
    return {port for port, directions in state.port_tables.unenforced.items() if wanted.intersection(directions)}


def full_switch_ports(intent: FabricIntent, state: FabricState, after: bool = True) -> dict[int, int]:
    """The ports that fill the table of their switch port, each with that table's size as the topology has it.

    OpenSM copies a port's keys there without gaps, and only the full one of a pair. It turns enforcement off as soon
    as the last slot is used. The packets of virtual ports pass the same table.
    """
    topology, virtual = intent.topology, of_master(intent, state)
    tables = state.master.tables(topology, after)
    sizes = {guid: node.enforced_pkey_capacity for guid, node in topology.nodes.items() if node.is_switch}
    full = {}
    for port, cable in topology.port_cables().items():
        if not (size := sizes.get(cable.b.node)):
            continue
        room = _USUAL_CAPACITY if size == UNKNOWN_CAPACITY else size
        keys = tables[port].keys
        if port in virtual.placed:
            keys = keys.union(*(virtual.tables[each].keys for each in virtual.placed[port]))
        if len(keys) >= room and len({key & DEFAULT_PKEY for key in keys}) >= room:
            full[port] = size
    return full


def mended_by_a_sweep(intent: FabricIntent, state: FabricState) -> set[int]:
    unenforced = unenforced_ports(state)
    return unenforced.difference(full_switch_ports(intent, state)) if unenforced else unenforced


def findings(intent: FabricIntent, state: FabricState) -> Iterator[Finding]:
    if not _directions(state.master.options.after):
        return
    full, name = full_switch_ports(intent, state), intent.selectors.name
    stopping = set(full) if any(rule.isolates for rule in intent.rules) else set()
    if stopping and intent.request.quarantine and state.is_live:  # An old fault does not hold an emergency up.
        stopping.difference_update(full_switch_ports(intent, state, after=False))
    for size in sorted(set(full.values())):
        ports = [port for port in full if full[port] == size]
        room = _USUAL_CAPACITY if size == UNKNOWN_CAPACITY else size
        message = (
            f"{name(ports)} would be in {room} or more partitions, counting the default one. That fills the switch "
            f"port's table, and OpenSM then turns enforcement off there, so root on the host can use any key. Keep to "
            f"{room - 1}."
        )
        if size == UNKNOWN_CAPACITY:
            message += (
                f" The topology does not give the table's size, and {room} is the usual one. If yours is larger, run "
                "discover on the fabric, or set the switch's enforced_pkeys."
            )
        yield Finding(FULL_TABLE, message, severity=ERROR if stopping.intersection(ports) else WARNING)
    if lax := unenforced_ports(state).difference(full):
        message = f"the switch ports of {name(lax)} can enforce partitions, and do not."
        yield Finding(SEEN_OFF, message, subject=SWITCH_PORTS)
