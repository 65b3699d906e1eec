"""A manager's share of `history`. It sends no packet."""

from __future__ import annotations

from .._contract.history import ManagerHistory
from .._model.errors import FabricError
from .._opensm.files.history import read_history
from .._system.parameters import optional_path
from .host import Host


def survey(host: Host) -> ManagerHistory | None:
    if not host.request.is_manager:
        return None
    try:
        instance = host.instance
    except FabricError:  # A manager that has lost its adapter still has its records.
        if config_file := optional_path(host.params["config_file"]):
            return read_history(config_file, is_master=False)
        raise
    return read_history(instance.config_file, is_master=instance.running is not None and instance.port.is_masters)
