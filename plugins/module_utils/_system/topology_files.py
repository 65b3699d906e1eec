"""Reads a topology from disk, in either of its forms."""

from __future__ import annotations

import json
from pathlib import Path

from .._formats.ibnetdiscover import parse_dump
from .._formats.topology_file import is_topology_file, parse_topology_file, topology_in
from .._model.errors import FabricError, located
from .._model.naming import named_by_descriptions
from .._model.topology import Topology
from .files import read_file


def read_bytes(path: Path) -> bytes:
    content = read_file(path)
    if content is None:
        raise FabricError(f"{path} does not exist.")
    return content


def read_text(path: Path) -> str:
    return read_bytes(path).decode("utf-8-sig", "replace")


def load_topology(path: Path, data: str | None = None) -> Topology:
    """`data` is the file as JSON, where the controller has read its YAML."""
    text = read_text(path)
    with located(str(path)):
        if data:
            return topology_in(json.loads(data))
        if not text.strip():
            raise FabricError("it is empty. Restore it from git, or save the output of ibnetdiscover again.")
        return parse_topology_file(text) if is_topology_file(text) else named_by_descriptions(parse_dump(text))
