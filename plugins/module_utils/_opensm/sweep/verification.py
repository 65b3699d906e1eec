"""Compares the ports' tables with the prediction, and names the likely cause of a difference."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..._formats.attributes import Subnet
from ..._formats.partitions.reading import PartitionsConf
from ..._formats.partitions.rules import has_generated_key
from ..._live.discovery import discover_subnet
from ..._live.mad import Access, open_channel
from ..._model.errors import first_few
from ..._model.tables import OPEN_TABLE, Table
from ..._model.values import DEFAULT_PKEY, format_guid, guid_and_description
from ..daemon.running_state import RunningState
from .silence import Silence, is_blind, last_seen

_MOST_MISMATCHES_LISTED = 1000
_GRACE_SECONDS = 5
_WHY_SILENT = "no answer. Check the link and the node, and that m_key in the options file is the ports' M_Key."


@dataclass
class Verification:
    access: Access
    subnet: Subnet
    expected: dict[int, Table]
    wrong: dict[int, Table | None] = field(default_factory=dict)  # What was read instead, or None for no answer.
    allows_both_pkeys: bool = False

    @classmethod
    def of_fabric(
        cls, access: Access, conf: PartitionsConf, allow_both_pkeys: bool, deadline: float, part: Subnet | None = None
    ) -> Verification:
        subnet = part or discover_subnet(access, deadline + _GRACE_SECONDS)
        expected = conf.predict(subnet.ports.values(), access.port.guid, allow_both_pkeys)
        verification = cls(access, subnet, expected, allows_both_pkeys=allow_both_pkeys)
        verification.read(subnet.ports, deadline)
        return verification

    @property
    def differing(self) -> list[int]:
        return [guid for guid, table in self.wrong.items() if table]

    @property
    def mute(self) -> list[int]:
        """The ports that were found, and gave no table."""
        return [guid for guid, table in self.wrong.items() if not table]

    @property
    def has_silence(self) -> bool:
        return bool(self.subnet.silent or self.mute)

    @property
    def is_clean(self) -> bool:
        """Whether all is right but for hung hosts."""
        return bool(self.ports_verified) and not self.differing and not is_blind(self.subnet)

    def silence(self, state: RunningState, touched: set[int], conf: PartitionsConf) -> Silence:
        return Silence.of(self.subnet, self.mute, last_seen(state), touched, conf.model_rules())

    @property
    def ports_verified(self) -> int:
        return len(self.expected) - len(self.wrong)

    def read(self, ports: Iterable[int], deadline: float) -> None:
        """Past the deadline, a port that does not answer ends the reading: each costs a timeout."""
        tables = open_channel(self.access).pkey_tables(self.subnet, ports, deadline + _GRACE_SECONDS)
        for guid, table in tables.items():
            if table and table.fulfils(self.expected[guid]):
                self.wrong.pop(guid, None)
            else:
                self.wrong[guid] = table

    def has_caught_up(self, deadline: float) -> bool:
        """Read the differing ports again, but only until one still differs, to keep out of the sweep's way."""
        if differing := self.differing:
            self.read(differing[:1], deadline)
            if not self.wrong.get(differing[0]):
                self.read(differing[1:], deadline)
        return not self.differing

    @property
    def shows_open_fabric(self) -> bool:
        """Whether every port has the table that OpenSM falls back to, against the prediction."""
        tables = [self.wrong.get(guid, table) for guid, table in self.expected.items()]
        return any(self.wrong.values()) and all(table.keys == OPEN_TABLE.keys for table in tables if table)

    def mismatches(self) -> list[dict[str, Any]]:
        return [
            {
                "port_guid": format_guid(guid),
                "description": self.subnet.ports[guid].description,
                "expected": self.expected[guid].describe(),
                "actual": table.describe() if table else None,
            }
            for guid, table in sorted(self.wrong.items())[:_MOST_MISMATCHES_LISTED]
        ]

    def explain(self, conf: PartitionsConf, silent: Sequence[str]) -> str:
        """A sentence for each kind of difference, with its ports, and one for the `silent` places that matter."""
        by_cause: dict[str, list[str]] = {}
        for guid, table in sorted(self.wrong.items()):
            if table:
                by_cause.setdefault(next(self._causes(guid, table, conf)), []).append(self._name(guid))
        if silent:
            by_cause[_WHY_SILENT] = list(silent)
        return " ".join(f"{first_few(ports)}: {cause}" for cause, ports in by_cause.items())

    def wrong_ports(self) -> str:
        return first_few([*map(self._name, sorted(self.wrong)), *self.subnet.silent])

    def _causes(self, guid: int, table: Table, conf: PartitionsConf) -> Iterator[str]:
        expected = self.expected[guid]
        if expected.overflow:
            slots = self.subnet.ports[guid].pkey_capacity
            yield f"more keys than the table's {slots} slots. Take these ports out of some partitions."
        if table.keys == expected.keys or {key & DEFAULT_PKEY for key in expected.keys - table.keys} == {DEFAULT_PKEY}:
            if self.allows_both_pkeys and any(key & DEFAULT_PKEY == DEFAULT_PKEY for key in table.keys):
                yield (
                    "the default key is in the wrong slot or form, because with allow_both_pkeys OpenSM keeps what it "
                    "had until it restarts. Restart it."
                )
            yield (
                "index 0 is wrong or the default key is gone, because OpenSM keeps the slots of earlier keys. Set "
                "keep_pkey_indexes to false for one sweep, when no job runs: it moves live keys between slots. Then "
                "restart OpenSM with it true, or there are no path records."
            )
        if keyless := [str(rule.text.line) for rule in conf.rules if has_generated_key(rule.text)]:
            yield (
                f"the rules at line {first_few(keyless)} have no key, and a running OpenSM keeps the keys that it "
                "generated earlier. Write their keys out."
            )
        yield (
            "the table was not updated. Look in OpenSM's log for lost packets on these links, and check that no "
            "option awaits a restart."
        )

    def _name(self, guid: int) -> str:
        return guid_and_description(guid, self.subnet.ports[guid].description)
