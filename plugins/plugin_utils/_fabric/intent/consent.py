"""What the operator allows in this run."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from ....module_utils._contract.change import LINK_DOWN, MASS_CHANGE, RESTART, SWITCH_RESET, UNREACHABLE_MANAGER
from ....module_utils._contract.silent_ports import SILENT_PORT
from ....module_utils._model.errors import FabricError, did_you_mean, located
from ....module_utils._model.values import as_list
from .selectors import Selectors, expand_range, split_outside_brackets

WORDS = (RESTART, MASS_CHANGE, UNREACHABLE_MANAGER, SWITCH_RESET, LINK_DOWN, SILENT_PORT)
_WITH_TARGET = (SWITCH_RESET, LINK_DOWN, SILENT_PORT)


class SilentTargets(NamedTuple):
    ports: set[int]
    switch_ports: set[str]  # Such as leaf7/21, in lower case, for a host that the topology lacks.


def parse_consent(value: object) -> list[str]:
    """The words of fabric_allow, with one for each host of a range."""
    words: set[str] = set()
    for word in [word for item in as_list(value) for word in split_outside_brackets(str(item))]:
        kind, _colon, target = word.partition(":")
        if kind in _WITH_TARGET and not target:
            raise FabricError(f"fabric_allow: {kind} must name its target, as in {kind}:gpu001.")
        if word not in WORDS and kind not in _WITH_TARGET:
            raise FabricError(f"fabric_allow: {word!r} is not one of {', '.join(WORDS)}.{did_you_mean(kind, WORDS)}")
        hosts, colon, device = target.partition(":")
        if "[" in hosts:
            words.update(f"{kind}:{host}{colon}{device}" for host in expand_range(hosts))
        else:
            words.add(word)
    return sorted(words)


def silent_targets(consent: Iterable[str], selectors: Selectors) -> SilentTargets:
    """What silent_port names."""
    targets = [target.strip() for target in targets_of(consent, SILENT_PORT)]
    with located(f"fabric_allow: {SILENT_PORT}"):
        ports = selectors.ports([target for target in targets if "/" not in target])
    return SilentTargets(ports, {target.lower() for target in targets if "/" in target})


def targets_of(consent: Iterable[str], kind: str) -> list[str]:
    return [word.partition(":")[2] for word in consent if word.startswith(f"{kind}:")]
