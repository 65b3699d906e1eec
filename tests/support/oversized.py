"""Input past each limit. As a program, it gives each to its reader under a cap on memory, and prints the refusals."""

import io
import json
import resource
import sys
import zipfile
from pathlib import Path

import openpyxl

from ansible_collections.ibfabric.core.plugins.module_utils._formats.node_name_map import parse_node_name_map
from ansible_collections.ibfabric.core.plugins.module_utils._formats.opensm_conf import read_options
from ansible_collections.ibfabric.core.plugins.module_utils._formats.partitions.reading import read
from ansible_collections.ibfabric.core.plugins.module_utils._formats.qos.reading import read_policy
from ansible_collections.ibfabric.core.plugins.module_utils._formats.virtualization_dump import read_virtual_ports
from ansible_collections.ibfabric.core.plugins.module_utils._model.errors import FabricError
from ansible_collections.ibfabric.core.plugins.module_utils._model.topology import EndPort
from ansible_collections.ibfabric.core.plugins.module_utils._system.topology_files import (
    load_topology,
    read_bytes,
    read_text,
)
from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.health.baseline import Baseline
from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.intent.cabling import parse_cabling
from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.intent.selectors import expand_range

CAP = 256 << 20  # Of the address space, beyond what the imports take.
_VERSION, _HEADER, _SHEET = (
    b"format_version: 1\n",
    b"StartDevice,StartPort,EndDevice,EndPort\n",
    "xl/worksheets/sheet1.xml",
)
_NINE_DEEP = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(9))


def _workbook(part=_SHEET, before=b"</sheetData>", unit=b"", millions=0, method=zipfile.ZIP_DEFLATED, claims=False):
    """A plan of one cable, with millions of `unit` in a part. With `claims`, that part states its size without them."""
    book, plain, packed = openpyxl.Workbook(), io.BytesIO(), io.BytesIO()
    book.active.append(_HEADER.decode().strip().split(","))
    book.active.append(["leaf1", 1, "spine1", 2])
    book.save(plain)
    with zipfile.ZipFile(plain) as source, zipfile.ZipFile(packed, "w", method, compresslevel=1) as target:
        for name in source.namelist():
            head, mark, tail = source.read(name).partition(before)
            with target.open(name, "w") as file:
                for piece in (head, *[unit * 100_000] * round(10 * millions * (name == part)), mark, tail):
                    file.write(piece)
            if claims:
                target.getinfo(name).file_size = source.getinfo(name).file_size
    return packed.getvalue()


def _many_parts():
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for number in range(2001):
            archive.writestr(str(number), b"")
    return packed.getvalue()


def _counters(path):
    if Baseline.parse(read_bytes(path)) is None:
        raise FabricError("it is no reading")


READERS = {
    "topology": load_topology,
    "partitions": lambda path: read(read_bytes(path)).predict(map(EndPort, range(1, 10_001)), 1),
    "options": lambda path: read_options(read_bytes(path)),
    "qos": lambda path: read_policy(read_bytes(path), 16),
    "names": lambda path: parse_node_name_map(read_text(path)),
    "virtual ports": lambda path: read_virtual_ports(read_bytes(path)),
    "cabling": lambda path: parse_cabling(read_bytes(path), path.name),
    "counters": _counters,
    "range": lambda path: expand_range(read_text(path)),
}
# The reader, words of its refusal, and what makes the content. A number is the size of a file of zeros.
CASES = [
    *((reader, "larger than 64 MiB", lambda: 1 << 32) for reader in ("topology", "partitions", "cabling")),
    ("topology", "500,000 lines", lambda: _VERSION + b"#\n" * 500_001),
    ("topology", "500,000 lines", lambda: _VERSION + b"x:\r" + b"- []\r" * 4_000_000),
    ("topology", "10,000,000 commas", lambda: _VERSION + b"x: [" + b"[]," * 6_000_000 + b"]"),
    ("topology", "nested more than 20", lambda: _VERSION + b"x: " + b"[\n" * 100),
    ("topology", "stands for more than one", lambda: f"{_NINE_DEEP}format_version: *a9".encode()),
    ("topology", "stands for more than one", lambda: _VERSION + f"{_NINE_DEEP}switches: [description: *a9]".encode()),
    ("topology", "behind aliases", lambda: b"a: &a " + b"x" * 100_000 + b"\nformat_version: [" + b"*a," * 9000 + b"]"),
    ("topology", "2,000,000 lines", lambda: b"ab\n" * 8_000_000),
    ("topology", "2,000,000 lines", lambda: b"ab\r" * 8_000_000),
    ("topology", "characters in one line", lambda: b"ab\0" * 8_000_000),
    ("topology", "4,000,000 terminal escapes", lambda: b"ab\x1b[m" * 4_000_001),
    ("topology", "line 1 is too long", lambda: b"SW 1 " + b"' - '" * 190_000 + b"\nmore\n"),
    ("topology", "no cable", lambda: b"\n" * 400_000 + b"no format_version"),
    ("topology", "no cable", lambda: b"\n" + b"\r" * 900_000 + b"a"),
    ("partitions", "2,000,000 lines", lambda: b"#a\n" * 8_000_000),
    ("partitions", "2,000,000 commas", lambda: b"a=1:" + b"0x1," * 6_000_000),
    ("partitions", "200,000 semicolons", lambda: b"a=1:;" * 4_000_000),
    ("partitions", "20,000,000 memberships", lambda: b"".join(b"a=%d:ALL;\n" % key for key in range(1, 2002))),
    ("options", "1,048,576 bytes", lambda: b"a 1\n" * 6_000_000),
    ("qos", "larger than 4 MiB", lambda: b"#a\n" * 8_000_000),
    ("names", "2,000,000 lines", lambda: b"1 a\n" * 6_000_000),
    ("names", "2,000,000 lines", lambda: b"1 a\r" * 6_000_000),
    ("virtual ports", "2,000,000 lines", lambda: b"ab\n" * 8_000_000),
    ("counters", "no reading", lambda: b"[" + b"{}," * 8_000_000 + b"1]"),
    ("range", "100,000 hosts", lambda: b"n[1-999999999999]"),
    ("range", "100,000 hosts", lambda: b"n" + b"[0-9]-" * 30),
    ("cabling", "33,554,432 bytes", lambda: 33 << 20),
    ("cabling", "1,100,000 rows", lambda: _HEADER + b"ab\r" * 8_000_000),
    ("cabling", "4,000,000 cells", lambda: _HEADER + b"ab," * 8_000_000),
    ("cabling", "2,000 parts", _many_parts),
    ("cabling", "67,108,864 bytes", lambda: _workbook(unit=b" ", millions=68)),
    ("cabling", "damaged", lambda: _workbook(unit=b" " * 10, millions=27, claims=True)),
    ("cabling", "not packed as Excel packs", lambda: _workbook(method=zipfile.ZIP_BZIP2)),
    ("cabling", "XML entities", lambda: _workbook(before=b"<worksheet", unit=b"<!ENTITY a 'b'>", millions=0.1)),
    ("cabling", "5,000,000 XML elements", lambda: _workbook(unit=b"<a/>", millions=5.1)),
    ("cabling", "1,100,000 rows", lambda: _workbook(unit=b"<row/>", millions=4)),
    ("cabling", "4,000,000 cells", lambda: _workbook(before=b"</row>", unit=b"<c/>", millions=4.1)),
    ("cabling", "500,000 styles", lambda: _workbook("xl/styles.xml", b"</cellXfs>", b"<xf/>", 4)),
    ("cabling", "or merged ranges", lambda: _workbook(unit=b'<mergeCell ref="A1:A2"/>', millions=0.6)),
]


def _refusal(reader, path, content):
    with path.open("wb") as file:
        file.truncate(content) if isinstance(content, int) else file.write(content)
    del content
    try:
        READERS[reader](path)
    except FabricError as error:
        return str(error)
    except MemoryError:
        return "out of memory"
    finally:
        path.unlink()
    return "accepted"


if __name__ == "__main__":
    size = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (size + CAP, size + CAP))
    print(json.dumps([_refusal(reader, Path(sys.argv[1]), make()) for reader, _words, make in CASES]))
