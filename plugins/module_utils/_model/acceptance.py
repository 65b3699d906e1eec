"""What fabric_discover_accept consents to."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from .errors import FabricError, did_you_mean, first_few
from .topology import PortName
from .values import format_guid


@dataclass(frozen=True)
class Acceptance:
    guids: Collection[int] = ()
    words: Mapping[str, Collection[str]] = field(default_factory=dict)  # As written, with each host or host:device.

    def covers(self, name: PortName) -> bool:
        """Whether the name or its host is accepted, alone or in a range."""
        return name.host in self._names or str(name) in self._names

    def spells_out(self, name: PortName) -> bool:
        """Whether the name or its host is written out, and not merely in a range."""
        return name.host in self.words or str(name) in self.words

    def require_matches(self, ports: Collection[int], names: Iterable[PortName]) -> None:
        """Refuses what stands for none of these ports and names. One match is enough for a range."""
        known = {text for name in names for text in (name.host, str(name))}
        words = [word for word, meant in self.words.items() if known.isdisjoint(meant)]
        guids = [format_guid(guid) for guid in sorted(self.guids) if guid not in ports]
        if words or guids:
            hint = did_you_mean(words[0], known) if words else " A GUID must be that of a port, not of its node."
            raise FabricError(
                f"fabric_discover_accept: no adapter's port in the topology or on the fabric matches "
                f"{first_few([*words, *guids])}.{hint} Mend that, or take it out. Nothing was written."
            )

    @cached_property
    def _names(self) -> set[str]:
        return {name for meant in self.words.values() for name in meant}
