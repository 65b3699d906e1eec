"""The files that the role writes whole, each from one variable. A new one needs a row in GENERATED_FILES."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ..._contract.change import Area
from ..._formats.port_info import FIRST_MULTICAST_LID
from ..._model.errors import FabricError, located
from ..._model.values import format_guid, parse_guid

HEADER = "# Written by the ibfabric.core.opensm role, which replaces any change made here.\n"
NODE_NAMES, ROUTES, HOP_WEIGHTS = "node_name_map_name", "lfts_file", "hop_weights_file"


class GeneratedFile(NamedTuple):
    parameter: str  # The role's variable, less its prefix.
    option: str  # The one that holds its path.
    name: str  # Of the file, less .conf, where the option is not set yet.
    title: str
    area: Area
    lines: Callable[[Any], Iterable[str]]

    def text(self, value: Any) -> str:
        """Empty for an empty value, which turns the file off."""
        if not value:
            return ""
        with located(f"opensm_{self.parameter}"):
            return HEADER + "".join(f"{line}\n" for line in self.lines(value))


def _node_names(pairs: Iterable[Sequence[object]]) -> Iterator[str]:
    for guid, name in pairs:
        if not re.fullmatch(r'[^"#\x00-\x1f]{1,200}', str(name)):
            raise FabricError(f'the name of {_guid(guid)} must be one short line without " or #.')
        yield f'{_guid(guid)} "{name}"'


def _root_guids(guids: Iterable[object]) -> Iterator[str]:
    return map(_guid, guids)


def _routes(tables: Iterable[Mapping[str, Any]]) -> Iterator[str]:
    for table in tables:
        yield f"Unicast lids of switch guid {_guid(table['switch'])} :"
        for route in table["routes"]:
            lid, port = int(route["lid"]), int(route["port"])
            if not (0 < lid < FIRST_MULTICAST_LID and 0 <= port < 255):
                raise FabricError(f"LIDs run from 1 to 49151 and ports from 0 to 254, not {lid} and {port}.")
            line = f"{lid:#06x} {port:03d}"
            if route.get("port_guid") is not None:
                line += f" # portguid {_guid(route['port_guid'])}"
            yield line


def _guid(value: object) -> str:
    return format_guid(parse_guid(value))


GENERATED_FILES = (
    GeneratedFile("node_names", NODE_NAMES, "node-names", "the node names", Area.NODE_NAMES, _node_names),
    GeneratedFile("root_guids", "root_guid_file", "root-guids", "the root GUIDs", Area.ROUTING_FILES, _root_guids),
    GeneratedFile("preloaded_routes", ROUTES, "routes", "the preloaded routes", Area.ROUTING_FILES, _routes),
)
