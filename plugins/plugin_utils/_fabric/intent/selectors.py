"""From selectors to ports, and from ports back to short selectors."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import product
from typing import NamedTuple

from ....module_utils._model import limits
from ....module_utils._model.errors import FabricError, did_you_mean, first_few, located
from ....module_utils._model.host_names import HostNames, is_same_host
from ....module_utils._model.members import ALL, ALL_CAS, ALL_ROUTERS, ALL_SWITCHES, KEYWORDS, SELF, Member
from ....module_utils._model.naming import AGGREGATION_NODES
from ....module_utils._model.route_targets import Switches
from ....module_utils._model.selection import Parts, Selection
from ....module_utils._model.topology import ADAPTER, ROUTER, SWITCH, Topology
from ....module_utils._model.values import LOOKS_LIKE_GUID, as_list, format_guid, parse_guid
from ..._libraries import library

_SPAN = r" *[0-9]+(?: *- *[0-9]+(?: */ *[0-9]+)?)? *"


def split_outside_brackets(text: str) -> list[str]:
    return [word.strip() for word in re.findall(r"(?:\[[^\]]*\]|[^,])+", text) if word.strip()]


def selectors_in(item: object) -> Sequence[object]:
    """The selectors in one item of a list, where commas may part several."""
    return split_outside_brackets(item) if isinstance(item, str) else [item]


def expand_range(text: str) -> Sequence[str]:
    if not re.fullmatch(rf"(?:[\w.-]|\[{_SPAN}(?:,{_SPAN})*\])+", text) or re.search(r"\d{100}", text):
        raise FabricError(
            f"{text!r} is not a GUID, a keyword, a host, a range like gpu[001-064], host:device or @group."
        )
    if "[" not in text:
        return (text,)
    with located(repr(text)):
        limits.HOSTS_IN_RANGE.check(range_size(text))
    # Each bracket stands alone, as in Slurm. ClusterShell's NodeSet would read n1[8-10] as n[18-110].
    ranges = library("ClusterShell.RangeSet")
    parts = re.split(r"[\[\]]", text.replace(" ", ""))
    try:
        choices = [ranges.RangeSet(part).striter() if place % 2 else [part] for place, part in enumerate(parts)]
    except ranges.RangeSetException as error:
        raise FabricError(f"{text!r} is not a range: {error}.") from None
    return tuple(map("".join, product(*choices)))


def range_size(text: str) -> int:
    """How many names a range stands for, at most."""
    size = 1
    for bounds in re.findall(r"\[(.*?)\]", text.replace(" ", "")):
        size *= sum(abs(int(last or first) - int(first)) + 1 for first, last in re.findall(r"(\d+)(?:-(\d+))?", bounds))
    return size


def is_one(selectors: Sequence[str]) -> bool:
    """Whether these selectors name a single host or port, and so take a verb in the singular."""
    return len(selectors) == 1 and range_size(selectors[0]) == 1 and selectors[0] not in (*KEYWORDS, AGGREGATION_NODES)


def fold_hosts(hosts: Iterable[str]) -> list[str]:
    """The names as ranges. ClusterShell's folding takes minutes for thousands of names such as r12n034."""
    by_pattern: dict[str, list[tuple[str, ...]]] = {}
    for host in hosts:
        parts = re.split("([0-9]+)", host.replace("%", "%%"))
        by_pattern.setdefault("%s".join(parts[::2]), []).append(tuple(parts[1::2]))
    folded = []
    for pattern, rows in sorted(by_pattern.items()):
        for place in reversed(range(len(rows[0]))):  # Join the names that differ only in this number.
            alike: dict[tuple[tuple[str, ...], tuple[str, ...]], set[str]] = {}
            for row in rows:
                alike.setdefault((row[:place], row[place + 1 :]), set()).add(row[place])
            rows = [(*before, _as_range(numbers), *after) for (before, after), numbers in alike.items()]
        folded += sorted({pattern % row for row in rows})
    return folded


def _as_range(numbers: set[str]) -> str:
    if len(numbers) == 1:
        return min(numbers)
    runs: list[list[str]] = []
    for number in sorted(numbers, key=lambda digits: (len(digits), digits)):
        if runs and number == str(int(runs[-1][-1]) + 1).zfill(len(runs[-1][0])) and _spans(runs[-1][0], number):
            runs[-1][1:] = [number]
        else:
            runs.append([number])
    return f"[{','.join('-'.join(run) for run in runs)}]"


def _spans(first: str, last: str) -> bool:
    """Whether one range can hold both. A padded one cannot grow by a digit."""
    return len(first) == len(last) or first == str(int(first))


class _Named(NamedTuple):
    """What one selector stands for."""

    ports: frozenset[int]
    keyword: str | None = None
    missing_hosts: Sequence[str] = ()


class Selectors:
    def __init__(
        self, topology: Topology, groups: Mapping[str, Sequence[str]], tolerates_missing: bool = False
    ) -> None:
        self.topology, self._groups, self._tolerates_missing = topology, groups, tolerates_missing
        self.missing_hosts: set[str] = set()
        self.hosts: dict[str, dict[str, set[int]]] = {}
        for guid, name in topology.names.items():
            self.hosts.setdefault(name.host, {}).setdefault(name.device, set()).add(guid)
        self.host_names = HostNames(self.hosts)
        self._longer_names: dict[str, str] = {}  # By host, the name with a domain that a selector has given it.
        self._named: dict[str, _Named] = {}  # By selector.
        self._listed = 0
        ports: dict[str, set[int]] = {ADAPTER: set(), SWITCH: set(), ROUTER: set()}
        for node in topology.nodes.values():
            ports[node.kind].update(node.port_guids.values())
        aggregators = [node for node in topology.nodes.values() if node.is_aggregation_node]
        self.keyword_ports = {
            ALL: ports[ADAPTER] | ports[SWITCH] | ports[ROUTER],
            ALL_CAS: ports[ADAPTER],
            ALL_SWITCHES: ports[SWITCH],
            ALL_ROUTERS: ports[ROUTER],
            AGGREGATION_NODES: {guid for node in aggregators for guid in node.port_guids.values()},
        }

    @cached_property
    def switches(self) -> Switches:
        return Switches(self.topology)

    @contextmanager
    def noting_missing_hosts(self) -> Iterator[set[str]]:
        """Gives the hosts that are missed within the block."""
        earlier, self.missing_hosts = self.missing_hosts, set()
        yield self.missing_hosts
        earlier |= self.missing_hosts
        self.missing_hosts = earlier

    def members(self, selectors: object) -> set[Member]:
        """GUIDs and keywords. A keyword stays one, to include ports added later, unless ports are left out of it."""
        chosen, left_out = self._sides(selectors)
        selection, keywords = _selection(chosen, left_out), _keywords(chosen) - _keywords(left_out)
        gone = selection.left_out.sets
        whole = {word for word in keywords if all(map(self.keyword_ports.get(word, set()).isdisjoint, gone))}
        listed = _selection([each for each in chosen if each.keyword not in whole], left_out).ports()
        self._listed += len(listed)
        limits.LISTED_PORTS.check(self._listed)
        return {*whole, *listed}

    def ports(self, selectors: object) -> set[int]:
        return _selection(*self._sides(selectors)).ports()

    def selection(self, selectors: object) -> tuple[Selection, set[str]]:
        """The ports, without a copy of what other selections have too, and the keywords that were chosen."""
        chosen, left_out = self._sides(selectors)
        return _selection(chosen, left_out), _keywords(chosen) - _keywords(left_out)

    def fold(self, ports: Iterable[int], keywords: Sequence[str] = (ALL_SWITCHES, AGGREGATION_NODES)) -> list[str]:
        """Selectors that name exactly these ports."""
        rest, folded = set(ports), []
        for keyword in keywords:
            if self.keyword_ports[keyword] and self.keyword_ports[keyword] <= rest:
                rest -= self.keyword_ports[keyword]
                folded.append(keyword)
        by_suffix: dict[str, list[str]] = {}
        names = self.topology.names
        for host in {names[port].host for port in rest if port in names}:
            devices = self.hosts[host]
            whole = [device for device, guids in devices.items() if guids <= rest]
            suffixes = [""] if len(whole) == len(devices) else [f":{device}" for device in whole]
            for suffix in suffixes:
                by_suffix.setdefault(suffix, []).append(host)
            for device in whole:
                rest -= devices[device]
        named = [hosts + suffix for suffix in sorted(by_suffix) for hosts in fold_hosts(by_suffix[suffix])]
        return [*named, *folded, *map(format_guid, sorted(rest))]

    def name(self, ports: Iterable[int]) -> str:
        return first_few(self.fold(ports))

    def _sides(self, selectors: object) -> tuple[list[_Named], list[_Named]]:
        """What is chosen, and what ! leaves out."""
        chosen, left_out = [], []
        for item in as_list(selectors):
            for selector in selectors_in(item):
                if isinstance(selector, str) and selector.startswith("!"):
                    left_out.append(self._one(selector[1:].strip()))
                else:
                    chosen.append(self._one(selector))
        is_any_left_out = any(each.ports or each.keyword for each in left_out)
        if is_any_left_out and all(str(item).startswith("!") for item in as_list(selectors)):
            raise FabricError(
                "! leaves ports out of the rest of its own list, and there is no rest. Add the hosts that are meant, "
                "or take the host out of the list that names it."
            )
        if SELF in _keywords(left_out) - _keywords(chosen):
            raise FabricError("!SELF cannot be said, because the master changes. Leave out the managers by name.")
        return chosen, left_out

    def group_hint(self, name: str) -> str:
        """A sentence for a name that was taken for a host's and is a group's, or nothing."""
        host, colon, device = name.removeprefix("@").partition(":")
        groups = [group for group in (host, *self._groups) if group in self._groups and group.lower() == host.lower()]
        return f' For the inventory\'s group, write "@{groups[0]}{colon}{device}", in quotes.' if groups else ""

    def _one(self, selector: object) -> _Named:
        if not isinstance(selector, str) or LOOKS_LIKE_GUID.fullmatch(selector):
            return _Named(frozenset({parse_guid(selector)}))
        if selector not in self._named:
            self._named[selector] = self._resolved(selector)
        self.missing_hosts.update(self._named[selector].missing_hosts)
        return self._named[selector]

    def _resolved(self, selector: str) -> _Named:
        if selector.upper() in KEYWORDS:
            return _Named(frozenset(self.keyword_ports.get(selector.upper(), ())), selector.upper())
        if selector.upper() == AGGREGATION_NODES:
            return _Named(frozenset(self.keyword_ports[AGGREGATION_NODES]))
        if re.search(r"\[\d+:\d+\]", selector):
            meant = re.sub(r"(?<=\d):(?=\d+\])", "-", selector)
            raise FabricError(f"{selector!r} has a range as Ansible's inventory writes it. Here it is {meant}.")
        hosts, _colon, device = selector.partition(":")
        if re.fullmatch(r"\[.*[^\d\s,/-].*\]", hosts) and (hint := self.group_hint(hosts[1:-1].strip())):
            raise FabricError(f"{selector!r} is not a selector.{hint}")
        if not hosts.startswith("@"):
            return self._ports_of([self._host_typed_as(name) for name in expand_range(hosts)], device, selector)
        if hosts[1:] not in self._groups:
            raise FabricError(f"the inventory has no group {hosts[1:]!r}.{did_you_mean(hosts[1:], self._groups)}")
        names = [self.host_names.find(name) or name.split(".")[0] for name in self._groups[hosts[1:]]]
        return self._ports_of(names, device, selector)

    def _host_typed_as(self, name: str) -> str:
        """The topology's name for the host, if it has one. Names in two domains cannot both be its one host."""
        host = self.host_names.find(name) or name
        if len(name) > len(host) and not is_same_host(name, earlier := self._longer_names.setdefault(host, name)):
            raise FabricError(f"{earlier} and {name} both fit the topology's {host}. Write {host} for the one it is.")
        return host

    def _ports_of(self, hosts: Sequence[str], device: str, selector: str) -> _Named:
        ports: set[int] = set()
        missing = []
        for host in hosts:
            devices = self.hosts.get(host)
            if not devices or (device and device not in devices):
                missing.append(host)
            elif device:
                ports |= devices[device]
            else:
                ports.update(*devices.values())
        names = [f"{name}:{device}" if device else name for name in fold_hosts(missing)]
        if missing and not self._tolerates_missing:
            devices = self.hosts.get(missing[0])
            if devices:
                hint = f" {missing[0]} has {', '.join(sorted(devices))}."
            elif selector.startswith("@"):
                hint = did_you_mean(missing[0], self.hosts)
            elif hint := self.group_hint(names[0]):
                raise FabricError(f"{selector!r}: the topology has no {missing[0]}.{hint}")
            else:
                groups = [f"@{name}" for name in self._groups]
                hint = did_you_mean(missing[0], self.hosts) or did_you_mean(missing[0], groups)
            raise FabricError(
                f"{selector!r}: the topology has no {first_few(names)}.{hint} Mend the name, or run discover. "
                "To leave such hosts out of partitions, set fabric_missing_hosts: warn."
            )
        return _Named(frozenset(ports), missing_hosts=names)


def _selection(chosen: Iterable[_Named], left_out: Iterable[_Named]) -> Selection:
    return Selection(Parts.of(each.ports for each in chosen), Parts.of(each.ports for each in left_out))


def _keywords(named: Iterable[_Named]) -> set[str]:
    return {each.keyword for each in named if each.keyword}
