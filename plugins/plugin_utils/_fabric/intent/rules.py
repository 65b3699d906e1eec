"""fabric_rules, with every name resolved."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ....module_utils._model.errors import FabricError, located
from ....module_utils._model.members import ALL_VCAS, SELF
from ....module_utils._model.selection import Selection
from .selectors import Selectors


@dataclass(frozen=True)
class FabricRule:
    name: str
    isolates: bool  # Otherwise the first side must reach the second.
    sides: Sequence[Selection]
    has_self: Sequence[bool]
    missing_hosts: Sequence[str] = ()  # Those that fabric_missing_hosts has left out.

    def sides_with(self, master: Collection[int]) -> list[Selection]:
        """The sides, with the master's port in the place of SELF."""
        return [side.with_ports(master) if has_self else side for side, has_self in zip(self.sides, self.has_self)]


def resolve_rule(entry: Mapping[str, Any], place: int, selectors: Selectors) -> FabricRule:
    listed = entry["isolate"] if "isolate" in entry else [entry["connect"]["from"], entry["connect"]["to"]]
    with located(f"fabric_rules[{place}]"):
        with selectors.noting_missing_hosts() as missing:
            sides, keywords = zip(*map(selectors.selection, listed))
        if any(ALL_VCAS in words for words in keywords):
            raise FabricError(f"a rule cannot name {ALL_VCAS}. Name the hosts: their virtual ports count with them.")
    has_self = [SELF in words for words in keywords]
    return FabricRule(entry.get("name", f"rule {place + 1}"), "isolate" in entry, sides, has_self, sorted(missing))
