"""What the operator allows in this run."""

from __future__ import annotations

from dataclasses import dataclass

from ...module_utils._model.errors import FabricError, did_you_mean
from ...module_utils._model.values import as_list
from .selectors import expand_range, split_outside_brackets

RESTART, MASS_CHANGE, UNREACHABLE_MANAGER = "restart", "mass_change", "unreachable_manager"
LINK_DOWN, SWITCH_RESET = "link_down", "switch_reset"
_PLAIN, _WITH_TARGET = (RESTART, MASS_CHANGE, UNREACHABLE_MANAGER), (SWITCH_RESET, LINK_DOWN)


@dataclass(frozen=True)
class Consent:
    words: frozenset[str]

    @classmethod
    def parse(cls, value: object) -> Consent:
        words = frozenset(word for item in as_list(value) for word in split_outside_brackets(str(item)))
        for word in words:
            kind, _colon, target = word.partition(":")
            if kind in _WITH_TARGET and not target:
                raise FabricError(f"fabric_allow: {kind} must name its target, as in {kind}:gpu001.")
            if word not in _PLAIN and kind not in _WITH_TARGET:
                known = (*_PLAIN, *_WITH_TARGET)
                raise FabricError(
                    f"fabric_allow: {word!r} is not one of {', '.join(known)}.{did_you_mean(kind, known)}"
                )
        return cls(frozenset(each for word in words for each in _one_for_each_target(word)))

    def __contains__(self, word: str) -> bool:
        return word in self.words

    def targets(self, kind: str) -> list[str]:
        return sorted(word.partition(":")[2] for word in self.words if word.startswith(f"{kind}:"))


def _one_for_each_target(word: str) -> list[str]:
    kind, _colon, target = word.partition(":")
    hosts, colon, device = target.partition(":")
    return [f"{kind}:{host}{colon}{device}" for host in expand_range(hosts)] if "[" in hosts else [word]
