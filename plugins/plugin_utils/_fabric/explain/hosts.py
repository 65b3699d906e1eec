"""What each port in question has, and what its host must set to use each partition."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from ....module_utils._contract.paths import BY_GIT
from ....module_utils._model.host_settings import MemberPort, settings_for
from ....module_utils._model.members import ALL, FULL, LIMITED
from ....module_utils._model.shared_keys import partitions_of, slot_of
from ....module_utils._model.topology import total_gbps
from ....module_utils._model.values import DEFAULT_PKEY, FULL_MEMBER_BIT, format_guid, format_pkey
from .git import Git
from .pairs import shows_quarantine
from .view import View

Data = dict[str, Any]


def describe_port(view: View, git: Git, port: int) -> Data:
    question, read, obstacle = view.question, view.reading.ports.get(port), view.link_obstacles[port]
    cables, slots = view.cables.get(port, []), read.slots if read else None
    ends, planned = [cable.b for cable in cables], view.planned_ends(port)
    differences = []
    if ends and planned and not set(ends) <= set(planned):
        differences.append(f"cabled to {view.end_name(ends[0])}, where git has it on {view.end_name(planned[0])}")
    if read and port not in question.selectors.keyword_ports[ALL]:
        differences.append("not in the topology")
    if read and slots is not None:
        if port not in question.quarantine:
            from_git = list(git.differences(port, slots))
            if from_git and shows_quarantine(read):
                from_git.append("it has only the limited default key, as after a quarantine that is not held")
            differences += from_git
        elif not shows_quarantine(read):
            differences.append("its quarantine is not in force")
    return {
        "name": question.name_of(port),
        "host": question.host_of(port),
        "guid": format_guid(port),
        "link": "up" if not obstacle else "down" if obstacle.cause else None,
        "problem": obstacle.reason if obstacle else None,
        "switch_ports": [view.end_name(end) for end in ends or planned],
        "speed": cables[0].speed if cables else None,
        "lid": read.lid or None if read else None,
        "keys": None if slots is None else _keys(git, slots),
        "quarantine": question.quarantine.get(port),
        "differences": differences,
    }


def _keys(git: Git, slots: Sequence[int]) -> list[Data]:
    return [
        {
            "slot": slot,
            "pkey": format_pkey(key & DEFAULT_PKEY),
            "name": git.name(key & DEFAULT_PKEY),
            "membership": FULL if key & FULL_MEMBER_BIT else LIMITED,
        }
        for slot, key in enumerate(slots)
        if key & DEFAULT_PKEY
    ]


def describe_settings(view: View, git: Git, ports: Iterable[int], only: int | None = None) -> list[Data]:
    """An entry for each partition, or for `only` one, and for each set of hosts that need the same settings."""
    by_host: dict[str, dict[int, Sequence[int]]] = {}
    for port in ports:
        if (read := view.reading.ports.get(port)) and read.slots:
            by_host.setdefault(view.question.host_of(port), {})[port] = read.slots
    alike: dict[tuple[int, tuple[MemberPort, ...], str | None], list[int]] = {}
    for tables in by_host.values():
        for pkey in [only] if only else partitions_of([key for slots in tables.values() for key in slots]):
            members = {port: slot for port, slots in tables.items() if (slot := slot_of(slots, pkey)) is not None}
            own = tuple(_member(view, port, slot) for port, slot in members.items())
            problem = next(filter(None, (ipoib_problem(view, git, port, pkey) for port in members)), None)
            alike.setdefault((pkey, own, problem), []).extend(members)
    return [
        {
            "ports": view.question.selectors.fold(members),
            "name": git.name(pkey),
            **settings_for(pkey, own),
            "ipoib": ipoib_works(view, pkey, problem),
            "ipoib_problem": problem,
        }
        for (pkey, own, problem), members in alike.items()
    ]


def _member(view: View, port: int, slot: int) -> MemberPort:
    name = view.question.selectors.topology.names.get(port)
    return MemberPort(name.device if name else format_guid(port), view.sockets[port].number, slot)


def ipoib_works(view: View, pkey: int, problem: str | None) -> bool | None:
    """None where the master does not tell of the partition's broadcast group. Git may not have been applied."""
    if problem:
        return False
    return True if view.reading.broadcasts.get(pkey) else None


def ipoib_problem(view: View, git: Git, port: int, pkey: int) -> str | None:
    """Why the port cannot join the partition's broadcast group, if that is known."""
    group = view.reading.broadcasts.get(pkey) or git.broadcast(pkey)
    if not group:
        return None
    by_git = ", by git" if group.source == BY_GIT else ""
    if not group.exists:
        is_wanted = pkey in git.partitions and git.partitions[pkey].ipoib
        mend = "although git has ipoib: true" if is_wanted else "which takes ipoib: true"
        return f"{git.label(pkey)} has no broadcast group{by_git}, {mend}"
    mtu, rate = view.reading.ports[port].mtu_cap, total_gbps(view.cables.get(port, ()))
    whose = f"the broadcast group of {git.label(pkey)}"
    if mtu and group.mtu and mtu < group.mtu:
        return f"{whose} has an MTU of {group.mtu}{by_git}, and {view.question.name_of(port)} takes only {mtu}"
    if rate and group.rate_gbps and rate < group.rate_gbps:
        return f"{whose} needs {group.rate_gbps:g} Gb/s{by_git}, and {view.question.name_of(port)} has only {rate:g}"
    return None
