"""The shell files in which packages keep their service's settings. Whatever else they hold stays."""

from __future__ import annotations

import re

from .._model.values import format_guid
from .c_numbers import whole_number

_BEGIN, _END = "# BEGIN ibfabric.core.opensm\n", "# END ibfabric.core.opensm\n"
# A block never spans another's start: what follows a marker that has lost its partner is the operator's.
_BLOCK = re.compile(rf"(?ms)^{_BEGIN[:-1]}\s*?\n(?:(?!{_BEGIN[:-1]}).)*?{_END[:-1]}\s*?(?:\n|\Z)")
_PORTS = re.compile(r"""(?m)^[ \t]*(?:export[ \t]+)?PORTS=(?:"([^"]*)"|'([^']*)'|([^\s;]*))""")


def with_block(text: str, block: str) -> str:
    """Our block comes last, so that its assignments win."""
    rest = _BLOCK.sub("", text)
    return rest + "\n" * (bool(rest) and not rest.endswith("\n")) + _BEGIN + block + _END


def with_port(text: str, port: int, replaced: int | None, keep_all: bool) -> str:
    """Debian's list of ports to start OpenSM on, with this one in it."""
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
    line = f'PORTS="{" ".join(ports)}"'
    return text[: last.start()] + line + text[last.end() :] if last else f"{text}\n{line}\n"
