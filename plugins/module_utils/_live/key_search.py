"""Finds out which port has which M_Key, after a master has died while it handed out a new one.

This is the only place that sends a key which may be wrong. The right one follows at once, and stops the lease.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from .._formats.attributes import Route, Subnet
from .._formats.key_cache import End
from .._formats.port_info import key_and_level
from .._model.topology import Socket
from .discovery import discover_subnet
from .keys import Keys
from .local_ports import LocalPort
from .mad import PORT_INFO, Access, open_channel


def search_keys(port: LocalPort, candidates: Sequence[int], cached: Keys) -> tuple[dict[int, int], dict[End, End]]:
    """The keys and cables of the ports that took one of the candidates, or the key that the cache has for them."""
    keys = _TriedKeys(port, candidates, cached)
    subnet = discover_subnet(Access(port, lambda: keys))
    return {guid: key for guid, (key, _level) in subnet.protection.items()}, _neighbors(subnet)


class _TriedKeys(Keys):
    def __init__(self, port: LocalPort, candidates: Sequence[int], cached: Keys) -> None:
        self._port, self._candidates, self._cached = port, candidates, cached
        self._found: dict[Route, int | None] = {}

    def at(self, route: Route) -> int | None:
        return self._found[route]

    def prepare(self, routes: Iterable[Route]) -> None:
        untried = {route: self._keys_to_try(route) for route in routes if route not in self._found}
        self._found.update(dict.fromkeys(untried))
        while untried:
            for key in {keys[0] for keys in untried.values()}:
                self._try(key, [route for route, keys in untried.items() if keys[0] == key])
            untried = {route: keys[1:] for route, keys in untried.items() if keys[1:] and self._found[route] is None}

    def _keys_to_try(self, route: Route) -> list[int]:
        """OpenSM changes its own port first, and most of the others will be as that one is."""
        keys = [self._found.get(()), *self._candidates, self._cached.at(route)]
        return list(dict.fromkeys(key for key in keys if key)) or [0]

    def _try(self, key: int, routes: Sequence[Route]) -> None:
        channel = open_channel(Access(self._port, lambda: Keys(key)))
        for route, answer in zip(routes, channel.get_many([(route, PORT_INFO, 0) for route in routes])):
            if answer and key_and_level(answer) != (0, 1):  # Level 1 answers a wrong key too, and hides its own.
                self._found[route] = key


def _neighbors(subnet: Subnet) -> dict[End, End]:
    def end(socket: Socket) -> End:
        node = subnet.topology.nodes[socket.node]
        return End(node.guid_at(socket.number) or node.port_guids[0], socket.number)

    return {end(socket): end(link.b) for socket, link in subnet.topology.cables().items()}
