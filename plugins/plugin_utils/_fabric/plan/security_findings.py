"""The findings about managers that the security profile would leave behind or shut out."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ....module_utils._formats.c_numbers import whole_number
from ....module_utils._model.findings import ERROR, Finding
from ....module_utils._model.security_profile import ALLOWED_MANAGERS, NO_PROFILE
from ..intent.resolving import FabricIntent
from ..state.fabric import FabricState


def profile(intent: FabricIntent, state: FabricState) -> Iterator[Finding]:
    if intent.request.security_profile != NO_PROFILE:
        yield from _managers_without_options(state)
        yield from _managers_left_out(intent, state)


def _managers_without_options(state: FabricState) -> Iterator[Finding]:
    for manager in state.managers:
        if not manager.reported.options and manager.reported.is_wanted:
            message = (
                f"fabric_security_profile cannot give {manager.name} the keys, the protection level, the lease or "
                "enforcement, and without the keys it cannot manage a protected fabric. Set them there yourself and "
                "waive this, or let only hosts be managers."
            )
            yield Finding("hosts-only", message, severity=ERROR, subject=manager.name)


def _managers_left_out(intent: FabricIntent, state: FabricState) -> Iterator[Finding]:
    """The managers of the inventory that a list of allowed managers lacks, be it the profile's or git's own."""
    ports = {name: intent.possible_ports(name) for name in intent.inventory.managers}
    portless = [name for name in ports if not ports[name]]
    ports.update({manager.name: list(manager.ports) for manager in state.managers})
    for holder in state.managers:
        if ALLOWED_MANAGERS not in holder.options.declared:
            continue
        if listed := holder.options.after.get(ALLOWED_MANAGERS):
            allowed = set(map(whole_number, re.split(r"[,\s]+", listed)))
            for name in ports:
                if name != holder.name and ports[name] and allowed.isdisjoint(ports[name]):
                    message = (
                        f"{ALLOWED_MANAGERS} lacks the port of {name}, so both it and another manager would be master. "
                        "Set its opensm_port_guid, or mend the list if git gives one."
                    )
                    yield Finding("manager-not-allowed", message, severity=ERROR, subject=name)
        elif ALLOWED_MANAGERS not in intent.inventory.options_of(holder.name):
            for name in portless:
                message = (
                    f"the port of {name} is not in git, so the profile cannot make {ALLOWED_MANAGERS}. Set its "
                    "opensm_port_guid, or waive this to go without that list."
                )
                yield Finding("manager-not-allowed", message, severity=ERROR, subject=name)
