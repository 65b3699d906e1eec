"""Reads the cabling plans in `fabric_cabling`."""

from __future__ import annotations

from ....module_utils._formats.cabling.delimited import parse_delimited
from ....module_utils._model import limits
from ....module_utils._model.cabling.plan import PlannedCable
from ....module_utils._model.cabling.repeats import distinct
from ....module_utils._model.errors import FabricError, located
from ....module_utils._model.values import as_list
from ....module_utils._system.topology_files import read_bytes
from .inventory import Inventory
from .workbook import parse_workbook

_ZIP, _OLD_OFFICE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


def load_cabling(inventory: Inventory) -> list[PlannedCable]:
    """The cables of all plans, each once."""
    with located("fabric_cabling"):
        names = as_list(inventory.variables.get("fabric_cabling"))
        files = zip(map(str, names), inventory.paths("fabric_cabling"))
        return distinct([cable for name, path in files for cable in parse_cabling(read_bytes(path), name)])


def parse_cabling(content: bytes, file: str) -> list[PlannedCable]:
    """The rows of one plan. Its content tells its format, whatever it is called."""
    with located(file):
        limits.CABLING_FILE_BYTES.check(len(content))
    if content.startswith(_OLD_OFFICE):
        raise FabricError(
            f"{file} is an old .xls workbook, or has a password. Save it as .xlsx without one, or as CSV."
        )
    cables = parse_workbook(content, file) if content.startswith(_ZIP) else parse_delimited(content, file)
    if not cables:
        raise FabricError(f"{file} lists no InfiniBand cable below its header. Is it the right file?")
    return cables
