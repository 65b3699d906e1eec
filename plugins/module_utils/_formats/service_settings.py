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
    """Debian's list of ports to start OpenSM on, with this one in it."""
    text = re.sub(r"\r+\n?", "\n", text)  # The shell would take a CR for part of the last port.
    last = next(reversed(list(_PORTS.finditer(text))), None)
    words = (last[1] or last[2] or last[3] or "").split() if last else []
    if words == ["ALL"] and keep_all:
        return text
    ports = [
        word for word in words if word not in ("ALL", "NONE") and whole_number(word) not in {replaced} - {port, None}
    ]
    if port not in map(whole_number, ports):
        ports.append(format_guid(port))
    if ports == words:
        return text
    if last and not _can_be_requoted(last):
        raise FabricError(
            f"{last[0].strip()[:60]!a} in the service's settings is not a plain list, so {format_guid(port)} cannot "
            'be added. Write it as PORTS="GUID GUID".'
        )
    line = f'PORTS="{" ".join(ports)}"'
    if not last:
        return f"{text}\n{line}\n"
    return text[: text.index("PORTS=", last.start())] + line + text[last.end() :]


def _can_be_requoted(assignment: re.Match[str]) -> bool:
    special = r'["\\#]' if assignment[1] is not None else r"""["'\\#$`(]"""
    follower = assignment.string[assignment.end() :][:1]
    return not re.search(special, assignment[assignment.lastindex or 0]) and follower in " \t\n;"
