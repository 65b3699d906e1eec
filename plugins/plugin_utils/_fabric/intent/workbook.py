"""Reads a cabling plan that is an Excel workbook."""

from __future__ import annotations

import io
import re
import warnings
import zipfile
from datetime import datetime
from typing import Any

from ....module_utils._formats.cabling.rows import NO_HEADER, UNCALCULATED, cables_in
from ....module_utils._model import limits
from ....module_utils._model.cabling.plan import PlannedCable
from ....module_utils._model.errors import FabricError, located
from ..._libraries import library

# openpyxl tells of merged cells and of formulas only where it builds each cell of a sheet, however large that is.
_MERGED = re.compile(rb"""<(?:\w+:)?mergeCell\s+ref=["']([A-Z]{1,3})(\d{1,7}):[A-Z]{1,3}(\d{1,7})["']""")
_NO_VALUE = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,7})"(?: s="\d+")?(?: t="n")?><f[^<]*(?:</f>)?(?:<v ?/>|<v></v>)?</c>')

Table = dict[int, list[str]]  # By row number.


def parse_workbook(content: bytes, file: str) -> list[PlannedCable]:
    """The cables on all sheets that are not hidden. A sheet without a header is passed over."""
    with located(file):
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # Of styles and extensions that it would drop on saving.
                tables = _Workbook(content).tables()
        except FabricError:
            raise
        except Exception as error:  # A damaged workbook raises whatever the part's parser raises.
            raise FabricError(
                f"it is damaged, or no Excel workbook ({str(error)[:100]}). Save it again as .xlsx or as CSV."
            ) from None
    found = [cables_in(sorted(table.items()), file, sheet) for sheet, table in tables.items()]
    if all(cables is None for cables in found):
        raise FabricError(f"{file}: {NO_HEADER}")
    return [cable for cables in found for cable in cables or ()]


def _unpacked(content: bytes) -> io.BytesIO:
    """The workbook as an archive that packs nothing, if it is within the limits. A part may lie about its size."""
    packed, unpacked, elements = zipfile.ZipFile(io.BytesIO(content)), io.BytesIO(), 0
    parts = packed.infolist()
    limits.WORKBOOK_PARTS.check(len(parts))
    limits.UNPACKED_WORKBOOK_BYTES.check(sum(part.file_size for part in parts))
    with zipfile.ZipFile(unpacked, "w") as copy:
        for part in parts:
            if part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # Others unpack without a bound.
                raise ValueError("it is not packed as Excel packs")
            with packed.open(part) as file:
                source = file.read(part.file_size)
            if b"<!ENTITY" in source and not part.filename.startswith("xl/media/"):
                raise ValueError("it defines XML entities")
            own = source.count(b"<") - source.count(b"</")
            elements += own
            limits.WORKBOOK_ELEMENTS.check(elements)
            limits.WORKBOOK_FORMATS.check(own if part.filename == "xl/styles.xml" else source.count(b"mergeCell "))
            copy.writestr(part.filename, source)
    return unpacked


class _Workbook:
    def __init__(self, content: bytes) -> None:
        unpacked = _unpacked(content)
        self._archive, self._cells = zipfile.ZipFile(unpacked), 0
        self._openpyxl = library("openpyxl")
        self._book = self._openpyxl.load_workbook(unpacked, read_only=True, data_only=True, keep_links=False)

    def tables(self) -> dict[str, Table]:
        return {sheet.title: self._table(sheet) for sheet in self._book.worksheets if sheet.sheet_state == "visible"}

    def _table(self, sheet: Any) -> Table:
        table: Table = {}
        source, column_of = self._archive.read(sheet._worksheet_path), self._openpyxl.utils.column_index_from_string
        limits.CABLING_CELLS.check(self._cells + sum(map(source.count, (b"<c ", b"<c>", b"<c/"))))
        limits.CABLING_ROWS.check(sum(map(source.count, (b"<row ", b"<row>", b"<row/"))))
        sheet.reset_dimensions()  # Some programs state a wrong size, which would cut the sheet short.
        for number, row in enumerate(sheet.iter_rows(), 1):
            limits.CABLING_ROWS.check(number)
            self._count(len(row) or 1)
            if any(cell.value is not None for cell in row):
                table[number] = [_text_of(cell) for cell in row]
        for letters, row_number in _NO_VALUE.findall(source):
            self._put(table.setdefault(int(row_number), []), column_of(letters.decode()), UNCALCULATED)
        last = max(table, default=0)
        for letters, top, bottom in _MERGED.findall(source):
            column = column_of(letters.decode())
            text = "".join(table.get(int(top), [])[column - 1 : column])
            for number in range(int(top) + 1, min(int(bottom), last) + 1):
                self._put(table.get(number, []), column, text)
        return table

    def _put(self, row: list[str], column: int, text: str) -> None:
        self._count(max(1, column - len(row)))
        row += [""] * (column - len(row))
        row[column - 1] = text

    def _count(self, cells: int) -> None:
        self._cells += cells
        limits.CABLING_CELLS.check(self._cells)


def _text_of(cell: Any) -> str:
    """What the cell shows. A date reads as a port's label only where its format tells what was typed."""
    value = cell.value
    if not isinstance(value, datetime):
        return "" if value is None else str(value)
    shown = re.sub(r"\\|;@$", "", cell.number_format.lower())
    if re.fullmatch(r"m+/d+", shown) or (shown == "d-mmm" and value.day == value.month):
        return f"{value.month}/{value.day}"
    return f"{value.day}/{value.month}" if re.fullmatch(r"d+/mm?", shown) else value.date().isoformat()
