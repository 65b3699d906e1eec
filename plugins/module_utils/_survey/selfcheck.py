"""One host's share of the playbook `selfcheck`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from itertools import zip_longest
from typing import Any

from .._formats.attributes import describe_product
from .._info.fabric import Fabric
from .._model.comparison import FAILED, SKIPPED, UNSTEADY, Comparison, Readings, compare
from .._model.errors import FabricError
from .._model.values import format_guid
from .._opensm.daemon.access import NO_KEYS
from .host import Host
from .side_by_side import NoWayError, SideBySide
from .versions import versions_on

SAMPLE_SIZE = 32  # Each port costs four runs of smpquery.
_MOST_MANAGERS = 8
_COMPARISONS: dict[str, tuple[str, Callable[[SideBySide], Readings]]] = {
    "nodes": ("ibnetdiscover", SideBySide.nodes),
    "ports": ("ibnetdiscover", SideBySide.ports),
    "cables": ("ibnetdiscover", SideBySide.cables),
    "speeds": ("ibnetdiscover", SideBySide.speeds),
    "node_info": ("smpquery", SideBySide.node_info),
    "port_info": ("smpquery", SideBySide.port_info),
    "pkey_tables": ("smpquery", SideBySide.pkey_tables),
    "managers": ("sminfo", SideBySide.managers),
    "paths": ("saquery", SideBySide.paths),
    "groups": ("saquery", SideBySide.groups),
}


def survey(host: Host) -> dict[str, Any]:
    """The host's entry in selfcheck.json. It has the versions even if nothing could be read."""
    versions = versions_on(host)
    try:
        fabric = host.look()
    except FabricError as error:
        if error.result.get("cause") == NO_KEYS:
            skipped = [Comparison(name, tool, SKIPPED, str(error)) for name, (tool, _read) in _COMPARISONS.items()]
            return {"versions": versions, "comparisons": skipped}
        return {"error": str(error), "versions": versions}
    sample, port = choose_sample(fabric), host.access.port
    kinds = Counter(_kind_of(fabric, guid) for guid in fabric.subnet.ports)
    return {
        "versions": versions,
        "local_port": {"guid": format_guid(port.guid), "device": port.device, "number": port.number},
        "end_ports": len(fabric.subnet.ports),
        "devices": [{**dict(kind), "ports": count} for kind, count in sorted(kinds.items())],
        "sample": list(map(format_guid, sample)),
        "silent": fabric.subnet.silent,
        "comparisons": _compare_all(host, SideBySide(fabric, sample)),
    }


def choose_sample(fabric: Fabric) -> list[int]:
    """The local port, the managers' ports, a port of each kind of device, and then more of each kind in turn."""
    subnet = fabric.subnet
    by_kind: dict[object, list[int]] = {}
    for port in sorted(subnet.ports, key=lambda port: (-len(subnet.routes[port]), port)):  # Long routes first.
        by_kind.setdefault(_kind_of(fabric, port), []).append(port)
    managers = [port for port in sorted(subnet.manager_ports) if port in subnet.ports][:_MOST_MANAGERS]
    needed = dict.fromkeys([fabric.local_port, *managers, *(ports[0] for ports in by_kind.values())])
    in_turn = dict.fromkeys(port for turn in zip_longest(*by_kind.values()) for port in turn if port)
    return list({**needed, **in_turn})[: max(SAMPLE_SIZE, len(needed))]


def _kind_of(fabric: Fabric, port: int) -> tuple[tuple[str, str], ...]:
    socket = fabric.sockets[port]
    product = describe_product(fabric.nodes[socket.node].node_info)
    return (
        ("kind", fabric.subnet.ports[port].kind),
        ("vendor_id", product["vendor_id"]),
        ("device_id", product["device_id"]),
        ("speed", fabric.info_at(socket).link_speed if socket.number else ""),
    )


def _compare_all(host: Host, first: SideBySide) -> list[Comparison]:
    """What differs is read again by both sides, to tell a disagreement from a change of the fabric."""
    outcomes: dict[str, Comparison] = {}
    differing: dict[str, Readings] = {}
    for name, (tool, read) in _COMPARISONS.items():
        try:
            readings = read(first)
        except NoWayError as reason:
            outcomes[name] = Comparison(name, tool, SKIPPED, str(reason))
        except FabricError as error:
            outcomes[name] = Comparison(name, tool, FAILED, str(error))
        else:
            outcomes[name] = compare(name, tool, readings, None)
            if outcomes[name].status == UNSTEADY:
                differing[name] = readings

    if differing:
        with suppress(FabricError):  # A difference that cannot be read again stays unsteady.
            second = SideBySide(host.look(), first.sample)
            for name, readings in differing.items():
                tool, read = _COMPARISONS[name]
                with suppress(NoWayError, FabricError):
                    outcomes[name] = compare(name, tool, readings, read(second))
    return list(outcomes.values())
