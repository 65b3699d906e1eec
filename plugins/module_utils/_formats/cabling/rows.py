"""Reads the cables in a table, whether that came from a text file or from a sheet."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from ..._model import limits
from ..._model.cabling.plan import PlannedCable, PlannedEnd
from ..._model.errors import FabricError
from .columns import Columns, EndColumns, columns_in, is_almost_a_header
from .rates import rate_in, width_in

Row = tuple[int, Sequence[str]]  # Its number, and its cells.

NO_HEADER = (
    "no row names a device and a port for each end of a cable. Add a header such as "
    "StartDevice,StartPort,EndDevice,EndPort or Rack,U,Name,HCA/Port,Rack,U,Name,Port."
)
UNCALCULATED = "#UNCALCULATED!"  # Stands for a formula that was saved without its value.

_LONGEST_CELL = 200
_TIDY = {**dict.fromkeys(map(ord, "\u200b\u200e\u200f\u2060\ufeff\u00ad")), **dict.fromkeys(range(0x2010, 0x2016), "-")}
_TIDY.update({0x2212: "-", 0x2044: "/", **dict.fromkeys([*range(32), *range(127, 160)], " ")})
_UNUSED = re.compile(r"-+|n/?a|n/?c|none|spare|unused|empty|free|reserved|not (used|connected)", re.I)
_OTHER_TYPE = re.compile(
    r"cat ?\d.*|.*(power|console|ethernet).*|usb|coaxial|nvlink|management|mgmt|decommissioning", re.I
)
_INFINIBAND = re.compile(r"infiniband|\b(ib|vpi|[sdqfehnx]dr)\b", re.I)
_OTHER_PORT = re.compile(r"(mgmt|management|eth|eno|psu?|power|console|bmc|ipmi|idrac|ilo) ?\d?", re.I)
_MONTH = "(jan|feb|m.{1,2}r|mrz|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]*"
_DATE = re.compile(
    rf"\d+[ ./-]+{_MONTH}\b.*|{_MONTH}[ ./-]+\d+.*|\d{{4}}([./-])\d\d?\3\d\d?\b.*|\d\d?[./-]\d\d?[./-]\d{{4}}\b.*"
    r"|[34]\d{4}",
    re.I,
)


@lru_cache(maxsize=8192)
def tidy(cell: str) -> str:
    """The cell without what editors and spreadsheets add: odd spaces and dashes, marks for text, and the .0 of 21.0."""
    text = " ".join(unicodedata.normalize("NFKC", cell).translate(_TIDY).split())
    if re.fullmatch(r"[0-9](\.[0-9]+)?[Ee]\+0?[0-5]", text):
        text = f"{float(text):g}"
    match = re.fullmatch(r"""="(.*)"|'(.*?)'?|([0-9]+)[.,]00?""", text)
    return match[match.lastindex or 0].strip() if match else text


def cables_in(rows: Iterable[Row], file: str, sheet: str = "") -> list[PlannedCable] | None:
    """The cables below each header, or None if the table has no header."""
    blank = PlannedCable(PlannedEnd("", ""), PlannedEnd("", ""), file, 0, sheet)
    columns, almost = None, None
    cables: list[PlannedCable] = []
    for number, raw in rows:
        cells = [tidy(cell) if cell else "" for cell in raw]
        if (not columns or not _has_port_numbers(cells, columns)) and (header := columns_in(cells)):
            columns = header
        elif not columns:
            almost = almost or (number if is_almost_a_header(cells) else None)
        else:
            try:
                _refuse_unsplit(raw, columns)
                cables += _cable_in(cells, columns, blank._replace(row=number))
                limits.PLANNED_CABLES.check(len(cables))
            except FabricError as error:
                raise FabricError(f"{blank._replace(row=number).where}: {error}") from None
    if almost and not columns:
        raise FabricError(f"{blank._replace(row=almost).where}: this looks like the header, but {NO_HEADER}")
    return cables if columns else None


def _cell(cells: Sequence[str], at: int | None) -> str:
    return cells[at] if at is not None and at < len(cells) else ""


def _has_port_numbers(cells: Sequence[str], columns: Columns) -> bool:
    """Whether the row is plainly no header, which is quicker to tell than that it is one."""
    ports = [(_cell(cells, end.port), columns.titles[end.port]) for end in columns.ends]
    return all(label[-1:].isdigit() and label != title for label, title in ports)


def _refuse_unsplit(raw: Sequence[str], columns: Columns) -> None:
    """A cable that was pasted with other separators is one cell, and would pass for a note."""
    filled = [cell for cell in raw if cell.strip()]
    if len(filled) != 1 or filled[0].lstrip().startswith("#"):
        return
    for separator in ",;\t|":
        cells = [tidy(cell).strip('"') for cell in filled[0].split(separator)]
        labels = [_cell(cells, end.port).lower() for end in columns.ends]
        is_prose = all(" " in label and "port" not in label for label in labels)  # Hall 2, Row 3, Rack 4, SU 1
        if _has_port_numbers(cells, columns) and not is_prose:
            raise FabricError(
                f"a whole cable is in one cell, parted by {separator!r}. Split it into the header's columns "
                "or, if it is a note, start it with #."
            )


def _cable_in(cells: Sequence[str], columns: Columns, blank: PlannedCable) -> Iterator[PlannedCable]:
    """The row's cable. Titles, notes, totals, spare ports and other kinds of cable have none."""
    needed = {at: _cell(cells, at) for end in columns.ends for at in (end.name, end.port)}
    filled, first = sum(map(bool, needed.values())), next(filter(None, cells), "")
    is_comment = first.startswith("#") and not re.fullmatch(r"#\d+|#[A-Z/0]+[!?]|#N/A", first)
    if filled < 2 or (is_comment and cells[0]) or (filled < 4 and re.match(r"(?i)(grand |sub)?total\b|sum\b", first)):
        return
    if any(_UNUSED.fullmatch(_cell(cells, end.name)) for end in columns.ends):
        return
    if any(_OTHER_TYPE.fullmatch(text := _cell(cells, at)) and not _INFINIBAND.search(text) for at in columns.types):
        return
    if any(_OTHER_PORT.fullmatch(_cell(cells, end.port)) for end in columns.ends):
        return
    ports = [end.port for end in columns.ends]
    for at, text in needed.items():
        if fault := _fault_in(text, at in ports):
            raise FabricError(f"column {at + 1} ({columns.titles[at]}) {fault}")
    rate = rate_in(next(filter(None, (_cell(cells, at) for at in columns.rates)), ""))
    width = width_in(next(filter(None, (_cell(cells, at) for at in columns.widths)), ""))
    a, b = (_end_in(cells, end) for end in columns.ends)
    yield blank._replace(a=a, b=b, width=width or rate.width, speed=rate.speed, gbps=rate.gbps)


@lru_cache(maxsize=8192)
def _fault_in(text: str, is_port: bool) -> str | None:
    if not text:
        return "is empty. Fill it in or, for a port without a cable, write spare as the far device."
    if len(text) > _LONGEST_CELL:
        return f"has more than {_LONGEST_CELL} characters, the limit. Is a quote or a separator missing?"
    if text == UNCALCULATED or text.startswith("="):
        return "has a formula without its value. Open the file in a spreadsheet program, and save it again."
    if re.fullmatch(r"#[A-Z/0]+[!?]|#N/A|#+", text):
        return f"has the spreadsheet's error {text}. Mend its formula."
    if "\ufffd" in text:
        return f"has {text!r}, which is not UTF-8. Save the file as CSV UTF-8."
    if (is_port and _DATE.fullmatch(text)) or re.fullmatch(r"\d[.,]\d+E\+\d+", text):
        return (
            f"has {text}: a spreadsheet has turned what was typed into a {'date' if is_port else 'number'}. "
            "Format the column as text, and type it again."
        )
    if is_port and re.search(r"\d ?[,;] ?\S", text):
        return f"has several ports, {text!r}. Give each leg of a split cable a row of its own."
    return None


def _end_in(cells: Sequence[str], columns: EndColumns) -> PlannedEnd:
    name, port, adapter, rack, unit = (_cell(cells, at)[:_LONGEST_CELL] for at in columns)
    rack, unit = ("" if _UNUSED.fullmatch(text) or text == UNCALCULATED else text for text in (rack, unit))
    return PlannedEnd(
        name, f"{adapter}/{port}" if adapter else port, rack, re.sub(r"(?i)^r?u ?(?=\d)|(?<=\d) ?r?u$", "", unit)
    )
