"""Reads a topology file that is still laid out as it was written, many times faster than a YAML parser does."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from typing import Any

# The part of YAML that becomes JSON once its keys are quoted.
_TEXT = r'"[^"\\\0-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]*"'
_FIELD = r'(?:[a-z_]{4,20}|to): (?:"[0-9A-Za-z_.-]*"|[1-9][0-9]{0,8}|0)'
_DESCRIPTION = rf"description: {_TEXT}"
_ENTRY = rf"- \{{{_FIELD}(?:, {_FIELD}|, {_DESCRIPTION})*\}}\n"
_START = r"(?:(?:#[ -~]*)?\n)*format_version: ([1-9])\nhosts:\n"
_HOST = rf'  "([0-9A-Za-z_.-]{{1,100}})":\n((?:    {_ENTRY})+)'
_SECTION = r"(unnamed_ports|switches|switch_links):\n"
_SOME_ENTRIES = rf"(?:  {_ENTRY}){{1,500}}"  # Bounded, because each repeat costs the matcher memory.


def read_as_written(text: str) -> dict[str, Any] | None:
    """What YAML would give, with [] for an empty section. None if the layout is any other."""
    host, section, some_entries = map(re.compile, (_HOST, _SECTION, _SOME_ENTRIES))
    match = re.match(_START, text)
    if not match:
        return None
    document: dict[str, Any] = {"format_version": int(match[1])}
    hosts, end = {}, match.end()
    while (match := host.match(text, end)) and match[1] not in hosts:
        hosts[match[1]], end = match[2], match.end()
    document["hosts"] = dict(zip(hosts, _lists(hosts.values())))
    while (match := section.match(text, end)) and match[1] not in document:
        entries, end = document.setdefault(match[1], []), match.end()
        while match := some_entries.match(text, end):
            entries += _lists([match[0]])[0]
            end = match.end()
    return None if text[end:].strip("\n") else document


def _lists(blocks: Iterable[str]) -> list[list[Any]]:
    lines = "\n".join([f"[{block[:-1]}]" for block in blocks])
    if "description" in lines:  # Escaped, its punctuation is safe from the replacements below.
        lines = re.sub(f"description: ({_TEXT})", lambda match: f"description: {_escaped(match[1])}", lines)
    quoted = lines.replace("- {", '{"').replace(", ", ', "').replace(": ", '": ')
    return list(json.loads("[" + quoted.replace("\n", ",") + "]"))


def _escaped(text: str) -> str:
    return text.replace(" ", r"\u0020")
