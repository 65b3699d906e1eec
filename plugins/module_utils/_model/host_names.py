"""Finds a host by its name with or without its domain."""

from __future__ import annotations

from collections.abc import Collection
from functools import cached_property

from .errors import FabricError, first_few


def is_same_host(a: str, b: str) -> bool:
    """Whether one name is the other, with or without a domain after it."""
    return f"{a}.".startswith(f"{b}.") or f"{b}.".startswith(f"{a}.")


class HostNames:
    def __init__(self, known: Collection[str]) -> None:
        self._known = known

    def candidates(self, name: str) -> list[str]:
        """The known hosts that the name may mean. One that is spelled exactly so has no rival."""
        if name in self._known:
            return [name]
        return [known for known in self._by_short_name.get(name.partition(".")[0], ()) if is_same_host(name, known)]

    def find(self, name: str) -> str | None:
        """The one known host that the name means, or None. A name that fits several is refused."""
        candidates = self.candidates(name)
        if len(candidates) > 1:
            raise FabricError(f"{name} fits several hosts: {first_few(candidates)}. Write out the one that you mean.")
        return candidates[0] if candidates else None

    @cached_property
    def _by_short_name(self) -> dict[str, list[str]]:
        hosts: dict[str, list[str]] = {}
        for host in sorted(self._known):
            hosts.setdefault(host.partition(".")[0], []).append(host)
        return hosts
