"""An MLNX-OS switch."""

from __future__ import annotations

from ...module_utils._contract.request import FabricRequest
from .backend import Backend


class MlnxOsSwitch(Backend):
    role = "switch"
    has_switch_ports = True

    @classmethod
    def require_supported(cls, request: FabricRequest) -> None:
        if request.intent:
            from ...module_utils._mlnx_os import partition_plan

            partition_plan.require_supported(request.intent)
