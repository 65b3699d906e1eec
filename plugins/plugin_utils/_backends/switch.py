"""An MLNX-OS switch."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

from ...module_utils._contract.emulation import EmulatedHost, Original
from ...module_utils._contract.request import FabricRequest
from ...module_utils._model.topology import Topology
from .backend import Backend


class MlnxOsSwitch(Backend):
    role = "switch"
    has_switch_ports = True

    @classmethod
    def emulate(cls, originals: Sequence[Original], topology: Topology, folder: Path) -> Mapping[str, EmulatedHost]:
        from .._emulator.twin import switch_twins

        return switch_twins(originals, topology, folder)

    @classmethod
    def require_supported(cls, request: FabricRequest) -> None:
        if request.intent:
            from ...module_utils._mlnx_os import partition_plan

            partition_plan.require_supported(request.intent)
