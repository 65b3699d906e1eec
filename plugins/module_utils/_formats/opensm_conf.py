"""opensm.conf: read as OpenSM reads it, and edited in place."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from .._model import limits
from .._model.errors import FabricError, did_you_mean, first_few
from .._model.option_facts import (
    CHOICES,
    NVIDIAS_DEFAULTS,
    ROUTING_ENGINES,
    SECRET_NAME,
    is_per_service_level,
    is_secret,
    range_of,
)
from .._model.options import UNSET, Build
from .c_numbers import whole_number

MASK = "********"
_LONGEST_LINE = 1022
_CHUNK = re.compile(rb"[^\n]{0,%d}\n|[^\n]{1,%d}" % (_LONGEST_LINE - 1, _LONGEST_LINE))
_SETTING = re.compile(r"(?P<head>[ \t]*(?P<name>[^ \t\r\n#]+)[ \t]*)(?P<value>[^#]*?)(?P<tail>\s*(#.*)?)", re.DOTALL)
_SECRET = re.compile(
    rf"(?im)^([ \t\ufeff]*(?:{SECRET_NAME})[ \t=:]+)[^\r\n]+"  # A setting,
    r"|^(.*?(?:key|seed).*?|[ \t#]*)(?:0x[0-9a-f]{3}|[0-9a-f]{8})[^\r\n]*"  # or a long number near a key, or alone.
)


def read_options(content: bytes | None) -> dict[str, str]:
    """The values by name. Of two lines the later wins, but an option with a line for each SL gets them all."""
    options: dict[str, str] = {}
    for _line, name, value in _settings(content):
        options[name] = f"{options[name]}\n{value}" if is_per_service_level(name) and name in options else value
    return options


def read_build(generated: bytes) -> Build:
    """What a build says about itself in the file that `opensm -c` writes."""
    engines = re.search(r"# Supported engines:((?:.*\n)+?)routing_engine", generated.decode("latin-1"))
    named = re.findall(r"[\w-]+", re.sub(r"\(.*?\)", "", engines[1])) if engines else []
    consoles = re.search(rb"# console \[([a-z|]+)\]", generated)
    console_kinds = tuple(consoles[1].decode().split("|")) if consoles else Build.consoles
    return Build(read_options(generated), ROUTING_ENGINES.union(named), console_kinds)


def meaning(name: str, options: Mapping[str, str], build: Build) -> object:
    """What OpenSM makes of an option, for comparing two spellings."""
    value = options.get(name, build.defaults[name])
    if build.is_boolean(name):
        return value == "TRUE"
    if name == "routing_engine" or "vlarb" in name or "sl2vl" in name:
        return re.split(r"[,\s]+", value)
    number = _number(value) if build.is_number(name) else None
    return value if number is None else number


def edit_options(content: bytes | None, wanted: Mapping[str, str], build: Build) -> bytes | None:
    """The edited file. Defaults are written out too, because SIGHUP does not undo a line that has gone."""
    present = read_options(content)
    changes = {
        name: text for name, text in wanted.items() if meaning(name, wanted, build) != meaning(name, present, build)
    }
    if not changes:
        return content

    text = _decoded(content or b"")
    newline = "\r\n" if "\r\n" in text else "\n"
    lines = re.findall(r".*\n|.+", text)
    for name, value in changes.items():
        _set_lines(lines, name, value.split("\n"), newline)
    edited = "".join(lines).encode("utf-8", "surrogateescape")

    result = read_options(edited)
    for name in changes:
        if meaning(name, result, build) != meaning(name, wanted, build):
            raise FabricError(
                f"option {name}: OpenSM would not read this value back. It cuts lines after {_LONGEST_LINE:,} "
                "bytes and drops quotes around a value. Shorten it, or leave the quotes out."
            )
    return edited


def misread_lines(content: bytes | None, build: Build) -> list[str]:
    """Warnings about lines that OpenSM passes over in silence."""
    warnings, unknown = [], []
    for line, name, value in _settings(content):
        if name not in build.defaults:
            if name != "dimn_ports_file":  # An old name, which is read but not listed.
                unknown.append((line, re.split("[=:]|0x|[0-9]{4}", name)[0][:60]))
        elif value == build.defaults[name]:
            continue
        elif build.is_boolean(name) and value != "TRUE" and value.upper() not in ("FALSE", "0", "NO", "OFF"):
            warnings.append(f"line {line}: OpenSM reads {name} {value!r} as FALSE. Only TRUE, in capitals, is true.")
        elif build.is_number(name) and name != "guid" and not _is_in_range(name, value, build):
            shown = MASK if is_secret(name) else repr(value)
            warnings.append(f"line {line}: {shown} is not a number that {name} can have.")
        elif name in ("routing_engine", "part_enforce") and value != UNSET:
            known = CHOICES.get(name, build.routing_engines)
            strange = [word for word in re.split(r"[,\s]+", value) if word not in known]
            warnings += [f"line {line}: {name} cannot be {word!r}.{did_you_mean(word, known)}" for word in strange]
    if unknown:
        names = first_few(f"{name!a} (line {line})" for line, name in unknown if not name[:1].isdigit())
        hint = did_you_mean(unknown[0][1], build.defaults) if len(unknown) == 1 else ""
        warnings.append(
            f"the installed OpenSM ignores lines that do not start with an option and a blank: {names}.{hint}"
        )
    return warnings


def masked(content: bytes | None, earlier: bytes | None = None) -> str:
    """The text with its keys hidden, in comments too. Keys that differ from an `earlier` text are marked."""
    known = None if earlier is None else {match[0] for match in _SECRET.finditer(earlier.decode("utf-8", "replace"))}

    def hide(match: re.Match[str]) -> str:
        mark = "" if known is None or match[0] in known else " (new value)"
        return (match[1] or match[2] or "") + MASK + mark

    return _SECRET.sub(hide, (content or b"").decode("utf-8", "replace"))


def _decoded(content: bytes) -> str:
    return content.decode("utf-8", "surrogateescape")


def _settings(content: bytes | None) -> Iterator[tuple[int, str, str]]:
    limits.OPTIONS_FILE_BYTES.check(len(content or b""))
    if content and b"\0" in content:
        raise FabricError("the options file is not plain text. If it is saved as UTF-16, save it as UTF-8.")
    if content and re.search(rb"\r[^\r\n]", content):
        raise FabricError("its lines end in CR alone, so OpenSM reads them as one. Save it with LF line ends.")
    line = 1
    for chunk in _CHUNK.findall(content or b""):
        if match := _SETTING.fullmatch(_decoded(chunk)):
            value = match["value"]
            yield line, match["name"], value[1:-1] if value[:1] in ("'", '"') and value.endswith(value[0]) else value
        line += chunk.count(b"\n")


def _set_lines(lines: list[str], name: str, values: list[str], newline: str) -> None:
    found = {place: match for place, line in enumerate(lines) if (match := _SETTING.fullmatch(line))}
    places = [place for place, match in found.items() if match["name"] == name]
    if places and not is_per_service_level(name):
        head, tail = found[places[-1]].group("head", "tail")
        if head == head.rstrip():
            head += " "
        lines[places[-1]] = head + values[0] + tail
        return
    for place in places:
        lines[place] = found[place]["tail"].lstrip()
    if lines and lines[-1] and not lines[-1].endswith("\n"):
        lines[-1] += newline
    lines += [f"{name} {value}{newline}" for value in values]


def _number(value: str) -> int | None:
    if re.fullmatch("0x[0-9a-fA-F]+|-[1-9][0-9]*", value):
        return int(value, 0)  # Masks are wider than C's integers, and a few options are signed.
    return whole_number(value)


def _is_in_range(name: str, value: str, build: Build) -> bool:
    number, bounds = _number(value), range_of(name)
    if build.is_nvidia and name in NVIDIAS_DEFAULTS and number == NVIDIAS_DEFAULTS[name]:
        return True
    return number is not None and (bounds is None or bounds[0] <= number <= bounds[1])
