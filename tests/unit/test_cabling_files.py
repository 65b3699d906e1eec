"""Cabling plans as people, Windows and spreadsheets save them."""

import re
from datetime import datetime

import pytest

from ansible_collections.ibfabric.core.plugins.module_utils._model.cabling.plan import PlannedEnd
from ansible_collections.ibfabric.core.plugins.module_utils._model.errors import FabricError
from support.cabling import NDT, part_of, read, with_part, workbook

HEADER = ["Rack", "U", "Name", "HCA/Port", "Rack", "U", "Name", "Port"]
ROWS = [["A1", 10, "gpu1", 1, "A2", 40, "leaf1", "1/3"], ["A1", 10, "gpu1", 2, "A2", 41, "leaf2", 21]]
CLEAN = "".join(",".join(map(str, row)) + "\n" for row in [HEADER, *ROWS])
CABLES = [
    (PlannedEnd("gpu1", "1", "A1", "10"), PlannedEnd("leaf1", "1/3", "A2", "40")),
    (PlannedEnd("gpu1", "2", "A1", "10"), PlannedEnd("leaf2", "21", "A2", "41")),
]


def ends(content):
    return [(cable.a, cable.b) for cable in read(content)]


def refusal(content):
    with pytest.raises(FabricError) as caught:
        read(content)
    return str(caught.value)


SAVED = {
    "clean": CLEAN,
    "semicolons": "sep=;\n" + CLEAN.replace(",", ";"),
    "mark and CR LF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "Excel's Unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "Windows' code page in a title": f"Hall S\u00fcd\n{CLEAN}".encode("cp1252"),
    "titles and empty rows": "Hall 2, rev. 3; draft\n\n,,,\n" + CLEAN.replace("\n", "\n,,,,,,,\n\n"),
    "other columns": "".join(f'{n},{line},"a, b\nc"\n' for n, line in enumerate(CLEAN.splitlines())),
    "spaces": CLEAN.replace(",", " ,\u00a0"),
    "numbers": CLEAN.replace(",21", ",21.0").replace(",40", ",4.0E+01").replace(",10,", ",U10,"),
    "kept as text": CLEAN.replace("1/3", '="1/3"').replace(",21", ",'21"),
    "header again": CLEAN + CLEAN,
    "wrapped title": CLEAN.replace("HCA/Port", '"HCA/\nPort"'),
    "both ends": CLEAN + "A2,40,LEAF1,Port 1/3,A1,10,GPU1,01\n",
    "racks only from the far end": CLEAN.replace("A2,40", ",") + "A2,40,leaf1,1/3,,,gpu1,1\n",
    "notes and totals": CLEAN + "Second row\n,,Row B\n# ,,gpu9,1,,,leaf9,9\nTotal,,2,2\n",
    "spare and other ports": CLEAN + ",,spare,,A2,40,leaf1,4\n,,gpu1,bmc,,,tor,4\n",
    "NVIDIA's sample": CLEAN.replace("Rack,U,Name,Port", "Rack,Name,Name,Port"),
}


@pytest.mark.parametrize("how", SAVED)
def test_text_gives_the_same_cables_however_it_was_saved(how):
    assert ends(SAVED[how]) == CABLES


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("#Fields:StartDevice,StartPort,EndDevice,EndPort,LinkType", "gpu1,ib0,leaf1,7, Data"),
        ("END_PORT,start device,End-Device,startport", "7,gpu1,leaf1,ib0"),
        ("ID,Label,Side A,Termination A,Side B,Termination B,Type", "1,c1,gpu1,ib0,leaf1,7,AOC"),
        ("Termination A,Termination B,Device A,Device B,Site A,Name", "ib0,7,gpu1,leaf1,x,y"),
        ("side_a_device,side_a_type,side_a_name,side_b_device,side_b_type,side_b_name", "gpu1,x,ib0,leaf1,x,7"),
        ("A-Node Name,A-Type,A-Port,Z-Node Name,Z-Type,Z-Port", "gpu1,Host,ib0,leaf1,Switch,7"),
        ("Host,Switch,Host Port,Switch Port", "gpu1,leaf1,ib0,7"),
        ("Host,Device,Switch,Port", "gpu1,ib0,leaf1,7"),
        ("Source,Source Port,Destination,Destination Port", "gpu1,ib0,leaf1,7"),
        ("Name,Name,Port,Port", "gpu1,leaf1,ib0,7"),
    ],
)
def test_headers(header, row):
    assert ends(f"{header}\n{row}\n") == [(PlannedEnd("gpu1", "ib0"), PlannedEnd("leaf1", "7"))]


def test_an_export_of_all_cables_gives_only_infiniband():
    rows = "gpu1,ib0,leaf1,1,AOC\ngpu1,1,pdu,3,Power\ngpu1,p1,tor,3,CAT6a\n"
    assert [a.label for a, _b in ends(f"Device A,Termination A,Device B,Termination B,Type\n{rows}")] == ["ib0"]


@pytest.mark.parametrize(
    ("speed", "width", "planned"),
    [
        ("200000", "", (None, "", 200)),
        ('"200,000,000"', "", (None, "", 200)),
        ("400 Gb/s", "4", (4, "", 400)),
        ("hdr", "2X", (2, "HDR", None)),
        ("4xXDR", "", (4, "XDR", None)),
        ("HDR100", "", (2, "HDR", 100)),
        ("4x FDR10", "", (4, "FDR10", None)),
        ("InfiniBand NDR (400G)", "", (4, "NDR", 400)),
        ("n/a", "", (None, "", None)),
    ],
)
def test_planned_width_and_speed(speed, width, planned):
    [cable] = read(f"Host,Port,Switch,Port,Speed,Width\ngpu1,1,leaf1,1,{speed},{width}\n")
    assert (cable.width, cable.speed, cable.gbps) == planned


@pytest.mark.parametrize(
    ("content", "message"),
    [
        *(
            (CLEAN.replace("1/3", date), f"plan, row 2: column 8 (Port) has {date}: a spreadsheet has turned")
            for date in ("3-Jan", "Jan-03", "01. Mrz", "2026-01-03", "1/3/2026", "03.01.2026", "46025")
        ),
        (CLEAN.replace("leaf2", ""), "plan, row 3: column 7 (Name) is empty"),
        (CLEAN[:-16], "plan, row 3: column 7 (Name) is empty"),
        (CLEAN.replace("leaf2", "#REF!"), "plan, row 3: column 7 (Name) has the spreadsheet's error #REF!"),
        (NDT + "#REF!,1,leaf1,1\n", "plan, row 2: column 1 (#StartDevice) has the spreadsheet's error"),
        (CLEAN.replace("leaf1", '"leaf1'), "plan, row 2: a quote is not closed"),
        (CLEAN.replace("1/3", '"1/3/1,1/3/2"'), "plan, row 2: column 8 (Port) has several ports"),
        (CLEAN.replace("leaf2", "l\u00e4uft").encode("cp1252"), "is not UTF-8"),
        (CLEAN + "A1,12,gpu2,1,A2,40,LEAF1,1/3\n", "row 4: LEAF1 1/3 leads to gpu2 1, but to gpu1 1 in plan, row 2"),
        (NDT + "leaf1,1,leaf1,Port 1\n", "plan, row 2: both ends are leaf1 1"),
        ("Host,Port,Switch,Port,Speed\na,1,b,1,HDR\nb,1,a,1,EDR\n", "row 3: the cable at a 1 has another width or"),
        ("Host,Port,Switch,Port,Speed\na,1,b,1,fast\n", "plan, row 2: 'fast' is no speed"),
        (f"Host,Port,Switch,Port,Speed\na,1,b,1,1{'.000' * 200}\n", "is no speed"),
        ("Title\n" + CLEAN.replace("HCA/Port", "Prot"), "plan, row 2: this looks like the header, but no row names"),
        ("Name,Port\nleaf1,1\n", "plan: no row names a device and a port for each end"),
        ("", "plan: no row names"),
        (NDT, "plan lists no InfiniBand cable"),
        (b"\xd0\xcf\x11\xe0rest", "plan is an old .xls workbook, or has a password"),
        (b"PK\x03\x04cut short", "plan: it is damaged, or no Excel workbook"),
    ],
)
def test_what_cannot_be_read_is_told_with_its_row_and_cause(content, message):
    assert message in refusal(content)


def test_a_workbook_with_titles_merged_cells_and_other_sheets():
    def edit(book):
        for cells in ("A1:H1", "A4:A5", "B4:B5", "C4:C5", "E4:E5"):
            book["Hosts"].merge_cells(cells)
        book["Old"].sheet_state = "hidden"

    old = [HEADER, ["A1", 10, "gpu1", 1, "A2", 40, "leaf9", 9]]
    content = workbook(edit, Notes=[["Name", "Rack"], ["x", "y"]], Hosts=[["Hall 2"], [], HEADER, *ROWS], Old=old)
    assert ends(content) == CABLES
    assert [cable.where for cable in read(content)] == ["plan, sheet Hosts, row 4", "plan, sheet Hosts, row 5"]


def test_each_sheet_has_its_own_header():
    assert ends(workbook(One=[HEADER, ROWS[0]], Two=[["Note", *HEADER], ["", *ROWS[1]]])) == CABLES


def test_a_wrong_stated_size_or_an_endless_merge_does_no_harm():
    content = workbook(P2P=[HEADER, *ROWS])
    sheet = re.sub(rb'dimension ref="[^"]*"', b'dimension ref="A1:B2"', part_of(content))
    sheet = sheet.replace(b"</sheetData>", b'</sheetData><mergeCells><mergeCell ref="J1:XFD1048576"/></mergeCells>')
    assert ends(with_part(content, sheet)) == CABLES


def with_port(value, number_format="General"):
    def edit(book):
        book["P2P"]["H2"], book["P2P"]["H2"].number_format = value, number_format

    return workbook(edit, P2P=[HEADER, *ROWS])


def test_a_date_is_a_label_only_if_it_tells_what_was_typed():
    assert ends(with_port(datetime(2026, 1, 3), "m/d")) == ends(with_port(datetime(2026, 3, 1), "d/m")) == CABLES
    assert read(with_port(datetime(2026, 2, 2), "d-mmm"))[0].b.label == "2/2"
    message = refusal(with_port(datetime(2026, 1, 3), "d-mmm"))
    assert "plan, sheet P2P, row 2: column 8 (Port) has 2026-01-03: a spreadsheet has turned" in message


def test_a_formula_counts_by_its_saved_value():
    content = with_port("=1+2")
    assert "row 2: column 8 (Port) has a formula without its value" in refusal(content)
    calculated = re.sub(rb"</f><v ?(/>|></v>)", b"</f><v>3.0</v>", part_of(content))
    assert read(with_part(content, calculated))[0].b.label == "3"


def test_files_past_the_limits_are_refused_before_they_are_parsed():
    content = workbook(P2P=[HEADER, *ROWS])
    assert "more than 33,554,432 bytes in the cabling plan" in refusal(content + bytes(32 << 20))
    assert "more than 67,108,864 bytes in the unpacked workbook" in refusal(with_part(content, bytes(64 << 20)))
    assert "more than 1,100,000 rows" in refusal(NDT + "\n" * 1_100_000)
    assert "more than 4,000,000 cells" in refusal(NDT + "," * 4_000_000)
    many_cells = part_of(content).replace(b"</row>", b"<c/>" * 1_400_000 + b"</row>")
    assert "more than 4,000,000 cells" in refusal(with_part(content, many_cells))


@pytest.mark.parametrize("row", ["gpu2;1;leaf1;2", "gpu2\t1\tleaf1\t2", "gpu2|1|leaf1|2", '"gpu2,1,leaf1,2"'])
def test_a_cable_with_other_separators_does_not_pass_for_a_note(row):
    assert "plan, row 3: a whole cable is in one cell" in refusal(f"{NDT}gpu1,1,leaf1,1\n{row}\n")
    assert len(read(f"{NDT}gpu1,1,leaf1,1\nHall 2; Row 3; Rack 4; SU 1\n# gpu2;1;leaf1;2\n")) == 1


@pytest.mark.parametrize("kind", ["InfiniBand/Ethernet DAC", "Ethernet or IB", "HDR low-power AOC"])
def test_a_type_that_also_names_infiniband_is_a_cable(kind):
    assert len(read(f"Host,Port,Switch,Port,Type\ngpu1,1,leaf1,1,{kind}\ngpu1,2,tor,1,Ethernet\n")) == 1
