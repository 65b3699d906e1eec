"""Changes the embedded subnet manager's partitions, and reads them back."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from .._model.errors import FabricError
from .._model.members import ALL, LIMITED
from .._model.requests import Intent
from .._model.values import DEFAULT_PKEY, format_pkey
from .manager import ha_state
from .output import read_own_ports
from .partition_plan import FACTORY_ENTRIES, Partitions, commands_towards, meaning_of, plan_for_switch
from .partition_text import read_partitions
from .shell import Shell
from .writer import Writer


class PartitionChange:
    def __init__(self, shell: Shell, intent: Intent, survives_reset: bool = False, wiped: str = "") -> None:
        """With `survives_reset`, the partitions that the intent leaves alone are put back after the reset.

        So are those in `wiped`, the `listing` from before an earlier run's reset.
        """
        self._shell = shell
        self.own_ports = read_own_ports(shell.show("show guids"))
        self.listing = shell.show("show ib partition")
        entries = read_partitions(self.listing)
        self.before = meaning_of(entries, self.own_ports)
        kept = meaning_of({**entries, **read_partitions(wiped)}, self.own_ports)
        self.after, self.warnings = plan_for_switch(kept, intent, self.own_ports)
        self.commands = commands_towards(FACTORY_ENTRIES if survives_reset else entries, self.after, self.own_ports)

        default = self.after[DEFAULT_PKEY]
        if default != self.before[DEFAULT_PKEY] and default.members[ALL] == LIMITED and ha_state(shell)["ha_group"]:
            self.warnings.append(
                "On a switch, SELF is that switch alone. Unless the other switches of the SM-HA group are listed by "
                "GUID as full members of 0x7fff, hosts cannot reach the subnet manager after a failover."
            )

    def read_after_reset(self) -> None:
        self.commands = commands_towards(
            read_partitions(self._shell.show("show ib partition")), self.after, self.own_ports
        )

    def carry_out(self, writer: Writer) -> None:
        if not self.commands:
            return
        writer.send(self.commands)
        entries = read_partitions(self._shell.show("show ib partition"))
        for pkey, partition in self.after.items():
            was_sent = any(command.startswith(f"ib partition {partition.name} mtu ") for command in self.commands)
            if was_sent and pkey in entries and entries[pkey].mtu is None:
                entries[pkey] = replace(entries[pkey], mtu=partition.settings.mtu)
                writer.warnings.append(f"The switch took the mtu of {partition.label}, but does not show it.")
        if left := commands_towards(entries, self.after, self.own_ports):
            raise FabricError(f"the switch took the commands, but `show ib partition` still calls for `{left[0]}`.")

    def restart_pkeys(self) -> list[str]:
        """The keys whose IPoIB group waits for a restart. A running OpenSM neither changes nor drops a group."""
        return [
            format_pkey(pkey)
            for pkey, old in sorted(self.before.items())
            if old.ipoib and (new := self.after.get(pkey)) and (new.ipoib, new.settings) != (True, old.settings)
        ]

    def states(self) -> tuple[dict[str, Any], ...]:
        shown = ("name", "ipoib", "mtu", "members")
        return tuple(
            {f"partition {each['pkey']}": {field: each[field] for field in shown} for each in describe(side)}
            for side in (self.before, self.after)
        )


def describe(partitions: Partitions) -> list[dict[str, Any]]:
    return [partitions[pkey].describe() for pkey in sorted(partitions)]
