"""A UFM server."""

from __future__ import annotations

from typing import Any

from ...module_utils._contract.request import FabricRequest
from ...module_utils._ufm.tasks import secret_options
from .._secrets import with_secrets_apart
from .backend import Backend


class Ufm(Backend):
    role = "ufm"

    def arguments(self, request: FabricRequest | None) -> dict[str, Any]:
        arguments = super().arguments(request)
        return with_secrets_apart(arguments, secret_options(arguments))
