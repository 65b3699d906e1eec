"""fabric_rules, with every name resolved."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ....module_utils._model.errors import FabricError, located
from ....module_utils._model.members import ALL_VCAS, SELF
from .selectors import Selectors


@dataclass(frozen=True)
class FabricRule:
    name: str
    isolates: bool  # Otherwise the first set must reach the second.
    sets: Sequence[set[int]]
    has_self: Sequence[bool]
    missing_hosts: Sequence[str] = ()  # Those that fabric_missing_hosts has left out.


def resolve_rule(entry: Mapping[str, Any], place: int, selectors: Selectors) -> FabricRule:
    sides = entry["isolate"] if "isolate" in entry else [entry["connect"]["from"], entry["connect"]["to"]]
    with located(f"fabric_rules[{place}]"):
        with selectors.noting_missing_hosts() as missing:
            sets = [selectors.ports(side) for side in sides]
        members = [selectors.members(side) for side in sides]
        if any(ALL_VCAS in side for side in members):
            raise FabricError(f"a rule cannot name {ALL_VCAS}. Name the hosts: their virtual ports count with them.")
    has_self = [SELF in side for side in members]
    return FabricRule(entry.get("name", f"rule {place + 1}"), "isolate" in entry, sets, has_self, sorted(missing))
