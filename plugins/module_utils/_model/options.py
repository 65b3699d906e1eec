"""Checks an option's value against the installed build, and spells it as OpenSM reads it."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass

from .errors import FabricError, did_you_mean, located
from .option_facts import (
    CHOICES,
    NVIDIAS_DEFAULTS,
    ROUTING_ENGINES,
    is_per_service_level,
    is_secret,
    range_of,
    reserved_values,
)
from .values import as_list, format_guid, items_of, parse_guid, parse_number, truth_of

UNSET = "(null)"


@dataclass(frozen=True)
class Build:
    """An installed OpenSM. An option's type is that of its default."""

    defaults: Mapping[str, str]
    routing_engines: frozenset[str] = ROUTING_ENGINES
    consoles: tuple[str, ...] = ("off", "local")

    @property
    def is_nvidia(self) -> bool:
        return "virt_enabled" in self.defaults

    @property
    def highest_rate(self) -> int:
        """The codes for 800 and 1,200 Gb/s came with this option, in 3.3.24."""
        return 24 if "max_rate_enum" in self.defaults else 22

    def is_boolean(self, name: str) -> bool:
        return self.defaults[name] in ("TRUE", "FALSE")

    def is_number(self, name: str) -> bool:
        return re.fullmatch(r"-?[0-9]+|0x[0-9a-fA-F]+", self.defaults[name]) is not None


def spell_options(options: Mapping[str, object], build: Build) -> dict[str, str]:
    """The values as OpenSM spells them. None stands for the default. No message holds the value of a secret."""
    spelled = {}
    for name, value in options.items():
        if name not in build.defaults:
            shown = shown_name(name)
            raise FabricError(
                f"the installed OpenSM has no option {shown!r}, and would ignore it."
                + (did_you_mean(shown, build.defaults) or " `opensm -c FILE` lists the options of a build.")
            )
        with located(f"option {name}" if is_secret(name) else f"option {name}: {value!r}"):
            spelled[name] = (
                build.defaults[name] if value in (None, build.defaults[name]) else _spell(name, value, build)
            )
    return spelled


def shown_name(name: object) -> str:
    """An unknown option's name, for messages. `m_key: 0x1234` without its colon or space has a key in it."""
    word = re.match(r"[A-Za-z][\w-]*?(?=_?0x|[^\w-]|$)", str(name))
    return word[0] if word else "..."


def _spell(name: str, value: object, build: Build) -> str:
    if build.is_boolean(name):
        if (truth := truth_of(value)) is None:
            raise FabricError("must be true or false.")
        return "TRUE" if truth else "FALSE"
    if name == "guid":
        return _spell_guids(value, build)
    if build.is_number(name):
        return _spell_number(name, value, build)
    if is_per_service_level(name):
        return "\n".join(_spell_pair(item, r"\s+", 15, 0xFFFF, "'SL value'", " ") for item in as_list(value))
    if value in (UNSET, "", []) and build.defaults[name] == UNSET:
        return UNSET
    if re.fullmatch(r"qos_.*(vlarb_high|vlarb_low|sl2vl)|routing_engine", name):
        return _spell_list(name, items_of(value), build)
    return _spell_text(value, name.startswith("event_plugin"), {"console": build.consoles, **CHOICES}.get(name))


def _spell_guids(value: object, build: Build) -> str:
    items = value.split(",") if isinstance(value, str) else as_list(value)
    if len(items) != 1 and not (items and build.is_nvidia):
        raise FabricError("the installed OpenSM takes one port GUID.")
    return ",".join(format_guid(0 if re.fullmatch("(0x)?0+", str(item)) else parse_guid(item)) for item in items)


def _spell_number(name: str, value: object, build: Build) -> str:
    default = build.defaults[name]
    if str(value) in (default, str(NVIDIAS_DEFAULTS.get(name, default))):
        return str(value)
    if re.fullmatch("[0-9]{16}", str(value)):
        raise FabricError("sixteen digits could be decimal or hex. Write hex with 0x, in quotes.")
    lowest, highest = range_of(name) or (-(1 << 31) if default.startswith("-") else 0, (1 << 64) - 1)
    number = parse_number(value, lowest, highest)
    if number in reserved_values(name, build.is_nvidia):
        raise FabricError("that value is reserved, and OpenSM would use its default instead.")
    return f"{number:#0{len(default)}x}" if default.startswith("0x") else str(number)


def _spell_list(name: str, items: list[object], build: Build) -> str:
    if name == "routing_engine":
        for engine in map(str, items):
            if engine not in build.routing_engines:
                known = sorted(build.routing_engines)
                raise FabricError(
                    f"the installed OpenSM has no engine {engine!r}, and would fall back to minhop."
                    + (did_you_mean(engine, known) or f" It has {', '.join(known)}.")
                )
        return ",".join(map(str, items))
    if name.endswith("sl2vl"):
        if len(items) != 16:
            raise FabricError(f"must list a VL for each of the 16 SLs, not for {len(items)}.")
        return ",".join(str(parse_number(item, 0, 15)) for item in items)
    if len(items) > 64:
        raise FabricError("an arbitration table has at most 64 entries.")
    return ",".join(_spell_pair(item, ":", 14, 255, "'VL:weight'", ":") for item in items)


def _spell_pair(item: object, separator: str, first_top: int, second_top: int, shape: str, joiner: str) -> str:
    parts = re.split(separator, item.strip()) if isinstance(item, str) else as_list(item)
    if len(parts) != 2:
        raise FabricError(f"each entry must be {shape}, in quotes: YAML reads a bare 1:10 as 70.")
    return f"{parse_number(parts[0], 0, first_top)}{joiner}{parse_number(parts[1], 0, second_top)}"


def _spell_text(value: object, is_word_list: bool, choices: tuple[str, ...] | None) -> str:
    if choices:
        word = "off" if value is False else str(value).lower()  # YAML reads a bare off as false.
        if word not in choices:
            raise FabricError(f"must be one of {', '.join(choices)}.")
        return word
    if any(isinstance(item, (bool, dict, list)) for item in as_list(value)):
        raise FabricError("must be text. Quote it.")
    text = (" " if is_word_list else ",").join(map(str, as_list(value))).strip()
    if not text or "#" in text or not text.isprintable():
        raise FabricError("must be one line of text without #, which starts a comment. Use null for the default.")
    return text
