"""What the operator allows in this run."""

from __future__ import annotations

from collections.abc import Iterable

from ....module_utils._contract.change import LINK_DOWN, MASS_CHANGE, RESTART, SWITCH_RESET, UNREACHABLE_MANAGER
from ....module_utils._model.errors import FabricError, did_you_mean
from ....module_utils._model.values import as_list
from .selectors import expand_range, split_outside_brackets

WORDS = (RESTART, MASS_CHANGE, UNREACHABLE_MANAGER, SWITCH_RESET, LINK_DOWN)
_WITH_TARGET = (SWITCH_RESET, LINK_DOWN)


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


def targets_of(consent: Iterable[str], kind: str) -> list[str]:
    return [word.partition(":")[2] for word in consent if word.startswith(f"{kind}:")]
