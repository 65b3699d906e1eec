"""Finds P_Keys that are written without 0x.

YAML makes one number of 0x65, 101 and 0145, so each key that arrives as a number is looked up in the texts that it may
have come from. A key in quotes arrives as text, and `parse_pkey` refuses it if it has several readings.
"""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterable, Iterator
from typing import Any, NamedTuple

from ...module_utils._model.findings import Finding
from ...module_utils._model.values import FULL_MEMBER_BIT, format_pkey
from .sources import Source

_FIELD = re.compile(r"pkey|(\w+_)?pkeys")
_COMMENT = re.compile(r"(?m)(^|[ \t])#.*")
# A number that stands alone: not in quotes, and no part of a name, a range, an address or a sum.
_NUMBER = re.compile(
    r"(?m)(?:^[ \t]*-[ \t]+|[:=,][ \t]*|(?<!\w)\[[ \t]*|^[ \t]*)(0x[0-9a-fA-F]{1,8}|0b[01]{1,2}|[0-9]{1,6})"
    r"(?=[ \t]*(?:[,\]}]|$)|[ \t]+\w+=)"
)
_LAST_FIELD = re.compile(r"(\w+)\"?[ \t]*[:=][-\s\[,\w\"']*$")
_MOST_FINDINGS = 20


class _Spelling(NamedTuple):
    text: str
    where: str
    is_under_key_field: bool


def bare_keys(values: object, sources: Iterable[Source]) -> list[Finding]:
    """A finding for each key among the variables or options `values` that would be another one with 0x before it."""
    numbers = set(_numbers_in(values))
    if not numbers:
        return []
    spellings: dict[int, list[_Spelling]] = {}
    for source in sources:
        for number, spelling in _spellings_in(source, numbers):
            spellings.setdefault(number, []).append(spelling)
    findings = []
    for number, found in sorted(spellings.items()):
        bare = [each for each in found if _other_readings(each.text, number)]
        certain = [each for each in bare if each.is_under_key_field]
        # Under another name it may be the key by way of a template, or any other number.
        if chosen := certain or (bare if len(bare) == len(found) else []):
            findings.append(
                Finding("bare-key", _message(number, chosen[0]), subject=format_pkey(number & ~FULL_MEMBER_BIT))
            )
    return findings[:_MOST_FINDINGS]


def _numbers_in(value: Any, is_key: bool = False) -> Iterator[int]:
    if isinstance(value, dict):
        for name, item in value.items():
            if name != "members":  # That is most of a large site.
                yield from _numbers_in(item, bool(_FIELD.fullmatch(str(name))))
    elif isinstance(value, list):
        for item in value:
            yield from _numbers_in(item, is_key)
    elif is_key and isinstance(value, int) and not isinstance(value, bool) and 0 < value <= 0xFFFF:
        yield int(value)


def _spellings_in(source: Source, numbers: Collection[int]) -> Iterator[tuple[int, _Spelling]]:
    is_json = _is_json(source.text)
    text = source.text if is_json else _COMMENT.sub("", source.text)
    line, counted = 1, 0
    for match in _NUMBER.finditer(text):
        number = _as_yaml_reads(match[1])
        if number not in numbers or (is_json and not _looks_typed(number)):
            continue
        start = match.start(1)
        line, counted = line + text.count("\n", counted, start), start
        field = _LAST_FIELD.search(text, max(0, start - 200), start)
        where = f"{source.path}, line {line}" if source.path else "-e"
        yield number, _Spelling(match[1], where, bool(field and _FIELD.fullmatch(field[1])))


def _is_json(text: str) -> bool:
    try:
        return isinstance(json.loads(text), dict)
    except (ValueError, RecursionError):
        return False


def _looks_typed(number: int) -> bool:
    """JSON has no hex, and programs write it. Small numbers and those that are round in hex are taken as meant."""
    return 100 <= number <= 9999 and number % 16 != 0 and number != 0xFFF


def _as_yaml_reads(text: str) -> int:
    if re.fullmatch("0[0-9]+", text):
        return int(text, 8) if max(text) < "8" else 0  # With an 8 or a 9 it stays text.
    return int(text, 0)


def _other_readings(text: str, number: int) -> list[str]:
    if text.startswith("0x"):
        return []
    readings = {int(text, 16): "hex", **({int(text): "decimal"} if text.isdigit() else {})}
    return [f"{format_pkey(key)} as {base}" for key, base in readings.items() if key != number and key <= 0xFFFF]


def _message(number: int, spelling: _Spelling) -> str:
    text = spelling.text
    base = "binary" if text.startswith("0b") else "octal" if text.startswith("0") else "decimal"
    return (
        f"the key {text} ({spelling.where}) is read as {base}, and so is {format_pkey(number)}. "
        f"It would be {', and '.join(_other_readings(text, number))}. Write the one you mean, with 0x."
    )
