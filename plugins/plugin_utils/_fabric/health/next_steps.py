"""What a problem offers besides its mend: a way to accept it, and a way to drain a bad link."""

from __future__ import annotations

import shlex
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter

from ....module_utils._model.errors import first_few
from ....module_utils._model.route_targets import Switches
from ....module_utils._model.topology import Socket
from ....module_utils._model.values import format_guid, printable
from .layout import Layout, Place


@dataclass(frozen=True)
class Accepting:
    """A deliberate change goes into the plan: by `discover` for the topology file, and by hand for any other."""

    layout: Layout
    discover: Sequence[str]  # The command's words, for this site.

    def command(self, accept: Iterable[int | None] = (), prune: Iterable[int | None] = ()) -> str | None:
        return None if self.layout.has_rows else self.command_for_topology(accept, prune)

    def command_for_topology(self, accept: Iterable[int | None] = (), prune: Iterable[int | None] = ()) -> str:
        """For new GUIDs, which belong in the topology file whatever the plan is."""
        words = list(self.discover)
        for variable, ports in (("accept", accept), ("prune", prune)):
            if guids := sorted({guid for guid in ports if guid}):
                words += ["-e", f"fabric_discover_{variable}={','.join(map(format_guid, guids))}"]
        return shlex.join(words)

    def by_hand(self, places: Iterable[Place]) -> str:
        """A sentence to end a mend with, or nothing where there is a command."""
        if not self.layout.has_rows:
            return ""
        rows = {self.layout.rows[place] for place in places if place in self.layout.rows}
        if not rows:
            return " If it is deliberate, add it to the cabling plan."
        tables = []
        for _table, own in groupby(sorted(rows, key=attrgetter("file", "sheet", "row")), attrgetter("file", "sheet")):
            first, *others = own
            more = f", and row {first_few((str(row.row) for row in others), 5)}" if others else ""
            tables.append(f"{printable(first.where)}{more}")
        return f" If it is deliberate, change {'; '.join(tables)}."


def drain_entries(layout: Layout, bad: Sequence[Socket], drained: Collection[Socket]) -> dict[Socket, str]:
    """The entries for fabric_route_around, for those bad links between switches that can all go at once.

    No route may leave by the sockets in `drained` already. A link stays where it is the last between two parts.
    """
    found, known = layout.found, layout.known
    between = [near for near in bad if layout.is_switch(near) and layout.is_switch(found[near])]
    if not between:
        return {}
    parts = {guid: {guid} for guid, node in layout.seen.nodes.items() if node.is_switch}

    def join(a: int, b: int) -> bool:
        small, large = sorted((parts[a], parts[b]), key=len)
        if small is large:
            return False
        large.update(small)
        parts.update(dict.fromkeys(small, large))
        return True

    avoided = {*drained, *between}
    for a, b, _speed in layout.links:
        if a.node in parts and b.node in parts and a not in avoided and b not in avoided:
            join(a.node, b.node)
    switches, entries = Switches(known if known.nodes else layout.seen), {}
    for near in between:
        far = found[near]
        if near in drained or far in drained or join(near.node, far.node):
            continue
        if near in switches.cables and switches.cables[near].b == far:  # The variable goes by the topology file.
            entries[near] = switches.port_name(near)
    return entries
