"""OpenSM's hop_weights_file: lines of switch GUID, port and weight. Ours say in a comment what they are for."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from .._model.errors import FabricError
from .._model.route_targets import Target
from .._model.topology import Socket
from .._model.values import format_guid
from .c_numbers import leading_number

# More than any detour, since no path has over 63 hops. OpenSM sums weights in one byte and takes 255 for "no path",
# so a larger one would lose the routes to a switch that lies behind two drained links.
WEIGHT = 64
_BUFFER = 255  # OpenSM reads the rest of a longer line as a new line.
_SPACE = " \t\n\v\f\r"
_OWN_LINE = re.compile(
    r"\s*(?P<disabled>#\s*disabled\s+)?(?P<node>0x[0-9a-f]{1,16})\s+(?P<number>[1-9]\d{0,2})(?:\s+\d+)?"
    r"\s+#\s*route\s+around\s+(?P<switch>0x[0-9a-f]{1,16})(?:/(?P<port>[1-9]\d{0,2}))?"
    r"\s+(?P<name>[\w./-]{1,80})(?:[ \t,:;(#][^\r\n]*)?\s*",  # Someone may have added a remark.
    re.ASCII | re.IGNORECASE,
)


def read_targets(content: bytes | None) -> list[Target]:
    targets: dict[tuple[int, int | None], Target] = {}
    for match in filter(None, map(_OWN_LINE.fullmatch, _lines(content))):
        key = int(match["switch"], 16), int(match["port"]) if match["port"] else None
        target = targets.get(key, Target(match["name"], *key, ()))
        socket = Socket(int(match["node"], 16), int(match["number"]))
        if match["disabled"]:
            targets[key] = replace(target, disabled=(*target.disabled, socket))
        else:
            targets[key] = replace(target, ends=(*target.ends, socket))
    return list(targets.values())


def with_targets(content: bytes | None, targets: Sequence[Target]) -> bytes | None:
    """The file with these targets. Their lines go last, where they win, so a port gets its old weight back later."""
    if targets:
        _require_readable(content)
    if _meaning(read_targets(content)) == _meaning(targets) and _is_in_force(content, targets):
        return content
    lines = [line if line.endswith("\n") else f"{line}\n" for line in _lines(content) if not _OWN_LINE.fullmatch(line)]
    for target in sorted(targets, key=lambda target: (target.switch, target.port or 0)):
        purpose = f"# route around {target.address} {target.name}\n"
        lines += [f"{format_guid(end.node)} {end.number} {WEIGHT}  {purpose}" for end in target.ends]
        lines += [f"# disabled {format_guid(end.node)} {end.number}  {purpose}" for end in target.disabled]
    return "".join(lines).encode("latin-1")


def _lines(content: bytes | None) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", (content or b"").decode("latin-1"))


def _meaning(targets: Sequence[Target]) -> dict[str, object]:
    return {target.address: (target.name, set(target.ends), set(target.disabled)) for target in targets}


def _entries(content: bytes | None) -> Iterator[tuple[int, str]]:
    """What OpenSM takes for entries, with their line numbers."""
    for number, line in enumerate(_lines(content), 1):
        for start in range(0, len(line), _BUFFER):
            text = line[start : start + _BUFFER].partition("\0")[0].lstrip(_SPACE)
            if text and not text.startswith("#"):
                yield number, text


def _require_readable(content: bytes | None) -> None:
    for number, text in _entries(content):
        _guid, rest = leading_number(text)
        if rest == text or rest[:1] not in f"{_SPACE}#":
            raise FabricError(
                f"line {number}: OpenSM stops reading at {text.strip()[:40]!a}, and would miss what follows. A line "
                f"is a GUID with 0x, a port and a weight, or a # comment, in at most {_BUFFER} bytes of plain text "
                "without a byte order mark. Mend or remove it.",
                cause="rejected",
            )


def _is_in_force(content: bytes | None, targets: Sequence[Target]) -> bool:
    weights = {}
    for _number, text in _entries(content):
        guid, rest = leading_number(text)
        port, rest = leading_number(rest)
        weight, rest = leading_number(rest[1:])
        if 0 < weight <= 0xFF:
            weights[Socket(guid, port)] = weight
    return all(weights.get(end) == WEIGHT for target in targets for end in target.ends)
