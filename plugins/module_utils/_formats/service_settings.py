"""The shell files in which packages keep their service's settings. Whatever else they hold stays."""

from __future__ import annotations

import re

from .._model.errors import FabricError
from .._model.values import format_guid
from .c_numbers import whole_number

_BEGIN, _END = "# BEGIN ibfabric.core.opensm\n", "# END ibfabric.core.opensm\n"
# A block never spans another's start: what follows a marker that has lost its partner is the operator's.
_BLOCK = re.compile(rf"(?ms)^{_BEGIN[:-1]}\s*?\n(?:(?!{_BEGIN[:-1]}).)*?{_END[:-1]}\s*?(?:\n|\Z)")
_PORTS = re.compile(r"""(?m)^[ \t]*(?:export[ \t]+)?PORTS=(?:"([^"]*)"|'([^']*)'|([^ \t\n;]*))""")


def with_block(text: str, block: str) -> str:
    """The text with our block at its end, so that its assignments win."""
    rest = _BLOCK.sub("", text)
    if rest and not rest.endswith("\n"):
        rest += "\n"
    return rest + _BEGIN + block + _END


def with_port(text: str, port: int, replaced: int | None, keep_all: bool) -> str:
    """Debian's list of ports to start OpenSM on, with this one in it. Both the shell and systemd read that file."""
    text = re.sub(r"\r+\n?", "\n", text)  # The shell would take a CR for part of the last port.
    last = next(reversed(list(_PORTS.finditer(text))), None)
    words = (last[1] or last[2] or last[3] or "").split() if last else []
    ports = words if words == ["ALL"] and keep_all else _ports_with(words, port, replaced)
    if last and ports == words and not (_is_only_for_the_shell(last) and _can_be_requoted(last)):
        return text
    if last and not _can_be_requoted(last):
        raise FabricError(
            f"{last[0].strip()[:60]!a} in the service's settings is not a plain list, so {format_guid(port)} cannot "
            'be added. Write it as PORTS="GUID GUID".'
        )
    line = f'PORTS="{" ".join(ports)}"'
    if not last or _is_only_for_the_shell(last):
        return f"{text}\n{line}\n"
    return text[: text.index("PORTS=", last.start())] + line + text[last.end() :]


def _ports_with(words: list[str], port: int, replaced: int | None) -> list[str]:
    ports = [
        word for word in words if word not in ("ALL", "NONE") and whole_number(word) not in {replaced} - {port, None}
    ]
    return ports if port in map(whole_number, ports) else [*ports, format_guid(port)]


def _is_only_for_the_shell(assignment: re.Match[str]) -> bool:
    """systemd passes over a line with `export`, and takes a comment or a further command for part of the value."""
    return assignment[0].lstrip().startswith("export") or bool(_rest_of_line(assignment).strip(" \t"))


def _rest_of_line(assignment: re.Match[str]) -> str:
    return assignment.string[assignment.end() :].partition("\n")[0]


def _can_be_requoted(assignment: re.Match[str]) -> bool:
    special = r'["\\#]' if assignment[1] is not None else r"""["'\\#$`(]"""
    has_ended = re.fullmatch(r"[ \t]*(;.*)?|[ \t]+#.*", _rest_of_line(assignment))
    return bool(has_ended) and not re.search(special, assignment[assignment.lastindex or 0])
