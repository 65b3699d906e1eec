"""A UFM server."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from ...module_utils._contract.host_plan import SubnetManager
from ...module_utils._contract.request import FabricRequest
from ...module_utils._model.members import ALL_ROUTERS, ALL_SWITCHES
from ...module_utils._ufm.login import secret_options
from .._secrets import with_secrets_apart
from .backend import Backend


class Ufm(Backend):
    role = "ufm"

    @classmethod
    def with_own_members(cls, manager: SubnetManager) -> SubnetManager:
        return replace(manager.with_full_default([ALL_SWITCHES, ALL_ROUTERS]), keeps_managers_full=True)

    def arguments(self, request: FabricRequest | None) -> dict[str, Any]:
        arguments = super().arguments(request)
        return with_secrets_apart(arguments, secret_options(arguments))
