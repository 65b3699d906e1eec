"""One host's share of the playbook `audit`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .._contract.audit import HostAudit
from .._model.errors import FabricError
from .daemon_guards import read_daemon
from .host import Host
from .open_keys import open_keys_on
from .port_guards import read_ports


def survey(host: Host) -> HostAudit:
    """Each part that can be read, whatever becomes of the others."""
    readers: dict[str, Callable[[Host], object]] = {"ports": lambda host: read_ports(host.look())}
    if host.request.is_manager:
        readers.update(daemon=read_daemon, open_keys=open_keys_on)
    parts: dict[str, Any] = {"errors": {}}
    for name, read in readers.items():
        try:
            parts[name] = read(host)
        except FabricError as error:
            parts["errors"][name] = str(error)
    return HostAudit(**parts)
