"""The settings of one host for the lookup `host_settings`: by git, or by the tables that `explain` has read."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ....module_utils._model.errors import FabricError, did_you_mean, first_few, located
from ....module_utils._model.host_settings import MemberPort, settings_for
from ....module_utils._model.members import FULL
from ....module_utils._model.shared_keys import partitions_of
from ....module_utils._model.values import DEFAULT_PKEY, format_pkey, parse_guid, parse_pkey
from ....module_utils._system.topology_files import read_bytes
from ..intent.selectors import Selectors
from .git import Git
from .question import ports_named


class KnownKeys(NamedTuple):
    slots: Mapping[int, Mapping[int, int | None]]  # By port and partition. None: the slot is not known.
    names: Mapping[int, str | None]
    source: str


def keys_in_git(git: Git) -> KnownKeys:
    """Git decides only slot 0. The others depend on the order in which a port has got its keys."""
    if not git.tables:
        raise FabricError(
            "fabric_partitions is not set, for this host or for the managers. Set it, or give slots_from."
        )
    by_table = {
        table: {pkey: 0 if pkey == table.index0 & DEFAULT_PKEY else None for pkey in partitions_of(table.keys)}
        for table in set(git.tables.values())
    }
    names = {pkey: git.name(pkey) for pkey in git.partitions}
    return KnownKeys({port: by_table[table] for port, table in git.tables.items()}, names, "git")


def keys_in_report(path: Path) -> KnownKeys:
    content, slots, names = read_bytes(path), dict[int, dict[int, Any]](), {}
    try:
        report = json.loads(content)
        if not report["passed"]:
            raise FabricError(f"{path} is from a run that could not tell, or did not end. Run explain again.")
        for port in report["ports"]:
            for key in sorted(port["keys"] or (), key=lambda key: key["membership"] == FULL):
                slots.setdefault(parse_guid(port["guid"]), {})[parse_pkey(key["pkey"])] = int(key["slot"])
                names[parse_pkey(key["pkey"])] = key["name"]
    except (ValueError, LookupError, TypeError):
        raise FabricError(f"{path} is not a report of explain. Give the explain.json in fabric_output_dir.") from None
    return KnownKeys(slots, names, str(path))


def host_settings(selectors: Selectors, known: KnownKeys, host: str, partition: object) -> dict[str, Any]:
    """For the partition with this name or key. Without one, for that in slot 0 of the host's first port."""
    topology, ports = selectors.topology, ports_named(selectors, "host_settings", host)
    names = {port: topology.names[port] for port in ports if port in topology.names}
    if len(names) < len(ports) or len({name.host for name in names.values()}) > 1:
        raise FabricError(f"{host!r} is not one host of the topology. Give each host as a term of its own.")
    if not (slots := {port: known.slots[port] for port in ports if port in known.slots}):
        raise FabricError(f"{known.source} has no keys of {host}. Run explain with it in fabric_from, while it is up.")
    first = next((pkey for own in slots.values() for pkey, slot in own.items() if slot == 0), DEFAULT_PKEY)
    pkey = first if partition in (None, "") else _key_of(partition, known.names)
    sockets = topology.sockets()
    members = [
        MemberPort(names[port].device, sockets[port].number, own[pkey]) for port, own in slots.items() if pkey in own
    ]
    if not members:
        held = first_few(known.names.get(key) or format_pkey(key) for key in sorted(set().union(*slots.values())))
        raise FabricError(
            f"by {known.source}, {host} is not in {known.names.get(pkey) or format_pkey(pkey)}. It is in {held}."
        )
    return {"name": known.names.get(pkey), **settings_for(pkey, members)}


def _key_of(partition: object, names: Mapping[int, str | None]) -> int:
    named = [pkey for pkey, name in names.items() if name == partition]
    if len(named) > 1:
        raise FabricError(f"partition: {first_few(map(format_pkey, named))} are all called {partition}. Give the key.")
    if named:
        return named[0]
    if isinstance(partition, str) and not partition.strip()[:1].isdigit():
        hint = did_you_mean(partition, filter(None, names.values()))
        raise FabricError(f"partition: none is called {partition!r}.{hint}")
    with located("partition"):
        return parse_pkey(partition)
