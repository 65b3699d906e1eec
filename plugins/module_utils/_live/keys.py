"""Which M_Key goes into a packet. A wrong one raises a trap, and starts the lease of the port that gets it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from .._formats.attributes import Route
from .._formats.key_cache import End


class Keys:
    """One key for all ports."""

    def __init__(self, key: int = 0) -> None:
        self._key = key

    @property
    def shared(self) -> int | None:
        """The key, if all ports have the same."""
        return self._key

    def of_port(self, guid: int | None) -> int | None:
        """None where the key is not known, and so nothing may be sent."""
        return self._key

    def at(self, route: Route) -> int | None:
        """The key of the port at the end of the route."""
        return self._key

    def prepare(self, routes: Iterable[Route]) -> None:
        """Called before queries along these routes, while none is in flight."""


class CachedKeys(Keys):
    """Each port's own key, found as OpenSM finds it. `default` is for the ports that the cache lacks."""

    def __init__(self, by_port: Mapping[int, int], neighbors: Mapping[End, End], local: End, default: int | None):
        self._by_port, self._neighbors, self._default = by_port, neighbors, default
        self._ports: dict[Route, int | None] = {(): local.port_guid}

    @property
    def shared(self) -> int | None:
        return None

    def of_port(self, guid: int | None) -> int | None:
        return self._by_port.get(guid or 0, self._default)

    def at(self, route: Route) -> int | None:
        return self.of_port(self._port_at(route))

    def _port_at(self, route: Route) -> int | None:
        if route not in self._ports:
            far = self._neighbors.get(End(self._port_at(route[:-1]) or 0, route[-1]))
            self._ports[route] = far.port_guid if far else None
        return self._ports[route]
