"""How proofs and findings name a port and a partition."""

from __future__ import annotations

from ....module_utils._model.values import format_guid, format_pkey
from ..intent.resolving import FabricIntent
from ..state.managers import ManagerState


def port_label(intent: FabricIntent, port: int) -> str:
    names = intent.topology.names
    return f"{names[port]} ({format_guid(port)})" if port in names else format_guid(port)


def partition_label(manager: ManagerState, pkey: int) -> str:
    partition = manager.after.partitions.get(pkey)
    return partition.label if partition else format_pkey(pkey)
