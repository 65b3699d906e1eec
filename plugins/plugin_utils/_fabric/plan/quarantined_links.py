"""Plans to disable the switch ports of the quarantined hosts that link_down names."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from ....module_utils._contract.change import LINK_DOWN, Area, Change, Drift, Stage
from ....module_utils._model.errors import FabricError, first_few
from ....module_utils._model.values import format_guid
from ..intent.resolving import FabricIntent
from ..state.fabric import FabricState
from ..state.sight import Sight, sight_of
from .silent_ports import stranger_names


def add_quarantined_links(intent: FabricIntent, state: FabricState) -> None:
    """The change carries the topology's switch ports, for hosts that do not answer when it is made."""
    if others := intent.links_down.difference(intent.request.quarantine):
        raise FabricError(f"fabric_allow: {LINK_DOWN}: {intent.selectors.name(others)} is not in fabric_quarantine.")
    read = state.port_tables
    if not read or not intent.links_down:
        return
    host = state.plans[state.reader]
    if read.local_port in intent.links_down:
        host.refusals.append(
            f"{state.reader} reads the ports, and cannot take its own link down. Leave it out of {LINK_DOWN}."
        )
    elif state.has_master and intent.links_down.intersection(state.master.ports):
        host.refusals.append(f"{state.master.name} is master, so its link must stay up. Leave it out of {LINK_DOWN}.")

    sight = sight_of(intent.topology, read)
    if intent.request.action != "verify":  # Its verdict says so.
        host.warnings += [f"{LINK_DOWN}: {why}" for _ports, why in links_left_up(intent, sight)]
    if (off := intent.links_down & sight.off - sight.disabled) and not sight.strangers:
        host.warnings.append(
            f"{LINK_DOWN}: {intent.selectors.name(off)} has no link, so no switch port is disabled for it. It will "
            f"return in quarantine, with a link. Give {LINK_DOWN} again then."
        )
    ports = sorted(intent.links_down & {*read.tables, *sight.silent})
    if not ports:
        return
    cables, names = intent.topology.all_port_cables(), intent.selectors.name(ports)
    # Where a host answers and its switch port in the topology is silent, someone else is on that one.
    sockets = {
        format_guid(port): [
            cable.b for cable in cables.get(port, ()) if port not in read.tables or cable.b not in read.silent_sockets
        ]
        for port in ports
    }
    summary, drift = f"The switch ports of {names} are disabled.", Drift("change", f"the link of {names} is still up.")
    host.changes.append(
        Change(Area.QUARANTINED_LINKS, names, summary, Stage.LINKS_DOWN, drift=drift, items=[*sockets], hints=sockets)
    )


def links_left_up(intent: FabricIntent, sight: Sight) -> Iterator[tuple[Collection[int], str]]:
    """The ports that link_down names and whose switch ports cannot be told or reached, with the reason."""
    name = intent.selectors.name
    if ports := intent.links_down & sight.behind_silent_switches:
        yield ports, f"the link of {name(ports)} cannot be taken down, since its switch does not answer."
    elsewhere = intent.links_down & sight.off - sight.disabled
    if elsewhere and sight.strangers:
        why = (
            f"the link of {name(elsewhere)} may still be up. It is not where the topology has it, and something on "
            f"{first_few(stranger_names(intent, sight.strangers))} does not answer. Mend its cable in the topology, "
            f"or leave it out of {LINK_DOWN} if it is off."
        )
        yield elsewhere, why
