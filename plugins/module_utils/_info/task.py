"""The task of ib_fabric_info: which subsets are meant, and what each of them lacks."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from .._live.local_ports import describe_adapters
from .._model.errors import FabricError, did_you_mean, located
from .._model.values import as_list, format_guid, parse_guid, parse_number
from .._system.parameters import Parameters, Result
from .._system.topology_files import load_topology
from . import equipment, registrations, routing
from .fabric import Fabric, open_fabric
from .local_port import find_port_and_keys

Gatherer = Callable[[Fabric], object]

_USUAL = ("nodes", "links", "subnet_managers")
SUBSETS = (
    "local_adapters", "nodes", "ports", "links", "subnet_managers", "partitions", "multicast_groups", "services",
    "subscriptions", "route", "linear_forwarding", "multicast_forwarding",
)  # fmt: skip


def gather(params: Parameters, _check_mode: bool) -> Result:
    with located("gather_subset"):
        subsets = chosen_subsets(params["gather_subset"], _is_given(params["route_to"]))
    with located("sa_timeout"):
        sa_timeout = parse_number(params["sa_timeout"], 1, 3600)
    gatherers = {subset: each for subset, each in _gatherers(params).items() if subset in subsets}
    result: dict[str, Any] = {"changed": False, "warnings": []}
    incomplete: list[dict[str, str]] = []
    if "local_adapters" in subsets:
        result["local_adapters"] = describe_adapters()
    if gatherers:
        local = find_port_and_keys(params)
        result.update(port_guid=format_guid(local.access.port.guid), warnings=list(local.warnings))
        fabric = open_fabric(local, sa_timeout)
        for subset, gatherer in gatherers.items():
            fabric.note_walk()
            result[subset] = gatherer(fabric)
            incomplete += [{"subset": subset, **gap._asdict()} for gap in fabric.gaps]
            fabric.gaps.clear()
    for message in dict.fromkeys(gap["message"] for gap in incomplete):
        affected = ", ".join(gap["subset"] for gap in incomplete if gap["message"] == message)
        result["warnings"].append(f"{affected} may be incomplete: {message}")
    return {**result, "complete": not incomplete, "incomplete": incomplete}


def chosen_subsets(words: object, has_destination: bool) -> set[str]:
    """As in Ansible's own facts, `all` is everything, and `!name` leaves one out."""
    possible = {subset for subset in SUBSETS if has_destination or subset != "route"}
    if words is None:
        return possible & {*_USUAL, "route"}
    asked: set[str] = set()
    left_out: set[str] = set()
    for word in filter(None, (str(each).strip().lower() for each in as_list(words))):
        name = word.removeprefix("!").strip()
        if name not in ("all", *SUBSETS):
            raise FabricError(f"{name!r} is not a subset.{did_you_mean(name, SUBSETS)} There are {', '.join(SUBSETS)}.")
        if word != "!all":  # People write it before a list, to say "only these".
            (left_out if word.startswith("!") else asked).update(possible if name == "all" else {name})
    chosen = (asked or (possible if left_out else set())) - left_out
    if not chosen:
        raise FabricError("it leaves nothing to gather. Name a subset, or all.")
    if not chosen <= possible:
        raise FabricError("the subset route needs route_to.")
    return chosen


def _gatherers(params: Parameters) -> dict[str, Gatherer]:
    """Options are read here, so that a bad one fails before anything is sent."""
    with located("topology"):
        committed = load_topology(Path(params["topology"]), params.get("topology_data")) if params["topology"] else None
    with located("switches"):
        switches = [parse_guid(switch) for switch in as_list(params["switches"])]
    with located("route_from"):
        source = routing.parse_endpoint(params["route_from"]) if _is_given(params["route_from"]) else None
    gatherers: dict[str, Gatherer] = {
        "linear_forwarding": partial(routing.linear_forwarding, wanted=switches),  # First: it may refuse the size.
        "nodes": equipment.nodes,
        "ports": equipment.ports,
        "links": partial(equipment.links, committed=committed),
        "subnet_managers": equipment.subnet_managers,
        "multicast_forwarding": partial(routing.multicast_forwarding, wanted=switches),
        "partitions": equipment.partitions,
        "multicast_groups": registrations.multicast_groups,
        "services": registrations.services,
        "subscriptions": registrations.subscriptions,
    }
    if _is_given(params["route_to"]):
        with located("route_to"):
            destination = routing.parse_endpoint(params["route_to"])
        gatherers["route"] = partial(routing.route, source=source, destination=destination)
    return gatherers


def _is_given(value: object) -> bool:
    return value not in (None, "")
