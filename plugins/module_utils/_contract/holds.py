"""The record of held quarantines, of which each manager keeps a copy.

A lift names the very hold that it ends. So copies can be merged in any order, and no clock decides between them.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from .._model.topology import Socket
from .._model.values import format_guid, parse_guid

FORMAT_VERSION = 1
LIFTS_KEPT = 1000  # Runs, whatever the number of their ports.


@dataclass(frozen=True, order=True)
class Hold:
    port: int
    since: str  # In ISO 8601, UTC. With the port, it tells this hold from all others.
    by: str
    name: str = ""  # host:device, as the topology had it then.
    links: tuple[Socket, ...] = ()  # The switch ports that were disabled for it.


class Lift(NamedTuple):
    time: str
    port: int
    since: str


@dataclass(frozen=True)
class Holds:
    held: tuple[Hold, ...] = ()
    lifted: tuple[Lift, ...] = ()

    @property
    def ports(self) -> set[int]:
        return {hold.port for hold in self.held}

    def lifting(self, ports: Collection[int], time: str) -> Holds:
        lifts = tuple(Lift(time, hold.port, hold.since) for hold in self.held if hold.port in ports)
        return merged([self, Holds((), lifts)])

    def with_links(self, links: Iterable[Sequence[int]]) -> Holds:
        """The record with these links noted. Each is a port, and the switch and port number that it is cabled to."""
        sockets: dict[int, list[Socket]] = {}
        for port, switch, number in links:
            sockets.setdefault(port, []).append(Socket(switch, number))
        noted = tuple(replace(hold, links=tuple(sockets[hold.port])) for hold in self.held if hold.port in sockets)
        return merged([self, Holds(noted)])

    def to_data(self) -> dict[str, Any]:
        return {
            "format_version": FORMAT_VERSION,
            "held": [
                {
                    **vars(hold),
                    "port": format_guid(hold.port),
                    "links": [{"switch": format_guid(link.node), "port": link.number} for link in hold.links],
                }
                for hold in self.held
            ],
            "lifted": [{**lift._asdict(), "port": format_guid(lift.port)} for lift in self.lifted],
        }

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> Holds:
        if not isinstance(data["held"], list) or not isinstance(data["lifted"], list):
            raise TypeError("held and lifted are lists")
        held = [
            Hold(
                parse_guid(each["port"]),
                str(each["since"]),
                str(each["by"]),
                str(each["name"]),
                tuple(Socket(parse_guid(link["switch"]), int(link["port"])) for link in each["links"]),
            )
            for each in data["held"]
        ]
        lifted = [Lift(str(each["time"]), parse_guid(each["port"]), str(each["since"])) for each in data["lifted"]]
        return cls(tuple(held), tuple(lifted))


@dataclass(frozen=True)
class ManagerHolds:
    """What one manager has on record."""

    path: str
    stored: Holds = Holds()
    left_behind: Holds = Holds()  # Beside an options file that its daemon is to move away from.
    problem: str = ""  # Why the record could not be read. What it holds is then unknown.

    @property
    def known(self) -> Holds:
        return merged([self.stored, self.left_behind])

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> ManagerHolds:
        return cls(data["path"], Holds.from_data(data["stored"]), Holds.from_data(data["left_behind"]), data["problem"])


def merged(records: Collection[Holds]) -> Holds:
    """The holds that any record has and none has lifted, each with all of its links."""
    lifts = {lift for record in records for lift in record.lifted}
    ended = {(lift.port, lift.since) for lift in lifts}
    held: dict[tuple[int, str], Hold] = {}
    for hold in sorted(hold for record in records for hold in record.held):
        if (identity := (hold.port, hold.since)) not in ended:
            first = held.get(identity, hold)
            held[identity] = replace(first, links=tuple(sorted({*first.links, *hold.links})))
    recent = set(sorted({lift.time for lift in lifts})[-LIFTS_KEPT:])
    return Holds(tuple(held.values()), tuple(sorted(lift for lift in lifts if lift.time in recent)))
