"""Sizes beyond any real fabric. Past them, input is refused before work starts. docs/limits.md lists them."""

from __future__ import annotations

from typing import NamedTuple

from .errors import FabricError

LARGEST_FILE = 64 << 20


class Limit(NamedTuple):
    most: int
    what: str
    mend: str = "Is it the right file?"

    def check(self, count: int) -> None:
        if count > self.most:
            raise FabricError(f"there are more than {self.most:,} {self.what}, the limit. {self.mend}")


def lines_in(text: str) -> int:
    """The number of lines, whichever way they end."""
    return max(text.count("\n"), text.count("\r"))


LINES = Limit(2_000_000, "lines")
OPTIONS_FILE_BYTES = Limit(1 << 20, "bytes in the options file")
PARTITION_COMMAS = Limit(2_000_000, "commas in the partitions file", "Name large sets of ports with ALL_CAS.")
PARTITION_SEMICOLONS = Limit(200_000, "semicolons in the partitions file", "Join the rules that have the same key.")
TOPOLOGY_FILE_LINES = Limit(500_000, "lines in the topology file")
YAML_MARKS = Limit(10_000_000, "commas, colons, dashes and opening brackets")
ALIASED_CHARACTERS = Limit(20_000_000, "characters behind aliases", "Write them out.")
DUMP_LINE = Limit(1_000_000, "characters in one line")
DUMP_ESCAPES = Limit(4_000_000, "terminal escapes and backspaces", "Save the output with ibnetdiscover > FILE.")
REPORT_BRACKETS = Limit(1_000_000, "lists and mappings in the report")
TOPOLOGY_NODES = Limit(100_000, "nodes in the topology", "A subnet has 49,151 addresses. Give one subnet.")
MEMBERSHIPS = Limit(20_000_000, "memberships of ports in partitions", "Use ALL and ALL_CAS in fewer rules.")
LISTED_PORTS = Limit(4_000_000, "ports to list in all", "A keyword with ! becomes a list. Use fewer of those.")
HOSTS_IN_RANGE = Limit(100_000, "hosts in this range", "Check its bounds.")
PAIRS_TO_EXPLAIN = Limit(100_000, "pairs of ports", "Name fewer hosts or one device, or let a rule prove it.")
CABLING_FILE_BYTES = Limit(32 << 20, "bytes in the cabling plan")
UNPACKED_WORKBOOK_BYTES = Limit(64 << 20, "bytes in the unpacked workbook", "Save only the sheets with cables.")
WORKBOOK_PARTS = Limit(2_000, "parts in the workbook", "Save only the sheets with cables.")
WORKBOOK_ELEMENTS = Limit(5_000_000, "XML elements in the workbook", "Save only the sheets with cables.")
WORKBOOK_FORMATS = Limit(500_000, "styles or merged ranges in the workbook", "Save the cables as CSV.")
CABLING_ROWS = Limit(1_100_000, "rows in the cabling plan")
CABLING_CELLS = Limit(4_000_000, "cells in the cabling plan", "Delete the rows and columns that hold no cables.")
PLANNED_CABLES = Limit(200_000, "rows with cables", "Give the plan of one subnet.")
