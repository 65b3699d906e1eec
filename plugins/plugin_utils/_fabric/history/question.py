"""What fabric_from asks about, and the part of a record that answers it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache

from ....module_utils._model.errors import FabricError, did_you_mean
from ....module_utils._model.host_names import is_same_host
from ....module_utils._model.topology import Topology
from ....module_utils._model.values import LOOKS_LIKE_GUID, as_list, format_guid, format_pkey, parse_pkey
from ..intent.selectors import Selectors, expand_range, selectors_in
from .record import Record

_LOOKS_LIKE_KEY = re.compile(r"0x[0-9a-f]{1,4}|[0-9]{1,5}", re.IGNORECASE)
_MOST_DOUBTS = 3
_Names = dict[str, list[tuple[str, str]]]  # Hosts, each with a device or none, by their names without a domain.


class Question:
    """A word may be a partition's name and a host's. A host need not be in the topology any more."""

    def __init__(self, asked: object, topology: Topology, groups: Mapping[str, Sequence[str]]) -> None:
        selectors = Selectors(topology, groups, tolerates_missing=True)
        words = [word for item in as_list(asked) for word in selectors_in(item)]
        self._keys = {format_pkey(parse_pkey(word)) for word in words if _is_key(word)}
        self._words = [format_pkey(parse_pkey(word)) if _is_key(word) else str(word) for word in words]
        ports = selectors.ports([word for word in words if not _is_key(word) and _may_be_selector(word)])
        self._guids = set(map(format_guid, ports))
        self._names = [*selectors.missing_hosts, *selectors.fold(ports, keywords=())]
        self._selectors = selectors

    def doubts(self) -> list[str]:
        """Warnings on the names that the topology lacks, for a question that no record answers."""
        selectors = self._selectors
        return [
            f"fabric_from: {name} is in no record, and is no host of the topology."
            + (selectors.group_hint(name) or did_you_mean(name, selectors.hosts))
            for name in sorted(selectors.missing_hosts)[:_MOST_DOUBTS]
        ]

    def __str__(self) -> str:
        return ", ".join(self._words)

    def part_of(self, record: Record) -> Record | None:
        """The record with only what concerns the question, or None. One that was cut may concern anything."""
        earlier = [name for guid, name in record["port_names"].items() if guid in self._guids]
        names = _names_in([*self._names, *earlier])

        def concerns(ports: Sequence[str]) -> bool:
            return not self._guids.isdisjoint(ports) or _overlap(names, _names_in(ports))

        partitions = []
        for change in record["partitions"]:
            renamed = [each["before"] for each in change["settings"] if each["name"] == "name"]
            moves = [move for move in change["members"] if concerns(move["ports"])]
            resettled = change["settings"] or any(change["index0"].values())
            if change["pkey"] in self._keys or any(str(name) in self._words for name in (change["name"], *renamed)):
                partitions.append(change)
            elif moves or (resettled and concerns(change["ports_after"] or ())):
                partitions.append({**change, "members": moves})
        quarantine = record["quarantine"]
        named = [
            *quarantine["held"],
            *quarantine["lifted"],
            *(host for each in record["changes"] for host in each["hosts"]),
        ]
        named += [word.partition(":")[2] for word in record["consent"]]
        if partitions or concerns(named) or {"partitions", "quarantine"} & set(record["cut"]):
            return {**record, "partitions": partitions}
        return None


def _is_key(word: object) -> bool:
    return word <= 0xFFFF if isinstance(word, int) else bool(_LOOKS_LIKE_KEY.fullmatch(str(word)))


def _may_be_selector(word: object) -> bool:
    """False for what only a partition can be called, such as `Acme (west)`."""
    return bool(re.fullmatch(r"!? *@?(?:[\w.:-]|\[[^\]]*\]?)+", str(word)))


def _names_in(selectors: Iterable[str]) -> _Names:
    names: _Names = {}
    for selector in selectors:
        hosts, _colon, device = selector.partition(":")
        for host in _hosts_in(hosts):
            names.setdefault(host.partition(".")[0], []).append((host, device))
    return names


@cache
def _hosts_in(text: str) -> Sequence[str]:
    with suppress(FabricError):  # Such as the switch port in a word of consent.
        return () if LOOKS_LIKE_GUID.fullmatch(text) else expand_range(text)
    return ()


def _overlap(these: _Names, those: _Names) -> bool:
    return any(
        is_same_host(host, other) and (device == its or not device or not its)
        for short in these.keys() & those.keys()
        for host, device in these[short]
        for other, its in those[short]
    )
