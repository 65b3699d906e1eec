"""Reads a cabling plan that is text: NDT, or any other CSV."""

from __future__ import annotations

import csv
import io
import json
from collections.abc import Iterator, Sequence
from itertools import islice

from ..._model import limits
from ..._model.cabling.plan import PlannedCable
from ..._model.errors import FabricError, located
from .columns import columns_in, is_almost_a_header
from .rows import NO_HEADER, Row, cables_in, tidy

_SEPARATORS = ",;\t|"
_MOST_TITLE_LINES = 200


def parse_delimited(content: bytes, file: str) -> list[PlannedCable]:
    text = content.decode(json.detect_encoding(content), "replace").replace("\0", " ")
    with located(file):
        limits.CABLING_ROWS.check(limits.lines_in(text))
        limits.CABLING_CELLS.check(max(map(text.count, _SEPARATORS)))
    lines = io.StringIO(text, newline=None).readlines()
    separator = _separator_of(lines)
    cables = cables_in(_rows(lines, separator, file), file) if separator else None
    if cables is None:
        raise FabricError(f"{file}: {NO_HEADER}")
    return cables


def _separator_of(lines: Sequence[str]) -> str | None:
    """The one that makes a header of some line."""
    tops = [line[:10_000] for line in islice(lines, _MOST_TITLE_LINES)]
    for fits in (columns_in, is_almost_a_header):
        for start in range(len(tops)):
            for separator in _SEPARATORS:
                # A title can be wrapped inside its cell.
                row = next(csv.reader(tops[start : start + 10], delimiter=separator, skipinitialspace=True))
                if fits([tidy(cell) for cell in row]):
                    return separator
    return None


def _rows(lines: Sequence[str], separator: str, file: str) -> Iterator[Row]:
    reader, start = csv.reader(lines, delimiter=separator, skipinitialspace=True), 0
    try:
        for row in reader:
            if reader.line_num > start + 1:  # A stray quote would swallow the rows below it.
                list(
                    csv.reader(lines[start : reader.line_num], delimiter=separator, skipinitialspace=True, strict=True)
                )
            yield start + 1, row
            start = reader.line_num
    except csv.Error:
        raise FabricError(
            f"{file}, row {start + 1}: a quote is not closed, or a cell is far too long. Mend it."
        ) from None
