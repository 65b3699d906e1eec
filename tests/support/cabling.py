"""Cabling plans, and small fabrics to hold them against."""

import io
import zipfile

from openpyxl import Workbook

from ansible_collections.ibfabric.core.plugins.module_utils._model.cabling.repeats import distinct
from ansible_collections.ibfabric.core.plugins.module_utils._model.topology import (
    ADAPTER,
    SWITCH,
    Link,
    Node,
    Socket,
    Topology,
)
from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.intent.cabling import parse_cabling

NDT = "#StartDevice,StartPort,EndDevice,EndPort\n"
FACTORY = "MT4123 ConnectX6   Mellanox Technologies"
FIRST_SHEET = "xl/worksheets/sheet1.xml"


def read(content):
    return distinct(parse_cabling(content.encode() if isinstance(content, str) else content, "plan"))


def workbook(edit=None, **sheets):
    """An xlsx file with these rows on each sheet. `edit` gets the workbook before it is saved."""
    book, saved = Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    if edit:
        edit(book)
    book.save(saved)
    return saved.getvalue()


def part_of(content, name=FIRST_SHEET):
    return zipfile.ZipFile(io.BytesIO(content)).read(name)


def with_part(content, part, name=FIRST_SHEET):
    """The workbook with one of its parts replaced."""
    old, saved = zipfile.ZipFile(io.BytesIO(content)), io.BytesIO()
    with zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as new:
        for each in old.namelist():
            new.writestr(each, part if each == name else old.read(each))
    return saved.getvalue()


def fabric(switches, adapters=(), links=()):
    """`switches` has a description and a port count by GUID, and `adapters` a description and a switch's socket.

    An adapter's port has the next GUID after its own.
    """
    topology = Topology({guid: Node(guid, SWITCH, *each, {0: guid}) for guid, each in switches.items()})
    for guid, (description, *socket) in dict(adapters).items():
        topology.nodes[guid] = Node(guid, ADAPTER, description, 1, {1: guid + 1})
        topology.links.append(Link(Socket(guid, 1), Socket(*socket), "4xHDR"))
    topology.links += [Link(Socket(*link[:2]), Socket(*link[2:]), "4xHDR") for link in links]
    return topology
