"""Asks the subnet administrator for single paths, as an application does before it connects."""

from __future__ import annotations

from collections.abc import Callable

from .._formats.sa_records import PathQuery, PathRecord, path_request, read_path
from .local_ports import LocalPort
from .sa_client import SaAddress, open_sa_client

_TIMEOUT = 5


def path_finder(port: LocalPort, manager_lid: int, default_key_slot: int) -> Callable[[PathQuery], PathRecord | None]:
    """Gives a function that returns None for no path or no answer."""
    sa_client = open_sa_client(port, SaAddress(manager_lid, 0, default_key_slot), _TIMEOUT)

    def find(query: PathQuery) -> PathRecord | None:
        reply = sa_client.ask(path_request(query))
        return read_path(reply.records[0]) if reply and reply.records else None

    return find
