"""The security profile, as a part of the managers' request."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from ....module_utils._contract.request import FabricRequest
from ....module_utils._model.security_profile import NO_PROFILE, require_keys
from .inventory import Inventory


def with_security_profile(
    request: FabricRequest, inventory: Inventory, ports_of: Callable[[str], list[int]]
) -> FabricRequest:
    """The managers' ports come from git alone, so that one that cannot be asked stays among them."""
    profile = inventory.variables.get("fabric_security_profile", NO_PROFILE)
    if profile == NO_PROFILE:
        return request
    for name in inventory.managers:
        if inventory.hosts[name].backend.presume_options(FabricRequest(), {}):  # The plan refuses the other kinds.
            require_keys(inventory.options_of(name))
    ports = [ports_of(name) for name in inventory.managers]
    known = sorted({port for own in ports for port in own}) if all(ports) else []
    return replace(request, security_profile=profile, manager_ports=known)
