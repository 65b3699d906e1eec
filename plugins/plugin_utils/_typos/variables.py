"""Finds variables whose names are almost ours. It looks at names, and never evaluates or shows a value."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Any

from ansible.module_utils.common.yaml import yaml_load

from ...module_utils._model.errors import FabricError
from ...module_utils._model.findings import Finding

_ROLES = Path(__file__).parents[3] / "roles"
_NAMESPACE = re.compile(r"^ib_?(?=fabric)")  # As in ibfabric_rules.
_OPPOSITES = {"fabric_unquarantine": "fabric_lift_quarantine"}  # The nearest name would do the reverse.


@cache
def our_variables() -> frozenset[str]:
    return frozenset(name for path in _ROLES.glob("*/defaults/main.yml") for name in yaml_load(path.read_text()))


def misspelt_variables(variables: Mapping[str, object], extra_variables: Collection[str] = ()) -> list[Finding]:
    """A finding for each name that is a slip away from one of ours, unless one of ours is made from it.

    `extra_variables` are the names that were given with -e. Those are typed from memory, and may be further off.
    """
    suspects = {}
    for name in _strangers(variables):
        if meant := meant_by(name) or (name in extra_variables and _guessed_by(name)):
            suspects[name] = meant
    used = _used_by_ours(variables) if suspects else set()
    return [
        Finding("misspelt-variable", _message(name, meant), subject=name)
        for name, meant in sorted(suspects.items())
        if name not in used
    ]


def refuse_near_misses(variables: Mapping[str, object]) -> None:
    """Fails for a fabric_* name that is very close to one of release 0.2.0. A later one may be a site's own name."""
    for name in _strangers(variables):
        meant = get_close_matches(name, _first_variables(), 1, 0.9) if name.startswith("fabric_") else []
        if meant and meant_by(name) and name not in _used_by_ours(variables):
            raise FabricError(_message(name, meant[0]))


def meant_by(name: str) -> str | None:
    """The nearest of our variables, if the name differs from it only as a typo would."""
    plain = _NAMESPACE.sub("", name.lower().replace("-", "_"))
    letters, words = plain.replace("_", ""), plain.split("_")
    near = []
    for role, rests in _by_role().items():
        for cut, slips in _ends_of_role(role, words):
            for ours, rest in rests.items():
                if (more := _slips_in(letters[cut:], rest)) is not None:
                    near.append((slips + more, ours))
        if words[0] == role:  # The right words in another order.
            near += [(1, ours) for ours in rests if sorted(ours.split("_")) == sorted(words)]
    return min(near)[1] if near else None


def _guessed_by(name: str) -> str | None:
    """The nearest fabric_* variable that has all the words of the name, or has only words of the name."""
    words = set(name.split("_"))
    if not name.startswith("fabric_"):
        return None
    related = [ours for ours in _by_role()["fabric"] if words <= set(ours.split("_")) or words >= set(ours.split("_"))]
    return next(iter(get_close_matches(name, related, 1, 0)), None)


def _message(name: str, meant: str) -> str:
    return f"{name} is set, and has no effect. Did you mean {_OPPOSITES.get(name, meant)}?"


def _strangers(variables: Mapping[str, object]) -> list[str]:
    """The names that are not ours. By custom, a leading underscore marks one as private or as put aside."""
    ours = our_variables()
    return [
        str(name)
        for name in variables
        if isinstance(name, str) and name not in ours and not name.startswith(("_", "ansible_"))
    ]


@cache
def _first_variables() -> list[str]:
    spec = yaml_load((_ROLES / "fabric" / "meta" / "argument_specs.yml").read_text())["argument_specs"]["main"]
    return [name for name, option in spec["options"].items() if "version_added" not in option]


@cache
def _by_role() -> dict[str, dict[str, str]]:
    """Each role's variables, with the letters that follow the role's name."""
    by_role: dict[str, dict[str, str]] = {}
    for name in our_variables():
        role, *words = name.split("_")
        by_role.setdefault(role, {})[name] = "".join(words)
    return by_role


def _ends_of_role(role: str, words: Sequence[str]) -> Iterator[tuple[int, int]]:
    """How many letters of the words may be the role's name, and the slips in those."""
    if "".join(words).startswith(role):
        yield len(role), 0
    for start in (words[0], "".join(words[:2])):
        if len(set(start) ^ set(role)) <= 2 and _slips_in(start, role) == 1:  # The first test is quick, and ends most.
            yield len(start), 1


def _slips_in(typed: str, word: str) -> int | None:
    """How many, or None if there are too many for a word of its length. ufw is not ufm, nor openssl opensm."""
    if abs(len(typed) - len(word)) > 2:
        return None
    slips = _distance(typed, word)
    if len(word) <= 3:  # Only swapped or doubled letters.
        return slips if slips <= 1 and set(typed) == set(word) else None
    return slips if slips <= (1 if len(word) < 9 else 2) else None


def _distance(one: str, other: str) -> int:
    """The fewest letters to add, drop, replace, or swap with a neighbour."""
    rows = [list(range(len(other) + 1))]
    for row, letter in enumerate(one, 1):
        costs = [row]
        for column, wanted in enumerate(other, 1):
            cost = min(costs[-1] + 1, rows[-1][column] + 1, rows[-1][column - 1] + (letter != wanted))
            if row > 1 and column > 1 and (one[row - 2], letter) == (wanted, other[column - 2]):
                cost = min(cost, rows[-2][column - 2] + 1)
            costs.append(cost)
        rows.append(costs)
    return rows[-1][-1]


def _used_by_ours(variables: Mapping[str, object]) -> set[str]:
    """The words in the templates of our variables, and in those of the variables that they name."""
    used: set[str] = set()
    waiting = set(our_variables())
    while waiting:
        words = {word for text in _templates_in(variables.get(waiting.pop())) for word in re.findall(r"\w+", text)}
        waiting |= words - used - {"vars", "hostvars"}
        used |= words
    return used


def _templates_in(value: Any) -> Iterator[str]:
    """A vaulted value is of none of these types, and so stays shut."""
    if isinstance(value, str) and ("{{" in value or "{%" in value):
        yield value
    elif isinstance(value, (dict, list)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _templates_in(item)
