"""Plans to disable the switch ports of the quarantined hosts that link_down names."""

from __future__ import annotations

from ....module_utils._contract.change import LINK_DOWN, Area, Change, Drift, Stage
from ....module_utils._model.values import format_guid
from ..intent.resolving import FabricIntent
from ..state.fabric import FabricState
from ..state.sight import sight_of


def add_quarantined_links(intent: FabricIntent, state: FabricState) -> None:
    """The change carries the topology's switch ports, for hosts that do not answer when it is made."""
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

    ports = sorted(intent.links_down & {*read.tables, *sight_of(intent.topology, read).silent})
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
